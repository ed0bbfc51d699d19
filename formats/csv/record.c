#include "formats/csv/record.h"

#include "engine/base/memory.h"

#define STRICT (CSV_STRICT | CSV_STRICT_FINI)

/* libcsv's buffer is kept between records only up to this size. */
#define KEPT_BUFFER (4 * KIB)

static void take_cell(void *data, size_t size, void *context)
{
    struct csv_record *record = context;
    struct span cell = {size ? data : "", size};
    if (record->dialect->quotes == QUOTES_WHOLE_CELL)
        cell = dialect_decode(record->dialect, cell, &record->arena);
    record->count++;
    if (cell.size) {
        record->filled = record->count;
        record->lines += line_count(cell);
    }
    if (record->count > record->keep)
        return;
    cell.data = arena_string(&record->arena, cell);
    if (cell.data)
        buffer_append(&record->cells, &cell, sizeof cell);
}

static int is_never_space(unsigned char)
{
    return 0;
}

static void release_parser(struct csv_parser *parser)
{
    memory_free(parser->entry_buf);
    parser->entry_buf = nullptr;
    parser->entry_size = 0;
}

/* Starts afresh, as libcsv cannot go on after an error, but on the same buffer. */
static void prepare(struct csv_parser *parser, const struct dialect *dialect, size_t size)
{
    struct csv_parser old = *parser;
    csv_init(parser, STRICT);
    parser->entry_buf = old.entry_buf;
    parser->entry_size = old.entry_size;
    csv_set_realloc_func(parser, memory_resize);
    csv_set_blk_size(parser, KEPT_BUFFER / 4 + size / 8);
    csv_set_delim(parser, (unsigned char)dialect->delimiter);
    csv_set_quote(parser, dialect->quotes == QUOTES_SPAN ? (unsigned char)dialect->quote : NO_MARK);
    if (!dialect->trims)
        csv_set_space_func(parser, is_never_space);
}

/* Strict mode also stops at a quote within an unquoted cell; that one byte is fed leniently. */
static bool feed(struct csv_record *record, struct span text)
{
    struct csv_parser *parser = &record->parser;
    size_t at = 0;
    while ((at += csv_parse(parser, text.data + at, text.size - at, take_cell, nullptr, record)) <
           text.size) {
        if (csv_error(parser) != CSV_EPARSE)
            return false;
        if (parser->quoted) {
            record->fault = QUOTE_THEN_TEXT;
            return true;
        }
        csv_set_opts(parser, 0);
        at += csv_parse(parser, text.data + at, 1, take_cell, nullptr, record);
        csv_set_opts(parser, STRICT);
    }
    if (csv_fini(parser, take_cell, nullptr, record))
        record->fault = QUOTE_UNCLOSED;
    return true;
}

bool csv_record_parse(struct csv_record *record, const struct dialect *dialect, struct span text,
                      size_t keep)
{
    record->count = 0;
    record->filled = 0;
    record->lines = 0;
    record->fault = QUOTE_FINE;
    record->dialect = dialect;
    record->keep = keep;
    record->cells.size = 0;
    arena_reset(&record->arena);
    prepare(&record->parser, dialect, text.size);
    bool parsed = feed(record, text);
    if (csv_get_buffer_size(&record->parser) > KEPT_BUFFER)
        release_parser(&record->parser);
    return parsed && record->cells.size == size_min(record->count, keep) * sizeof(struct span);
}

void csv_record_release(struct csv_record *record)
{
    release_parser(&record->parser);
    buffer_release(&record->cells);
    arena_release(&record->arena);
}

const char *quote_fault_text(enum quote_fault fault)
{
    return fault == QUOTE_UNCLOSED
               ? "has an unclosed quote; if quotes are ordinary text here, use --quote none"
               : "has text after its closing quote; if quotes are ordinary text here, use --quote "
                 "none";
}
