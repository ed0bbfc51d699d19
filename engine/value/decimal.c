/* The three sizes of a number, and the arithmetic that is exact. */
#include "engine/value/decimal.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/wide.h"

#define TEN_POWERS(first)                                                                    \
    (first), (first) * 10, (first) * 100, (first) * 1000, (first) * 10000, (first) * 100000, \
        (first) * 1'000'000, (first) * 10'000'000, (first) * 100'000'000, (first) * 1'000'000'000
#define E10 ((uint128)10'000'000'000)
#define E30 (E10 * E10 * E10)

const int64_t decimal_powers[DECIMAL_POWERS] = {
    TEN_POWERS((int64_t)1),    10'000'000'000,         100'000'000'000,
    1'000'000'000'000,         10'000'000'000'000,     100'000'000'000'000,
    1'000'000'000'000'000,     10'000'000'000'000'000, 100'000'000'000'000'000,
    1'000'000'000'000'000'000,
};

const uint128 wide_powers[WIDE_POWERS] = {
    TEN_POWERS((uint128)1),
    TEN_POWERS(E10),
    TEN_POWERS(E10 *E10),
    E30,
    E30 * 10,
    E30 * 100,
    E30 * 1000,
    E30 * 10000,
    E30 * 100000,
    E30 * 1'000'000,
    E30 * 10'000'000,
    E30 * 100'000'000,
};

enum operation {
    ADD,
    SUBTRACT,
    REMAINDER,
};

/* GMP has no way to hear of a failed allocation, so the process must end here. */
static void *gmp_checked(void *block)
{
    if (!block)
        _exit((int)error_report());
    return block;
}

static void *gmp_allocate(size_t size)
{
    return gmp_checked(memory_alloc(size));
}

static void *gmp_resize(void *block, size_t, size_t size)
{
    return gmp_checked(memory_resize(block, size));
}

static void gmp_free(void *block, size_t)
{
    memory_free(block);
}

void decimal_start()
{
    mp_set_memory_functions(gmp_allocate, gmp_resize, gmp_free);
}

void big_shift(mpz_t units, unsigned long places)
{
    if (places < DECIMAL_POWERS) {
        mpz_mul_si(units, units, decimal_powers[places]);
        return;
    }
    mpz_t power;
    mpz_init(power);
    mpz_ui_pow_ui(power, 10, places);
    mpz_mul(units, units, power);
    mpz_clear(power);
}

unsigned big_trim(mpz_t units, unsigned scale)
{
    if (!mpz_sgn(units))
        return 0;
    for (unsigned step = 16; step; step /= 2) {
        unsigned long power = (unsigned long)decimal_powers[step];
        for (; scale >= step && mpz_divisible_ui_p(units, power); scale -= step)
            mpz_divexact_ui(units, units, power);
    }
    return scale;
}

static struct value too_long(struct arena *arena)
{
    return value_error(value_missing(), "has a result beyond the limit of 20,000 digits",
                       "round() its operands", arena);
}

struct value decimal_from_mpz(const mpz_t units, unsigned scale, struct arena *arena)
{
    if (scale > DECIMAL_MAX_COMPUTED || mpz_sizeinbase(units, 10) > DECIMAL_MAX_COMPUTED)
        return too_long(arena);
    if (mpz_fits_slong_p(units))
        return value_number(mpz_get_si(units), scale);
    size_t count = mpz_size(units);
    struct big *big = arena_alloc(arena, big_size(count));
    if (!big)
        return value_missing();
    big->signed_count = mpz_sgn(units) * (int64_t)count;
    memcpy(big->limbs, mpz_limbs_read(units), count * sizeof(mp_limb_t));
    return (struct value){.big = big, .shape = value_shape(KIND_BIG, 0, scale, 0)};
}

struct value decimal_from_int128(int128 units, unsigned scale, struct arena *arena)
{
    if (UNLIKELY(scale > DECIMAL_MAX_COMPUTED))
        return too_long(arena);
    if (LIKELY(units == (int64_t)units))
        return value_number((int64_t)units, scale);
    struct big *big = arena_alloc(arena, big_size(2));
    if (!big)
        return value_missing();
    uint128 magnitude = wide_magnitude(units);
    big->limbs[0] = (uint64_t)magnitude;
    big->limbs[1] = (uint64_t)(magnitude >> 64);
    int64_t count = big->limbs[1] ? 2 : 1;
    big->signed_count = units < 0 ? -count : count;
    return (struct value){.big = big, .shape = value_shape(KIND_BIG, 0, scale, 0)};
}

bool decimal_to_int128(struct value number, int128 *units)
{
    if (LIKELY(number.kind == KIND_NUMBER)) {
        *units = number.units;
        return true;
    }
    size_t count = big_limb_count(number.big);
    if (count > 2)
        return false;
    bool is_negative = number.big->signed_count < 0;
    uint128 magnitude = number.big->limbs[0];
    if (count == 2)
        magnitude |= (uint128)number.big->limbs[1] << 64;
    *units = (int128)(is_negative ? -magnitude : magnitude);
    return (*units < 0) == is_negative;
}

void decimal_to_mpz(struct value number, mpz_t units)
{
    mpz_t view;
    if (number.kind == KIND_NUMBER)
        mpz_set_si(units, number.units);
    else
        mpz_set(units, mpz_roinit_n(view, number.big->limbs, number.big->signed_count));
}

double decimal_to_double(struct value number)
{
    /* Both operands are exact here, so the one rounding is the right one. */
    if (number.kind == KIND_NUMBER && magnitude_of(number.units) < (uint64_t)1 << 53 &&
        number.scale < DECIMAL_POWERS)
        return (double)number.units / (double)decimal_powers[number.scale];

    /* Digits and an exponent, without a point, read the same in every locale. */
    struct buffer text = {};
    unsigned scale = number.scale;
    number.scale = 0;
    decimal_format(number, &text);
    buffer_printf(&text, "e-%u", scale);
    double result = failed_here() ? 0 : strtod(text.data, nullptr);
    buffer_release(&text);
    return result;
}

int decimal_sign(struct value number)
{
    int64_t units = number.kind == KIND_NUMBER ? number.units : number.big->signed_count;
    return (units > 0) - (units < 0);
}

static unsigned common_scale(struct value left, struct value right)
{
    return left.scale > right.scale ? left.scale : right.scale;
}

/* The units at a scale that is not below the number's own. */
ALWAYS_INLINE bool wide_at_scale(struct value number, unsigned scale, int128 *units)
{
    unsigned places = scale - number.scale;
    if (LIKELY(number.kind == KIND_NUMBER && places < DECIMAL_POWERS)) {
        *units = (int128)number.units * decimal_powers[places];
        return true;
    }
    return decimal_to_int128(number, units) && wide_shift(units, places);
}

static void big_init_at_scale(mpz_t units, struct value number, unsigned scale)
{
    mpz_init(units);
    decimal_to_mpz(number, units);
    big_shift(units, scale - number.scale);
}

NEVER_INLINE static int compare_big(struct value left, struct value right)
{
    mpz_t first;
    mpz_t second;
    big_init_at_scale(first, left, common_scale(left, right));
    big_init_at_scale(second, right, common_scale(left, right));
    int order = mpz_cmp(first, second);
    mpz_clears(first, second, nullptr);
    return (order > 0) - (order < 0);
}

int decimal_compare(struct value left, struct value right)
{
    if (left.shape == right.shape && left.kind == KIND_NUMBER)
        return (left.units > right.units) - (left.units < right.units);
    unsigned scale = common_scale(left, right);
    int128 first;
    int128 second;
    if (LIKELY(wide_at_scale(left, scale, &first) && wide_at_scale(right, scale, &second)))
        return (first > second) - (first < second);
    return compare_big(left, right);
}

NEVER_INLINE static struct value combine_big(enum operation operation, struct value left,
                                             struct value right, struct arena *arena)
{
    unsigned scale = common_scale(left, right);
    mpz_t first;
    mpz_t second;
    big_init_at_scale(first, left, scale);
    big_init_at_scale(second, right, scale);
    if (operation == ADD)
        mpz_add(first, first, second);
    else if (operation == SUBTRACT)
        mpz_sub(first, first, second);
    else
        mpz_tdiv_r(first, first, second);
    struct value result = decimal_from_mpz(first, scale, arena);
    mpz_clears(first, second, nullptr);
    return result;
}

/* The operations that work on operands of one scale. */
ALWAYS_INLINE struct value combine(enum operation operation, struct value left, struct value right,
                                   struct arena *arena)
{
    unsigned scale = common_scale(left, right);
    unsigned flags = left.flags | right.flags;
    int128 first;
    int128 second;
    if (UNLIKELY(!wide_at_scale(left, scale, &first) || !wide_at_scale(right, scale, &second)))
        return with_float_flag(combine_big(operation, left, right, arena), flags);
    int128 units = operation == ADD        ? first + second
                   : operation == SUBTRACT ? first - second
                                           : first % second;
    return with_float_flag(decimal_from_int128(units, scale, arena), flags);
}

struct value decimal_add(struct value left, struct value right, struct arena *arena)
{
    return combine(ADD, left, right, arena);
}

struct value decimal_subtract(struct value left, struct value right, struct arena *arena)
{
    return combine(SUBTRACT, left, right, arena);
}

struct value decimal_negate(struct value number, struct arena *arena)
{
    return decimal_subtract(value_number(0, 0), number, arena);
}

struct value decimal_remainder(struct value left, struct value right, struct arena *arena)
{
    return decimal_sign(right) ? combine(REMAINDER, left, right, arena) : value_missing();
}

NEVER_INLINE static struct value multiply_big(struct value left, struct value right,
                                              struct arena *arena)
{
    mpz_t first;
    mpz_t second;
    big_init_at_scale(first, left, left.scale);
    big_init_at_scale(second, right, right.scale);
    mpz_mul(first, first, second);
    unsigned scale = (unsigned)left.scale + right.scale;
    /* The padding of floats must not decide whether a product passes the limit. */
    if ((left.flags | right.flags) & VALUE_FLOAT)
        scale = big_trim(first, scale);
    struct value result = decimal_from_mpz(first, scale, arena);
    mpz_clears(first, second, nullptr);
    return result;
}

struct value decimal_multiply(struct value left, struct value right, struct arena *arena)
{
    unsigned scale = (unsigned)left.scale + right.scale;
    unsigned flags = left.flags | right.flags;
    int128 first;
    int128 second;
    bool fits = left.kind == KIND_NUMBER && right.kind == KIND_NUMBER;
    if (UNLIKELY(scale > DECIMAL_MAX_COMPUTED || !decimal_to_int128(left, &first) ||
                 !decimal_to_int128(right, &second) ||
                 (!fits && wide_bits(wide_magnitude(first)) + wide_bits(wide_magnitude(second)) >
                               WIDE_SAFE_BITS)))
        return with_float_flag(multiply_big(left, right, arena), flags);
    return with_float_flag(decimal_from_int128(first * second, scale, arena), flags);
}

struct value decimal_trim(struct value number, struct arena *arena)
{
    if (LIKELY(number.kind == KIND_NUMBER))
        return small_trim(number);
    if (!number.scale || number.big->limbs[0] % 2)
        return number;
    mpz_t units;
    big_init_at_scale(units, number, number.scale);
    unsigned scale = big_trim(units, number.scale);
    struct value result = decimal_from_mpz(units, scale, arena);
    mpz_clear(units);
    return with_float_flag(result, number.flags);
}
