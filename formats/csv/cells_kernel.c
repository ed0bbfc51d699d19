/* Reads one column of a batch. The first pass takes the cells as they stand. Padding and quotes
 * each get a further pass, which only looks until it meets the first cell that needs it: most
 * columns of an untidy file are tidy. */
#include "formats/csv/scan.h"

#include "engine/value/lanes.h"
#include "formats/csv/shim.h"

/* Sets of lanes that go through outlines together, to share the loop over the earlier columns. */
#define OUTLINE_GROUPS 4

ALWAYS_INLINE size_t row_of(const struct column_request *request, size_t i, bool is_selected)
{
    return is_selected ? request->rows[i] : i;
}

/* A cell's start in the low half, and the next cell's in the high half. */
ALWAYS_INLINE uint64_t bounds_of(const struct column_request *request, size_t i, bool is_selected)
{
    const uint32_t *starts = request->separators->starts + request->column;
    return load64(starts + request->firsts[row_of(request, i, is_selected)]);
}

/* Returns what it stored. A missing cell keeps its place in the text, for the later passes. */
ALWAYS_INLINE uint64_t set_cell(struct value *cell, const char *text, size_t length, uint64_t shape)
{
    cell->text = text;
    cell->shape = (shape | length) & -(uint64_t)(length != 0);
    return cell->shape;
}

/* The same in lanes, for texts at `starts` in the request's. */
ALWAYS_INLINE lanes set_cells(struct value *cells, const struct column_request *request,
                              lanes starts, lanes lengths, uint64_t shape)
{
    lanes shapes = (lengths | (int64_t)shape) & ~(lengths == 0);
    lanes_store_cells(cells, starts + (intptr_t)request->separators->text.data, shapes);
    return shapes;
}

ALWAYS_INLINE uint64_t common_bits(lanes shapes)
{
    uint64_t all = UINT64_MAX;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++)
        all &= (uint64_t)shapes[lane];
    return all;
}

/* Each pass returns the bits that all the shapes which it wrote have in common. */
ALWAYS_INLINE uint64_t take_cells(struct column_request request, struct value *restrict cells,
                                  uint64_t shape, bool is_selected)
{
    struct separators found = *request.separators;
    request.separators = &found;
    lanes common = each_lane(-1);
    size_t i = 0;
    for (; i + LANES <= request.count; i += LANES) {
        unsigned_lanes bounds = {};
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            bounds[lane] = bounds_of(&request, i + cell_in_lane(lane), is_selected);
        lanes starts = (lanes)bounds & UINT32_MAX;
        common &= set_cells(cells + i, &request, starts, (lanes)(bounds >> 32) - starts - 1, shape);
    }
    uint64_t all = common_bits(common);
    for (; i < request.count; i++) {
        uint64_t bounds = bounds_of(&request, i, is_selected);
        size_t start = bounds & UINT32_MAX;
        all &= set_cell(&cells[i], found.text.data + start, (bounds >> 32) - start - 1, shape);
    }
    return all;
}

ALWAYS_INLINE unsigned_lanes load_outlines(const struct column_request *request, size_t i,
                                           bool is_selected)
{
    if (!is_selected)
        return (unsigned_lanes)lanes_load_words(request->outlines + i);
    unsigned_lanes outlines = {};
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++)
        outlines[lane] = request->outlines[request->rows[i + cell_in_lane(lane)]];
    return outlines;
}

ALWAYS_INLINE lanes load_row_starts(const struct column_request *request, size_t i,
                                    bool is_selected)
{
    const uint32_t *all = request->separators->starts;
    if (!is_selected)
        return lanes_load_halves(all + i);
    lanes starts = {};
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++)
        starts[lane] = all[request->rows[i + cell_in_lane(lane)]];
    return starts;
}

/* Clearing an outline's lowest bit once for each earlier column leaves the cell's start lowest. */
ALWAYS_INLINE lanes take_outlined_groups(const struct column_request *request, size_t i,
                                         struct value *cells, uint64_t shape, bool is_selected)
{
    unsigned_lanes outlines[OUTLINE_GROUPS];
#pragma GCC unroll 4
    for (size_t group = 0; group < OUTLINE_GROUPS; group++)
        outlines[group] = load_outlines(request, i + group * LANES, is_selected);
    for (size_t left = request->column; left; left--) {
#pragma GCC unroll 4
        for (size_t group = 0; group < OUTLINE_GROUPS; group++)
            outlines[group] &= outlines[group] - 1;
    }
    lanes common = each_lane(-1);
#pragma GCC unroll 4
    for (size_t group = 0; group < OUTLINE_GROUPS; group++, i += LANES) {
        unsigned_lanes first = outlines[group] & -outlines[group];
        unsigned_lanes later = (outlines[group] ^ first) >> 1;
        lanes starts = lanes_bit_index((lanes)first);
        lanes lengths = lanes_bit_index((lanes)(later & -later)) - starts;
        starts += load_row_starts(request, i, is_selected);
        common &= set_cells(cells + i, request, starts, lengths, shape);
    }
    return common;
}

ALWAYS_INLINE uint64_t take_outlined(struct column_request request, struct value *restrict cells,
                                     uint64_t shape, bool is_selected)
{
    const size_t step = (size_t)OUTLINE_GROUPS * LANES;
    struct separators found = *request.separators;
    request.separators = &found;
    lanes common = each_lane(-1);
    size_t i = 0;
    for (; i + step <= request.count; i += step)
        common &= take_outlined_groups(&request, i, cells, shape, is_selected);
    uint64_t all = common_bits(common);
    for (; i < request.count; i++) {
        size_t row = row_of(&request, i, is_selected);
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
