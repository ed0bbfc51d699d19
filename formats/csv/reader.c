#include "formats/csv/reader.h"

#include <stdio.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/csv/boundary.h"

#define REASON_SIZE 1024

struct csv_reader {
    struct cursor cursor;
    struct csv_binding *binding;
    struct csv_piece piece;
    struct span rest; /* of the piece */
    bool is_within_piece;

    /* Lines are only counted when asked for, from the last place that was asked about. */
    const char *counted;
    uint64_t lines;

    struct csv_rows rows;
    struct arena arena;
};

static struct csv_reader *reader_behind(struct cursor *cursor)
{
    return CONTAINER_OF(cursor, struct csv_reader, cursor);
}

static struct position position_of(const struct csv_reader *reader, const char *at)
{
    const struct csv_piece *piece = &reader->piece;
    return (struct position){reader->binding->chain.input,
                             piece->start.offset + (uint64_t)(at - piece->text.data)};
}

/* `record` starts a record within `end`. */
static struct row_origin origin_of(struct csv_reader *reader, const char *record, const char *end)
{
    const struct csv_layout *layout = reader->rows.layout;
    if (record >= reader->counted)
        reader->lines += line_count(span_between(reader->counted, record));
    else
        reader->lines -= line_count(span_between(record, reader->counted));
    reader->counted = record;
    const char *stop = boundary_record_end(&layout->dialect, record, end);
    while (stop == end && stop > record && is_line_end(stop[-1]))
        end = --stop;
    return (struct row_origin){position_of(reader, record), layout->file, reader->lines + 1,
                               span_between(record, stop)};
}

static bool reject(const struct csv_reader *reader, const struct row_origin *origin,
                   const char *reason)
{
    struct row_judge *judge = reader->binding->demand->judge;
    return judge->reject(judge, origin, reason);
}

/* A faulty quote that takes in further lines may have swallowed good rows. Skipping it would count
 * them as one, so it is never skipped. */
static bool reject_quote(struct csv_reader *reader, struct row_origin *origin)
{
    const struct csv_record *record = &reader->rows.record;
    struct names columns = reader->rows.layout->columns;
    const char *name = record->count < columns.count ? columns.items[record->count] : "";
    char reason[REASON_SIZE];
    snprintf(reason, sizeof reason, "cell %zu%s%s%s of '%s' %s", record->count + 1,
             *name ? " (" : "", excerpt(span_of(name)).text, *name ? ")" : "",
             excerpt(origin->raw).text, quote_fault_text(record->fault));
    origin->line += record->lines;
    if (line_count(origin->raw) == record->lines)
        return reject(reader, origin, reason);
    error_locate(origin->position);
    return fail(STATUS_DATA, "%s:%llu: %s", origin->file, (unsigned long long)origin->line, reason);
}

static bool reject_record(struct csv_reader *reader, const char *start)
{
    const struct csv_record *record = &reader->rows.record;
    const struct csv_layout *layout = reader->rows.layout;
    struct row_origin origin = origin_of(reader, start, reader->rest.data);
    if (record->fault)
        return reject_quote(reader, &origin);
    char reason[REASON_SIZE];
    snprintf(reason, sizeof reason,
             "'%s' has %zu cell%s where %s %zu; mend the row, or leave it out with %s",
             excerpt(origin.raw).text, record->count, record->count == 1 ? "" : "s",
             layout->header.size            ? "the header has"
             : layout->options->names.count ? "--names has"
                                            : "the first row has",
             layout->columns.count,
             "--on-error skip (--skip or --skip-last for a title or footer)");
    return reject(reader, &origin, reason);
}

static bool reject_total(struct csv_reader *reader)
{
    struct span total = reader->piece.total;
    struct row_origin origin = origin_of(reader, total.data, total.data + total.size);
    char reason[REASON_SIZE];
    snprintf(reason, sizeof reason,
             "the last row, '%s', looks like a total of the others; leave it out with --skip-last "
             "%llu, or keep it with --skip-last 0",
             excerpt(origin.raw).text,
             (unsigned long long)(line_count(total) - line_count(origin.raw)));
    return reject(reader, &origin, reason);
}

static bool claim_piece(struct csv_reader *reader)
{
    struct csv_chain *chain = &reader->binding->chain;
    struct chunk chunk;
    char *room = csv_piece_room(chain, &reader->piece);
    if (!room)
        return false;
    enum claim claim = stream_claim(reader->binding->stream, room, chain->chunk_size, &chunk);
    if (claim == CLAIM_FAILED)
        turns_abandon(&chain->turns, chunk.index);
    if (claim != CLAIM_TAKEN || !csv_chain_link(chain, &reader->piece, &chunk))
        return false;
    reader->rest = reader->piece.text;
    reader->counted = reader->rest.data;
    reader->lines = reader->piece.start.lines;
    reader->is_within_piece = true;
    return true;
}

/* Goes on until there are rows or the piece is used up. */
static bool find_rows(struct csv_reader *reader)
{
    struct csv_rows *rows = &reader->rows;
    rows->count = 0;
    while (!rows->count && reader->rest.size) {
        const char *start = reader->rest.data;
        enum stretch stretch = csv_rows_split(rows, &reader->rest, reader->piece.census);
        if (stretch == STRETCH_FAILED || (stretch == STRETCH_BAD && !reject_record(reader, start)))
            return false;
        if (stretch == STRETCH_HEADER && !atomic_exchange(&reader->binding->noted_header, true))
            note("%s: passed over rows that repeat the header", rows->layout->file);
    }
    return true;
}

static bool reader_next(struct cursor *cursor, struct batch *batch)
{
    struct csv_reader *reader = reader_behind(cursor);
    const struct csv_rows *rows = &reader->rows;
    arena_reset(&reader->arena);
    if ((!reader->is_within_piece && !claim_piece(reader)) || !find_rows(reader))
        return false;
    bool has_total = reader->piece.total.size;
    if (has_total && !rows->count && !reject_total(reader))
        return false;
    reader->is_within_piece = reader->rest.size || (has_total && rows->count);
    *batch = (struct batch){
        .count = rows->count,
        .position =
            position_of(reader, rows->count ? rows->separators.text.data
                                            : reader->piece.text.data + reader->piece.text.size),
        .file = rows->layout->file,
        .piece = reader->piece.index,
        .ends_piece = !reader->is_within_piece,
    };
    return true;
}

static void reader_read(struct cursor *cursor, size_t column, const uint16_t *rows, size_t count,
                        struct vector *out)
{
    struct csv_reader *reader = reader_behind(cursor);
    struct column_request request = {
        .rows = rows,
        .count = count,
        .column = reader->binding->columns[column],
        .notation = reader->binding->notations[column],
        .arena = &reader->arena,
    };
    out->dictionary = nullptr;
    out->is_ascii = !reader->piece.census.has_non_ascii;
    if (request.column == COLUMN_ABSENT || !count) {
        for (size_t i = 0; i < count; i++)
            out->cells[i] = value_missing();
        out->kinds = KIND_BIT(KIND_MISSING);
        return;
    }
    out->kinds = csv_rows_read(&reader->rows, &request, out->cells);
}

static void reader_locate(struct cursor *cursor, size_t row, struct row_origin *origin)
{
    struct csv_reader *reader = reader_behind(cursor);
    *origin = origin_of(reader, csv_rows_start(&reader->rows, row), reader->rest.data);
    origin->position = position_of(reader, reader->rows.separators.text.data + row);
}

static void reader_free(struct cursor *cursor)
{
    struct csv_reader *reader = reader_behind(cursor);
    csv_piece_release(&reader->binding->chain, &reader->piece);
    csv_rows_release(&reader->rows);
    arena_release(&reader->arena);
    memory_free(reader);
}

bool csv_binding_init_rows(const struct csv_binding *binding, struct csv_rows *rows)
{
    const struct csv_layout *layout = binding->chain.layout;
    if (!csv_rows_init(rows, layout, binding->demand->batch_rows, binding->demand->columns.count,
                       binding->table_memory))
        return false;
    /* A column without a name only matters to a job that wants whole rows. */
    if (binding->demand->columns.count < layout->columns.count)
        rows->widest += layout->unnamed_columns;
    return true;
}

struct cursor *csv_reader_new(struct csv_binding *binding)
{
    struct csv_reader *reader = memory_zeroed(1, sizeof *reader);
    if (!reader)
        return nullptr;
    reader->cursor = (struct cursor){
        .next = reader_next,
        .read = reader_read,
        .locate = reader_locate,
        .free = reader_free,
    };
    reader->binding = binding;
    if (csv_binding_init_rows(binding, &reader->rows))
        return &reader->cursor;
    reader_free(&reader->cursor);
    return nullptr;
}
