/* The arithmetic that rounds: to places, and to significant digits. Each result is that of
 * rounding the exact answer once, whichever path computes it. */
#include <math.h>

#include "engine/value/rough.h"
#include "engine/value/significant_kernel.h"
#include "engine/value/wide.h"

static struct value round_big(struct value number, int places, enum rounding rounding,
                              struct arena *arena)
{
    mpz_t units;
    mpz_t step;
    mpz_init(units);
    mpz_init_set_ui(step, 1);
    decimal_to_mpz(number, units);
    int dropped = number.scale - places;
    big_shift(dropped < 0 ? units : step, magnitude_of(dropped));
    if (rounding == ROUND_FLOOR) {
        mpz_fdiv_q(units, units, step);
    } else if (rounding == ROUND_CEILING) {
        mpz_cdiv_q(units, units, step);
    } else {
        /* (2 * units +- step) / (2 * step), toward zero. */
        mpz_mul_2exp(units, units, 1);
        (mpz_sgn(units) < 0 ? mpz_sub : mpz_add)(units, units, step);
        mpz_mul_2exp(step, step, 1);
        mpz_tdiv_q(units, units, step);
    }
    if (places < 0)
        big_shift(units, magnitude_of(places));
    struct value result = decimal_from_mpz(units, places < 0 ? 0 : (unsigned)places, arena);
    mpz_clears(units, step, nullptr);
    return result;
}

struct value decimal_round(struct value number, int places, enum rounding rounding,
                           struct arena *arena)
{
    /* Any number of places beyond these gives the same zero, or the same error. */
    const int most = DECIMAL_MAX_COMPUTED + 1;
    places = places > most ? most : places < -most ? -most : places;
    int dropped = number.scale - places;
    if (number.kind != KIND_NUMBER || places < 0 || magnitude_of(dropped) >= DECIMAL_POWERS)
        return round_big(number, places, rounding, arena);
    if (dropped <= 0)
        return decimal_from_int128((int128)number.units * decimal_powers[-dropped],
                                   (unsigned)places, arena);
    return value_number(small_round(number.units, dropped, rounding), (unsigned)places);
}

/* Rounds a magnitude that was cut short after more digits and more decimals than are kept.
 * `is_inexact` says whether anything was cut. */
static struct value keep_significant(mpz_t units, long scale, bool is_inexact, int sign,
                                     struct arena *arena)
{
    mpz_t step;
    mpz_t rest;
    mpz_inits(step, rest, nullptr);
    long digits = (long)mpz_sizeinbase(units, 10);
    mpz_ui_pow_ui(step, 10, (unsigned long)digits - 1);
    digits -= mpz_cmp(units, step) < 0;
    long dropped = digits - DECIMAL_SIGNIFICANT < scale ? digits - DECIMAL_SIGNIFICANT : scale;
    mpz_ui_pow_ui(step, 10, (unsigned long)dropped);
    mpz_tdiv_qr(units, rest, units, step);
    mpz_mul_2exp(rest, rest, 1);
    int half = mpz_cmp(rest, step);
    if (half > 0 || (!half && (is_inexact || mpz_odd_p(units))))
        mpz_add_ui(units, units, 1);
    mpz_clears(step, rest, nullptr);
    mpz_mul_si(units, units, sign);
    return decimal_from_mpz(units, big_trim(units, (unsigned)(scale - dropped)), arena);
}

/* The ratio of two numbers that are not zero (degree 1), or its square root (degree 2). */
NEVER_INLINE static struct value ratio_big(struct value left, struct value right, long degree,
                                           struct arena *arena)
{
    mpz_t above;
    mpz_t below;
    mpz_inits(above, below, nullptr);
    decimal_to_mpz(left, above);
    decimal_to_mpz(right, below);
    mpz_abs(above, above);
    mpz_abs(below, below);
    long excess = (long)right.scale - left.scale;
    long digits = (long)mpz_sizeinbase(above, 10) - (long)mpz_sizeinbase(below, 10) + excess;
    long scale = DECIMAL_SIGNIFICANT + 4 - digits / degree;
    scale = scale < 1 ? 1 : scale;
    long shift = scale * degree + excess;
    big_shift(shift < 0 ? below : above, magnitude_of(shift));
    mpz_tdiv_qr(above, below, above, below);
    bool is_inexact = mpz_sgn(below);
    if (degree == 2) {
        mpz_sqrtrem(above, below, above);
        is_inexact |= mpz_sgn(below) != 0;
    }
    int sign = decimal_sign(left) * decimal_sign(right);
    struct value result = keep_significant(above, scale, is_inexact, sign, arena);
    mpz_clears(above, below, nullptr);
    return result;
}

/* False where 128 bits, or 64 for the result, are not enough. */
ALWAYS_INLINE bool divide_wide(uint128 above, uint128 below, int excess, struct value *result)
{
    int above_digits = (int)wide_digits(above);
    int below_digits = (int)wide_digits(below);
    if (above_digits >= WIDE_POWERS || below_digits >= WIDE_POWERS)
        return false;
    int lead = above_digits - below_digits;
    int digits = lead + (above * wide_powers[lead < 0 ? -lead : 0] >=
                         below * wide_powers[lead > 0 ? lead : 0]);
    int scale = DECIMAL_SIGNIFICANT - digits - excess;
    scale = scale < 0 ? 0 : scale;
    int shift = scale + excess;
    if (above_digits + shift >= WIDE_POWERS || digits + shift >= DECIMAL_POWERS ||
        scale > DECIMAL_MAX_COMPUTED)
        return false;
    if (shift >= 0)
        above *= wide_powers[shift];
    else
        below *= wide_powers[-shift];
    uint64_t units = (uint64_t)(above / below);
    uint128 twice_rest = (above - units * below) * 2;
    units += twice_rest + units % 2 > below;
    *result = value_number((int64_t)units, (unsigned)scale);
    return true;
}

struct value decimal_divide(struct value left, struct value right, struct arena *arena)
{
    unsigned flags = left.flags | right.flags;
    int sign = decimal_sign(right);
    if (!sign)
        return value_missing();
    sign *= decimal_sign(left);
    if (!sign)
        return with_float_flag(value_number(0, 0), flags);
    int128 above;
    int128 below;
    struct value result;
    if (UNLIKELY(!decimal_to_int128(left, &above) || !decimal_to_int128(right, &below) ||
                 !divide_wide(wide_magnitude(above), wide_magnitude(below),
                              right.scale - left.scale, &result)))
        return with_float_flag(ratio_big(left, right, 1, arena), flags);
    result.units *= sign;
    return with_float_flag(small_trim(result), flags);
}

struct value decimal_significant(struct value number, struct arena *arena)
{
    if (number.kind == KIND_NUMBER &&
        magnitude_of(number.units) < (uint64_t)decimal_powers[DECIMAL_SIGNIFICANT])
        return small_trim(number);
    return decimal_divide(number, value_number(1, 0), arena);
}

/* False for very large or small roots, and where the estimate is too near a tie to be trusted. */
static bool estimate_root(struct value left, struct value right, struct value *result)
{
    int128 above;
    int128 below;
    if (left.scale >= WIDE_POWERS || right.scale >= WIDE_POWERS ||
        !decimal_to_int128(left, &above) || !decimal_to_int128(right, &below))
        return false;
    long double root = sqrtl((long double)above * (long double)wide_powers[right.scale] /
                             ((long double)below * (long double)wide_powers[left.scale]));
    return decimal_from_rough(root, root * ROUGH_ERROR, result);
}

struct value decimal_root_of_ratio(struct value left, struct value right, struct arena *arena)
{
    if (!decimal_sign(right) || decimal_sign(left) == -decimal_sign(right))
        return value_missing();
    struct value result = value_number(0, 0);
    if (decimal_sign(left) && !estimate_root(left, right, &result))
        result = ratio_big(left, right, 2, arena);
    return with_float_flag(result, left.flags | right.flags);
}

typedef struct value ratio_function(struct value left, struct value right, struct arena *arena);

/* For the rows that a kernel has left. Without `right`, it is one. */
static unsigned compute_missing(ratio_function *compute, const struct value *left,
                                const struct value *right, size_t count, struct value *results,
                                struct arena *arena)
{
    unsigned kinds = KIND_BIT(KIND_NUMBER);
    for (size_t i = 0; i < count; i++) {
        if (results[i].kind != KIND_MISSING)
            continue;
        struct value below = right ? right[i] : value_number(1, 0);
        if (value_is_number(left[i]) && value_is_number(below))
            results[i] = compute(left[i], below, arena);
        else if (left[i].kind == KIND_ERROR || below.kind == KIND_ERROR)
            results[i] = left[i].kind == KIND_ERROR ? left[i] : below;
        kinds |= KIND_BIT(results[i].kind);
    }
    return kinds;
}

unsigned decimal_divide_all(const struct value *left, const struct value *right, size_t count,
                            struct value *results, struct arena *arena)
{
    bool has_rest = KERNEL_PICK(quotients_of_usual)(left, right, count, results);
    return compute_missing(decimal_divide, left, right, has_rest ? count : 0, results, arena);
}

unsigned decimal_root_all(const struct value *squares, size_t count, struct value *results,
                          struct arena *arena)
{
    bool has_rest = KERNEL_PICK(roots_of_usual)(squares, count, results);
    return compute_missing(decimal_root_of_ratio, squares, nullptr, has_rest ? count : 0, results,
                           arena);
}
