/* Eight characters at a time, in one word, the first in the lowest byte. */
#pragma once

#include "engine/base/common.h"

#define EACH_BYTE(byte) ((uint64_t)0x0101010101010101 * (byte))

static inline bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static inline bool is_letter(char character)
{
    return (character | ' ') >= 'a' && (character | ' ') <= 'z';
}

/* The top bit of each byte that is above `most`, which is below 0x80. */
static inline uint64_t word_bytes_above(uint64_t word, unsigned most)
{
    return (((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f - most)) | word) & EACH_BYTE(0x80);
}

/* Each byte becomes the two-digit number that starts there. The bytes are digit values. */
static inline uint64_t word_pairs(uint64_t digits)
{
    return digits * 10 + (digits >> 8);
}

/* Each multiplication joins neighbours into numbers twice as long. */
static inline uint64_t word_as_number(uint64_t digits)
{
    uint64_t twos = word_pairs(digits) & 0x00ff00ff00ff00ff;
    uint64_t fours = (twos * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return fours * ((uint64_t)10000 << 32 | 1) >> 32;
}
