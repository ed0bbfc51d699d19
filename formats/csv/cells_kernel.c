/* Reads one column of a batch. The first pass takes the cells as they stand. Padding and quotes
 * each get a further pass, which only looks until it meets the first cell that needs it: most
 * columns of an untidy file are tidy. */
#include "formats/csv/scan.h"

#include "formats/csv/shim.h"

/* Groups that go through outlines together, to share the loop over the earlier columns. */
#define OUTLINE_GROUPS 4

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

/* The same for a group, which clears bits of `common`. The lanes hold cells 0, 2, 1 and 3, so that
 * the shuffles stay within the halves of a register. */
ALWAYS_INLINE void set_cells(struct value *cells, const words *texts, const words *lengths,
                             uint64_t shape, words *common)
{
    words shapes = (*lengths | shape) & ~(words)(*lengths == 0);
    words low = __builtin_shufflevector(*texts, shapes, 0, 4, 2, 6);
    words high = __builtin_shufflevector(*texts, shapes, 1, 5, 3, 7);
    memcpy(cells, &low, sizeof low);
    memcpy(cells + 2, &high, sizeof high);
    *common &= shapes;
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
        words bounds = {
            bounds_of(&request, i, is_selected), bounds_of(&request, i + 2, is_selected),
            bounds_of(&request, i + 1, is_selected), bounds_of(&request, i + 3, is_selected)};
        words starts = bounds & LENGTH_BITS;
        words lengths = (bounds >> 32) - starts - 1;
        words texts = starts + (uintptr_t)found.text.data;
        set_cells(cells + i, &texts, &lengths, shape, &common);
    }
    uint64_t all = common[0] & common[1] & common[2] & common[3];
    for (; i < request.count; i++) {
        uint64_t bounds = bounds_of(&request, i, is_selected);
        size_t start = bounds & LENGTH_BITS;
        all &= set_cell(&cells[i], found.text.data + start, (bounds >> 32) - start - 1, shape);
    }
    return all;
}

/* These two load a group in the order of set_cells(). */
ALWAYS_INLINE void load_outlines(words *group, const struct column_request *request, size_t i,
                                 bool is_selected)
{
    const uint64_t *all = request->outlines;
    const uint16_t *rows = request->rows;
    if (is_selected) {
        *group = (words){all[rows[i]], all[rows[i + 2]], all[rows[i + 1]], all[rows[i + 3]]};
    } else {
        memcpy(group, all + i, sizeof *group);
        *group = __builtin_shufflevector(*group, *group, 0, 2, 1, 3);
    }
}

ALWAYS_INLINE void load_row_starts(words *group, const struct column_request *request, size_t i,
                                   bool is_selected)
{
    const uint32_t *all = request->separators->starts;
    const uint16_t *rows = request->rows;
    if (is_selected) {
        *group = (words){all[rows[i]], all[rows[i + 2]], all[rows[i + 1]], all[rows[i + 3]]};
    } else {
        /* Each half of the register takes two from a copy of all four. */
        words pairs = {load64(all + i), load64(all + i + 2), load64(all + i), load64(all + i + 2)};
        *group = pairs >> (words){0, 0, 32, 32} & LENGTH_BITS;
    }
}

/* Clearing an outline's lowest bit once for each earlier column leaves the cell's start lowest. */
ALWAYS_INLINE void take_outlined_groups(const struct column_request *request, size_t i,
                                        struct value *cells, uint64_t shape, words *common,
                                        bool is_selected)
{
    words outlines[OUTLINE_GROUPS];
#pragma GCC unroll 4
    for (size_t group = 0; group < OUTLINE_GROUPS; group++)
        load_outlines(&outlines[group], request, i + group * GROUP, is_selected);
    for (size_t left = request->column; left; left--) {
#pragma GCC unroll 4
        for (size_t group = 0; group < OUTLINE_GROUPS; group++)
            outlines[group] &= outlines[group] - 1;
    }
#pragma GCC unroll 4
    for (size_t group = 0; group < OUTLINE_GROUPS; group++, i += GROUP) {
        words starts = outlines[group] & -outlines[group];
        words later = (outlines[group] ^ starts) >> 1;
        words ends = later & -later;
        index_bits(&starts);
        index_bits(&ends);
        words lengths = ends - starts;
        words texts;
        load_row_starts(&texts, request, i, is_selected);
        texts += starts + (uintptr_t)request->separators->text.data;
        set_cells(cells + i, &texts, &lengths, shape, common);
    }
}

ALWAYS_INLINE uint64_t take_outlined(struct column_request request, struct value *restrict cells,
                                     uint64_t shape, bool is_selected)
{
    const size_t step = (size_t)OUTLINE_GROUPS * GROUP;
    struct separators found = *request.separators;
    request.separators = &found;
    words common = ~(words){0};
    size_t i = 0;
    for (; i + step <= request.count; i += step)
        take_outlined_groups(&request, i, cells, shape, &common, is_selected);
    uint64_t all = common[0] & common[1] & common[2] & common[3];
    for (; i < request.count; i++) {
        size_t row = is_selected ? request.rows[i] : i;
        uint64_t outline = request.outlines[row];
        for (size_t left = request.column; left; left--)
            outline &= outline - 1;
        size_t start = first_bit(outline);
        all &= set_cell(&cells[i], found.text.data + found.starts[row] + start,
                        first_bit(outline >> start >> 1), shape);
    }
    return all;
}

ALWAYS_INLINE uint64_t take_column(const struct column_request *request, struct value *cells,
                                   uint64_t shape, bool is_selected)
{
    return request->outlines ? take_outlined(*request, cells, shape, is_selected)
                             : take_cells(*request, cells, shape, is_selected);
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

/* Many files quote every cell of a column. Returns the first that is not quoted, or is empty. */
ALWAYS_INLINE struct value *unquote_run(struct value *cell, struct value *end, char quote)
{
#pragma GCC unroll 4
    for (; cell < end; cell++) {
        if (cell->text[0] != quote || cell->length <= 2)
            break;
        cell->text++;
        cell->shape -= 2;
    }
    return cell;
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
    if (!has_escapes)
        cell = unquote_run(cell, end, quote);
    for (; cell < end; cell++) {
        size_t is_quoted = cell->text[0] == quote;
        struct span text = {cell->text + is_quoted, cell->length - 2 * is_quoted};
        if (has_escapes) {
            /* The next quote must be the last byte, and come before the end of the block. */
            size_t next = first_bit(block_equal(text.data, quote) | (uint64_t)1 << (BLOCK - 1));
            if (UNLIKELY(((next ^ text.size) | ((next + 1) & BLOCK)) & -is_quoted))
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
    uint64_t all = request->rows ? take_column(request, cells, shape, true)
                                 : take_column(request, cells, shape, false);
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
