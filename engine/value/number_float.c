/* Binary floats as the shortest decimals that read back the same.
 *
 * Every real number within half a step of a float reads back as it. Scaled by the power of ten that
 * makes the step between 1 and 10, that interval holds at least one integer and at most one
 * multiple of ten. The multiple, if there is one, is the shortest choice; otherwise it is the
 * integer nearest to the float. The scaling is exact: in 128 bits for everyday sizes, else through
 * GMP. */
#include "engine/value/float_kernel.h"
#include "engine/value/number.h"
#include "engine/value/wide.h"

struct float_format {
    size_t size;
    int fraction_bits;
    int exponent_bias;
    int widest_scale; /* for which four times a significand times 5^scale fits in 128 bits */

    /* Below `short_units`, a float's step is less than one unit, so no two decimals of a scale read
     * as the same float. Up to `short_scale`, the power of ten is exact. */
    double short_units;
    unsigned short_scale;
};

static const struct float_format binary64 = {sizeof(double), 52, 1023, 31, 1e15, 18};
static const struct float_format binary32 = {sizeof(float), 23, 127, 38, 0x1p23, 10};

/* log10(2) and log10(4/3), in units of 2^-20. */
#define LOG_TWO 315653
#define LOG_FOUR_THIRDS 131008

static const char infinity_text[sizeof "-inf" + READ_SLACK] = "-inf";

NEVER_INLINE static uint64_t scale_big(uint64_t quarters, int exponent, int scale)
{
    mpz_t above;
    mpz_t below;
    mpz_init_set_ui(above, quarters);
    mpz_init_set_ui(below, 1);
    mpz_ptr doubled = exponent < 0 ? below : above;
    mpz_mul_2exp(doubled, doubled, magnitude_of(exponent));
    big_shift(scale < 0 ? below : above, magnitude_of(scale));
    mpz_tdiv_qr(above, below, above, below);
    uint64_t result = mpz_get_ui(above) | (mpz_sgn(below) != 0);
    mpz_clears(above, below, nullptr);
    return result;
}

/* quarters * 2^exponent * 10^scale, made odd if it is not whole. Comparing that with an even number
 * gives the same answer as comparing the exact product. */
ALWAYS_INLINE uint64_t scale_to_odd(uint64_t quarters, int exponent, int scale,
                                    const struct float_format *format)
{
    int shift = -exponent - scale;
    if (UNLIKELY(scale < 0 || scale > format->widest_scale || shift < 0))
        return scale_big(quarters, exponent, scale);
    uint128 product = quarters * (wide_powers[scale] >> scale);
    return (uint64_t)(product >> shift) | (__builtin_ctzll(quarters) < shift);
}

/* The units of the shortest decimal for significand * 2^exponent. Below a power of two, floats lie
 * twice as close, so there the interval is lopsided. */
ALWAYS_INLINE uint64_t shortest_units(uint64_t significand, int exponent, bool is_lopsided,
                                      const struct float_format *format, int *scale)
{
    *scale = -((exponent * LOG_TWO - (is_lopsided ? LOG_FOUR_THIRDS : 0)) >> 20);
    /* The ends read back as the even one of their two neighbours. */
    uint64_t is_open = significand % 2;
    uint64_t quarters = significand * 4;
    uint64_t low = scale_to_odd(quarters - 2 + is_lopsided, exponent, *scale, format) + is_open;
    uint64_t high = scale_to_odd(quarters + 2, exponent, *scale, format) - is_open;
    uint64_t middle = scale_to_odd(quarters, exponent, *scale, format);

    uint64_t nearest = (middle + 1 + middle / 4 % 2) / 4;
    nearest += nearest * 4 < low;
    uint64_t round = high / 40 * 10;
    return round * 4 >= low ? round : nearest;
}

NEVER_INLINE static struct value large_number(int64_t units, unsigned zeros, struct arena *arena)
{
    mpz_t large;
    mpz_init_set_si(large, units);
    big_shift(large, zeros);
    struct value number = decimal_from_mpz(large, 0, arena);
    mpz_clear(large);
    return with_float_flag(number, VALUE_FLOAT);
}

ALWAYS_INLINE struct value shortest_decimal(const char *bytes, const struct float_format *format,
                                            struct arena *arena)
{
    uint64_t bits = format->size == sizeof(double) ? load64(bytes) : load32(bytes);
    bool is_negative = bits >> (8 * format->size - 1);
    uint64_t hidden_bit = (uint64_t)1 << format->fraction_bits;
    uint64_t fraction = bits & (hidden_bit - 1);
    int highest = 2 * format->exponent_bias + 1;
    int biased = (int)(bits >> format->fraction_bits) & highest;
    if (UNLIKELY(biased == highest))
        return fraction ? value_missing()
                        : value_text(infinity_text + !is_negative, strlen("inf") + is_negative);
    if (UNLIKELY(!biased && !fraction))
        return with_float_flag(value_number(0, 0), VALUE_FLOAT);
    int exponent = (biased ? biased : 1) - format->exponent_bias - format->fraction_bits;
    int scale;
    int64_t units = (int64_t)shortest_units(fraction | (biased ? hidden_bit : 0), exponent,
                                            !fraction && biased > 1, format, &scale);
    units *= 1 - 2 * is_negative;
    if (UNLIKELY(scale < 0))
        return large_number(units, (unsigned)-scale, arena);
    return with_float_flag(value_number(units, (unsigned)scale), VALUE_FLOAT);
}

ALWAYS_INLINE struct value learn_scale(struct value number, struct usual_scale *usual,
                                       const struct float_format *format)
{
    if (number.kind != KIND_NUMBER || number.units % 100)
        return number;
    number = small_trim(number);
    if (number.scale <= format->short_scale &&
        (double)magnitude_of(number.units) < format->short_units / 10) {
        usual->power = (double)decimal_powers[number.scale];
        usual->shape = number.shape;
    }
    return number;
}

ALWAYS_INLINE unsigned from_floats(const char *bytes, size_t count, struct value *results,
                                   const struct float_format *format, struct arena *arena)
{
    unsigned kinds = KIND_BIT(KIND_NUMBER);
    struct usual_scale usual = {format->size, format->short_units, 1,
                                value_shape(KIND_NUMBER, 0, 0, VALUE_FLOAT)};
    for (size_t i = 0; i < count; i++) {
        /* After a float with all its digits, the next is unlikely to be short. */
        if (!i || magnitude_of(results[i - 1].units) < (uint64_t)format->short_units)
            i += KERNEL_PICK(floats_read_at_scale)(bytes + i * format->size, count - i, &usual,
                                                   results + i);
        if (i == count)
            break;
        struct value number = shortest_decimal(bytes + i * format->size, format, arena);
        results[i] = learn_scale(number, &usual, format);
        kinds |= KIND_BIT(number.kind);
    }
    return kinds;
}

unsigned number_from_doubles(const void *doubles, size_t count, struct value *results,
                             struct arena *arena)
{
    return from_floats(doubles, count, results, &binary64, arena);
}

unsigned number_from_floats(const void *floats, size_t count, struct value *results,
                            struct arena *arena)
{
    return from_floats(floats, count, results, &binary32, arena);
}
