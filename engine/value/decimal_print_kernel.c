/* Prints numbers of up to thirteen digits, a few at a time, as decimal_print() does. */
#include "engine/value/printed.h"

#include "engine/value/lanes_text.h"

enum {
    DIGITS = 8,
    BLOCK = 100'000'000,
};

/* With a sign and a point, it fills a printed cell. */
#define LARGEST INT64_C(9'999'999'999'999)

static_assert(sizeof(struct printed) * LANES == sizeof(struct lane_pair), "two words each");

/* The digit values, the first in the lowest byte. Each step splits every number in two. */
ALWAYS_INLINE lanes eight_digits(lanes numbers)
{
    lanes high = (lanes)((unsigned_lanes)lanes_multiply(numbers, each_lane(109951163)) >> 40);
    short_lanes fours =
        (short_lanes)(high | (numbers - lanes_multiply(high, each_lane(10000))) << 32);
    short_lanes hundreds = fours / 100;
    short_lanes twos = hundreds | (short_lanes)((lanes)(fours - hundreds * 100) << 16);
    short_lanes tens = twos / 10;
    return (lanes)(tens | (twos - tens * 10) << 8);
}

/* Moves the text up by `bits`, fewer than 64, to make room for what `first` adds. */
ALWAYS_INLINE struct lane_pair prepend(struct lane_pair text, lanes bits, lanes first)
{
    return (struct lane_pair){lanes_left(text.first, bits) | first,
                              lanes_left(text.second, bits) | lanes_right(text.first, 64 - bits)};
}

/* The bytes before the first that is not zero, or eight. */
ALWAYS_INLINE lanes leading_zeros(lanes digits)
{
    unsigned_lanes marked = (unsigned_lanes)digits;
    return bytes_sum((lanes)(((marked - 1) & ~marked) >> 7) & ALL_BYTES(1));
}

/* Takes off what is above the last eight digits. The estimate is right or one too low. */
ALWAYS_INLINE lanes take_high(lanes *magnitude)
{
    lanes top = (lanes)((unsigned_lanes)*magnitude >> 12);
    lanes high =
        (lanes)((unsigned_lanes)lanes_multiply(top, each_lane((INT64_C(1) << 58) / BLOCK)) >> 46);
    lanes rest = *magnitude - lanes_multiply(high, each_lane(BLOCK));
    lanes is_low = rest >= BLOCK;
    *magnitude = rest - (is_low & BLOCK);
    return high - is_low;
}

ALWAYS_INLINE void print_lanes(const struct value *cells, struct printed *printed)
{
    struct lane_pair cell = lanes_load_cells(cells);
    lanes is_negative = cell.first < 0;
    lanes scale = (lanes)((unsigned_lanes)(cell.second ^ KIND_FIELD(KIND_NUMBER)) >> SCALE_SHIFT);
    lanes is_short = (scale < DIGITS) & ~(cell.first > LARGEST) & ~(cell.first < -LARGEST);
    lanes magnitude = ((cell.first & is_short) ^ is_negative) - is_negative;
    lanes has_high = magnitude >= BLOCK;
    lanes start = is_negative & '-';
    lanes start_size = -is_negative;
    if (lanes_any(has_high)) {
        lanes high = eight_digits(take_high(&magnitude));
        lanes unused = leading_zeros(high);
        start |= lanes_left(lanes_right(high | ALL_BYTES('0'), unused << 3), start_size << 3);
        start_size += DIGITS - unused;
    }
    lanes digits = eight_digits(magnitude);
    lanes ones_place = lanes_right(each_lane(INT64_C(1) << 56), scale << 3);
    lanes padding = leading_zeros(digits | ones_place) & ~has_high;
    lanes text = lanes_right(digits | ALL_BYTES('0'), padding << 3);
    lanes whole_bits = (DIGITS - padding - scale) * 8;
    unsigned_lanes fraction = (unsigned_lanes)(text & lanes_left(each_lane(-1), whole_bits));
    struct lane_pair pointed = {(text ^ (lanes)fraction) | lanes_left(each_lane('.'), whole_bits) |
                                    (lanes)(fraction << 8),
                                (lanes)(fraction >> 56)};
    struct lane_pair result = prepend(pointed, start_size << 3, start);
    lanes size = (start_size + DIGITS - padding - (scale > 0)) & is_short;
    lanes_store_cells(printed, result.first, with_top_byte(result.second, size));
}

void KERNEL(decimal_print_short)(const struct value *cells, size_t count, struct printed *printed)
{
    size_t row = 0;
    for (; row + LANES <= count; row += LANES)
        print_lanes(cells + row, printed + row);
    for (; row < count; row++)
        printed[row].size = 0;
}
