/* An aligned table for people, with --chart's bars.
 *
 * Threads escape and measure the cells. The first rows are held back to find the columns' widths;
 * later ones stream, and widen a column if they must. A chart needs its whole range first, so it
 * holds back every row, in a temporary file once there are many.
 *
 * An encoded cell is its class in a byte, its width and size in four bytes each, its text and a
 * NUL. */
#include <stdlib.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/value/text.h"
#include "formats/output/chart.h"
#include "formats/output/escape.h"
#include "formats/output/text_sink.h"

enum {
    SAMPLE_ROWS = 1000,
    WIDEST_COLUMN = 120, /* a longer cell sticks out, rather than padding every other row */
    GAP = 2,
    LONGEST_BAR = 40,
    SHORTEST_BAR = 10,
    CELL_HEAD = 1 + 2 * sizeof(uint32_t),
};

#define HELD_BYTES (256 * KIB)
#define FLUSH_BYTES (64 * KIB)
#define NO_COLUMN SIZE_MAX
#define SPOOL_NAME "the temporary file of --chart"

#define STYLE_HEADER "\033[1m"
#define STYLE_RULE "\033[2m"
#define STYLE_BAR "\033[36m"
#define STYLE_PLAIN "\033[0m"

enum cell_class {
    CLASS_NEUTRAL, /* missing, or the key of a subtotal */
    CLASS_NUMBER,
    CLASS_TEXT,
};

struct cell {
    enum cell_class class;
    size_t width;
    struct span text;
};

struct column {
    size_t width;
    enum cell_class class; /* the highest of the rows held back */
    bool has_number;
    struct chart chart;
};

struct table {
    struct text_sink text;
    struct buffer held;
    size_t held_rows;
    int spool; /* held rows that came before `held`, in blocks that start with their size; or -1 */
    uint64_t spool_size;
    struct buffer lines; /* not yet written */
    size_t charted;
    size_t bar_width;
    size_t width;
    struct column columns[];
};

static bool is_plain_number(struct span text)
{
    size_t at = text.size && text.data[0] == '-';
    bool has_point = false;
    bool ends_in_digit = false;
    for (; at < text.size; at++) {
        bool is_digit = text.data[at] >= '0' && text.data[at] <= '9';
        if (!is_digit && (text.data[at] != '.' || has_point || !ends_in_digit))
            return false;
        has_point |= !is_digit;
        ends_in_digit = is_digit;
    }
    return ends_in_digit;
}

static void encode_cell(struct span text, bool is_neutral, struct buffer *out)
{
    size_t start = out->size;
    if (!buffer_reserve(out, CELL_HEAD))
        return;
    out->size += CELL_HEAD;
    escape_text(text, escape_for_terminal, out);
    char *head = out->data + start;
    struct span shown = {head + CELL_HEAD, out->size - start - CELL_HEAD};
    *head = (char)(is_neutral ? CLASS_NEUTRAL : is_plain_number(text) ? CLASS_NUMBER : CLASS_TEXT);
    store32(head + 1, (uint32_t)text_width(shown));
    store32(head + 1 + sizeof(uint32_t), (uint32_t)shown.size);
    buffer_byte(out, '\0');
}

static void encode(struct sink *, const struct rows *rows, struct buffer *out)
{
    struct buffer scratch = {};
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t column = 0; column < rows->width; column++) {
            struct value cell = rows->columns[column].cells[row];
            encode_cell(cell_text(cell, &scratch), !cell.kind || cell.kind == KIND_ALL, out);
        }
    }
    buffer_release(&scratch);
}

static struct cell read_cell(struct reader *in)
{
    struct span head = reader_bytes(in, CELL_HEAD);
    if (!head.size)
        return (struct cell){};
    struct span text = reader_bytes(in, load32(head.data + 1 + sizeof(uint32_t)));
    reader_byte(in);
    if (in->damaged)
        return (struct cell){};
    return (struct cell){(enum cell_class)head.data[0], load32(head.data + 1), text};
}

static void widen(struct column *column, struct cell cell)
{
    if (cell.width <= WIDEST_COLUMN)
        column->width = size_max(column->width, cell.width);
}

static void measure_row(struct table *table, struct reader *in)
{
    for (struct column *column = table->columns; column < table->columns + table->width; column++) {
        struct cell cell = read_cell(in);
        widen(column, cell);
        column->class = cell.class > column->class ? cell.class : column->class;
        column->has_number |= cell.class == CLASS_NUMBER;
        if (cell.class == CLASS_NUMBER && table->text.options->chart)
            chart_include(&column->chart, strtod(cell.text.data, nullptr));
    }
}

static void append_style(struct table *table, const char *style)
{
    if (table->text.options->colour)
        buffer_string(&table->lines, style);
}

static void append_spaces(struct buffer *out, size_t count)
{
    char *to = buffer_reserve(out, count);
    if (to) {
        memset(to, ' ', count);
        out->size += count;
    }
}

/* Spaces are only written before text, so that no line ends in them. Returns those still owed. */
static size_t append_cell(struct table *table, struct column *column, struct cell cell, size_t owed)
{
    widen(column, cell);
    size_t padding = column->width - size_min(column->width, cell.width);
    if (!cell.text.size)
        return owed + padding + GAP;
    bool is_right_aligned = column->class == CLASS_NUMBER;
    append_spaces(&table->lines, owed + (is_right_aligned ? padding : 0));
    buffer_append(&table->lines, cell.text.data, cell.text.size);
    return (is_right_aligned ? 0 : padding) + GAP;
}

/* All but the line end. */
static void append_row(struct table *table, struct reader *in, size_t charted)
{
    size_t owed = 0;
    double amount = 0;
    for (size_t i = 0; i < table->width; i++) {
        struct cell cell = read_cell(in);
        owed = append_cell(table, &table->columns[i], cell, owed);
        if (i == charted && cell.class == CLASS_NUMBER)
            amount = strtod(cell.text.data, nullptr);
    }
    if (amount == 0)
        return;
    append_spaces(&table->lines, owed);
    append_style(table, STYLE_BAR);
    chart_append_bar(table->columns[charted].chart, amount, table->bar_width, &table->lines);
    append_style(table, STYLE_PLAIN);
}

static bool flush(struct table *table)
{
    bool written = text_sink_emit(&table->text, buffer_span(&table->lines));
    table->lines.size = 0;
    return written;
}

static bool print_rows(struct table *table, struct span rows)
{
    struct reader in = reader_of(rows);
    while (reader_left(&in)) {
        append_row(table, &in, table->charted);
        buffer_byte(&table->lines, '\n');
        if (table->lines.size >= FLUSH_BYTES && !flush(table))
            return false;
    }
    return flush(table);
}

static void append_header(struct table *table)
{
    struct reader in = reader_of(buffer_span(&table->text.head));
    append_style(table, STYLE_HEADER);
    append_row(table, &in, NO_COLUMN);
    append_style(table, STYLE_PLAIN);
    buffer_byte(&table->lines, '\n');
    append_style(table, STYLE_RULE);
    for (size_t i = 0; i < table->width; i++) {
        append_spaces(&table->lines, i ? GAP : 0);
        for (size_t drawn = 0; drawn < table->columns[i].width; drawn++)
            buffer_string(&table->lines, "─");
    }
    append_style(table, STYLE_PLAIN);
    buffer_byte(&table->lines, '\n');
}

/* The bars show the first column after the keys that holds only numbers, or failing that some. */
static void plan_chart(struct table *table)
{
    size_t used = 0;
    size_t mixed = NO_COLUMN;
    for (size_t i = table->width; i-- > 0;) {
        const struct column *column = &table->columns[i];
        used += column->width + GAP;
        if (i >= table->text.columns->key_count && column->has_number)
            *(column->class == CLASS_NUMBER ? &table->charted : &mixed) = i;
    }
    table->charted = table->charted == NO_COLUMN ? mixed : table->charted;
    if (table->charted == NO_COLUMN && table->held_rows)
        note("--chart found no column of numbers after the keys");
    size_t screen = target_columns(table->text.target);
    size_t room = screen ? screen - size_min(screen, used + 1) : LONGEST_BAR;
    table->bar_width = size_min(size_max(room, SHORTEST_BAR), LONGEST_BAR);
}

static bool spool_held(struct table *table)
{
    if (table->spool < 0)
        table->spool = file_temporary(table->text.options->temp_directory);
    uint64_t size = table->held.size;
    bool written =
        table->spool >= 0 &&
        file_write(table->spool, (struct span){(char *)&size, sizeof size}, SPOOL_NAME) &&
        file_write(table->spool, buffer_span(&table->held), SPOOL_NAME);
    table->spool_size += sizeof size + size;
    table->held.size = 0;
    return written;
}

static bool read_spool(const struct table *table, void *to, size_t size, uint64_t offset)
{
    return to && (file_read_at(table->spool, to, size, offset, SPOOL_NAME) == (ssize_t)size ||
                  fail(STATUS_SYSTEM, SPOOL_NAME " is cut short"));
}

static bool print_spool(struct table *table)
{
    struct buffer block = {};
    bool printed = true;
    for (uint64_t at = 0, size = 0; printed && at < table->spool_size; at += sizeof size + size) {
        printed = read_spool(table, &size, sizeof size, at) &&
                  read_spool(table, buffer_reserve(&block, size), size, at + sizeof size) &&
                  print_rows(table, (struct span){block.data, size});
    }
    buffer_release(&block);
    return printed;
}

static bool print_held(struct table *table)
{
    table->text.has_started = true;
    struct reader names = reader_of(buffer_span(&table->text.head));
    for (size_t i = 0; i < table->width && reader_left(&names); i++)
        widen(&table->columns[i], read_cell(&names));
    if (table->text.options->chart)
        plan_chart(table);
    if (!table->text.options->no_header)
        append_header(table);
    return print_spool(table) && print_rows(table, buffer_span(&table->held));
}

/* The sample ends at the same row however the rows are cut into stretches. */
static bool write_stretch(struct sink *sink, struct span stretch)
{
    struct table *table = CONTAINER_OF(sink, struct table, text.sink);
    bool is_chart = table->text.options->chart;
    struct reader in = reader_of(stretch);
    while (reader_left(&in) && !table->text.has_started) {
        const char *row = in.at;
        measure_row(table, &in);
        buffer_append(&table->held, row, (size_t)(in.at - row));
        table->held_rows++;
        bool is_full =
            table->held.size >= HELD_BYTES || (!is_chart && table->held_rows == SAMPLE_ROWS);
        if (is_full && !(is_chart ? spool_held(table) : print_held(table)))
            return false;
    }
    return !reader_left(&in) || print_rows(table, reader_bytes(&in, reader_left(&in)));
}

static bool finish(struct sink *sink)
{
    struct table *table = CONTAINER_OF(sink, struct table, text.sink);
    return !failed() && (table->text.has_started || print_held(table)) &&
           text_sink_flush(&table->text);
}

static void free_table(struct sink *sink)
{
    struct table *table = CONTAINER_OF(sink, struct table, text.sink);
    if (table->spool >= 0)
        close(table->spool);
    buffer_release(&table->held);
    buffer_release(&table->lines);
    text_sink_free(sink);
}

struct sink *table_sink_open(struct target *target, const struct result_columns *columns,
                             const struct write_options *options)
{
    struct names names = columns->names;
    struct table *table = text_sink_new(sizeof *table + names.count * sizeof(struct column), target,
                                        columns, options);
    if (!table)
        return nullptr;
    table->text.sink = (struct sink){encode, nullptr, write_stretch, finish, free_table};
    table->spool = -1;
    table->charted = NO_COLUMN;
    table->width = names.count;
    for (size_t i = 0; i < names.count && !options->no_header; i++)
        encode_cell(span_of(names.items[i]), false, &table->text.head);
    return text_sink_ready(&table->text);
}
