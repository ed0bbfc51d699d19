/* Reads one cell in each lane, without a branch.
 *
 * A cell is taken as one to three words, as the longest in its block needs. They are shifted so
 * that the cell ends with the last word, which drops the bytes after it and brings in leading
 * zeros. In the word that holds the decimal mark, the digits before it move up over it, and that
 * word then counts for seven digits, not eight. */
#include "engine/value/number_kernel.h"

#include "engine/value/lanes.h"

enum {
    MOST_WORDS = 3,
    MARK_WEIGHT = 64, /* more than any count of decimals */
    SCALE_SHIFT = 32,
    SEVEN_DIGITS = 10000000,
    EIGHT_DIGITS = 100000000,
};

#define ALL_BYTES(byte) ((int64_t)EACH_BYTE(byte))
#define KIND_FIELD(kind) ((int64_t)value_shape(kind, 0, 0, 0))
#define NOTATION_FIELD(notation) ((int64_t)value_shape(KIND_MISSING, 0, 0, notation))
#define BYTES_AFTER 0x0001020304050607 /* each byte says how many follow it in its word */

/* Stands in for cells that have no text. */
static const char no_text[READ_SLACK];

struct digits {
    lanes units;
    lanes marks; /* for each decimal mark, MARK_WEIGHT and the number of bytes after it */
    lanes flaws; /* not zero where the cell is no plain number */
};

ALWAYS_INLINE lanes choose(lanes truths, lanes if_true, lanes if_false)
{
    return if_false ^ ((if_true ^ if_false) & truths);
}

ALWAYS_INLINE lanes each_lane(int64_t word)
{
    return (lanes){0} + word;
}

ALWAYS_INLINE lanes is_kind(lanes shapes, enum kind kind)
{
    return (shapes & KIND_FIELD(UINT8_MAX)) == KIND_FIELD(kind);
}

/* Word `index` of the text after it is moved `bits` toward its end. */
ALWAYS_INLINE lanes shifted_word(const lanes *words, int64_t index, lanes bits)
{
    lanes word = lanes_left(words[index], bits);
#pragma GCC unroll 2
    for (int64_t back = 1; back <= index; back++)
        word |= lanes_left(words[index - back], bits - 64 * back) |
                lanes_right(words[index - back], 64 * back - bits);
    return word;
}

ALWAYS_INLINE void add_word(struct digits *digits, lanes word, lanes mark, int index, int width)
{
    lanes marks = bytes_equal(word, mark);
    lanes has_none = marks == 0;
    lanes through_mark = (lanes)((unsigned_lanes)marks | ((unsigned_lanes)marks - 1)) & ~has_none;
    word = choose(through_mark, (lanes)((unsigned_lanes)word << 8), word);
    int64_t weights = BYTES_AFTER + ALL_BYTES(MARK_WEIGHT + 8 * (width - 1 - index));
    digits->marks += bytes_sum(marks & weights);
    digits->flaws |= bytes_above_nine(word);

    lanes factor = SEVEN_DIGITS + (has_none & (EIGHT_DIGITS - SEVEN_DIGITS));
    unsigned_lanes before = {0};
    if (index == 1) {
        before = (unsigned_lanes)lanes_multiply(digits->units, factor);
    } else if (index == 2) {
        digits->flaws |= digits->units >= choose(has_none, each_lane(INT64_MAX / EIGHT_DIGITS),
                                                 each_lane(INT64_MAX / SEVEN_DIGITS));
        lanes high = lanes_multiply((lanes)((unsigned_lanes)digits->units >> 32), factor);
        before = (unsigned_lanes)lanes_multiply(digits->units & UINT32_MAX, factor) +
                 ((unsigned_lanes)high << 32);
    }
    digits->units = (lanes)(before + (unsigned_lanes)bytes_as_number(word));
}

/* Replaces the cells that are plain numbers in `width` words, and returns which those are. */
ALWAYS_INLINE lanes read_lanes(struct lane_pair *cells, const char *const *texts, int width)
{
    lanes length = cells->second & UINT32_MAX;
    lanes notation = cells->second & NOTATION_FIELD(VALUE_NOTATION);
    lanes mark = choose(notation == NOTATION_FIELD(NOTATION_COMMA), each_lane(ALL_BYTES(',' ^ '0')),
                        each_lane(ALL_BYTES('.' ^ '0')));
    struct lane_pair text = lanes_load_text(texts, 0);
    lanes is_negative = (text.first & 0xff) == '-';
    lanes has_sign = is_negative | ((text.first & 0xff) == '+');
    lanes words[MOST_WORDS] = {(text.first ^ ALL_BYTES('0')) & ~(has_sign & 0xff),
                               text.second ^ ALL_BYTES('0')};
    if (width == MOST_WORDS)
        words[2] = lanes_load_text(texts, 16).first ^ ALL_BYTES('0');

    struct digits digits = {0};
#pragma GCC unroll 3
    for (int index = 0; index < width; index++)
        add_word(&digits, shifted_word(words, index, 64 * (int64_t)width - (length << 3)), mark,
                 index, width);

    /* True is -1, so this counts the digits. A second mark may have been shifted out of sight. */
    lanes is_number = length + has_sign + (digits.marks > 0) > 0;
    is_number &= (digits.flaws == 0) & (digits.marks < 2 * (int64_t)MARK_WEIGHT);
    if (width == MOST_WORDS)
        is_number &= length <= 8 * (int64_t)MOST_WORDS;
    /* Three decimals may be a digit group; that is for the slow lane to judge. */
    is_number &= (digits.marks | notation) !=
                 (NOTATION_FIELD(NOTATION_UNSHOWN_SEMICOLON) | (MARK_WEIGHT + 3));
    is_number &= is_kind(cells->second, KIND_TEXT);

    lanes units =
        (lanes)((unsigned_lanes)(digits.units ^ is_negative) - (unsigned_lanes)is_negative);
    lanes shapes = (digits.marks & (MARK_WEIGHT - 1)) << SCALE_SHIFT | KIND_FIELD(KIND_NUMBER);
    cells->first = choose(is_number, units, cells->first);
    cells->second = choose(is_number, shapes, cells->second);
    return is_number;
}

/* `count` is a multiple of LANES. A width of zero is for a block without text. */
ALWAYS_INLINE struct number_block read_block(const struct value *cells, const char *const *texts,
                                             size_t count, struct value *results, int width)
{
    uint64_t missing = 0;
    uint64_t numbers = 0;
    for (size_t i = 0; i < count; i += LANES) {
        struct lane_pair pair = lanes_load_cells(cells + i);
        missing |= lanes_bits(is_kind(pair.second, KIND_MISSING)) << i;
        lanes is_number = is_kind(pair.second, KIND_NUMBER);
        if (width)
            is_number |= read_lanes(&pair, texts + i, width);
        numbers |= lanes_bits(is_number) << i;
        lanes_store_cells(results + i, pair.first, pair.second);
    }
    return (struct number_block){lanes_in_cell_order(missing),
                                 lanes_in_cell_order(~(missing | numbers))};
}

/* Gives each lane an address that is safe to read, and returns the words that the texts need. */
ALWAYS_INLINE int find_texts(const struct value *cells, size_t count, const char **texts)
{
    lanes any_text = {0};
    lanes last_indexes = {0};
    for (size_t i = 0; i < count; i += LANES) {
        struct lane_pair pair = lanes_load_cells(cells + i);
        lanes is_text = is_kind(pair.second, KIND_TEXT);
        lanes addresses = choose(is_text, pair.first, each_lane((intptr_t)no_text));
        memcpy((void *)(texts + i), &addresses, sizeof addresses);
        any_text |= is_text;
        last_indexes |= ((pair.second & UINT32_MAX) - 1) & is_text;
    }
    if (!lanes_bits(any_text))
        return 0;
    return lanes_bits(last_indexes >= 16) ? 3 : lanes_bits(last_indexes >= 8) ? 2 : 1;
}

struct number_block KERNEL(number_read_block)(const struct value *cells, size_t count,
                                              struct value *results)
{
    const char *texts[NUMBER_BLOCK];
    size_t whole = count - count % LANES;
    int width = find_texts(cells, whole, texts);
    struct number_block block = width == 0   ? read_block(cells, texts, whole, results, 0)
                                : width == 1 ? read_block(cells, texts, whole, results, 1)
                                : width == 2 ? read_block(cells, texts, whole, results, 2)
                                             : read_block(cells, texts, whole, results, MOST_WORDS);
    for (size_t i = whole; i < count; i++)
        results[i] = cells[i];
    if (count < NUMBER_BLOCK)
        block.odd &= ((uint64_t)1 << count) - 1;
    return block;
}
