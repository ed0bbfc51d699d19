/* A shortcut for short rows without quotes. Most of a scan's work is to list where every cell
 * starts. Here only the line feeds are listed; a row's delimiters stay a mask, whose count of bits
 * proves its shape, and only the cells that are read are ever picked out of it. */
#include "formats/csv/rows.h"

#include "engine/value/lanes.h"
#include "formats/csv/shim.h"

/* Lists the offsets after at least `most` line feeds, or all. Returns how many. */
static size_t list_lines(struct span text, uint32_t *nexts, size_t most)
{
    uint32_t *to = nexts;
    const uint32_t *full = nexts + most;
    size_t at = 0;
    for (; to < full && at + BLOCK <= text.size; at += BLOCK) {
        uint64_t feeds = block_equal(text.data + at, '\n');
        write_offsets_by_bits(to, (uint32_t)at + 1, feeds, 2);
        to += __builtin_popcountll(feeds);
    }
    if (to < full) {
        uint64_t feeds = block_equal(text.data + at, '\n') & low_bits(text.size - at);
        write_offsets_by_bits(to, (uint32_t)at + 1, feeds, 1);
        to += __builtin_popcountll(feeds);
    }
    return (size_t)(to - nexts);
}

/* Whether the line ends as expected, and has no carriage return but that of its CRLF. */
ALWAYS_INLINE bool ends_alike(const struct row_ending *ending, struct span line, uint64_t returns)
{
    return line.size >= ending->size &&
           pattern_matches(ending->pattern, load64(line.data + line.size - ending->size)) &&
           (size_t)__builtin_popcountll(returns & low_bits(line.size)) == ending->line_ends - 1;
}

ALWAYS_INLINE bool starts_plainly(const struct csv_rows *rows, struct pattern header, size_t index,
                                  uint64_t start)
{
    return LIKELY(!rows->starts_oddly[(uint8_t)start] && !pattern_matches(header, start)) ||
           csv_rows_starts_plainly(rows, index);
}

/* Stores each line's separators, and those of the lines after it within a block. Returns how many
 * lines start and end like a row. Where `is_plain`, they can only end in a line feed. */
ALWAYS_INLINE size_t mark_lines(const struct csv_rows *rows, size_t count, bool is_plain)
{
    const struct row_ending ending = rows->ending;
    const struct pattern header = rows->header_starts[false];
    const char delimiter = rows->layout->dialect.delimiter;
    const char *text = rows->separators.text.data;
    const uint32_t *starts = rows->separators.starts;
    uint64_t *marks = rows->outlines;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        struct span line = {text + starts[i], starts[i + 1] - starts[i]};
        uint64_t returns = is_plain ? 0 : block_equal(line.data, '\r');
        marks[i] = block_equal(line.data, delimiter) | returns;
        if (UNLIKELY(!is_plain && !ends_alike(&ending, line, returns)) ||
            !starts_plainly(rows, header, i, load64(line.data)))
            return i;
    }
    return count;
}

/* Turns marks into outlines, and returns how many have the shape of a row. The bits beyond a line
 * are all set, which both closes its last cell and hides the next line. */
static size_t close_outlines(const struct csv_rows *rows, size_t count)
{
    const uint32_t *starts = rows->separators.starts;
    const int64_t bits = (int64_t)(rows->layout->columns.count + rows->ending.size - 1 + BLOCK);
    uint64_t *outlines = rows->outlines;
    for (size_t i = 0; i < count; i += LANES) {
        lanes sizes = lanes_load_halves(starts + i + 1) - lanes_load_halves(starts + i);
        unsigned_lanes marks = (unsigned_lanes)lanes_load_words(outlines + i);
        lanes closed = (lanes)(marks << 1 | 1) | lanes_left(each_lane(-1), sizes);
        lanes flaws = ((lanes_count_bits(closed) + sizes) ^ bits) | (sizes & -BLOCK);
        lanes_store_words(outlines + i, closed);
        if (UNLIKELY(lanes_any(flaws)))
            return size_min(i + first_bit(lanes_in_cell_order(lanes_bits(flaws != 0))), count);
    }
    return count;
}

bool KERNEL(csv_outline)(struct csv_rows *rows, size_t most)
{
    struct separators *found = &rows->separators;
    /* Beyond this, no row can be reached without passing a long one. */
    struct span text = {found->text.data, size_min(found->text.size, most * BLOCK)};
    size_t lines = size_min(list_lines(text, found->starts + 1, most), most);
    size_t marked = found->census.has_returns || rows->ending.size > 1
                        ? mark_lines(rows, lines, false)
                        : mark_lines(rows, lines, true);
    rows->count = close_outlines(rows, marked);
    found->count = 0;
    return lines && rows->count == lines;
}
