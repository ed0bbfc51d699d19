#include "formats/output/delimited_kernel.h"

#include "engine/value/lanes_text.h"

ALWAYS_INLINE void print_lanes(const struct value *cells, bool is_all_text, struct printed *printed)
{
    struct short_texts text = lanes_load_texts(cells, is_all_text);
    /* Blanks, line ends, quotes and commas are all in that range. */
    lanes doubts = texts_have_below(text, ',' + 1, false);
    lanes size = text.length & (doubts == 0) & ~(text.length > PRINTED_BYTES);
    lanes_store_cells(printed, text.bytes.first, with_top_byte(text.bytes.second, size));
}

void KERNEL(delimited_print_short)(const struct value *cells, size_t count, unsigned kinds,
                                   struct printed *printed)
{
    size_t row = 0;
    for (; kinds == KIND_BIT(KIND_TEXT) && row + LANES <= count; row += LANES)
        print_lanes(cells + row, true, printed + row);
    for (; row + LANES <= count; row += LANES)
        print_lanes(cells + row, false, printed + row);
    for (; row < count; row++)
        printed[row].size = 0;
}
