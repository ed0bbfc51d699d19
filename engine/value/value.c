/* Copying, printing and storing values of any kind.
 *
 * An encoded value is a byte with its kind in the low half and its flags in the high half, then:
 *
 *     text, list   a varint length and the bytes
 *     number       varints: the scale, the units in zigzag
 *     big          varints: the scale, the signed count of limbs in zigzag; the limbs, low first
 *     boolean      one byte
 *     time         varints: the unit, the seconds in zigzag, the nanoseconds
 *     error        the problem, remedy, cell and column, each like a text; absent ones are empty */
#include "engine/value/value.h"

#include "engine/base/error.h"
#include "engine/value/datetime.h"
#include "engine/value/digits.h"
#include "engine/value/wide.h"

enum {
    KIND_MASK = (1 << VALUE_FLAGS_SHIFT) - 1,
    ONE_BYTE_VARINTS = 0x80,
    ERROR_CELL_BYTES = 128, /* more than a message shows */
};

static struct span span_or_empty(const char *string)
{
    return span_of(string ? string : "");
}

/* An error that owns all its parts. */
static struct value error_of_parts(struct span problem, struct span remedy, struct span cell,
                                   struct span column, struct arena *arena)
{
    struct value_error parts = {
        .problem = arena_string(arena, problem),
        .remedy = remedy.size ? arena_string(arena, remedy) : nullptr,
        .cell = {arena_string(arena, cell), cell.size},
        .column = column.size ? arena_string(arena, column) : nullptr,
    };
    struct value_error *error = arena_alloc(arena, sizeof *error);
    if (!error || !parts.problem || !parts.cell.data)
        return value_missing();
    *error = parts;
    return (struct value){.error = error, .shape = value_shape(KIND_ERROR, 0, 0, 0)};
}

struct value value_error(struct value cause, const char *problem, const char *remedy,
                         struct arena *arena)
{
    if (cause.kind == KIND_ERROR)
        return cause;
    struct value text = value_to_text(cause, arena);
    struct value_error *error = arena_alloc(arena, sizeof *error);
    if (!error)
        return value_missing();
    struct span cell = text.kind == KIND_TEXT ? value_span(text) : span_of("");
    cell.size = size_min(cell.size, ERROR_CELL_BYTES);
    *error = (struct value_error){problem, remedy, cell, nullptr};
    return (struct value){.error = error, .shape = value_shape(KIND_ERROR, 0, 0, 0)};
}

void value_error_describe(const struct value_error *error, struct buffer *out)
{
    if (error->cell.size)
        buffer_printf(out, "'%s'", excerpt(error->cell).text);
    else
        buffer_printf(out, "an expression");
    if (error->column)
        buffer_printf(out, " in column %s", excerpt(span_of(error->column)).text);
    buffer_printf(out, " %s", error->problem);
    if (error->remedy)
        buffer_printf(out, "; %s", error->remedy);
}

struct value value_copy(struct value value, struct arena *arena)
{
    if (value.kind == KIND_ERROR) {
        const struct value_error *error = value.error;
        return error_of_parts(span_of(error->problem), span_or_empty(error->remedy), error->cell,
                              span_or_empty(error->column), arena);
    }
    if (value.kind != KIND_TEXT && value.kind != KIND_LIST && value.kind != KIND_BIG)
        return value;
    size_t size = value.kind == KIND_BIG ? big_size(big_limb_count(value.big)) : value.length;
    char *copy = arena_alloc(arena, size);
    if (!copy)
        return value_missing();
    value.text = memcpy(copy, value.text, size);
    return value;
}

static void format_scalar(struct value value, struct buffer *out)
{
    if (value.kind == KIND_TEXT)
        buffer_append(out, value.text, value.length);
    else if (value_is_number(value))
        decimal_format(value, out);
    else if (value.kind == KIND_BOOL)
        buffer_string(out, value.units ? "true" : "false");
    else if (value.kind == KIND_TIME)
        time_format(value, out);
    else if (value.kind == KIND_ALL)
        buffer_string(out, "(all)");
}

static void format_list(struct value list, struct buffer *out)
{
    struct arena arena = {};
    struct reader in = reader_of(value_span(list));
    struct value separator = value_decode(&in, &arena);
    for (bool is_first = true; reader_left(&in); is_first = false) {
        if (!is_first)
            format_scalar(separator, out);
        format_scalar(value_decode(&in, &arena), out);
    }
    arena_release(&arena);
}

void value_format(struct value value, struct buffer *out)
{
    if (value.kind == KIND_LIST)
        format_list(value, out);
    else
        format_scalar(value, out);
}

struct value value_to_text(struct value value, struct arena *arena)
{
    if (value.kind == KIND_TEXT || value.kind == KIND_MISSING || value.kind == KIND_ERROR)
        return value;
    char room[DECIMAL_TEXT_MAX + TIME_TEXT_MAX];
    const char *end = nullptr;
    if (value.kind == KIND_NUMBER && value.scale <= DECIMAL_PRINT_SCALE)
        end = decimal_print(value, room);
    else if (value.kind == KIND_TIME)
        end = time_print(value, room);
    else if (value.kind == KIND_BOOL)
        end = stpcpy(room, value.units ? "true" : "false");
    if (end)
        /* NOLINTNEXTLINE(*StackAddressEscape): the text is never empty, so it is copied */
        return value_copy(value_text(room, (size_t)(end - room)), arena);
    struct buffer text = {};
    value_format(value, &text);
    struct value result = value_copy(value_text(text.data, text.size), arena);
    result.text = result.kind ? result.text : nullptr;
    buffer_release(&text);
    return result;
}

static char tag_of(struct value value)
{
    return (char)(value.kind | value.flags << VALUE_FLAGS_SHIFT);
}

static void encode_number(struct value number, struct buffer *out)
{
    /* Equal floats are stored alike, however they were padded. */
    struct arena arena = {};
    if (number.flags & VALUE_FLOAT)
        number = decimal_trim(number, &arena);
    buffer_byte(out, tag_of(number));
    buffer_varint(out, number.scale);
    if (number.kind == KIND_BIG) {
        buffer_varint(out, zigzag(number.big->signed_count));
        buffer_append(out, number.big->limbs, big_limb_count(number.big) * sizeof(mp_limb_t));
    } else {
        buffer_varint(out, zigzag(number.units));
    }
    if (arena.blocks)
        arena_release(&arena);
}

NEVER_INLINE static void encode_any(struct value value, struct buffer *out)
{
    if (value_is_number(value)) {
        encode_number(value, out);
        return;
    }
    buffer_byte(out, tag_of(value));
    if (value.kind == KIND_TEXT || value.kind == KIND_LIST) {
        buffer_sized(out, value_span(value));
    } else if (value.kind == KIND_BOOL) {
        buffer_byte(out, value.units != 0);
    } else if (value.kind == KIND_TIME) {
        buffer_varint(out, value.scale);
        buffer_varint(out, zigzag(value.units));
        buffer_varint(out, value.length);
    } else if (value.kind == KIND_ERROR) {
        buffer_sized(out, span_of(value.error->problem));
        buffer_sized(out, span_or_empty(value.error->remedy));
        buffer_sized(out, value.error->cell);
        buffer_sized(out, span_or_empty(value.error->column));
    }
}

/* The fast lane is for short text and exact numbers of 64 bits. */
void value_encode(struct value value, struct buffer *out)
{
    bool is_text = value.kind == KIND_TEXT;
    size_t second = is_text ? value.length : value.scale;
    if (!(is_text || (value.kind == KIND_NUMBER && !value.flags)) || second >= ONE_BYTE_VARINTS ||
        !buffer_has_room(out, 2 + second + VARINT_MAX)) {
        encode_any(value, out);
        return;
    }
    size_t size = out->size;
    char *to = out->data + size;
    to[0] = tag_of(value);
    to[1] = (char)second;
    if (is_text)
        copy_loosely(to + 2, value.text, second);
    char *end = is_text ? to + 2 + second : varint_write(to + 2, zigzag(value.units));
    out->size = size + (size_t)(end - to);
}

static uint64_t read_at_most(struct reader *in, uint64_t most)
{
    uint64_t number = reader_varint(in);
    if (number <= most)
        return number;
    reader_damage(in);
    return 0;
}

static struct value decode_big(struct reader *in, struct arena *arena)
{
    unsigned scale = (unsigned)read_at_most(in, DECIMAL_MAX_COMPUTED);
    int64_t signed_count = unzigzag(read_at_most(in, DECIMAL_MAX_COMPUTED / 8));
    size_t count = magnitude_of(signed_count);
    struct span limbs = reader_bytes(in, count * sizeof(mp_limb_t));
    uint64_t top = limbs.size ? load64(limbs.data + limbs.size - sizeof top) : 0;
    if (!top || (count == 1 && top <= (uint64_t)INT64_MAX + (signed_count < 0))) {
        reader_damage(in);
        return value_missing();
    }
    struct big *big = arena_alloc(arena, big_size(count));
    if (!big)
        return value_missing();
    big->signed_count = signed_count;
    memcpy(big->limbs, limbs.data, limbs.size);
    return (struct value){.big = big, .shape = value_shape(KIND_BIG, 0, scale, 0)};
}

static struct value decode_time(struct reader *in)
{
    enum time_unit unit = (enum time_unit)read_at_most(in, TIME_YEAR);
    int64_t seconds = unzigzag(reader_varint(in));
    return value_time(seconds, (uint32_t)read_at_most(in, TIME_NANOSECONDS - 1), unit);
}

static struct value decode_error(struct reader *in, struct arena *arena)
{
    struct span problem = reader_sized(in);
    struct span remedy = reader_sized(in);
    struct span cell = reader_sized(in);
    return error_of_parts(problem, remedy, cell, reader_sized(in), arena);
}

static struct value decode_body(unsigned kind, struct reader *in, struct arena *arena)
{
    switch (kind) {
    case KIND_TEXT:
    case KIND_LIST: {
        struct span bytes = reader_bytes(in, read_at_most(in, UINT32_MAX));
        if (kind == KIND_TEXT && !bytes.size)
            break;
        return (struct value){.text = bytes.data,
                              .shape = value_shape(kind, (uint32_t)bytes.size, 0, 0)};
    }
    case KIND_NUMBER: {
        unsigned scale = (unsigned)read_at_most(in, DECIMAL_MAX_COMPUTED);
        return value_number(unzigzag(reader_varint(in)), scale);
    }
    case KIND_BIG:
        return decode_big(in, arena);
    case KIND_BOOL:
        return value_bool(read_at_most(in, 1));
    case KIND_TIME:
        return decode_time(in);
    case KIND_ERROR:
        return decode_error(in, arena);
    case KIND_MISSING:
    case KIND_ALL:
        return (struct value){.shape = value_shape(kind, 0, 0, 0)};
    default:
        break;
    }
    reader_damage(in);
    return value_missing();
}

NEVER_INLINE static struct value decode_any(struct reader *in, struct arena *arena)
{
    unsigned tag = reader_byte(in);
    struct value value = decode_body(tag & KIND_MASK, in, arena);
    if (in->damaged || value.kind == KIND_MISSING)
        return value_missing();
    value.shape |= value_shape(KIND_MISSING, 0, 0, tag >> VALUE_FLAGS_SHIFT);
    return value;
}

/* The size of the varint that starts a word, or zero if it is longer. It takes no branch, since the
 * sizes of a column's numbers cannot be predicted. */
ALWAYS_INLINE size_t varint_read_word(uint64_t word, uint64_t *number)
{
    uint64_t ends = ~word & EACH_BYTE(0x80);
    word &= ends ^ (ends - 1);
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    *number = (word & 0x0fffffff) | (word >> 32) << 28;
    return ends ? (size_t)__builtin_ctzll(ends) / 8 + 1 : 0;
}

/* The fast lane is that of value_encode(). */
ALWAYS_INLINE struct value decode(struct reader *in, struct arena *arena)
{
    const char *at = in->at;
    size_t left = reader_left(in);
    if (UNLIKELY(left < 3 || (uint8_t)at[1] >= ONE_BYTE_VARINTS))
        return decode_any(in, arena);
    unsigned tag = (uint8_t)at[0];
    unsigned second = (uint8_t)at[1];
    if ((tag & KIND_MASK) == KIND_TEXT && LIKELY(second - 1 < left - 2)) {
        in->at = at + 2 + second;
        return (struct value){.text = at + 2,
                              .shape = value_shape(KIND_TEXT, second, 0, tag >> VALUE_FLAGS_SHIFT)};
    }
    uint64_t units;
    size_t size = varint_read_word(load64(at + 2), &units);
    if (tag != KIND_NUMBER || size - 1 >= left - 2)
        return decode_any(in, arena);
    in->at = at + 2 + size;
    return value_number(unzigzag(units), second);
}

struct value value_decode(struct reader *in, struct arena *arena)
{
    return decode(in, arena);
}

unsigned value_decode_column(struct reader *rows, size_t count, struct value *cells,
                             struct arena *arena)
{
    return value_read_column(rows, count, cells, arena, decode);
}
