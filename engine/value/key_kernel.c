/* Finds the cells whose sort key is just their text in a frame: short whole numbers, and short
 * ASCII text that cannot be a number. */
#include "engine/value/key.h"

#include "engine/value/key_tag.h"
#include "engine/value/lanes_text.h"

ALWAYS_INLINE lanes frame_lanes(const struct value *cells, bool is_all_text, lanes has_numbers)
{
    struct short_texts text = lanes_load_texts(cells, is_all_text);
    lanes first = text.bytes.first & 0xff;
    lanes others = bytes_above_nine((text.bytes.first ^ ALL_BYTES('0')) & text.masks.first) |
                   bytes_above_nine((text.bytes.second ^ ALL_BYTES('0')) & text.masks.second);
    lanes unusual = texts_have_below(text, ESCAPE + 1, true);
    lanes is_number = (others == 0) & (first > '0') & has_numbers;
    lanes is_word = (unusual == 0) & (first > (has_numbers & '9'));
    lanes frame =
        (is_number & (text.length + (TAG_POSITIVE | END_SHORTEST << 8))) | (is_word & TAG_TEXT);
    return frame & ~(text.length > KEY_FRAMED_TEXT);
}

void KERNEL(key_find_frames)(const struct value *cells, size_t count, unsigned kinds,
                             unsigned style, uint64_t *frames)
{
    lanes has_numbers = each_lane(style & KEY_BYTES ? 0 : -1);
    size_t row = 0;
    if ((kinds & KIND_BIT(KIND_TEXT)) && !(style & KEY_DESCENDING)) {
        for (; kinds == KIND_BIT(KIND_TEXT) && row + LANES <= count; row += LANES)
            lanes_store_words(frames + row, frame_lanes(cells + row, true, has_numbers));
        for (; row + LANES <= count; row += LANES)
            lanes_store_words(frames + row, frame_lanes(cells + row, false, has_numbers));
    }
    memset(frames + row, 0, (count - row) * sizeof *frames);
}
