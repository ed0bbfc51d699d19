#include "formats/parquet/reader.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "engine/value/number.h"
#include "formats/parquet/column.h"
#include "formats/source.h"

/* A row group of more than twice this is shared among threads. Lower makes more of them decompress
 * the same pages and dictionaries; higher leaves some idle at the end. */
#define PIECE_ROWS ((uint64_t)128 * 1024)

/* About the most text in a batch, which whoever takes it may have to copy. */
#define BATCH_TEXT (512 * KIB)

/* Decompressors, the batch's arena and the like. */
#define READER_OVERHEAD (256 * KIB)

struct parquet_reader {
    struct cursor cursor;
    struct parquet_scan *scan;
    bool has_failed;
    size_t row_group; /* the walk's `taken`, when the columns were started */
    uint64_t first_row;
    uint64_t piece;
    uint64_t row; /* these three count from first_row */
    uint64_t batch_end;
    uint64_t piece_end;
    struct parquet_workspace workspace;
    struct parquet_column columns[]; /* one for each rule */
};

static size_t slot_of(const struct parquet_scan *scan, size_t column)
{
    return scan->columns[column] == COLUMN_ABSENT ? SIZE_MAX : scan->slots[scan->columns[column]];
}

bool parquet_scan_may_match(const struct parquet_scan *scan, struct parquet_walk *walk)
{
    const struct demand *demand = scan->demand;
    if (!demand->may_match)
        return true;
    for (size_t i = 0; i < demand->columns.count; i++) {
        size_t slot = slot_of(scan, i);
        if (slot == SIZE_MAX)
            scan->ranges[i] = (struct column_range){.may_be_missing = true};
        else if (walk->chunks[slot].obstacle)
            return true;
        else
            scan->ranges[i] = parquet_range(&scan->rules[slot], &walk->chunks[slot], &walk->arena);
    }
    return demand->may_match(demand->filter, scan->ranges);
}

/* Progress counts the whole file, in proportion to its rows, however little of it is read. */
static void count_progress(const struct parquet_scan *scan, uint64_t first_row, uint64_t rows)
{
    const struct parquet_file *file = scan->file;
    if (!scan->counts_progress)
        return;
    uint64_t before = (uint64_t)((uint128)file->size * first_row / file->rows);
    uint64_t after = (uint64_t)((uint128)file->size * (first_row + rows) / file->rows);
    stats_add(STAT_BYTES_READ, after - before);
}

static struct position position_of(const struct parquet_scan *scan, uint64_t row)
{
    return (struct position){scan->input, row};
}

static bool find_rows(struct parquet_scan *scan)
{
    struct parquet_walk *walk = &scan->walk;
    while (!scan->rows_left && !scan->has_failed && walk->taken < scan->file->row_group_count) {
        error_locate(position_of(scan, walk->first_row + walk->rows));
        scan->has_failed = !parquet_walk_step(walk);
        if (scan->has_failed || !walk->rows)
            continue;
        bool is_wanted = parquet_scan_may_match(scan, walk);
        stats_add(is_wanted ? STAT_ROW_GROUPS_READ : STAT_ROW_GROUPS_SKIPPED, 1);
        if (is_wanted)
            scan->rows_left = walk->rows;
        else
            count_progress(scan, walk->first_row, walk->rows);
    }
    return scan->rows_left;
}

static bool start_row_group(struct parquet_reader *reader, const struct parquet_walk *walk)
{
    const struct parquet_scan *scan = reader->scan;
    reader->row_group = walk->taken;
    reader->first_row = walk->first_row;
    for (size_t i = 0; i < scan->rule_count; i++) {
        const struct parquet_chunk *chunk = &walk->chunks[i];
        const struct parquet_field *field = scan->rules[i].field;
        if (chunk->obstacle)
            return parquet_refuse(scan->file, field, "%s", chunk->obstacle);
        if (!parquet_codec_is_supported(chunk->codec))
            return parquet_refuse(scan->file, field,
                                  "is compressed with %s, which groupx cannot read",
                                  parquet_codec_name(chunk->codec));
        parquet_column_start(&reader->columns[i], chunk);
    }
    return true;
}

static bool take_piece(struct parquet_reader *reader)
{
    struct parquet_scan *scan = reader->scan;
    const struct parquet_walk *walk = &scan->walk;
    pthread_mutex_lock(&scan->lock);
    bool taken = find_rows(scan);
    if (taken) {
        uint64_t rows = scan->rows_left > 2 * PIECE_ROWS ? PIECE_ROWS : scan->rows_left;
        reader->piece = scan->piece_count++;
        reader->row = walk->rows - scan->rows_left;
        reader->piece_end = reader->row + rows;
        scan->rows_left -= rows;
        error_locate(position_of(scan, walk->first_row + reader->row));
        count_progress(scan, walk->first_row + reader->row, rows);
        taken = reader->row_group == walk->taken || start_row_group(reader, walk);
    }
    pthread_mutex_unlock(&scan->lock);
    return taken;
}

/* A batch ends where any column's page does, so that its text can stay in the pages. */
static bool frame_batch(struct parquet_reader *reader)
{
    size_t width = reader->scan->rule_count;
    size_t count = size_min(reader->workspace.batch_rows, reader->piece_end - reader->row);
    size_t row_size = 1;
    for (size_t i = 0; i < width; i++) {
        struct parquet_column *column = &reader->columns[i];
        if (!parquet_column_seek(column, reader->row))
            return false;
        count = size_min(count, column->page_end - reader->row);
        row_size += parquet_column_row_size(column);
    }
    count = size_min(count, size_max(BATCH_TEXT / row_size, 1));
    for (size_t i = 0; i < width; i++)
        parquet_column_frame(&reader->columns[i], reader->row, count);
    reader->batch_end = reader->row + count;
    return true;
}

static bool reader_next(struct cursor *cursor, struct batch *batch)
{
    struct parquet_reader *reader = CONTAINER_OF(cursor, struct parquet_reader, cursor);
    reader->row = reader->batch_end;
    if (reader->has_failed || (reader->row == reader->piece_end && !take_piece(reader)))
        return false;
    struct position position = position_of(reader->scan, reader->first_row + reader->row);
    error_locate(position);
    arena_reset(&reader->workspace.arena);
    reader->has_failed = !frame_batch(reader);
    *batch = (struct batch){
        .count = reader->batch_end - reader->row,
        .position = position,
        .file = reader->scan->file->name,
        .piece = reader->piece,
        .ends_piece = reader->batch_end == reader->piece_end,
    };
    return !reader->has_failed;
}

static void reader_read(struct cursor *cursor, size_t column, const uint16_t *rows, size_t count,
                        struct vector *out)
{
    struct parquet_reader *reader = CONTAINER_OF(cursor, struct parquet_reader, cursor);
    size_t slot = slot_of(reader->scan, column);
    if (slot != SIZE_MAX && count && !reader->has_failed) {
        if (parquet_column_read(&reader->columns[slot], rows, count, out))
            return;
        reader->has_failed = true;
    }
    memset(out->cells, 0, count * sizeof *out->cells);
    *out = (struct vector){.cells = out->cells, .kinds = KIND_BIT(KIND_MISSING), .is_ascii = true};
}

static void reader_locate(struct cursor *cursor, size_t row, struct row_origin *origin)
{
    struct parquet_reader *reader = CONTAINER_OF(cursor, struct parquet_reader, cursor);
    uint64_t number = reader->first_row + reader->row + row;
    *origin = (struct row_origin){
        .position = position_of(reader->scan, number),
        .file = reader->scan->file->name,
        .line = number + 1,
    };
}

static void reader_free(struct cursor *cursor)
{
    struct parquet_reader *reader = CONTAINER_OF(cursor, struct parquet_reader, cursor);
    for (size_t i = 0; i < reader->scan->rule_count; i++)
        parquet_column_release(&reader->columns[i]);
    parquet_loader_release(&reader->workspace.loader);
    arena_release(&reader->workspace.arena);
    memory_free(reader);
}

struct cursor *parquet_reader_new(struct parquet_scan *scan)
{
    struct parquet_reader *reader =
        memory_zeroed(1, sizeof *reader + scan->rule_count * sizeof *reader->columns);
    if (!reader)
        return nullptr;
    reader->cursor = (struct cursor){reader_next, reader_read, reader_locate, reader_free};
    reader->scan = scan;
    reader->workspace.loader.file = scan->file;
    reader->workspace.batch_rows = size_min(scan->demand->batch_rows, scan->file->rows);
    reader->workspace.dictionary_memory = scan->reader_memory / size_max(scan->rule_count, 1);
    for (size_t i = 0; i < scan->rule_count; i++) {
        reader->columns[i].rule = &scan->rules[i];
        reader->columns[i].workspace = &reader->workspace;
    }
    return &reader->cursor;
}

/* Statistics spare decoding a column whose every cell starts with a letter. */
static bool may_hold_numbers(const struct parquet_field *field, const struct parquet_chunk *chunk)
{
    bool has_letters_only = chunk->low.size && chunk->high.size && chunk->low.data[0] >= 'A' &&
                            (uint8_t)chunk->high.data[0] <= 'z';
    return parquet_field_is_text(field) && !has_letters_only;
}

/* As in CSV, the first cell that proves a decimal point or comma speaks for its column. */
static bool sample_notation(struct parquet_column *column, enum notation *notation)
{
    struct value cells[BATCH_ROWS];
    struct vector vector = {.cells = cells};
    size_t count = size_min(column->workspace->batch_rows, column->page_end);
    parquet_column_frame(column, 0, count);
    if (!parquet_column_read(column, nullptr, count, &vector))
        return false;
    vector_flatten(&vector, count);
    for (size_t i = 0; i < count && *notation == NOTATION_UNSHOWN; i++) {
        if (cells[i].kind == KIND_TEXT)
            *notation = number_notation_shown(value_span(cells[i]));
    }
    return true;
}

static bool sample_columns(struct parquet_reader *reader, const struct parquet_walk *walk,
                           bool has_notation, size_t *footprint)
{
    struct parquet_rule *rules = reader->scan->rules;
    size_t largest_stored = 0;
    for (size_t i = 0; i < reader->scan->rule_count; i++) {
        struct parquet_column *column = &reader->columns[i];
        if (!parquet_column_seek(column, 0) ||
            (!has_notation && may_hold_numbers(rules[i].field, &walk->chunks[i]) &&
             !sample_notation(column, &rules[i].notation)))
            return false;
        *footprint += parquet_column_footprint(column);
        largest_stored = size_max(largest_stored, column->page.stored_size);
        largest_stored = size_max(largest_stored, column->dictionary_page.stored_size);
        parquet_column_release(column);
    }
    *footprint += largest_stored;
    return true;
}

bool parquet_scan_sample(struct parquet_scan *scan, bool has_notation, size_t *footprint)
{
    *footprint = READER_OVERHEAD;
    if (!scan->file->rows)
        return true;
    struct parquet_walk walk;
    bool ok = parquet_walk_init(&walk, scan->file, scan->slots, scan->rule_count) &&
              parquet_walk_to_rows(&walk);
    struct cursor *cursor = ok ? parquet_reader_new(scan) : nullptr;
    if (cursor) {
        struct parquet_reader *reader = CONTAINER_OF(cursor, struct parquet_reader, cursor);
        ok = start_row_group(reader, &walk) &&
             sample_columns(reader, &walk, has_notation, footprint);
        reader_free(cursor);
    }
    parquet_walk_release(&walk);
    return cursor && ok;
}
