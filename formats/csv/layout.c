#include "formats/csv/layout.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/csv/boundary.h"
#include "formats/csv/sniff.h"

/* Text is told from binary data by this many bytes, of which at most one in so many are controls.
 */
#define BINARY_SAMPLE KIB
#define CONTROL_SHARE 16

#define TAR_MAGIC_OFFSET 257

/* The whole lines at the stream's place. */
struct window {
    struct span lines;
    size_t size; /* that was asked for */
    bool is_all;
};

bool csv_layout_refuse_record(const struct csv_layout *layout, struct span text, uint64_t line)
{
    const char *end = text.data + text.size;
    bool is_quoted = boundary_effect(&layout->dialect, text.data, line_end(text.data, end)).from[0];
    return fail(
        STATUS_DATA, "%s:%llu: this record is longer than %zu KiB, an eighth of --memory; %s",
        layout->file, (unsigned long long)line, memory_record_limit() / KIB,
        is_quoted ? "look for an unclosed quote in it, or raise --memory" : "raise --memory");
}

static bool pass_over(struct csv_layout *layout, struct stream *stream, struct span bytes)
{
    layout->offset += bytes.size;
    layout->lines += line_count(bytes);
    return stream_skip(stream, bytes.size);
}

/* Looks at `size` bytes, or more until they hold a whole line. */
static bool look_ahead(struct csv_layout *layout, struct stream *stream, size_t size,
                       struct window *window)
{
    size_t most = memory_record_limit() + sizeof "\r\n";
    for (;; size = size_min(2 * size, most)) {
        struct span bytes;
        if (!stream_peek(stream, size, &bytes))
            return false;
        *window = (struct window){bytes, size, bytes.size < size};
        if (window->is_all)
            return true;
        const char *end = bytes.data + bytes.size;
        window->lines = span_between(bytes.data, line_start(bytes.data, end - (end[-1] == '\r')));
        if (window->lines.size)
            return true;
        if (size >= most)
            return csv_layout_refuse_record(layout, bytes, layout->lines + 1);
    }
}

static bool refuse_other_formats(const struct csv_layout *layout, struct span start)
{
    static const struct {
        const char *magic;
        const char *problem;
        size_t offset;
    } formats[] = {
        {"\x89GXP", "holds partial results, not rows; read it with `groupx merge`", 0},
        {"PK\x03\x04", "is a zip archive or an xlsx workbook; unzip it, or save the sheet as CSV",
         0},
        {"\xd0\xcf\x11\xe0", "is an xls workbook; save the sheet as CSV", 0},
        {"SQLite format 3", "is an SQLite database; export the table as CSV", 0},
        {"%PDF-", "is a PDF document, not a table", 0},
        {"7z\xbc\xaf", "is a 7-Zip archive; unpack it first", 0},
        {"\x04\x22\x4d\x18", "is compressed by lz4; pipe it through `lz4 -dc`", 0},
        {"ustar", "is a tar archive; unpack it first", TAR_MAGIC_OFFSET},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct span magic = span_of(formats[i].magic);
        size_t offset = formats[i].offset;
        /* A word further on may be a cell, but text has no NUL before it. */
        if (start.size >= offset + magic.size &&
            !memcmp(start.data + offset, magic.data, magic.size) &&
            (!offset || !start.data[offset - 1]))
            return fail(STATUS_DATA, "%s: this %s", layout->file, formats[i].problem);
    }
    return true;
}

/* A stray NUL in a cell passes through like any other byte. */
static bool refuse_binary(const struct csv_layout *layout, struct span start)
{
    size_t size = size_min(start.size, BINARY_SAMPLE);
    const char *zero = size ? memchr(start.data, 0, size) : nullptr;
    if (!zero)
        return true;
    size_t controls = 0;
    for (size_t i = 0; i < size; i++) {
        char byte = start.data[i];
        controls += (unsigned char)byte < ' ' && byte != '\t' && !is_line_end(byte);
    }
    if (line_end(start.data, zero) < zero && controls <= size_max(size / CONTROL_SHARE, 2))
        return true;
    return fail(STATUS_DATA,
                "%s: this holds NUL bytes, so it is not CSV text; use --encoding for UTF-16 "
                "without a byte-order mark, or --record for binary records",
                layout->file);
}

/* The delimiter that a line such as Excel's `sep=;` names, or zero. */
static char announced_delimiter(struct span line)
{
    size_t at = line.size && line.data[0] == '"';
    size_t length = strlen("sep=");
    if (line.size <= at + length || strncasecmp(line.data + at, "sep=", length) != 0)
        return 0;
    char delimiter = line.data[at + length];
    if (at && (line.size == at + length + 1 || line.data[at + length + 1] != '"'))
        return 0;
    for (size_t i = 2 * at + length + 1; i < line.size; i++) {
        if (line.data[i] != delimiter && !is_space_or_tab(line.data[i]))
            return 0;
    }
    return delimiter;
}

/* In quotes, it is a cell wherever it can be one. */
bool csv_layout_is_announced_again(const struct csv_layout *layout, struct span text)
{
    if (!layout->is_announced || !text.size)
        return false;
    struct span line = span_between(text.data, line_end(text.data, text.data + text.size));
    if (line.data[0] == '"' && (layout->columns.count == 1 || line.size != strlen("\"sep=;\"")))
        return false;
    char announced = announced_delimiter(line);
    return announced && announced == layout->dialect.delimiter;
}

static bool is_blank_in_any_dialect(const struct read_options *options, char delimiter,
                                    struct span line)
{
    for (const char *each = USUAL_DELIMITERS; *each; each++) {
        struct dialect dialect = dialect_of(options, (char)(delimiter ? delimiter : *each));
        if (dialect_is_blank(&dialect, line))
            return true;
    }
    return false;
}

/* Whether `line`, after `lines` others, stands before the table. */
static bool is_preamble(struct csv_layout *layout, struct span line, uint64_t lines,
                        char *delimiter)
{
    char announced = announced_delimiter(line);
    layout->is_announced |= announced != 0;
    if (!*delimiter)
        *delimiter = announced;
    return announced || lines < layout->options->skip ||
           dialect_is_comment(&layout->dialect, line) ||
           is_blank_in_any_dialect(layout->options, *delimiter, line);
}

/* Leaves `window` at the first line of the table, or empty. */
static bool pass_preamble(struct csv_layout *layout, struct stream *stream, char *delimiter,
                          struct window *window)
{
    for (;;) {
        if (!look_ahead(layout, stream, SAMPLE_SIZE, window))
            return false;
        const char *at = window->lines.data;
        const char *end = at + window->lines.size;
        for (uint64_t lines = layout->lines; at < end; lines++) {
            const char *stop = line_end(at, end);
            if (!is_preamble(layout, span_between(at, stop), lines, delimiter))
                break;
            at = line_after(stop, end);
        }
        if (at == window->lines.data)
            return true;
        if (!pass_over(layout, stream, span_between(window->lines.data, at)))
            return false;
    }
}

static bool check_start(struct csv_layout *layout, struct stream *stream)
{
    struct span start;
    if (!stream_peek(stream, SAMPLE_SIZE, &start) || !refuse_other_formats(layout, start) ||
        (!layout->options->skip && !refuse_binary(layout, start)))
        return false;
    size_t mark = start.size - without_byte_order_mark(start).size;
    layout->has_byte_order_mark = mark;
    return !mark || pass_over(layout, stream, (struct span){start.data, mark});
}

/* The lines that --skip-last drops say nothing about the dialect. */
static struct span without_footer(const struct window *window, uint64_t lines)
{
    const char *text = window->lines.data;
    const char *end = text + window->lines.size;
    for (; window->is_all && lines && line_before(text, end) > text; lines--)
        end = line_before(text, end);
    return span_between(text, end);
}

/* Looks further ahead for as long as the header has not ended. */
static bool choose_header(struct csv_layout *layout, struct stream *stream, struct sniffer *sniffer,
                          struct window *window, struct reading *reading)
{
    for (;;) {
        sniffer->sample = without_footer(window, layout->options->skip_last);
        if (!sniff_reading(sniffer, reading))
            return false;
        layout->dialect = reading->dialect;
        struct span header = reading->header;
        if (window->is_all || header.data + header.size < window->lines.data + window->lines.size)
            return true;
        if (window->size > memory_record_limit())
            return csv_layout_refuse_record(layout, header,
                                            layout->lines + reading->title_lines + 1);
        if (!look_ahead(layout, stream, size_min(2 * window->size, memory_record_limit() + 1),
                        window))
            return false;
    }
}

static bool number_columns(struct csv_layout *layout, size_t count)
{
    const char **items = arena_zeroed(&layout->arena, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        items[i] = arena_printf(&layout->arena, "c%zu", i + 1);
        if (!items[i])
            return false;
    }
    layout->columns = (struct names){count, items};
    return items;
}

static bool name_columns(struct csv_layout *layout, const struct reading *reading,
                         struct csv_record *record)
{
    unsigned long long line = layout->lines + reading->title_lines + 1;
    size_t width = size_max(reading->width, 1);
    if (!layout->options->no_header)
        width = size_max(reading->named, reading->filled);
    if (width > COLUMN_LIMIT)
        return fail(STATUS_DATA, "%s:%llu: %zu columns are over the limit of 65,536 columns",
                    layout->file, line, width);
    if (layout->options->no_header)
        return number_columns(layout, width);
    if (!csv_record_parse(record, &layout->dialect, reading->header, width))
        return false;
    if (record->fault)
        return fail(STATUS_DATA, "%s:%llu: the header '%s' %s", layout->file, line,
                    excerpt(reading->header).text, quote_fault_text(record->fault));
    layout->header_line = line;
    layout->unnamed_columns = reading->width - width;
    layout->columns = sniff_names(record, width, &layout->arena);
    layout->header = reading->header;
    layout->header.data = arena_string(&layout->arena, reading->header);
    return layout->columns.items && layout->header.data;
}

static bool read_table_start(struct csv_layout *layout, struct stream *stream,
                             struct sniffer *sniffer, struct window *window)
{
    struct reading reading;
    sniffer->lines = layout->lines;
    if (!refuse_binary(layout, window->lines) ||
        !choose_header(layout, stream, sniffer, window, &reading))
        return false;
    if (!layout->options->names.count && !name_columns(layout, &reading, sniffer->record))
        return false;
    if (!layout->header.size)
        return true;
    const char *text = window->lines.data;
    const char *rows =
        line_after(reading.header.data + reading.header.size, text + window->lines.size);
    return pass_over(layout, stream, span_between(text, rows));
}

bool csv_layout_read(struct csv_layout *layout, struct stream *stream,
                     const struct source_request *request)
{
    const struct read_options *options = request->options;
    layout->file = stream_name(stream);
    layout->options = options;
    layout->columns = options->names;
    layout->dialect = dialect_of(options, (char)(options->delimiter ? options->delimiter : ','));
    struct csv_record record = {};
    struct sniffer sniffer = {
        .file = layout->file,
        .request = request,
        .delimiter = options->delimiter,
        .record = &record,
    };
    struct window window;
    bool done = check_start(layout, stream) &&
                pass_preamble(layout, stream, &sniffer.delimiter, &window) &&
                (!window.lines.size || read_table_start(layout, stream, &sniffer, &window));
    csv_record_release(&record);
    return done;
}

void csv_layout_release(struct csv_layout *layout)
{
    arena_release(&layout->arena);
}
