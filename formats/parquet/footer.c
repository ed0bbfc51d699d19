#include "formats/parquet/footer.h"

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"

enum {
    TAIL_SIZE = PARQUET_LENGTH_SIZE + PARQUET_MAGIC_SIZE,
    LONGEST_BOUND = 1024, /* longer statistics are not worth keeping */
};

/* Also the longest name, and enough for PARQUET_TRIMMED_KEY's value. */
#define WINDOW_SIZE (64 * KIB)

static bool damaged(const struct parquet_file *file)
{
    return fail(STATUS_DATA, "%s: the Parquet footer is damaged", file->name);
}

static bool open_window(struct thrift *thrift, const struct parquet_file *file, uint64_t offset)
{
    uint64_t limit = file->size - TAIL_SIZE;
    size_t capacity = size_min(WINDOW_SIZE, limit - file->footer_start);
    *thrift = (struct thrift){
        .descriptor = file->descriptor,
        .file = file->name,
        .window = memory_alloc(capacity),
        .capacity = capacity,
        .limit = limit,
    };
    thrift_seek(thrift, offset);
    return thrift->window;
}

static bool find_footer(struct parquet_file *file)
{
    char tail[TAIL_SIZE] = {};
    if (file->size >= PARQUET_MAGIC_SIZE + TAIL_SIZE &&
        file_read_at(file->descriptor, tail, TAIL_SIZE, file->size - TAIL_SIZE, file->name) < 0)
        return false;
    const char *magic = tail + PARQUET_LENGTH_SIZE;
    if (!memcmp(magic, PARQUET_ENCRYPTED_MAGIC, PARQUET_MAGIC_SIZE))
        return fail(STATUS_DATA, "%s: the Parquet file is encrypted", file->name);
    if (memcmp(magic, PARQUET_MAGIC, PARQUET_MAGIC_SIZE) != 0)
        return fail(STATUS_DATA, "%s: the Parquet file is truncated: it has no footer", file->name);
    if (load32(tail) > file->size - TAIL_SIZE - PARQUET_MAGIC_SIZE)
        return damaged(file);
    file->footer_start = file->size - TAIL_SIZE - load32(tail);
    return true;
}

/* Returns the rows in all of them. */
static uint64_t survey_row_groups(struct parquet_file *file, struct thrift *thrift,
                                  enum thrift_type type)
{
    file->row_group_count = thrift_structs(thrift, type);
    file->row_groups_start = thrift_offset(thrift);
    int64_t total = 0;
    for (size_t i = 0; i < file->row_group_count && !thrift->in.damaged; i++) {
        int64_t numbers[ROW_GROUP_ROWS + 1] = {[ROW_GROUP_ROWS] = -1};
        thrift_numbers(thrift, THRIFT_STRUCT, numbers, COUNT_OF(numbers));
        int64_t rows = numbers[ROW_GROUP_ROWS];
        if (rows < 0 || ckd_add(&total, total, rows))
            reader_damage(&thrift->in);
    }
    return (uint64_t)total;
}

static void read_pair(struct parquet_schema *schema, struct thrift *thrift)
{
    bool is_ours = false;
    for (struct thrift_field field = {}; thrift_next(thrift, &field);) {
        if (field.id == PAIR_KEY) {
            is_ours = span_equal(thrift_binary(thrift, field.type), span_of(PARQUET_TRIMMED_KEY));
        } else if (field.id == PAIR_VALUE && is_ours) {
            struct span marks = thrift_binary(thrift, field.type);
            for (size_t i = 0; marks.size == schema->count && i < marks.size; i++)
                schema->fields[i].is_trimmed = marks.data[i] == '1';
        } else {
            thrift_skip(thrift, field.type);
        }
    }
}

static void read_column_orders(struct parquet_schema *schema, struct thrift *thrift, size_t left)
{
    for (size_t i = 0; i < schema->count; i++) {
        struct parquet_field *field = &schema->fields[i];
        for (size_t leaf = 0; leaf < field->leaves && left; leaf++, left--)
            field->has_type_order = thrift_variant(thrift, THRIFT_STRUCT) == ORDER_BY_TYPE;
    }
    if (left)
        reader_damage(&thrift->in);
}

static bool read_footer(struct parquet_file *file, struct thrift *thrift)
{
    int64_t numbers[FOOTER_ROWS + 1] = {};
    for (struct thrift_field field = {}; thrift_next(thrift, &field);) {
        switch (field.id) {
        case FOOTER_SCHEMA:
            if (!parquet_schema_read(&file->schema, thrift, field.type, &file->arena))
                return false;
            break;
        case FOOTER_ROW_GROUPS:
            file->rows = survey_row_groups(file, thrift, field.type);
            break;
        case FOOTER_PAIRS:
            for (size_t i = thrift_structs(thrift, field.type); i && !thrift->in.damaged; i--)
                read_pair(&file->schema, thrift);
            break;
        case FOOTER_CREATED_BY:
            file->created_by = arena_string(&file->arena, thrift_binary(thrift, field.type));
            break;
        case FOOTER_COLUMN_ORDERS:
            read_column_orders(&file->schema, thrift, thrift_structs(thrift, field.type));
            break;
        default:
            thrift_collect(thrift, field, numbers, COUNT_OF(numbers));
        }
    }
    /* Some writers leave the total at zero. */
    bool adds_up = !numbers[FOOTER_ROWS] || (uint64_t)numbers[FOOTER_ROWS] == file->rows;
    bool is_whole = file->schema.fields && file->row_groups_start && !thrift->in.damaged;
    return (is_whole && adds_up) || damaged(file);
}

bool parquet_file_init(struct parquet_file *file, const char *name, int descriptor, uint64_t size)
{
    *file = (struct parquet_file){.name = name, .descriptor = descriptor, .size = size};
    struct thrift thrift = {};
    bool ok = find_footer(file) && open_window(&thrift, file, file->footer_start) &&
              read_footer(file, &thrift);
    memory_free(thrift.window);
    return ok;
}

void parquet_file_release(struct parquet_file *file)
{
    arena_release(&file->arena);
}

bool parquet_walk_init(struct parquet_walk *walk, const struct parquet_file *file,
                       const size_t *slots, size_t slot_count)
{
    *walk = (struct parquet_walk){
        .file = file,
        .slots = slots,
        .chunks = memory_zeroed(slot_count, sizeof *walk->chunks),
    };
    return walk->chunks && open_window(&walk->thrift, file, file->row_groups_start);
}

void parquet_walk_release(struct parquet_walk *walk)
{
    memory_free(walk->chunks);
    memory_free(walk->thrift.window);
    arena_release(&walk->arena);
}

static struct span read_bound(struct parquet_walk *walk, enum thrift_type type)
{
    struct span bound = thrift_binary(&walk->thrift, type);
    if (!bound.data || bound.size > LONGEST_BOUND)
        return (struct span){};
    const char *copy = arena_string(&walk->arena, bound);
    return (struct span){copy, copy ? bound.size : 0};
}

/* Early writers compared every type as signed, and bytes as signed bytes. Their bounds, and those
 * of a file that does not declare an order, hold only for types that really are signed. */
static void read_statistics(struct parquet_walk *walk, const struct parquet_field *column,
                            struct parquet_chunk *chunk)
{
    bool is_signed = !parquet_field_has_spans(column) && column->meaning != MEANING_UNSIGNED;
    bool is_ordered = is_signed || column->has_type_order;
    for (struct thrift_field field = {}; thrift_next(&walk->thrift, &field);) {
        int id = field.id;
        if ((id == STATISTICS_LOW && is_ordered) || (id == STATISTICS_SIGNED_LOW && is_signed))
            chunk->low = read_bound(walk, field.type);
        else if ((id == STATISTICS_HIGH && is_ordered) ||
                 (id == STATISTICS_SIGNED_HIGH && is_signed))
            chunk->high = read_bound(walk, field.type);
        else if (id == STATISTICS_NULLS)
            chunk->nulls = thrift_integer(&walk->thrift, field.type);
        else
            thrift_skip(&walk->thrift, field.type);
    }
}

static void read_details(struct parquet_walk *walk, const struct parquet_field *column,
                         struct parquet_chunk *chunk)
{
    struct thrift *thrift = &walk->thrift;
    int64_t numbers[DETAILS_STATISTICS] = {};
    for (struct thrift_field field = {}; thrift_next(thrift, &field);) {
        if (field.id == DETAILS_STATISTICS && thrift_struct(thrift, field.type))
            read_statistics(walk, column, chunk);
        else
            thrift_collect(thrift, field, numbers, COUNT_OF(numbers));
    }
    uint64_t data = (uint64_t)numbers[DETAILS_DATA_OFFSET];
    uint64_t dictionary = (uint64_t)numbers[DETAILS_DICTIONARY_OFFSET];
    chunk->start = dictionary && (dictionary < data || !data) ? dictionary : data;
    chunk->end = chunk->start + (uint64_t)numbers[DETAILS_STORED_SIZE];
    chunk->codec = (enum page_codec)size_min((size_t)numbers[DETAILS_CODEC], CODEC_COUNT);
    chunk->values = numbers[DETAILS_VALUES];
    if (numbers[DETAILS_TYPE] != column->physical || chunk->end < chunk->start)
        reader_damage(&thrift->in);
}

static void read_chunk(struct parquet_walk *walk, const struct parquet_field *column,
                       struct parquet_chunk *chunk)
{
    struct thrift *thrift = &walk->thrift;
    *chunk = (struct parquet_chunk){.nulls = -1};
    for (struct thrift_field field = {}; thrift_next(thrift, &field);) {
        if (field.id == CHUNK_DETAILS && thrift_struct(thrift, field.type)) {
            read_details(walk, column, chunk);
        } else if (field.id == CHUNK_PATH) {
            if (thrift_binary(thrift, field.type).size)
                chunk->obstacle = "is stored in another file";
        } else {
            if (field.id == CHUNK_CRYPTO)
                chunk->obstacle = "is encrypted";
            thrift_skip(thrift, field.type);
        }
    }
}

static void read_chunks(struct parquet_walk *walk, size_t count)
{
    const struct parquet_schema *schema = &walk->file->schema;
    for (size_t i = 0; i < schema->count; i++) {
        count -= schema->fields[i].leaves;
        if (walk->slots[i] != SIZE_MAX) {
            read_chunk(walk, &schema->fields[i], &walk->chunks[walk->slots[i]]);
            continue;
        }
        for (size_t leaf = 0; leaf < schema->fields[i].leaves; leaf++)
            thrift_skip(&walk->thrift, THRIFT_STRUCT);
    }
    if (count)
        reader_damage(&walk->thrift.in);
}

static bool chunks_are_sound(const struct parquet_walk *walk)
{
    for (size_t i = 0; i < walk->file->schema.count; i++) {
        if (walk->slots[i] == SIZE_MAX)
            continue;
        const struct parquet_chunk *chunk = &walk->chunks[walk->slots[i]];
        bool is_inside =
            chunk->start >= PARQUET_MAGIC_SIZE && chunk->end <= walk->file->footer_start;
        if (!chunk->obstacle && (!is_inside || (uint64_t)chunk->values != walk->rows))
            return false;
    }
    return true;
}

bool parquet_walk_step(struct parquet_walk *walk)
{
    struct thrift *thrift = &walk->thrift;
    int64_t numbers[ROW_GROUP_ROWS + 1] = {};
    bool has_chunks = false;
    arena_reset(&walk->arena);
    for (struct thrift_field field = {}; thrift_next(thrift, &field);) {
        has_chunks |= field.id == ROW_GROUP_CHUNKS;
        if (field.id == ROW_GROUP_CHUNKS)
            read_chunks(walk, thrift_structs(thrift, field.type));
        else
            thrift_collect(thrift, field, numbers, COUNT_OF(numbers));
    }
    walk->taken++;
    walk->first_row += walk->rows;
    walk->rows = (uint64_t)numbers[ROW_GROUP_ROWS];
    bool is_sound = has_chunks && !thrift->in.damaged && (!walk->rows || chunks_are_sound(walk));
    return is_sound || damaged(walk->file);
}

bool parquet_walk_to_rows(struct parquet_walk *walk)
{
    while (!walk->rows && walk->taken < walk->file->row_group_count) {
        if (!parquet_walk_step(walk))
            return false;
    }
    return true;
}
