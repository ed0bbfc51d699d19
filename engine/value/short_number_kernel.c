/* Numbers whose digits fit in one word. These loops stop at the first lanes that hold anything
 * else, so they need no masks, and they accept only what number_kernel.c reads alike. */
#include "engine/value/number_kernel.h"

#include "engine/value/lanes.h"

enum {
    WORD_DIGITS = 8,
    LOADED_BYTES = 16,
};

/* `shape` is that of the expected texts, without a length. So the difference of a cell's own from
 * it is small only for such a text, and is then its length. */
ALWAYS_INLINE size_t read_integers(const struct value *cells, size_t count, struct value *results,
                                   int64_t shape)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        unsigned_lanes spare =
            (uint64_t)shape + WORD_DIGITS - (unsigned_lanes)lanes_load_cells(cells + i).second;
        if (lanes_any((lanes)spare & -WORD_DIGITS))
            break;
        lanes word = lanes_load_from(cells + i, 0).first ^ ALL_BYTES('0');
        word = lanes_left(word, (lanes)(spare << 3));
        if (lanes_any(bytes_above_nine(word)))
            break;
        lanes_store_cells(results + i, bytes_as_number(word), each_lane(KIND_FIELD(KIND_NUMBER)));
    }
    return i;
}

/* The bytes after the first mark move down over it, and a minus becomes a leading zero. */
ALWAYS_INLINE size_t read_decimals(const struct value *cells, size_t count, struct value *results,
                                   int64_t shape, char mark)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        lanes length = lanes_load_cells(cells + i).second ^ shape;
        if (lanes_any(length & -LOADED_BYTES))
            break;
        struct lane_pair text = lanes_load_from(cells + i, 0);
        unsigned_lanes marked = (unsigned_lanes)bytes_equal(text.first, each_lane(ALL_BYTES(mark)));
        lanes before = (lanes)((marked - 1) & ~marked);
        lanes place = bytes_sum(before & ALL_BYTES(1));
        lanes has_mark = (length > place) & ~(lanes)(marked == 0);
        lanes size = length + has_mark;
        lanes moved = (lanes)((unsigned_lanes)text.first >> 8 | (unsigned_lanes)text.second << 56);
        lanes is_negative = (text.first & 0xff) == '-';
        lanes word = (choose(before, text.first, moved) ^ ALL_BYTES('0')) & ~(is_negative & 0xff);
        lanes spare = WORD_DIGITS - size;
        word = lanes_left(word, (lanes)((unsigned_lanes)spare << 3));
        if (lanes_any(bytes_above_nine(word) | ((spare | (spare - is_negative)) & -WORD_DIGITS)))
            break;
        lanes scale = (size - place) & has_mark;
        lanes_store_cells(results + i, (bytes_as_number(word) ^ is_negative) - is_negative,
                          scale << SCALE_SHIFT | KIND_FIELD(KIND_NUMBER));
    }
    return i;
}

size_t KERNEL(number_read_short)(const struct value *cells, size_t count, struct value *results)
{
    if (!count || cells->kind != KIND_TEXT)
        return 0;
    enum notation notation = cells->flags & VALUE_NOTATION;
    int64_t shape = (int64_t)value_shape(KIND_TEXT, 0, 0, notation);
    size_t done = read_integers(cells, count, results, shape);
    /* There, three decimals may be a digit group. */
    if (notation == NOTATION_UNSHOWN_SEMICOLON)
        return done;
    return done + read_decimals(cells + done, count - done, results + done, shape,
                                notation == NOTATION_COMMA ? ',' : '.');
}
