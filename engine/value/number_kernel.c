/* Reads one cell in each lane, without a branch.
 *
 * A cell is taken as one to three words, as the longest in its block needs. They are shifted so
 * that the cell ends with the last word, which drops the bytes after it and brings in leading
 * zeros. In the word that holds the decimal mark, the digits before it move up over it, and that
 * word then counts for seven digits, not eight.
 *
 * A block that leaves several cells unread gets a second, dearer pass, for cells with either an
 * exponent of the form e-07 or digit groups. Group marks are taken out like the decimal mark. */
#include "engine/value/number_kernel.h"

#include "engine/value/lanes.h"

enum {
    MOST_WORDS = 3,
    MARK_WEIGHT = 64, /* more than any count of decimals */
    EXPONENT_SIZE = sizeof "e-07" - 1,
    ODD_CELLS_FOR_SECOND_PASS = 10, /* fewer are cheaper in the slow lane */
    SEVEN_DIGITS = 10'000'000,
    EIGHT_DIGITS = 100'000'000,
};

#define NOTATION_FIELD(notation) ((int64_t)value_shape(KIND_MISSING, 0, 0, notation))
#define BYTES_AFTER 0x0001020304050607 /* each byte says how many follow it in its word */

/* Stands in for cells that have no text. */
static const char no_text[READ_SLACK];

enum pass {
    PASS_PLAIN,
    PASS_SECOND,
};

/* The cells on their way to numbers. */
struct reading {
    lanes words[MOST_WORDS];  /* of digit values, each byte less '0' */
    lanes groups[MOST_WORDS]; /* 0xff for each group mark */
    lanes size;               /* without the sign and the exponent */
    lanes mark;               /* the decimal mark in each byte */
    lanes marks;              /* for each decimal mark, MARK_WEIGHT and the bytes after it */
    lanes exponent;
    lanes units;
    lanes flaws; /* not zero where the cell cannot be read here */
};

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

/* Where a cell ends like 1.5e-07, notes the exponent and says so. */
ALWAYS_INLINE lanes find_exponent(struct reading *reading, lanes last_word)
{
    lanes ending = (lanes)((unsigned_lanes)last_word >> 32);
    lanes start = ending & (0xffff ^ ' ');
    lanes is_negative = start == (('-' << 8 | 'e') ^ ('0' << 8 | '0'));
    lanes found = is_negative | (start == (('+' << 8 | 'e') ^ ('0' << 8 | '0')));
    found &= bytes_above_nine(ending & 0xffff0000) == 0;
    lanes magnitude = bytes_as_number(last_word & (int64_t)(UINT64_MAX << 48)) & found;
    reading->exponent = (magnitude ^ is_negative) - is_negative;
    reading->size -= found & EXPONENT_SIZE;
    return found;
}

/* The bytes of word `index` that at least `count` others follow. */
ALWAYS_INLINE lanes bytes_before(lanes count, int index, int width)
{
    lanes bits = (lanes)((unsigned_lanes)count << 3) - 64 * (int64_t)(width - 1 - index);
    return lanes_right(each_lane(-1), bits & (bits > 0));
}

/* Where `is_grouped`, a group mark must stand in every fourth place before the decimals. */
ALWAYS_INLINE void find_groups(struct reading *reading, lanes is_grouped, int width)
{
    lanes tail = (reading->marks & (MARK_WEIGHT - 1)) - (reading->marks > 0);
    lanes places = lanes_left(each_lane(0xff000000ff), (-tail & 3) << 3) & is_grouped;
    lanes group_mark = reading->mark ^ ALL_BYTES('.' ^ ',');
    reading->flaws |= is_grouped & (((reading->size - tail) & 3) == 0);
#pragma GCC unroll 3
    for (int index = 0; index < width; index++) {
        reading->groups[index] =
            places & bytes_before(tail, index, width) & ~bytes_before(reading->size, index, width);
        reading->flaws |= reading->groups[index] ^ bytes_equal(reading->words[index], group_mark);
    }
}

/* Moves the bytes before the marked one up over it. */
ALWAYS_INLINE lanes remove_byte(lanes word, lanes marked)
{
    lanes through = (marked | (lanes)((unsigned_lanes)marked - 1)) & ~(marked == 0);
    return choose(through, (lanes)((unsigned_lanes)word << 8), word);
}

ALWAYS_INLINE void add_word(struct reading *reading, int index, enum pass pass)
{
    lanes word = reading->words[index];
    lanes marked = bytes_equal(word, reading->mark);
    lanes has_none = marked == 0;
    lanes factor = SEVEN_DIGITS + (has_none & (EIGHT_DIGITS - SEVEN_DIGITS));
    if (pass == PASS_SECOND) {
        lanes early = reading->groups[index] & UINT32_MAX;
        lanes late = reading->groups[index] ^ early;
        word = remove_byte(remove_byte(word, early), late);
        factor = SEVEN_DIGITS / 100 + (has_none & (EIGHT_DIGITS - SEVEN_DIGITS) / 100);
        factor = lanes_multiply(factor, 1 + ((early == 0) & 9));
        factor = lanes_multiply(factor, 1 + ((late == 0) & 9));
    }
    word = remove_byte(word, marked);
    reading->flaws |= bytes_above_nine(word);

    unsigned_lanes before = {};
    if (index == 1) {
        before = (unsigned_lanes)lanes_multiply(reading->units, factor);
    } else if (index == 2) {
        reading->flaws |= reading->units >= choose(has_none, each_lane(INT64_MAX / EIGHT_DIGITS),
                                                   each_lane(INT64_MAX / SEVEN_DIGITS));
        lanes high = lanes_multiply((lanes)((unsigned_lanes)reading->units >> 32), factor);
        before = (unsigned_lanes)lanes_multiply(reading->units & UINT32_MAX, factor) +
                 ((unsigned_lanes)high << 32);
    }
    reading->units = (lanes)(before + (unsigned_lanes)bytes_as_number(word));
}

/* Moves the text to the end of its words, and finds the decimal marks. */
ALWAYS_INLINE void align_words(struct reading *reading, const lanes *words, lanes bits, int width)
{
#pragma GCC unroll 3
    for (int index = 0; index < width; index++) {
        int64_t weights = BYTES_AFTER + ALL_BYTES(MARK_WEIGHT + 8 * (width - 1 - index));
        reading->words[index] = shifted_word(words, index, bits);
        reading->marks += bytes_sum(bytes_equal(reading->words[index], reading->mark) & weights);
    }
}

/* Replaces the cells that it can read with their numbers, and returns which those are. */
ALWAYS_INLINE lanes finish_lanes(struct lane_pair *cells, struct reading *reading,
                                 lanes is_negative, int width, enum pass pass)
{
#pragma GCC unroll 3
    for (int index = 0; index < width; index++)
        add_word(reading, index, pass);
    lanes scale = (reading->marks & (MARK_WEIGHT - 1)) - reading->exponent;
    /* True is -1, so the sum counts the digits. */
    lanes is_number = reading->size + (reading->marks > 0) > 0;
    is_number &= (reading->flaws == 0) & (reading->marks < 2 * (int64_t)MARK_WEIGHT);
    if (pass == PASS_SECOND)
        is_number &= scale >= 0;
    if (width == MOST_WORDS)
        is_number &= (cells->second & UINT32_MAX) <= 8 * (int64_t)MOST_WORDS;
    is_number &= is_kind(cells->second, KIND_TEXT);

    unsigned_lanes units =
        (unsigned_lanes)(reading->units ^ is_negative) - (unsigned_lanes)is_negative;
    lanes shapes = (lanes)((unsigned_lanes)scale << SCALE_SHIFT) | KIND_FIELD(KIND_NUMBER);
    cells->first = choose(is_number, (lanes)units, cells->first);
    cells->second = choose(is_number, shapes, cells->second);
    return is_number;
}

ALWAYS_INLINE lanes read_lanes(struct lane_pair *cells, const char *const *texts, int width,
                               enum pass pass)
{
    lanes length = cells->second & UINT32_MAX;
    lanes notation = cells->second & NOTATION_FIELD(VALUE_NOTATION);
    lanes has_comma = notation == NOTATION_FIELD(NOTATION_COMMA);
    struct lane_pair text = lanes_load_text(texts, 0);
    lanes is_negative = (text.first & 0xff) == '-';
    lanes has_sign = is_negative | ((text.first & 0xff) == '+');
    lanes words[MOST_WORDS] = {(text.first ^ ALL_BYTES('0')) & ~(has_sign & 0xff),
                               text.second ^ ALL_BYTES('0')};
    if (width == MOST_WORDS)
        words[2] = lanes_load_text(texts, 16).first ^ ALL_BYTES('0');
    struct reading reading = {.size = length + has_sign,
                              .mark = ALL_BYTES('.' ^ '0') ^ (has_comma & ALL_BYTES('.' ^ ','))};
    lanes bits = 64 * (int64_t)width - (length << 3);

    if (pass == PASS_PLAIN) {
        align_words(&reading, words, bits, width);
        /* Three decimals may be a digit group; that is for the slow lane to judge. */
        reading.flaws = (reading.marks | notation) ==
                        (NOTATION_FIELD(NOTATION_UNSHOWN_SEMICOLON) | (MARK_WEIGHT + 3));
    } else {
        lanes has_exponent = find_exponent(&reading, shifted_word(words, width - 1, bits));
        align_words(&reading, words, bits + (has_exponent & 8 * (int64_t)EXPONENT_SIZE), width);
        /* So are groups without a known convention, and after a leading zero. */
        lanes first_digit = words[0] & (0xff ^ (has_sign & 0xffff));
        reading.flaws =
            ~has_exponent & ((notation < NOTATION_FIELD(NOTATION_POINT)) | (first_digit == 0));
        find_groups(&reading, ~has_exponent, width);
    }
    return finish_lanes(cells, &reading, is_negative, width, pass);
}

/* `count` is a multiple of LANES. A width of zero is for a block without text. */
ALWAYS_INLINE struct number_block read_block(const struct value *cells, const char *const *texts,
                                             size_t count, struct value *results, int width,
                                             enum pass pass)
{
    uint64_t missing = 0;
    uint64_t numbers = 0;
    for (size_t i = 0; i < count; i += LANES) {
        struct lane_pair pair = lanes_load_cells(cells + i);
        missing |= lanes_bits(is_kind(pair.second, KIND_MISSING)) << i;
        lanes is_number = is_kind(pair.second, KIND_NUMBER);
        if (width)
            is_number |= read_lanes(&pair, texts + i, width, pass);
        numbers |= lanes_bits(is_number) << i;
        lanes_store_cells(results + i, pair.first, pair.second);
    }
    return (struct number_block){lanes_in_cell_order(missing),
                                 lanes_in_cell_order(~(missing | numbers))};
}

/* Gives each lane an address that is safe to read, and returns the words that the texts need. */
ALWAYS_INLINE int find_texts(const struct value *cells, size_t count, const char **texts)
{
    lanes any_text = {};
    lanes last_indexes = {};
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

ALWAYS_INLINE struct number_block run_pass(const struct value *cells, size_t count,
                                           struct value *results, enum pass pass)
{
    const char *texts[NUMBER_BLOCK];
    int width = find_texts(cells, count, texts);
    return width == 0   ? read_block(cells, texts, count, results, 0, pass)
           : width == 1 ? read_block(cells, texts, count, results, 1, pass)
           : width == 2 ? read_block(cells, texts, count, results, 2, pass)
                        : read_block(cells, texts, count, results, MOST_WORDS, pass);
}

struct number_block KERNEL(number_read_block)(const struct value *cells, size_t count,
                                              struct value *results)
{
    size_t whole = count - count % LANES;
    uint64_t all = count < NUMBER_BLOCK ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
    struct number_block block = run_pass(cells, whole, results, PASS_PLAIN);
    /* Without vector instructions, the slow lane is the faster. */
    if (LANES_ARE_NATIVE && __builtin_popcountll(block.odd & all) >= ODD_CELLS_FOR_SECOND_PASS)
        block = run_pass(results, whole, results, PASS_SECOND);
    for (size_t i = whole; i < count; i++)
        results[i] = cells[i];
    block.odd &= all;
    return block;
}
