/* The one order of min, max, top, arg_min, --by and quantiles, and its sort keys.
 *
 * Numbers come first, by value. Then comes text, by bytes, with dates and times among it in order
 * of time, each where its printed form in UTC would stand. Unlike a group's key, a rank key
 * forgets the spelling: 1.0 and 1.00 have the same one. Rank keys are stored in .gxp files. */
#pragma once

#include "engine/value/datetime.h"
#include "engine/value/wide.h"

enum {
    RANK_DIGITS = 19,
    RANK_NUMBER_SIZE = 12, /* of the key of a number that has at most RANK_DIGITS digits */
    RANK_HEAD_SHIFT = 40,
    RANK_HEAD_NEGATIVE = 0x200000,
    RANK_HEAD_ZERO = 0x400000,
    RANK_HEAD_POSITIVE = 0x600000,
};

/* The number 0.digits * 10^exponent. */
struct scientific {
    uint64_t digits; /* exactly RANK_DIGITS of them, or zero */
    int exponent;
    bool is_negative;
};

/* For a KIND_NUMBER. */
ALWAYS_INLINE struct scientific scientific_of(struct value number)
{
    uint64_t magnitude = magnitude_of(number.units);
    unsigned count = small_digits(magnitude | 1);
    uint64_t digits = magnitude * (uint64_t)decimal_powers[RANK_DIGITS - count];
    return (struct scientific){digits, (int)count - number.scale, number.units < 0};
}

/* For a KIND_BIG. The digits past RANK_DIGITS are cut off. */
struct scientific scientific_of_big(struct value number, struct arena *scratch);

ALWAYS_INLINE struct scientific scientific_cut(struct value number, struct arena *scratch)
{
    return LIKELY(number.kind == KIND_NUMBER) ? scientific_of(number)
                                              : scientific_of_big(number, scratch);
}

/* Without trailing zeros. */
struct value scientific_value(struct scientific number, struct arena *arena);

/* The first eight bytes of the number's key, as an integer. */
ALWAYS_INLINE uint64_t scientific_prefix(struct scientific number)
{
    uint64_t head = RANK_HEAD_POSITIVE + (uint64_t)number.exponent;
    uint64_t positive = head << RANK_HEAD_SHIFT | number.digits >> (64 - RANK_HEAD_SHIFT);
    /* This turns the head into RANK_HEAD_NEGATIVE - 1 - exponent, and complements the digits. */
    uint64_t prefix = positive ^ -(uint64_t)number.is_negative >> 1;
    return number.digits ? prefix : (uint64_t)RANK_HEAD_ZERO << RANK_HEAD_SHIFT;
}

/* Writes RANK_NUMBER_SIZE bytes. */
ALWAYS_INLINE void scientific_store_key(char *to, struct scientific number)
{
    uint32_t last = (uint32_t)number.digits << 8 ^ -(uint32_t)number.is_negative;
    store32(to + RANK_NUMBER_SIZE - sizeof last, __builtin_bswap32(last));
    store64(to, __builtin_bswap64(scientific_prefix(number)));
}

/* What a cell that is not missing is ordered as: a number, a time or text. */
struct value rank_of(struct value cell, const struct calendar *calendar, struct arena *scratch);

/* Orders two ranks that are not numbers. */
int rank_compare_words(struct value left, struct value right);

/* Appends the key of a rank. None is a prefix of another. */
void rank_encode(struct value rank, struct buffer *out, struct arena *scratch);

/* Reads the key of a number, which comes back without trailing zeros. */
struct value rank_decode_number(struct reader *in, struct arena *arena);

/* A float without its padding, and any other value as it is. */
struct value rank_unpadded(struct value value, struct arena *arena);
