/* Roots, powers and logarithms, correctly rounded, and so the same on every processor.
 *
 * Estimates (see rough.h) answer where their error cannot reach the last digit kept. The rest, such
 * as results with many integer digits, are worked out in GMP's floats. */
#include <math.h>

#include "engine/expr/graph.h"
#include "engine/value/rough.h"
#include "engine/value/wide.h"

enum {
    GUARD_DIGITS = 30,
    BITS_PER_DIGIT = 4,
    HALVINGS = 24, /* bring an argument so near zero that its series is short */
};

static void run_square_root(const struct work *work)
{
    work->out->kinds =
        decimal_root_all(work->in[0]->cells, work->count, work->out->cells, work->arena);
}

static void to_float(struct value number, mpf_t result)
{
    mpz_t whole;
    mpf_t divisor;
    mpz_init(whole);
    mpf_init2(divisor, mpf_get_prec(result));
    decimal_to_mpz(number, whole);
    mpf_set_z(result, whole);
    mpz_ui_pow_ui(whole, 10, number.scale);
    mpf_set_z(divisor, whole);
    mpf_div(result, result, divisor);
    mpf_clear(divisor);
    mpz_clear(whole);
}

/* Adds terms until they no longer matter: x^k / k! from k = 1, or x^k / k for odd k. */
static void sum_series(mpf_t x, bool is_odd)
{
    mp_bitcnt_t bits = mpf_get_prec(x);
    mpf_t power;
    mpf_t factor;
    mpf_t term;
    mpf_init2(power, bits);
    mpf_init2(factor, bits);
    mpf_init2(term, bits);
    mpf_set(power, x);
    mpf_pow_ui(factor, x, 1 + is_odd);
    for (unsigned long k = 2 + is_odd; k * HALVINGS / 2 < bits; k += 1 + is_odd) {
        mpf_mul(power, power, factor);
        mpf_div_ui(term, power, k);
        if (!is_odd)
            mpf_set(power, term);
        mpf_add(x, x, term);
    }
    mpf_clears(power, factor, term, nullptr);
}

/* exp(x) = exp(x / 2^n)^(2^n), for an x below 2^12. */
static void float_exp(mpf_t x)
{
    mpf_div_2exp(x, x, HALVINGS);
    sum_series(x, false);
    mpf_add_ui(x, x, 1);
    for (size_t i = 0; i < HALVINGS; i++)
        mpf_mul(x, x, x);
}

/* ln(x) = 2^(n + 1) atanh((r - 1) / (r + 1)), where r is the 2^n-th root of x. */
static void float_log(mpf_t x)
{
    unsigned long roots = 2 * HALVINGS;
    mpf_t above;
    mpf_init2(above, mpf_get_prec(x));
    for (size_t i = 0; i < roots; i++)
        mpf_sqrt(x, x);
    mpf_add_ui(above, x, 1);
    mpf_sub_ui(x, x, 1);
    mpf_div(x, x, above);
    sum_series(x, true);
    mpf_mul_2exp(x, x, roots + 1);
    mpf_clear(above);
}

/* Rounds twice: first to half the guard digits, so that 4 to the power 0.5 is not just below 2. */
static struct value from_float(mpf_t x, struct arena *arena)
{
    long bits;
    mpf_get_d_2exp(&bits, x);
    long zeros = bits < 0 ? -bits * 1233 / 4096 : 0;
    unsigned scale = (unsigned)(zeros + DECIMAL_SIGNIFICANT + GUARD_DIGITS / 2);
    mpz_t units;
    mpf_t power;
    mpz_init(units);
    mpf_init2(power, mpf_get_prec(x));
    mpz_ui_pow_ui(units, 10, scale + 1);
    mpf_set_z(power, units);
    mpf_mul(x, x, power);
    mpz_set_f(units, x);
    struct value close = decimal_from_mpz(units, scale + 1, arena);
    mpf_clear(power);
    mpz_clear(units);
    if (value_is_number(close))
        close = decimal_round(close, (int)scale, ROUND_HALF_AWAY, arena);
    return value_is_number(close) ? decimal_significant(close, arena) : close;
}

static bool is_small(struct value number)
{
    return number.kind == KIND_NUMBER && number.scale < DECIMAL_POWERS;
}

static long double to_rough(struct value number)
{
    if (is_small(number))
        return (long double)number.units / (long double)decimal_powers[number.scale];
    return decimal_to_double(number);
}

/* Of a positive number. Good to a long double if that is small, even near one. */
static long double rough_log(struct value number)
{
    if (is_small(number) && number.units >= decimal_powers[number.scale] / 2)
        return log1pl((long double)(number.units - decimal_powers[number.scale]) /
                      (long double)decimal_powers[number.scale]);
    return logl(to_rough(number));
}

/* Enough for `digits` integer digits of a result, even where it hangs on the operands' last. */
static mp_bitcnt_t precision_for(long double digits, struct value first, struct value second)
{
    size_t kept = (size_t)fmaxl(digits, 0) + DECIMAL_SIGNIFICANT + 2 * (size_t)GUARD_DIGITS;
    return BITS_PER_DIGIT * (kept + first.scale + second.scale);
}

static struct value logarithm(const struct value *operands, const struct work *work)
{
    struct value result = value_number(0, 0);
    if (decimal_log_quickly(operands[0], &result))
        return result;
    if (decimal_sign(operands[0]) <= 0)
        return value_missing();
    if (!decimal_compare(operands[0], value_number(1, 0)))
        return result;
    long double rough = rough_log(operands[0]);
    if (is_small(operands[0]) && decimal_from_rough(rough, fabsl(rough) * ROUGH_ERROR, &result))
        return result;
    mpf_t x;
    mpf_init2(x, precision_for(0, operands[0], operands[0]));
    to_float(operands[0], x);
    float_log(x);
    result = from_float(x, work->arena);
    mpf_clear(x);
    return result;
}
BATCH_OF(logarithm, 1, 1)

/* The natural logarithm of base^exponent. A missing base is e. */
static void log_of_power(struct value base, struct value exponent, mpf_t result)
{
    to_float(exponent, result);
    if (!base.kind)
        return;
    mpf_t factor;
    mpf_init2(factor, mpf_get_prec(result));
    to_float(base, factor);
    float_log(factor);
    mpf_mul(result, result, factor);
    mpf_clear(factor);
}

/* For a positive base, or a missing one, which is e. */
static struct value real_power(struct value base, struct value exponent, struct arena *arena)
{
    struct value result;
    if (is_small(exponent) && (!base.kind || is_small(base))) {
        long double growth = to_rough(exponent) * (base.kind ? rough_log(base) : 1);
        long double rough = expl(growth);
        if (decimal_from_rough(rough, rough * ROUGH_ERROR * (1 + fabsl(growth)), &result))
            return result;
    }
    mpf_t x;
    mpf_init2(x, precision_for(0, base, exponent));
    log_of_power(base, exponent, x);
    bool is_huge = mpf_cmp_si(x, INT32_MAX) > 0 || mpf_cmp_si(x, -INT32_MAX) < 0;
    double digits = is_huge ? INT32_MAX * mpf_sgn(x) : mpf_get_d(x) / M_LN10;
    if (fabs(digits) > DECIMAL_MAX_DIGITS + 1) {
        result =
            value_error(exponent, "gives a power whose exponent is beyond ±1,000", nullptr, arena);
    } else {
        mpf_set_prec(x, precision_for(digits, base, exponent));
        log_of_power(base, exponent, x);
        float_exp(x);
        result = from_float(x, arena);
    }
    mpf_clear(x);
    return result;
}

static struct value exponential(const struct value *operands, const struct work *work)
{
    return real_power(value_missing(), operands[0], work->arena);
}
BATCH_OF(exponential, 1, 1)

static struct value whole_power(struct value base, int64_t exponent, struct arena *arena)
{
    struct value power = value_number(1, 0);
    for (uint64_t rest = magnitude_of(exponent); rest; rest /= 2) {
        if (rest % 2)
            power = decimal_multiply(power, base, arena);
        if (rest > 1)
            base = decimal_multiply(base, base, arena);
        if (!value_is_number(power) || !value_is_number(base))
            return value_is_number(power) ? base : power;
    }
    return exponent < 0 ? decimal_divide(value_number(1, 0), power, arena)
                        : decimal_significant(power, arena);
}

static bool is_multiplied_out(struct value base, int64_t exponent)
{
    if (base.kind != KIND_NUMBER)
        return false;
    size_t digits = size_max(wide_digits(magnitude_of(base.units)), base.scale);
    return digits * magnitude_of(exponent) <= DECIMAL_MAX_DIGITS;
}

static struct value power(const struct value *operands, const struct work *work)
{
    struct arena *arena = work->arena;
    struct value base = operands[0];
    int64_t exponent;
    bool is_whole = operand_to_integer(operands[1], &exponent, arena);
    if (is_whole && is_multiplied_out(base, exponent))
        return whole_power(base, exponent, arena);
    int sign = decimal_sign(base);
    if (sign > 0)
        return real_power(base, operands[1], arena);
    if (!sign)
        return decimal_sign(operands[1]) > 0 ? value_number(0, 0) : value_missing();
    if (!is_whole)
        return value_missing();
    struct value parity = decimal_remainder(operands[1], value_number(2, 0), arena);
    base = decimal_negate(base, arena);
    if (!value_is_number(parity) || !value_is_number(base))
        return value_missing();
    struct value size = real_power(base, operands[1], arena);
    return value_is_number(size) && decimal_sign(parity) ? decimal_negate(size, arena) : size;
}
BATCH_OF(power, 2, 2)

const struct operation power_functions[] = {
    {"sqrt", "sqrt(x)", run_square_root, 1, {AS_NUMBER}, .gives = TYPE_NUMBER},
    {"pow", "pow(x, y)", power_batch, 2, {AS_NUMBER, AS_NUMBER}, .gives = TYPE_NUMBER},
    {"ln", "ln(x)", logarithm_batch, 1, {AS_NUMBER}, .gives = TYPE_NUMBER},
    {"exp", "exp(x)", exponential_batch, 1, {AS_NUMBER}, .gives = TYPE_NUMBER},
    {},
};
