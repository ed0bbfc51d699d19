#include "formats/parquet/thrift.h"

#include "engine/base/file.h"

enum {
    LONGEST_HEAD = 2 * VARINT_MAX + 2, /* a field's type and id, then an integer or a size */
    DEEPEST_NESTING = 32,
    NIBBLE = 15,
    UUID_SIZE = 16,
};

uint64_t thrift_offset(const struct thrift *thrift)
{
    return thrift->window_end - reader_left(&thrift->in);
}

void thrift_seek(struct thrift *thrift, uint64_t offset)
{
    thrift->in = (struct reader){thrift->window, thrift->window, offset > thrift->limit};
    thrift->window_end = offset;
}

/* Brings the next `size` bytes into the window, as far as there are any. */
static void need(struct thrift *thrift, size_t size)
{
    if (reader_left(&thrift->in) >= size || thrift->in.damaged ||
        thrift->window_end == thrift->limit)
        return;
    uint64_t offset = thrift_offset(thrift);
    size_t wanted = size_min(thrift->capacity, thrift->limit - offset);
    ssize_t count = file_read_at(thrift->descriptor, thrift->window, wanted, offset, thrift->file);
    thrift->in = reader_of((struct span){thrift->window, wanted});
    thrift->window_end = offset + wanted;
    if (count != (ssize_t)wanted)
        reader_damage(&thrift->in);
}

static uint8_t read_byte(struct thrift *thrift)
{
    need(thrift, LONGEST_HEAD);
    return reader_byte(&thrift->in);
}

static uint64_t read_varint(struct thrift *thrift)
{
    need(thrift, LONGEST_HEAD);
    return reader_varint(&thrift->in);
}

static bool require(struct thrift *thrift, bool condition)
{
    if (!condition)
        reader_damage(&thrift->in);
    return !thrift->in.damaged;
}

/* Every item takes a byte at least, so a count is checked like a size. */
static uint64_t checked_size(struct thrift *thrift, uint64_t size)
{
    return require(thrift, size <= thrift->limit - thrift_offset(thrift)) ? size : 0;
}

static void pass(struct thrift *thrift, uint64_t size)
{
    size = checked_size(thrift, size);
    if (size <= reader_left(&thrift->in))
        thrift->in.at += size;
    else
        thrift_seek(thrift, thrift_offset(thrift) + size);
}

bool thrift_next(struct thrift *thrift, struct thrift_field *field)
{
    uint8_t head = read_byte(thrift);
    if (head == THRIFT_STOP)
        return false;
    field->type = head & NIBBLE;
    field->id = (uint16_t)(head >> 4 ? field->id + (head >> 4) : unzigzag(read_varint(thrift)));
    return !thrift->in.damaged;
}

static bool is_integer(enum thrift_type type)
{
    return type >= THRIFT_TRUE && type <= THRIFT_I64;
}

int64_t thrift_integer(struct thrift *thrift, enum thrift_type type)
{
    if (!require(thrift, is_integer(type)))
        return 0;
    if (type <= THRIFT_FALSE)
        return type == THRIFT_TRUE;
    return type == THRIFT_BYTE ? (int8_t)read_byte(thrift) : unzigzag(read_varint(thrift));
}

bool thrift_struct(struct thrift *thrift, enum thrift_type type)
{
    return require(thrift, type == THRIFT_STRUCT);
}

static size_t read_list(struct thrift *thrift, enum thrift_type *item_type)
{
    uint8_t head = read_byte(thrift);
    *item_type = head & NIBBLE;
    return checked_size(thrift, head >> 4 == NIBBLE ? read_varint(thrift) : head >> 4);
}

size_t thrift_structs(struct thrift *thrift, enum thrift_type type)
{
    enum thrift_type item_type;
    size_t count = read_list(thrift, &item_type);
    bool fits = type == THRIFT_LIST && (!count || item_type == THRIFT_STRUCT);
    return require(thrift, fits) ? count : 0;
}

struct span thrift_binary(struct thrift *thrift, enum thrift_type type)
{
    uint64_t size = require(thrift, type == THRIFT_BINARY) ? read_varint(thrift) : 0;
    if (size > thrift->capacity) {
        pass(thrift, size);
        return (struct span){};
    }
    need(thrift, size);
    return reader_bytes(&thrift->in, size);
}

static void skip_value(struct thrift *thrift, enum thrift_type type, int depth);

/* In a container a boolean takes a byte; in a field its type says it all. */
static void skip_item(struct thrift *thrift, enum thrift_type type, int depth)
{
    skip_value(thrift, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_BYTE : type, depth);
}

static void skip_list(struct thrift *thrift, int depth)
{
    enum thrift_type type;
    for (size_t left = read_list(thrift, &type); left && !thrift->in.damaged; left--)
        skip_item(thrift, type, depth);
}

static void skip_map(struct thrift *thrift, int depth)
{
    uint64_t left = checked_size(thrift, read_varint(thrift));
    uint8_t types = left ? read_byte(thrift) : 0;
    for (; left && !thrift->in.damaged; left--) {
        skip_item(thrift, types >> 4, depth);
        skip_item(thrift, types & NIBBLE, depth);
    }
}

static void skip_value(struct thrift *thrift, enum thrift_type type, int depth)
{
    if (!require(thrift, depth < DEEPEST_NESTING))
        return;
    switch (type) {
    case THRIFT_DOUBLE:
        pass(thrift, sizeof(double));
        break;
    case THRIFT_UUID:
        pass(thrift, UUID_SIZE);
        break;
    case THRIFT_BINARY:
        pass(thrift, read_varint(thrift));
        break;
    case THRIFT_LIST:
    case THRIFT_SET:
        skip_list(thrift, depth + 1);
        break;
    case THRIFT_MAP:
        skip_map(thrift, depth + 1);
        break;
    case THRIFT_STRUCT:
        for (struct thrift_field field = {}; thrift_next(thrift, &field);)
            skip_value(thrift, field.type, depth + 1);
        break;
    default:
        thrift_integer(thrift, type);
    }
}

void thrift_skip(struct thrift *thrift, enum thrift_type type)
{
    skip_value(thrift, type, 0);
}

void thrift_collect(struct thrift *thrift, struct thrift_field field, int64_t *numbers,
                    size_t count)
{
    if (is_integer(field.type) && (size_t)field.id < count)
        numbers[field.id] = thrift_integer(thrift, field.type);
    else
        thrift_skip(thrift, field.type);
}

void thrift_numbers(struct thrift *thrift, enum thrift_type type, int64_t *numbers, size_t count)
{
    thrift_struct(thrift, type);
    for (struct thrift_field field = {}; thrift_next(thrift, &field);)
        thrift_collect(thrift, field, numbers, count);
}

int thrift_variant(struct thrift *thrift, enum thrift_type type)
{
    struct thrift_field field = {};
    thrift_struct(thrift, type);
    while (thrift_next(thrift, &field))
        thrift_skip(thrift, field.type);
    return field.id;
}

void thrift_put_field(struct thrift_writer *writer, int id, enum thrift_type type)
{
    buffer_byte(writer->out, (id - writer->last_id) << 4 | (int)type);
    writer->last_id = id;
}

void thrift_put_i32(struct thrift_writer *writer, int id, int32_t number)
{
    thrift_put_field(writer, id, THRIFT_I32);
    buffer_varint(writer->out, zigzag(number));
}

void thrift_put_i64(struct thrift_writer *writer, int id, int64_t number)
{
    thrift_put_field(writer, id, THRIFT_I64);
    buffer_varint(writer->out, zigzag(number));
}

void thrift_put_binary(struct thrift_writer *writer, int id, struct span bytes)
{
    thrift_put_field(writer, id, THRIFT_BINARY);
    buffer_sized(writer->out, bytes);
}

void thrift_put_list(struct thrift_writer *writer, int id, enum thrift_type type, size_t count)
{
    thrift_put_field(writer, id, THRIFT_LIST);
    buffer_byte(writer->out, (int)(size_min(count, NIBBLE) << 4 | type));
    if (count >= NIBBLE)
        buffer_varint(writer->out, count);
}

struct thrift_writer thrift_put_struct(struct thrift_writer *writer, int id)
{
    thrift_put_field(writer, id, THRIFT_STRUCT);
    return (struct thrift_writer){.out = writer->out};
}

void thrift_put_variant(struct thrift_writer writer, int id)
{
    struct thrift_writer empty = thrift_put_struct(&writer, id);
    thrift_put_stop(&empty);
    thrift_put_stop(&writer);
}

void thrift_put_stop(struct thrift_writer *writer)
{
    buffer_byte(writer->out, THRIFT_STOP);
}
