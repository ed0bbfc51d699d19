/* An Excel workbook of one sheet, through libxlsxwriter in its constant-memory mode.
 *
 * The library keeps the rows in nameless files of its own and then writes the archive to a path. It
 * gets the path of a nameless file, which is copied to the target.
 *
 * An encoded cell is its type in a byte; a number then has its decimals in a byte and a double, and
 * a text its size as a varint, its bytes and a NUL. */
#include <stdlib.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/value/text.h"
#include "formats/output/escape.h"
#include "formats/output/text_sink.h"
#include "formats/output/xlsx_rows.h"

enum {
    MOST_ROWS = 1048576,
    MOST_COLUMNS = 16384,
    MOST_CHARACTERS = 32767, /* in a cell, counted in UTF-16 */
    EXACT_DIGITS = 15,       /* what a spreadsheet keeps of a number */
    MOST_DECIMALS = 20,
    NARROWEST_COLUMN = 8,
    WIDEST_COLUMN = 60,
};

#define COPY_SIZE (128 * KIB)

/* What the library takes for itself: its buffers and deflater, and one row. */
#define LIBRARY_MEMORY (1024 * KIB)
#define LIBRARY_COLUMN_MEMORY 256

enum cell_type {
    CELL_EMPTY,
    CELL_FALSE,
    CELL_TRUE,
    CELL_NUMBER,
    CELL_TEXT,
};

struct xlsx {
    struct text_sink text; /* for its fields; the head is the encoded header */
    int archive;
    size_t charged;
    lxw_workbook *workbook;
    lxw_worksheet *sheet;
    struct xlsx_rows rows;
    lxw_format *decimals[MOST_DECIMALS + 1]; /* made when first needed */
    lxw_row_t next_row;
    uint8_t widths[];
};

/* Whether a spreadsheet would show this number exactly as it is written, so not 007 or 1e3. */
static bool survives_as_number(const char *text, uint8_t *decimals)
{
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    size_t size = whole + (fraction ? fraction + 1 : 0);
    if (!whole || digits[size] || (whole > 1 && *digits == '0') || fraction > MOST_DECIMALS)
        return false;
    size_t leading = strspn(digits, "0.");
    size_t significant = size - leading - (fraction && !leading);
    *decimals = (uint8_t)fraction;
    return significant <= EXACT_DIGITS && (significant || digits == text);
}

/* The library escapes control characters as _x0001_, but not text that looks like such an escape.
 */
static bool escape_for_sheet(const struct character *character, struct buffer *out)
{
    const char *at = character->text.data + character->start;
    int32_t code = character->code;
    bool mimics_escape = code == '_' &&
                         character->text.size - character->start >= strlen("_x0000_") &&
                         at[1] == 'x' && at[strlen("_x0000")] == '_';
    if (!mimics_escape && code != 0 && code != 0xfffe && code != 0xffff)
        return escape_invalid(character, out);
    buffer_printf(out, "_x%04X_", (unsigned)code);
    return true;
}

static size_t utf16_length(struct span text)
{
    size_t length = 0;
    for (size_t i = 0; i < text.size; i++)
        length += ((text.data[i] & 0xc0) != 0x80) + ((uint8_t)text.data[i] >= 0xf0);
    return length;
}

/* `clean` is scratch. */
static void encode_text(struct span text, bool may_be_number, struct buffer *clean,
                        struct buffer *out)
{
    clean->size = 0;
    escape_text(text, escape_for_sheet, clean);
    buffer_byte(clean, '\0');
    uint8_t decimals;
    if (!clean->data || failed())
        return;
    if (may_be_number && survives_as_number(clean->data, &decimals)) {
        double number = strtod(clean->data, nullptr);
        buffer_append(out, (uint8_t[]){CELL_NUMBER, decimals}, 2);
        buffer_append(out, &number, sizeof number);
    } else if (utf16_length(buffer_span(clean)) - 1 > MOST_CHARACTERS) {
        fail(STATUS_DATA, "'%s' is longer than the 32,767 characters of an xlsx cell; use --to csv",
             excerpt(text).text);
    } else {
        buffer_byte(out, CELL_TEXT);
        buffer_sized(out, buffer_span(clean));
    }
}

/* In a file with decimal commas, 1.500 is not one and a half. */
static bool reads_with_a_point(struct value cell)
{
    if (cell.kind != KIND_TEXT)
        return value_is_number(cell);
    return !value_point_may_group(cell) || !memchr(cell.text, '.', cell.length);
}

static void encode(struct sink *sink, const struct rows *rows, struct buffer *out)
{
    size_t key_count = CONTAINER_OF(sink, struct text_sink, sink)->columns->key_count;
    struct buffer scratch = {};
    struct buffer clean = {};
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t column = 0; column < rows->width; column++) {
            struct value cell = rows->columns[column].cells[row];
            bool may_be_number = column >= key_count && reads_with_a_point(cell);
            if (cell.kind == KIND_MISSING)
                buffer_byte(out, CELL_EMPTY);
            else if (cell.kind == KIND_BOOL)
                buffer_byte(out, cell.units ? CELL_TRUE : CELL_FALSE);
            else
                encode_text(cell_text(cell, &scratch), may_be_number, &clean, out);
        }
    }
    buffer_release(&scratch);
    buffer_release(&clean);
}

static bool check(const struct xlsx *xlsx, lxw_error error)
{
    return !error || fail(STATUS_SYSTEM, "%s: cannot make the workbook (see --temp-dir): %s",
                          target_name(xlsx->text.target), lxw_strerror(error));
}

/* Shows 3.30 as 3.30, and a long whole number without an exponent. */
static lxw_format *format_with_decimals(struct xlsx *xlsx, uint8_t decimals)
{
    lxw_format **format = &xlsx->decimals[decimals];
    if (!*format && (*format = workbook_add_format(xlsx->workbook))) {
        char pattern[sizeof "0." + MOST_DECIMALS] = "0.";
        memset(pattern + 2, '0', decimals);
        format_set_num_format(*format, decimals ? pattern : "0");
    }
    return *format;
}

static void widen(struct xlsx *xlsx, lxw_col_t column, size_t width)
{
    xlsx->widths[column] = (uint8_t)size_max(xlsx->widths[column], size_min(width, WIDEST_COLUMN));
}

static lxw_error write_number(struct xlsx *xlsx, struct reader *in, lxw_col_t column)
{
    uint8_t decimals = reader_byte(in);
    double number;
    memcpy(&number, reader_bytes(in, sizeof number).data, sizeof number);
    size_t width = strlen("-0.") + decimals;
    for (int64_t rest = (int64_t)number / 10; rest; rest /= 10)
        width++;
    widen(xlsx, column, width);
    return worksheet_write_number(xlsx->sheet, xlsx->next_row, column, number,
                                  format_with_decimals(xlsx, decimals));
}

static lxw_error write_cell(struct xlsx *xlsx, struct reader *in, lxw_col_t column,
                            lxw_format *format)
{
    enum cell_type type = reader_byte(in);
    if (type == CELL_EMPTY)
        return LXW_NO_ERROR;
    if (type == CELL_NUMBER)
        return write_number(xlsx, in, column);
    if (type != CELL_TEXT)
        return worksheet_write_boolean(xlsx->sheet, xlsx->next_row, column, type == CELL_TRUE,
                                       nullptr);
    struct span text = reader_sized(in);
    widen(xlsx, column, text_width((struct span){text.data, text.size - 1}));
    return worksheet_write_string(xlsx->sheet, xlsx->next_row, column, text.data, format);
}

static bool write_rows(struct xlsx *xlsx, struct span rows, lxw_format *format)
{
    size_t width = xlsx->text.columns->names.count;
    /* After a failure, encode() may have left a cell unfinished. */
    for (struct reader in = reader_of(rows); reader_left(&in) && !failed(); xlsx->next_row++) {
        if (xlsx->next_row == MOST_ROWS)
            return fail(STATUS_DATA, "the result has more than the 1,048,576 rows of an xlsx "
                                     "sheet; use --limit or --to csv");
        for (size_t column = 0; column < width; column++) {
            if (!check(xlsx, write_cell(xlsx, &in, (lxw_col_t)column, format)))
                return false;
        }
    }
    return !failed();
}

static bool write_stretch(struct sink *sink, struct span stretch)
{
    return write_rows(CONTAINER_OF(sink, struct xlsx, text.sink), stretch, nullptr);
}

static bool copy_archive(const struct xlsx *xlsx)
{
    char *bytes = memory_alloc(COPY_SIZE);
    ssize_t size = bytes ? (ssize_t)COPY_SIZE : -1;
    for (uint64_t offset = 0; size == COPY_SIZE; offset += COPY_SIZE) {
        size = file_read_at(xlsx->archive, bytes, COPY_SIZE, offset, "the temporary workbook");
        if (size > 0 && !target_write(xlsx->text.target, (struct span){bytes, (size_t)size}))
            size = -1;
    }
    memory_free(bytes);
    return size >= 0;
}

static bool finish(struct sink *sink)
{
    struct xlsx *xlsx = CONTAINER_OF(sink, struct xlsx, text.sink);
    for (size_t i = 0; i < xlsx->text.columns->names.count && !failed(); i++) {
        double width = (double)size_max(xlsx->widths[i], NARROWEST_COLUMN) + 2;
        check(xlsx, worksheet_set_column(xlsx->sheet, (lxw_col_t)i, (lxw_col_t)i, width, nullptr));
    }
    if (failed())
        return false;
    lxw_error error = workbook_close(xlsx->workbook);
    xlsx->workbook = nullptr;
    return !failed() && check(xlsx, error) && copy_archive(xlsx);
}

static void free_xlsx(struct sink *sink)
{
    struct xlsx *xlsx = CONTAINER_OF(sink, struct xlsx, text.sink);
    if (xlsx->workbook)
        lxw_workbook_free(xlsx->workbook);
    xlsx_rows_release(&xlsx->rows);
    if (xlsx->archive >= 0)
        close(xlsx->archive);
    memory_refund(xlsx->charged);
    text_sink_free(sink);
}

static bool start_workbook(struct xlsx *xlsx)
{
    char path[sizeof "/dev/fd/2147483647"];
    snprintf(path, sizeof path, "/dev/fd/%d", xlsx->archive);
    lxw_workbook_options options = {.constant_memory = true,
                                    .tmpdir = (char *)xlsx->text.options->temp_directory};
    xlsx->workbook = workbook_new_opt(path, &options);
    xlsx->sheet = xlsx->workbook ? workbook_add_worksheet(xlsx->workbook, nullptr) : nullptr;
    if (!xlsx->sheet)
        return check(xlsx, LXW_ERROR_CREATING_TMPFILE);
    if (!xlsx_rows_attach(&xlsx->rows, xlsx->sheet, options.tmpdir))
        return false;
    /* A fixed date of creation keeps the bytes the same from run to run. */
    return check(xlsx,
                 workbook_set_properties(xlsx->workbook, &(lxw_doc_properties){.created = 1}));
}

static bool write_header(struct xlsx *xlsx)
{
    struct names names = xlsx->text.columns->names;
    struct buffer clean = {};
    for (size_t i = 0; i < names.count; i++)
        encode_text(span_of(names.items[i]), false, &clean, &xlsx->text.head);
    buffer_release(&clean);
    lxw_format *bold = workbook_add_format(xlsx->workbook);
    if (bold)
        format_set_bold(bold);
    worksheet_freeze_panes(xlsx->sheet, 1, 0);
    return write_rows(xlsx, buffer_span(&xlsx->text.head), bold);
}

struct sink *xlsx_sink_open(struct target *target, const struct result_columns *columns,
                            const struct write_options *options)
{
    size_t width = columns->names.count;
    if (width > MOST_COLUMNS) {
        fail(STATUS_DATA,
             "the result has more than the 16,384 columns of an xlsx sheet; use --to csv");
        return nullptr;
    }
    struct xlsx *xlsx = text_sink_new(sizeof *xlsx + width, target, columns, options);
    if (!xlsx)
        return nullptr;
    xlsx->text.sink = (struct sink){encode, nullptr, write_stretch, finish, free_xlsx};
    size_t footprint = LIBRARY_MEMORY + width * LIBRARY_COLUMN_MEMORY;
    xlsx->charged = memory_charge(footprint) ? footprint : 0;
    xlsx->archive = file_temporary(options->temp_directory);
    if (!failed() && start_workbook(xlsx) && !options->no_header)
        write_header(xlsx);
    return text_sink_ready(&xlsx->text);
}
