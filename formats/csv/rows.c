#include "formats/csv/rows.h"

#include "engine/base/memory.h"
#include "formats/csv/boundary.h"

/* Separators in a batch. Higher spreads the cost of each batch; lower keeps it in the first cache.
 * Wide rows get more, up to the second bound, so that a batch still has a fair number of them. */
#define USUAL_SEPARATORS 4096
#define MOST_SEPARATORS 32768
#define FAIR_ROWS 128

/* How far the rows of a batch have been followed. */
struct walk {
    size_t index; /* of the next record's start, among the separators */
    size_t line_ends;
    size_t count;
};

struct pattern pattern_of(struct span text)
{
    struct pattern pattern = {0};
    size_t size = size_min(text.size, sizeof pattern.bytes);
    memcpy(&pattern.bytes, text.data, size);
    memset(&pattern.mask, UINT8_MAX, size);
    return pattern;
}

/* A repeated header starts as this file's does, or has its first name quoted the other way. */
static void expect_header(struct csv_rows *rows)
{
    const struct csv_layout *layout = rows->layout;
    const struct dialect *dialect = &layout->dialect;
    if (!layout->header.size) {
        rows->header_starts[0] = rows->header_starts[1] = (struct pattern){.bytes = 1};
        return;
    }
    char other[2 * sizeof(uint64_t)] = {dialect->quote};
    bool is_quoted = layout->header.data[0] == dialect->quote;
    size_t length = strnlen(layout->columns.items[0], sizeof(uint64_t));
    size_t size = !is_quoted;
    memcpy(other + size, layout->columns.items[0], length);
    size += length;
    if (!is_quoted)
        other[size++] = dialect->quote;
    else if (layout->columns.count > 1)
        other[size++] = dialect->delimiter;
    rows->header_starts[is_quoted] = pattern_of(layout->header);
    rows->header_starts[!is_quoted] = pattern_of((struct span){other, size});
    rows->starts_oddly[(unsigned char)BYTE_ORDER_MARK[0]] = true;
}

bool csv_rows_init(struct csv_rows *rows, const struct csv_layout *layout, size_t most_rows,
                   size_t memory)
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
    for (const char *byte = " \t\r\n"; *byte; byte++)
        rows->starts_oddly[(unsigned char)*byte] = true;
    rows->starts_oddly[(unsigned char)dialect->delimiter] = true;
    if (dialect->comment.size)
        rows->starts_oddly[(unsigned char)dialect->comment.data[0]] = true;
    expect_header(rows);
    rows->separators.dialect = dialect;
    rows->firsts =
        memory_alloc((rows->most_rows + rows->capacity + SEPARATOR_SLACK) * sizeof(uint32_t));
    if (!rows->firsts)
        return false;
    rows->separators.starts = rows->firsts + rows->most_rows;
    rows->separators.starts[0] = 0;
    return true;
}

void csv_rows_release(struct csv_rows *rows)
{
    memory_free(rows->firsts);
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
    struct span cell = without_padding(without_byte_order_mark(raw_cell(found, index)));
    char quote = found->dialect->quote;
    if (cell.size >= 2 && cell.data[0] == quote && cell.data[cell.size - 1] == quote)
        return without_padding((struct span){cell.data + 1, cell.size - 2});
    return cell;
}

static bool may_be_header(const struct csv_rows *rows, size_t index)
{
    struct names columns = rows->layout->columns;
    for (size_t i = 0; i < columns.count; i++) {
        const char *name = columns.items[i];
        if (!span_equal(bare_cell(&rows->separators, index + i), span_of(name)) &&
            !strchr(name, rows->layout->dialect.quote))
            return false;
    }
    return rows->layout->header.size;
}

static NEVER_INLINE bool is_surely_row(const struct csv_rows *rows, size_t index)
{
    const struct dialect *dialect = &rows->layout->dialect;
    struct span text = text_from(&rows->separators, index);
    return !dialect_is_blank(dialect, text) && !dialect_is_comment(dialect, text) &&
           !may_be_header(rows, index);
}

/* Takes rows for as long as the expected ending stands where their last cell should end. That does
 * not exclude a line end among the separators before it; the count of line ends does. */
ALWAYS_INLINE void take_alike(struct csv_rows *rows, struct walk *walk, bool has_quotes)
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
        if (UNLIKELY(!pattern_matches(ending, load64(text + ends[index] - 1))))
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
    struct span ending = {found->text.data + found->starts[last] - 1, next - last + 1};
    if (ending.size <= sizeof(uint64_t) &&
        found->starts[next] - found->starts[last] == ending.size - 1)
        rows->ending = (struct row_ending){pattern_of(ending), ending.size, line_ends};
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
    struct walk walk = {0};
    do {
        if (found->census.has_quotes)
            take_alike(rows, &walk, true);
        else
            take_alike(rows, &walk, false);
    } while (walk.count < rows->most_rows && take_one(rows, &walk));
    for (size_t i = walk.index + 1; i <= found->count; i++)
        walk.line_ends += is_line_end(separator(found, i));
    if (LIKELY(walk.line_ends == found->line_ends))
        return walk;
    walk = (struct walk){0};
    while (walk.count < rows->most_rows && take_one(rows, &walk))
        continue;
    return walk;
}

static bool is_header(const struct csv_rows *rows)
{
    struct names columns = rows->layout->columns;
    if (!rows->layout->header.size || !csv_record_fits(&rows->record, columns.count))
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
    if (dialect_is_comment(dialect, text))
        return STRETCH_ROWS;
    if (rows->layout->header.size && text.size <= 2 * rows->layout->header.size + 4 * width) {
        if (!csv_record_parse(&rows->record, dialect, without_byte_order_mark(text), width))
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

enum stretch csv_rows_split(struct csv_rows *rows, struct span *text, struct census census)
{
    struct separators *found = &rows->separators;
    const char *end = text->data + text->size;
    size_t stride = rows->layout->columns.count + rows->ending.size - 1;
    found->census = census;
    found->text = *text;
    KERNEL_PICK(csv_separate)(found, size_min(rows->limit, rows->most_rows * stride));
    struct walk walk = walk_rows(rows);
    rows->count = walk.count;
    /* After a batch that ended early, scanning far ahead would probably be wasted. */
    rows->limit = size_min(rows->capacity, 2 * (size_max(walk.index, rows->limit / 4) + stride));
    if (walk.index) {
        *text = span_between(line_after(text->data + found->starts[walk.index] - 1, end), end);
        return STRETCH_ROWS;
    }
    const char *stop = boundary_record_end(found->dialect, text->data, end);
    struct span record = span_between(text->data, stop);
    *text = span_between(line_after(stop, end), end);
    return examine(rows, record);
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
    bool has_missing = KERNEL_PICK(csv_read_column)(request, cells);
    for (size_t i = 0; i < nulls.count; i++)
        has_missing |= drop_nulls(cells, request->count, span_of(nulls.items[i]));
    return KIND_BIT(KIND_TEXT) | (has_missing ? KIND_BIT(KIND_MISSING) : 0);
}
