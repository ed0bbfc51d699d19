#include "formats/csv/rows.h"

#include "engine/base/memory.h"
#include "formats/csv/boundary.h"

/* Separators in a batch. Higher spreads the cost of each batch; lower keeps it in the first cache.
 * Wide rows get more, up to the second bound, so that a batch still has a fair number of them. */
#define USUAL_SEPARATORS 4096
#define MOST_SEPARATORS 32768
#define FAIR_ROWS 128

/* Mean sizes of a row. Between them, a block seldom has over two line feeds, and most rows fit in
 * an outline. */
#define SHORTEST_OUTLINED 34
#define LONGEST_OUTLINED 60

/* The most batches that are listed, after outlining has failed, before it is tried again. */
#define LONGEST_WAIT 256

/* How far the rows of a batch have been followed. */
struct walk {
    size_t index; /* of the next record's start, among the separators */
    size_t line_ends;
    size_t count;
};

static struct pattern pattern_of(struct span text)
{
    struct pattern pattern = {};
    for (size_t i = 0; i < size_min(text.size, sizeof pattern.bytes); i++) {
        pattern.bytes |= (uint64_t)(uint8_t)text.data[i] << 8 * i;
        pattern.mask |= (uint64_t)UINT8_MAX << 8 * i;
    }
    return pattern;
}

/* Matches `cell` and the separator after it. */
static struct pattern pattern_of_cell(const struct csv_layout *layout, struct span cell)
{
    const uint64_t alike_in_line_ends = UINT8_MAX & ~('\n' ^ '\r');
    struct pattern pattern = pattern_of(cell);
    if (cell.size >= sizeof pattern.bytes)
        return pattern;
    bool is_alone = layout->dialect.delimiter == NO_MARK;
    if (is_alone || layout->columns.count > 1) {
        uint64_t mask = is_alone ? alike_in_line_ends : UINT8_MAX;
        pattern.bytes |= ((uint8_t)layout->dialect.delimiter & mask) << 8 * cell.size;
        pattern.mask |= mask << 8 * cell.size;
    }
    return pattern;
}

/* A repeated header starts as this file's does, or has its first name quoted the other way. */
static void expect_header(struct csv_rows *rows)
{
    const struct csv_layout *layout = rows->layout;
    struct span typed = layout->header;
    if (!typed.size) {
        rows->header_starts[false] = rows->header_starts[true] = (struct pattern){.bytes = 1};
        return;
    }
    const char *delimiter = memchr(typed.data, layout->dialect.delimiter, typed.size);
    if (delimiter)
        typed = span_between(typed.data, delimiter);
    char quoted[2 * sizeof(uint64_t)];
    struct span name = span_of(layout->columns.items[0]);
    name.size = size_min(name.size, sizeof(uint64_t));
    memset(quoted, layout->dialect.quote, sizeof quoted);
    memcpy(quoted + 1, name.data, name.size);
    rows->header_starts[false] = pattern_of_cell(layout, name);
    rows->header_starts[true] = pattern_of_cell(layout, (struct span){quoted, name.size + 2});
    rows->header_starts[typed.data[0] == layout->dialect.quote] = pattern_of_cell(layout, typed);
}

/* Outlines save work for each byte of a row, and add some for each cell that is read, the more the
 * further right it stands. */
static bool prepare_outlines(struct csv_rows *rows, size_t demanded, size_t memory)
{
    size_t width = rows->layout->columns.count;
    size_t most = size_min(rows->most_rows, memory / sizeof(uint64_t));
    rows->outlining.least_size = size_max(demanded * (3 + width / 2), SHORTEST_OUTLINED);
    if (!most || width < 2 || rows->outlining.least_size > LONGEST_OUTLINED)
        return true;
    rows->outlining.most_rows = most;
    rows->outlines = memory_alloc(size_round_up(most, MOST_LANES) * sizeof *rows->outlines);
    return rows->outlines;
}

bool csv_rows_init(struct csv_rows *rows, const struct csv_layout *layout, size_t most_rows,
                   size_t demanded, size_t memory)
{
    const struct dialect *dialect = &layout->dialect;
    size_t stride = layout->columns.count + 1;
    size_t wanted = size_max(USUAL_SEPARATORS, size_min(FAIR_ROWS * stride, MOST_SEPARATORS));
    rows->layout = layout;
    rows->widest = layout->columns.count;
    rows->capacity = size_max(size_min(wanted, memory / sizeof(uint32_t)), stride);
    rows->limit = rows->capacity;
    rows->most_rows = size_min(most_rows, rows->capacity);
    rows->ending = (struct row_ending){pattern_of(span_of("\n")), 1, 1};
    rows->starts_oddly[(unsigned char)BYTE_ORDER_MARK[0]] = true;
    for (const char *byte = " \t\r\n"; *byte; byte++)
        rows->starts_oddly[(unsigned char)*byte] = true;
    rows->starts_oddly[(unsigned char)dialect->delimiter] = true;
    if (dialect->comment.size)
        rows->starts_oddly[(unsigned char)dialect->comment.data[0]] = true;
    for (const char *byte = "sS\""; layout->is_announced && *byte; byte++)
        rows->starts_oddly[(unsigned char)*byte] = true;
    expect_header(rows);
    rows->separators.dialect = dialect;
    rows->firsts =
        memory_alloc((rows->most_rows + rows->capacity + SEPARATOR_SLACK) * sizeof(uint32_t));
    if (!rows->firsts)
        return false;
    rows->separators.starts = rows->firsts + rows->most_rows;
    rows->separators.starts[0] = 0;
    return prepare_outlines(rows, demanded, memory / 4);
}

void csv_rows_release(struct csv_rows *rows)
{
    memory_free(rows->firsts);
    memory_free(rows->outlines);
    csv_record_release(&rows->record);
}

static struct span raw_cell(const struct separators *found, size_t index)
{
    const uint32_t *bounds = found->starts + index;
    return (struct span){found->text.data + bounds[0], bounds[1] - bounds[0] - 1};
}

static struct span text_from(const struct separators *found, size_t index)
{
    size_t start = found->starts[index];
    return (struct span){found->text.data + start, found->text.size - start};
}

static char separator(const struct separators *found, size_t index)
{
    return found->text.data[found->starts[index] - 1];
}

/* Without padding and one pair of quotes, but still with its escapes. */
static struct span bare_cell(const struct separators *found, size_t index)
{
    struct span cell = without_padding(raw_cell(found, index));
    char quote = found->dialect->quote;
    if (cell.size >= 2 && cell.data[0] == quote && cell.data[cell.size - 1] == quote)
        return without_padding((struct span){cell.data + 1, cell.size - 2});
    return cell;
}

static bool starts_like_header(const struct csv_rows *rows, const char *record)
{
    return rows->layout->header.size &&
           (pattern_matches(rows->header_starts[false], load64(record)) ||
            (record[0] == rows->layout->dialect.quote &&
             pattern_matches(rows->header_starts[true], load64(record))));
}

static bool may_be_header(const struct csv_rows *rows, size_t index)
{
    if (!starts_like_header(rows, text_from(&rows->separators, index).data))
        return false;
    struct names columns = rows->layout->columns;
    for (size_t i = 0; i < columns.count; i++) {
        const char *name = columns.items[i];
        if (!span_equal(bare_cell(&rows->separators, index + i), span_of(name)) &&
            !strchr(name, rows->layout->dialect.quote))
            return false;
    }
    return true;
}

/* Concatenated files leave byte-order marks at the starts of lines. */
static bool has_mark(struct span text)
{
    return text.data[0] == BYTE_ORDER_MARK[0] && without_byte_order_mark(text).size < text.size;
}

static bool may_be_row(const struct csv_layout *layout, struct span text)
{
    return !has_mark(text) && !dialect_is_blank(&layout->dialect, text) &&
           !dialect_is_comment(&layout->dialect, text) &&
           !csv_layout_is_announced_again(layout, text);
}

bool csv_rows_starts_plainly(const struct csv_rows *rows, size_t index)
{
    struct span line = text_from(&rows->separators, index);
    return may_be_row(rows->layout, line) && !starts_like_header(rows, line.data);
}

NEVER_INLINE static bool is_surely_row(const struct csv_rows *rows, size_t index)
{
    return may_be_row(rows->layout, text_from(&rows->separators, index)) &&
           !may_be_header(rows, index);
}

/* Takes rows for as long as the expected ending stands where their last cell should end. That does
 * not exclude a line end among the separators before it; the count of line ends does. */
ALWAYS_INLINE void take_alike(struct csv_rows *rows, struct walk *walk, bool has_quotes,
                              bool is_long)
{
    const struct separators *found = &rows->separators;
    const char *text = found->text.data;
    const uint32_t *starts = found->starts;
    const uint32_t *ends = starts + rows->layout->columns.count;
    const struct pattern ending = rows->ending.pattern;
    const struct pattern header = rows->header_starts[false];
    const struct pattern quoted_header = rows->header_starts[true];
    const size_t stride = rows->layout->columns.count + rows->ending.size - 1;
    size_t index = walk->index;
    uint32_t *first = rows->firsts + walk->count;
    const uint32_t *full =
        first + size_min(rows->most_rows - walk->count, (found->count - index) / stride);
#pragma GCC unroll 2
    for (; first < full; index += stride) {
        size_t tail = is_long ? starts[index + stride] - sizeof(uint64_t) : ends[index] - 1;
        if (is_long && starts[index + stride] - ends[index] != rows->ending.size - 1)
            break;
        if (UNLIKELY(!pattern_matches(ending, load64(text + tail))))
            break;
        uint64_t start = load64(text + starts[index]);
        if ((UNLIKELY(rows->starts_oddly[(uint8_t)start]) ||
             UNLIKELY(pattern_matches(header, start)) ||
             UNLIKELY(has_quotes && pattern_matches(quoted_header, start))) &&
            !is_surely_row(rows, index))
            break;
        *first++ = (uint32_t)index;
    }
    size_t count = (size_t)(first - rows->firsts);
    walk->line_ends += (count - walk->count) * rows->ending.line_ends;
    walk->count = count;
    walk->index = index;
}

static bool has_empty_extras(const struct csv_rows *rows, size_t index, size_t cells)
{
    const struct dialect *dialect = &rows->layout->dialect;
    for (size_t i = rows->widest; i < cells; i++) {
        struct span cell = raw_cell(&rows->separators, index + i);
        if (dialect->trims)
            cell = without_padding(cell);
        bool is_quoted =
            cell.size == 2 && cell.data[0] == dialect->quote && cell.data[1] == dialect->quote;
        if (cell.size && !is_quoted)
            return false;
    }
    return true;
}

/* The next rows will probably end like the one between these separators. */
static void learn_ending(struct csv_rows *rows, size_t index, size_t next, size_t line_ends)
{
    const struct separators *found = &rows->separators;
    size_t last = index + rows->layout->columns.count;
    size_t size = next - last + 1;
    size_t shown = size_min(size, sizeof(uint64_t));
    struct span tail = {found->text.data + found->starts[next] - shown, shown};
    if (found->starts[next] - found->starts[last] == size - 1)
        rows->ending = (struct row_ending){pattern_of(tail), size, line_ends};
}

/* In a file of one column, a blank line is how a missing value is written. */
static bool is_passed_over(const struct csv_rows *rows, struct span text, size_t cells)
{
    return dialect_is_blank(&rows->layout->dialect, text) &&
           (rows->layout->columns.count > 1 || cells > 1);
}

/* Whether separator `index` is the CR of a CRLF. */
static bool starts_pair(const struct separators *found, size_t index)
{
    struct span rest = text_from(found, index);
    return index && separator(found, index) == '\r' && rest.size && rest.data[0] == '\n';
}

/* Takes or passes over one record, looking at each of its separators. False if it cannot. */
static bool take_one(struct csv_rows *rows, struct walk *walk)
{
    const struct separators *found = &rows->separators;
    size_t index = walk->index;
    size_t next = index + 1;
    while (next <= found->count && !is_line_end(separator(found, next)))
        next++;
    if (next > found->count)
        return false;
    size_t cells = next - index;
    size_t line_ends = 1 + (size_t)starts_pair(found, next);
    next += line_ends - 1;
    if (next > found->count)
        return false;
    struct span text = text_from(found, index);
    if (has_mark(text) || csv_layout_is_announced_again(rows->layout, text))
        return false;
    if (dialect_is_comment(found->dialect, text)) {
        /* The scanner took its quotes seriously. */
        size_t size = found->starts[index + cells] - 1 - found->starts[index];
        if (memchr(text.data, found->dialect->quote, size))
            return false;
    } else if (!starts_pair(found, index) && !is_passed_over(rows, text, cells)) {
        if (cells < rows->layout->columns.count || !has_empty_extras(rows, index, cells) ||
            may_be_header(rows, index))
            return false;
        rows->firsts[walk->count++] = (uint32_t)index;
        learn_ending(rows, index, next, line_ends);
    }
    walk->index = next;
    walk->line_ends += line_ends;
    return true;
}

static struct walk walk_rows(struct csv_rows *rows)
{
    const struct separators *found = &rows->separators;
    struct walk walk = {};
    do {
        if (rows->ending.size > sizeof(uint64_t))
            take_alike(rows, &walk, true, true);
        else if (found->census.has_quotes)
            take_alike(rows, &walk, true, false);
        else
            take_alike(rows, &walk, false, false);
    } while (walk.count < rows->most_rows && take_one(rows, &walk));
    for (size_t i = walk.index + 1; i <= found->count; i++)
        walk.line_ends += is_line_end(separator(found, i));
    if (LIKELY(walk.line_ends == found->line_ends))
        return walk;
    walk = (struct walk){};
    while (walk.count < rows->most_rows && take_one(rows, &walk))
        continue;
    return walk;
}

static bool is_header(const struct csv_rows *rows)
{
    struct names columns = rows->layout->columns;
    if (!csv_record_fits(&rows->record, columns.count))
        return false;
    for (size_t i = 0; i < columns.count; i++) {
        struct span cell = without_padding(csv_record_cell(&rows->record, i));
        if (!span_equal(cell, span_of(columns.items[i])))
            return false;
    }
    return true;
}

/* `text` is the record that the last scan started with. If it is a row, its cells were found. */
static enum stretch examine(struct csv_rows *rows, struct span text)
{
    const struct dialect *dialect = &rows->layout->dialect;
    const struct csv_record *record = &rows->record;
    size_t width = rows->layout->columns.count;
    if (dialect_is_comment(dialect, text) || csv_layout_is_announced_again(rows->layout, text))
        return STRETCH_ROWS;
    if (starts_like_header(rows, text.data)) {
        if (!csv_record_parse(&rows->record, dialect, text, width))
            return STRETCH_FAILED;
        if (is_header(rows))
            return STRETCH_HEADER;
    }
    if (!csv_record_parse(&rows->record, dialect, text, 0))
        return STRETCH_FAILED;
    if (is_passed_over(rows, text, record->count))
        return STRETCH_ROWS;
    if (record->fault || size_max(record->count, 1) < width || record->filled > rows->widest)
        return STRETCH_BAD;
    rows->firsts[0] = 0;
    rows->count = 1;
    return STRETCH_ROWS;
}

/* Records were told apart with the mark in place, so it stays if dropping it could move their ends.
 */
static bool can_drop_mark(const struct dialect *dialect, struct span text)
{
    if (!has_mark(text))
        return false;
    const char *end = line_end(text.data, text.data + text.size);
    return !boundary_effect(dialect, text.data, end).from[0] &&
           !boundary_effect(dialect, without_byte_order_mark(text).data, end).from[0];
}

/* False if it did not try, or took no row. */
static bool try_outlines(struct csv_rows *rows)
{
    struct outlining *outlining = &rows->outlining;
    if (!outlining->most_rows || rows->separators.census.has_quotes ||
        outlining->row_size < outlining->least_size || outlining->row_size > LONGEST_OUTLINED ||
        rows->ending.size > sizeof(uint64_t))
        return false;
    if (outlining->wait) {
        outlining->wait--;
        return false;
    }
    bool is_cut_short =
        !KERNEL_PICK(csv_outline)(rows, size_min(outlining->most_rows, rows->most_rows));
    outlining->wait = is_cut_short ? outlining->penalty + 1 : 0;
    outlining->penalty =
        is_cut_short ? size_min(4 * outlining->wait, LONGEST_WAIT) : outlining->penalty / 2;
    return rows->count;
}

enum stretch csv_rows_split(struct csv_rows *rows, struct span *text, struct census census)
{
    struct separators *found = &rows->separators;
    const char *end = text->data + text->size;
    size_t stride = rows->layout->columns.count + rows->ending.size - 1;
    while (can_drop_mark(found->dialect, *text))
        *text = without_byte_order_mark(*text);
    found->census = census;
    found->text = *text;
    rows->is_outlined = try_outlines(rows);
    if (rows->is_outlined) {
        *text = text_from(found, rows->count);
        return STRETCH_ROWS;
    }
    KERNEL_PICK(csv_separate)(found, size_min(rows->limit, rows->most_rows * stride));
    struct walk walk = walk_rows(rows);
    rows->count = walk.count;
    /* After a batch that ended early, scanning far ahead would probably be wasted. */
    rows->limit = size_min(rows->capacity, 2 * (size_max(walk.index, rows->limit / 4) + stride));
    if (walk.index) {
        rows->outlining.row_size = found->starts[walk.index] / size_max(walk.count, 1);
        *text = span_between(line_after(text->data + found->starts[walk.index] - 1, end), end);
        return STRETCH_ROWS;
    }
    const char *stop = boundary_record_end(found->dialect, text->data, end);
    struct span record = span_between(text->data, stop);
    *text = span_between(line_after(stop, end), end);
    return examine(rows, record);
}

const char *csv_rows_start(const struct csv_rows *rows, size_t row)
{
    return text_from(&rows->separators, rows->is_outlined ? row : rows->firsts[row]).data;
}

/* Returns whether any cell was `null`. Short texts take no branch. */
static bool drop_nulls(struct value *cells, size_t count, struct span null)
{
    struct pattern pattern = pattern_of(null);
    bool is_long = null.size > sizeof pattern.bytes;
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        uint64_t difference = (cells[i].length ^ null.size) |
                              ((load64(cells[i].text) & pattern.mask) ^ pattern.bytes);
        bool is_null = !difference;
        if (is_long && is_null)
            is_null = !memcmp(cells[i].text, null.data, null.size);
        cells[i].shape &= (uint64_t)is_null - 1;
        any |= is_null;
    }
    return any;
}

unsigned csv_rows_read(const struct csv_rows *rows, struct column_request *request,
                       struct value *cells)
{
    struct names nulls = rows->layout->options->nulls;
    request->separators = &rows->separators;
    request->firsts = rows->firsts;
    request->outlines = rows->is_outlined ? rows->outlines : nullptr;
    bool has_missing = KERNEL_PICK(csv_read_column)(request, cells);
    for (size_t i = 0; i < nulls.count; i++)
        has_missing |= drop_nulls(cells, request->count, span_of(nulls.items[i]));
    return KIND_BIT(KIND_TEXT) | (has_missing ? KIND_BIT(KIND_MISSING) : 0);
}
