/* CSV and TSV. A cell is quoted only where it would otherwise read back as something else. */
#include <strings.h>

#include "engine/base/byte_test.h"
#include "engine/base/error.h"
#include "engine/value/decimal.h"
#include "formats/output/delimited_kernel.h"
#include "formats/output/text_sink.h"

enum {
    SHORT_TEXT = 48,                  /* the most that the fast lane copies */
    CELL_ROOM = DECIMAL_TEXT_MAX + 1, /* for any cell of the fast lane and its delimiter */

    /* Short cells are printed ahead, a column at a time, in tiles that stay in the first cache. */
    TILE_CELLS = 1024,
    TILE_ROWS = 64,
    FEWEST_TILE_ROWS = 4,
};

struct tile {
    size_t first; /* row */
    size_t rows;
    size_t width; /* further columns are not in it */
    struct printed cells[TILE_CELLS];
};

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool has_outer_blank(struct span text)
{
    return (int)is_blank(text.data[0]) | is_blank(text.data[text.size - 1]);
}

static inline sixteen_bytes breaks_csv(sixteen_bytes bytes)
{
    return (bytes == ',') | (bytes == '"') | (bytes == '\n') | (bytes == '\r');
}

/* Commas are quoted too, lest they seem to split the rows as evenly. */
static inline sixteen_bytes breaks_semicolons(sixteen_bytes bytes)
{
    return breaks_csv(bytes) | (bytes == ';');
}

static inline sixteen_bytes breaks_tsv(sixteen_bytes bytes)
{
    return (bytes == '\t') | (bytes == '\n') | (bytes == '\r');
}

/* Flipping the top bit makes the signed comparison an unsigned one. */
static inline sixteen_bytes may_need_quotes(sixteen_bytes bytes)
{
    return (bytes ^ INT8_MIN) <= (',' ^ INT8_MIN);
}

/* `text` is not empty and is followed by READ_SLACK. */
ALWAYS_INLINE bool is_plain(struct span text, char delimiter)
{
    if (delimiter != ';' && !any_byte(text, may_need_quotes))
        return true;
    if (delimiter == ',')
        return !((int)any_byte(text, breaks_csv) | has_outer_blank(text));
    if (delimiter == ';')
        return !((int)any_byte(text, breaks_semicolons) | has_outer_blank(text));
    return !((int)any_byte(text, breaks_tsv) | has_outer_blank(text) | (text.data[0] == '"'));
}

static void append_quoted(struct span text, char delimiter, const char *column, struct buffer *out)
{
    if (delimiter == '\t' && any_byte(text, breaks_tsv)) {
        fail(STATUS_DATA,
             "'%s' in column %s has a tab or line break, which TSV cannot hold; use --to csv",
             excerpt(text).text, excerpt(span_of(column)).text);
        return;
    }
    buffer_byte(out, '"');
    for (const char *quote; (quote = memchr(text.data, '"', text.size));) {
        size_t size = (size_t)(quote - text.data) + 1;
        buffer_append(out, text.data, size);
        buffer_byte(out, '"');
        text = (struct span){text.data + size, text.size - size};
    }
    buffer_append(out, text.data, text.size);
    buffer_byte(out, '"');
}

/* The slow lane, for any cell. It is formatted in place, since it rarely needs quotes. */
static void append_cell(struct value cell, char delimiter, const char *column, struct buffer *out)
{
    if (cell.kind == KIND_TEXT && !is_plain(value_span(cell), delimiter)) {
        append_quoted(value_span(cell), delimiter, column, out);
        return;
    }
    size_t start = out->size;
    value_format(cell, out);
    if (cell.kind != KIND_LIST || !out->data || out->size == start)
        return;
    struct span text = {out->data + start, out->size - start};
    if (is_plain(text, delimiter))
        return;
    struct buffer copy = {};
    buffer_append(&copy, text.data, text.size);
    out->size = start;
    if (copy.data && copy.size)
        append_quoted(buffer_span(&copy), delimiter, column, out);
    buffer_release(&copy);
}

/* Ends a row that has nothing but its delimiters, which a reader would pass over. */
static void end_empty_row(const struct text_sink *text, size_t width, char delimiter,
                          struct buffer *out)
{
    if (width == 1 || text->options->copies_rows)
        buffer_string(out, "\"\"");
    for (size_t column = 1; column < width; column++)
        buffer_byte(out, delimiter);
    buffer_byte(out, '\n');
}

/* Returns the end of the cell, with room for those after it, or null. */
ALWAYS_INLINE char *put_cell(const struct text_sink *text, struct rows rows, size_t row,
                             size_t column, char delimiter, char *to, struct buffer *out)
{
    struct value cell = copy_by_words(&rows.columns[column].cells[row]);
    if (cell.kind == KIND_TEXT && cell.length <= SHORT_TEXT &&
        is_plain(value_span(cell), delimiter))
        return (char *)memcpy(to, cell.text, SHORT_TEXT) + cell.length;
    if (cell.kind == KIND_NUMBER && cell.scale <= DECIMAL_PRINT_SCALE)
        return decimal_print(cell, to);
    if (cell.kind == KIND_MISSING)
        return to;
    out->size = (size_t)(to - out->data);
    append_cell(cell, delimiter, text->columns->names.items[column], out);
    return buffer_reserve(out, (rows.width - column) * CELL_ROOM);
}

ALWAYS_INLINE bool encode_row(const struct text_sink *text, struct rows rows,
                              const struct tile *tile, size_t row, char delimiter,
                              struct buffer *out)
{
    size_t start = out->size;
    size_t width = rows.width;
    char *to = buffer_reserve(out, width * CELL_ROOM);
    if (!to)
        return false;
    size_t printed_width = tile->width;
    size_t step = tile->rows;
    for (size_t column = 0, at = row - tile->first; column < width; column++, at += step) {
        if (LIKELY(column < printed_width && tile->cells[at].size)) {
            size_t size = tile->cells[at].size;
            to = (char *)memcpy(to, &tile->cells[at], sizeof *tile->cells) + size;
        } else if (!(to = put_cell(text, rows, row, column, delimiter, to, out))) {
            return false;
        }
        *to++ = delimiter;
    }
    out->size = (size_t)(to - out->data);
    if (LIKELY(out->size - start > width)) {
        to[-1] = '\n';
    } else {
        out->size = start;
        end_empty_row(text, width, delimiter, out);
    }
    return true;
}

static void print_tile(struct tile *tile, struct rows rows, char delimiter)
{
    for (size_t column = 0; column < tile->width; column++) {
        const struct value *cells = rows.columns[column].cells + tile->first;
        unsigned kinds = rows.columns[column].kinds;
        struct printed *printed = tile->cells + column * tile->rows;
        if ((kinds & KIND_BIT(KIND_NUMBER)) || delimiter == ';')
            KERNEL_PICK(decimal_print_short)(cells, tile->rows, printed);
        else
            KERNEL_PICK(delimited_print_short)(cells, tile->rows, kinds, printed);
    }
}

ALWAYS_INLINE void encode_rows(struct sink *sink, struct rows rows, char delimiter,
                               struct buffer *out)
{
    const struct text_sink *text = CONTAINER_OF(sink, struct text_sink, sink);
    struct tile tile;
    size_t step = TILE_ROWS;
    while (step > FEWEST_TILE_ROWS && step * rows.width > TILE_CELLS)
        step /= 2;
    tile.width = size_min(rows.width, TILE_CELLS / step);
    for (tile.first = 0; tile.first < rows.count; tile.first += step) {
        tile.rows = size_min(rows.count - tile.first, step);
        print_tile(&tile, rows, delimiter);
        for (size_t row = tile.first, end = row + tile.rows; row < end; row++) {
            if (!encode_row(text, rows, &tile, row, delimiter, out))
                return;
        }
    }
}

static void encode_csv(struct sink *sink, const struct rows *rows, struct buffer *out)
{
    encode_rows(sink, *rows, ',', out);
}

static void encode_semicolons(struct sink *sink, const struct rows *rows, struct buffer *out)
{
    encode_rows(sink, *rows, ';', out);
}

static void encode_tsv(struct sink *sink, const struct rows *rows, struct buffer *out)
{
    encode_rows(sink, *rows, '\t', out);
}

/* The start of a file also tells a reader its encoding and its delimiter. */
static bool would_mislead(const char *name, size_t column, size_t width)
{
    if (column == 0 && (!strncmp(name, "\xef\xbb\xbf", 3) || !strncasecmp(name, "sep=", 4)))
        return true;
    return width == 1 && (!*name || strpbrk(name, ",;\t|"));
}

static void append_header(struct names names, char delimiter, struct buffer *out)
{
    struct buffer copy = {}; /* for its READ_SLACK */
    for (size_t i = 0; i < names.count; i++) {
        copy.size = 0;
        buffer_string(&copy, names.items[i]);
        if (!copy.data)
            break;
        struct span name = buffer_span(&copy);
        if (would_mislead(names.items[i], i, names.count) ||
            (name.size && !is_plain(name, delimiter)))
            append_quoted(name, delimiter, names.items[i], out);
        else
            buffer_append(out, name.data, name.size);
        buffer_byte(out, i + 1 < names.count ? delimiter : '\n');
    }
    buffer_release(&copy);
}

static struct sink *open_delimited(struct text_sink *text, char delimiter)
{
    if (!text)
        return nullptr;
    text->sink.encode = delimiter == ','   ? encode_csv
                        : delimiter == ';' ? encode_semicolons
                                           : encode_tsv;
    if (delimiter == ';' && text->columns->names.count == 1)
        buffer_string(&text->head, "sep=;\n");
    if (!text->options->no_header)
        append_header(text->columns->names, delimiter, &text->head);
    return text_sink_ready(text);
}

struct sink *csv_sink_open(struct target *target, const struct result_columns *columns,
                           const struct write_options *options)
{
    return open_delimited(text_sink_new(sizeof(struct text_sink), target, columns, options),
                          options->uses_semicolons ? ';' : ',');
}

struct sink *tsv_sink_open(struct target *target, const struct result_columns *columns,
                           const struct write_options *options)
{
    return open_delimited(text_sink_new(sizeof(struct text_sink), target, columns, options), '\t');
}
