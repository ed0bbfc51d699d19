/* Short texts in lanes, as two words each. */
#pragma once

#include "engine/value/lanes.h"

/* Some cells' text, where that has at most sixteen bytes. Any other cell has no length. */
struct short_texts {
    lanes length;
    struct lane_pair masks;
    struct lane_pair bytes; /* masked */
};

ALWAYS_INLINE struct short_texts lanes_load_texts(const struct value *cells, bool is_all_text)
{
    static const char zeros[sizeof(uint128)];
    struct lane_pair cell = lanes_load_cells(cells);
    struct short_texts text = {.length = cell.second & UINT32_MAX};
    if (is_all_text) {
        text.bytes = lanes_load_from(cells, 0);
    } else {
        lanes is_text = (cell.second & KIND_FIELD(UINT8_MAX)) == KIND_FIELD(KIND_TEXT);
        lanes addresses = choose(is_text, cell.first, each_lane((int64_t)(uintptr_t)zeros));
        const char *texts[LANES];
        memcpy((void *)texts, &addresses, sizeof texts);
        text.bytes = lanes_load_text(texts, 0);
        text.length &= is_text;
    }
    text.masks.first = ~lanes_left(each_lane(-1), text.length << 3);
    text.masks.second = lanes_right(each_lane(-1), 128 - (text.length << 3));
    text.bytes.first &= text.masks.first;
    text.bytes.second &= text.masks.second;
    return text;
}

/* Not zero where a byte of the text is below `bound`; or, with `or_not_ascii`, is above ASCII. A
 * borrow can only mark more bytes. */
ALWAYS_INLINE lanes texts_have_below(struct short_texts text, unsigned bound, bool or_not_ascii)
{
    lanes first = (lanes)((unsigned_lanes)text.bytes.first - EACH_BYTE(bound));
    lanes second = (lanes)((unsigned_lanes)text.bytes.second - EACH_BYTE(bound));
    first = or_not_ascii ? first | text.bytes.first : first & ~text.bytes.first;
    second = or_not_ascii ? second | text.bytes.second : second & ~text.bytes.second;
    return ((first & text.masks.first) | (second & text.masks.second)) & ALL_BYTES(0x80);
}

ALWAYS_INLINE lanes with_top_byte(lanes words, lanes bytes)
{
    return (words & (INT64_MAX >> 7)) | (lanes)((unsigned_lanes)bytes << 56);
}
