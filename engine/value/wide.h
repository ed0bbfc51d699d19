/* What the decimal files share: magnitudes of 128 bits, and the form of a KIND_BIG. */
#pragma once

#include "engine/value/decimal.h"

enum {
    WIDE_POWERS = 39,
    WIDE_SAFE_BITS = 126, /* two such magnitudes can be added in an int128 */
};

static_assert(GMP_NUMB_BITS == 64, "limbs are stored and encoded as 64-bit words");

/* The magnitude, low limb first, as GMP keeps it. */
struct big {
    int64_t signed_count; /* of limbs; negative for a negative number */
    mp_limb_t limbs[];
};

/* 10^0 to 10^38. */
extern const uint128 wide_powers[WIDE_POWERS];

static inline size_t big_limb_count(const struct big *big)
{
    return (size_t)(big->signed_count < 0 ? -big->signed_count : big->signed_count);
}

static inline size_t big_size(size_t limb_count)
{
    return sizeof(struct big) + limb_count * sizeof(mp_limb_t);
}

/* Signs cannot be predicted, so this has no branch on them. */
static inline uint64_t magnitude_of(int64_t units)
{
    uint64_t sign = (uint64_t)(units >> 63);
    return ((uint64_t)units ^ sign) - sign;
}

static inline uint128 wide_magnitude(int128 units)
{
    return units < 0 ? -(uint128)units : (uint128)units;
}

/* At least one. */
static inline unsigned wide_bits(uint128 magnitude)
{
    uint64_t high = (uint64_t)(magnitude >> 64);
    return (unsigned)(high ? 128 - __builtin_clzll(high)
                           : 64 - __builtin_clzll((uint64_t)magnitude | 1));
}

/* 1233 / 4096 is log10(2), so this is the count of digits or one less. */
static inline unsigned guess_digits(uint128 magnitude)
{
    return wide_bits(magnitude) * 1233 >> 12;
}

/* Zero has none. */
static inline unsigned wide_digits(uint128 magnitude)
{
    unsigned guess = guess_digits(magnitude);
    return guess + (magnitude >= wide_powers[guess]);
}

/* The same in 64 bits. A float's exponent counts the bits, since the instruction that every x86 has
 * for that is slow on AMD's. Rounding cannot matter: no power of ten is that near a power of two.
 */
static inline unsigned small_digits(uint64_t magnitude)
{
    double half = (double)(int64_t)(magnitude >> 1 | 1);
    unsigned guess = (unsigned)((load64(&half) >> 52) - 1021) * 1233 >> 12;
    return guess + (magnitude >= (uint64_t)wide_powers[guess]);
}

/* Multiplies by 10^places, unless that might pass WIDE_SAFE_BITS. */
static inline bool wide_shift(int128 *units, unsigned places)
{
    if (places >= WIDE_POWERS ||
        wide_bits(wide_magnitude(*units)) + wide_bits(wide_powers[places]) > WIDE_SAFE_BITS)
        return false;
    *units *= (int128)wide_powers[places];
    return true;
}

/* Units with fewer than DECIMAL_POWERS of their digits dropped. */
static inline int64_t small_round(int64_t units, int dropped, enum rounding rounding)
{
    int64_t step = decimal_powers[dropped];
    int64_t rest = units % step;
    if (rounding == ROUND_HALF_AWAY)
        return units / step + (2 * rest >= step) - (2 * rest <= -step);
    return rounding == ROUND_FLOOR ? units / step - (rest < 0) : units / step + (rest > 0);
}

/* decimal_trim() for a KIND_NUMBER. */
static inline struct value small_trim(struct value number)
{
    int64_t units = number.units;
    unsigned scale = units ? number.scale : 0;
    if (scale && units % 10 == 0) {
        for (; scale >= 8 && units % 100'000'000 == 0; scale -= 8)
            units /= 100'000'000;
#pragma GCC unroll 3
        for (unsigned step = 4, power = 10000; step; step /= 2, power = step == 2 ? 100 : 10) {
            bool divides = (scale >= step) & (units % power == 0);
            units = divides ? units / power : units;
            scale -= divides ? step : 0;
        }
    }
    return (struct value){.units = units,
                          .shape = value_shape(KIND_NUMBER, 0, scale, number.flags)};
}

/* Marks `result` as computed from a float if `flags` says that an operand was. */
static inline struct value with_float_flag(struct value result, unsigned flags)
{
    if (value_is_number(result))
        result.shape |= value_shape(KIND_MISSING, 0, 0, flags & VALUE_FLOAT);
    return result;
}

/* Multiplies by 10^places. */
void big_shift(mpz_t units, unsigned long places);

/* Divides out the trailing zeros that `scale` allows and returns the scale that is left. */
unsigned big_trim(mpz_t units, unsigned scale);
