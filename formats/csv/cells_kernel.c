/* Reads one column of a batch. The first pass takes the cells as they stand. Padding and quotes
 * each get a further pass, which only looks until it meets the first cell that needs it: most
 * columns of an untidy file are tidy. */
#include "formats/csv/scan.h"

#include "formats/csv/shim.h"

#define GROUP 4

typedef uint64_t words __attribute__((vector_size(GROUP * sizeof(uint64_t))));

#define LENGTH_BITS ((uint64_t)UINT32_MAX)

/* A cell's start in the low half, and the next cell's in the high half. */
ALWAYS_INLINE uint64_t bounds_of(const struct column_request *request, size_t i, bool is_selected)
{
    const uint32_t *starts = request->separators->starts + request->column;
    return load64(starts + request->firsts[is_selected ? request->rows[i] : i]);
}

/* Returns what it stored. A missing cell keeps its place in the text, for the later passes. */
ALWAYS_INLINE uint64_t set_cell(struct value *cell, const char *text, size_t length, uint64_t shape)
{
    cell->text = text;
    cell->shape = (shape | length) & -(uint64_t)(length != 0);
    return cell->shape;
}

/* Each pass returns the bits that all the shapes which it wrote have in common. */
ALWAYS_INLINE uint64_t take_cells(struct column_request request, struct value *restrict cells,
                                  uint64_t shape, bool is_selected)
{
    struct separators found = *request.separators;
    request.separators = &found;
    words common = ~(words){0};
    size_t i = 0;
    for (; i + GROUP <= request.count; i += GROUP) {
        /* In this order, the shuffles below stay within the halves of a register. */
        words bounds = {
            bounds_of(&request, i, is_selected), bounds_of(&request, i + 2, is_selected),
            bounds_of(&request, i + 1, is_selected), bounds_of(&request, i + 3, is_selected)};
        words starts = bounds & LENGTH_BITS;
        words lengths = (bounds >> 32) - starts - 1;
        words shapes = (lengths | shape) & (((lengths - 1) >> 63) - 1);
        words texts = starts + (uintptr_t)found.text.data;
        words low = __builtin_shufflevector(texts, shapes, 0, 4, 2, 6);
        words high = __builtin_shufflevector(texts, shapes, 1, 5, 3, 7);
        memcpy(cells + i, &low, sizeof low);
        memcpy(cells + i + 2, &high, sizeof high);
        common &= shapes;
    }
    uint64_t all = common[0] & common[1] & common[2] & common[3];
    for (; i < request.count; i++) {
        uint64_t bounds = bounds_of(&request, i, is_selected);
        size_t start = bounds & LENGTH_BITS;
        all &= set_cell(&cells[i], found.text.data + start, (bounds >> 32) - start - 1, shape);
    }
    return all;
}

static const bool pads[256] = {[' '] = true, ['\t'] = true};

/* For an empty cell this looks at the separators on both sides, so it may err towards yes. */
ALWAYS_INLINE bool may_be_padded(struct span cell)
{
    const unsigned char *bytes = (const unsigned char *)cell.data;
    return pads[bytes[0]] || pads[(bytes + cell.size)[-1]];
}

/* The first cell that may be padded or that starts with `quote`, or `end`. */
ALWAYS_INLINE struct value *find_untidy(struct value *cell, struct value *end, char quote)
{
#pragma GCC unroll 4
    for (; cell < end; cell++) {
        if (cell->text[0] == quote || may_be_padded(value_span(*cell)))
            break;
    }
    return cell;
}

/* One space after the separator costs no branch. */
static uint64_t trim_cells(const struct dialect *dialect, struct value *cell, struct value *end,
                           uint64_t shape)
{
    const char space = dialect->delimiter == ' ' ? '\t' : ' ';
    uint64_t all = UINT64_MAX;
    while (cell < end && !may_be_padded(value_span(*cell)))
        cell++;
    for (; cell < end; cell++) {
        size_t skipped = cell->text[0] == space;
        struct span text = {cell->text + skipped, cell->length - skipped};
        if (UNLIKELY(may_be_padded(text)))
            text = without_padding(text);
        all &= set_cell(cell, text.data, text.size, shape);
    }
    return all;
}

/* Where `has_escapes` is false, the scanner has proved that a cell's opening quote has its closing
 * one at the end, and none between. */
ALWAYS_INLINE uint64_t unquote_cells(const struct column_request *request, struct value *cell,
                                     struct value *end, uint64_t shape, bool has_escapes)
{
    const struct dialect *dialect = request->separators->dialect;
    const char quote = dialect->quote;
    uint64_t all = UINT64_MAX;
    while (cell < end && cell->text[0] != quote)
        cell++;
    for (; cell < end; cell++) {
        size_t is_quoted = cell->text[0] == quote;
        struct span text = {cell->text + is_quoted, cell->length - 2 * is_quoted};
        if (has_escapes) {
            /* The next quote must be the last byte. */
            uint64_t quotes = block_equal(text.data, quote);
            size_t next = quotes ? (size_t)__builtin_ctzll(quotes) : BLOCK;
            if (UNLIKELY(((next ^ text.size) | (next & BLOCK)) & -is_quoted))
                text = dialect_decode(dialect, value_span(*cell), request->arena);
        }
        all &= set_cell(cell, text.data, text.size, shape);
    }
    return all;
}

bool KERNEL(csv_read_column)(const struct column_request *request, struct value *cells)
{
    const struct separators *found = request->separators;
    const uint64_t shape = value_shape(KIND_TEXT, 0, 0, request->notation);
    uint64_t all = request->rows ? take_cells(*request, cells, shape, true)
                                 : take_cells(*request, cells, shape, false);
    struct value *end = cells + request->count;
    if (found->census.has_padding && found->dialect->trims) {
        /* No byte stands before an empty cell at the very start of the text. */
        cells += cells < end && !cells->length;
        cells = find_untidy(cells, end, found->dialect->quote);
        all &= trim_cells(found->dialect, cells, end, shape);
    }
    if (found->census.has_quotes)
        all &= found->has_escapes ? unquote_cells(request, cells, end, shape, true)
                                  : unquote_cells(request, cells, end, shape, false);
    return (all & shape) != shape;
}
