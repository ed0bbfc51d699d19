#include "formats/parquet/typing_kernel.h"

#include "engine/value/lanes_text.h"

size_t KERNEL(parquet_read_short_integers)(const struct value *cells, size_t count,
                                           struct value *values, int64_t *largest)
{
    lanes most = each_lane(*largest);
    size_t row = 0;
    for (; row + LANES <= count; row += LANES) {
        struct short_texts text = lanes_load_texts(cells + row, false);
        lanes is_missing = (lanes_load_cells(cells + row).second & KIND_FIELD(UINT8_MAX)) == 0;
        lanes digits = (text.bytes.first ^ ALL_BYTES('0')) & text.masks.first;
        lanes is_padded = ((digits & 0xff) == 0) & (text.length > 1);
        if (lanes_any(bytes_above_nine(digits) | is_padded | (text.length > 8) |
                      ((text.length == 0) ^ is_missing)))
            break;
        lanes numbers = bytes_as_number(lanes_left(digits, 64 - text.length * 8)) | is_missing;
        most = choose(numbers > most, numbers, most);
        lanes_store_cells(values + row, numbers & ~is_missing,
                          KIND_FIELD(KIND_NUMBER) & ~is_missing);
    }
    for (size_t lane = 0; lane < LANES; lane++)
        *largest = most[lane] > *largest ? most[lane] : *largest;
    return row;
}
