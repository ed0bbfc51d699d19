/* Decimal arithmetic against GMP's rationals, on operands of every size. */
#include "tests/unit/cells.h"

#include <math.h>
#include <stdlib.h>

#include "engine/value/number.h"
#include "engine/value/rough.h"

enum {
    ROUNDS = 12000,
};

static struct value number(const char *text)
{
    return number_from_value(cell_of(text), &scratch);
}

/* Sizes cluster where the paths change: around 15, 19 and 38 digits. */
static struct value random_number(uint64_t *seed)
{
    static const size_t longest[] = {2, 6, 17, 20, 40, 60};
    static const char *const alphabets[] = {"0123456789", "0123456789", "09", "05", "9"};
    const char *alphabet = alphabets[seeded_below(seed, COUNT_OF(alphabets))];
    size_t count = 1 + seeded_below(seed, longest[seeded_below(seed, COUNT_OF(longest))]);
    char digits[64] = "";
    for (size_t i = 0; i < count; i++)
        digits[i] = alphabet[seeded_below(seed, strlen(alphabet))];
    mpz_t units;
    mpz_init_set_str(units, digits, 10);
    if (!seeded_below(seed, 12)) {
        mpz_ui_pow_ui(units, 2, 63 + 64 * seeded_below(seed, 2) + seeded_below(seed, 2));
        mpz_sub_ui(units, units, seeded_below(seed, 2));
    }
    if (seeded_below(seed, 2))
        mpz_neg(units, units);
    unsigned scale = (unsigned)seeded_below(seed, longest[seeded_below(seed, COUNT_OF(longest))]);
    struct value result = decimal_from_mpz(units, scale, &scratch);
    mpz_clear(units);
    return result;
}

static void rational_init(mpq_t rational, struct value value)
{
    assert_true(value_is_number(value));
    mpq_init(rational);
    decimal_to_mpz(value, mpq_numref(rational));
    assert_int_equal(value.kind == KIND_NUMBER, mpz_fits_slong_p(mpq_numref(rational)));
    mpz_ui_pow_ui(mpq_denref(rational), 10, value.scale);
    mpq_canonicalize(rational);
}

static void assert_is(struct value value, const mpq_t wanted, unsigned scale)
{
    mpq_t got;
    rational_init(got, value);
    assert_true(mpq_equal(got, wanted));
    assert_int_equal(value.scale, scale);
    mpq_clear(got);
}

static void each_pair(void (*check)(struct value, struct value, mpq_t, mpq_t))
{
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct value left = random_number(&seed);
        struct value right = random_number(&seed);
        mpq_t first;
        mpq_t second;
        rational_init(first, left);
        rational_init(second, right);
        check(left, right, first, second);
        mpq_clears(first, second, nullptr);
        arena_reset(&scratch);
    }
}

static void check_exact(struct value left, struct value right, mpq_t first, mpq_t second)
{
    unsigned scale = (unsigned)size_max(left.scale, right.scale);
    int order = mpq_cmp(first, second);
    assert_int_equal(decimal_compare(left, right), (order > 0) - (order < 0));
    mpq_t wanted;
    mpq_init(wanted);
    mpq_add(wanted, first, second);
    assert_is(decimal_add(left, right, &scratch), wanted, scale);
    mpq_sub(wanted, first, second);
    assert_is(decimal_subtract(left, right, &scratch), wanted, scale);
    mpq_mul(wanted, first, second);
    assert_is(decimal_multiply(left, right, &scratch), wanted, left.scale + right.scale);
    mpq_neg(wanted, first);
    assert_is(decimal_negate(left, &scratch), wanted, left.scale);
    if (mpq_sgn(second)) {
        mpq_div(wanted, first, second);
        mpz_tdiv_q(mpq_numref(wanted), mpq_numref(wanted), mpq_denref(wanted));
        mpz_set_ui(mpq_denref(wanted), 1);
        mpq_mul(wanted, wanted, second);
        mpq_sub(wanted, first, wanted);
        assert_is(decimal_remainder(left, right, &scratch), wanted, scale);
    }
    mpq_clear(wanted);
}

static void exact_arithmetic_matches_rationals(void **)
{
    each_pair(check_exact);
}

static void multiply_by(mpq_t rational, unsigned long factor)
{
    mpz_mul_ui(mpq_numref(rational), mpq_numref(rational), factor);
    mpq_canonicalize(rational);
}

/* The positive `exact`, or its square root, to 15 digits: by scaling up a digit at a time. */
static void assert_rounds_to(struct value result, mpq_t exact, unsigned long degree, int sign)
{
    mpz_t units;
    mpq_t tie;
    mpz_init(units);
    mpq_init(tie);
    unsigned scale = 0;
    for (;; scale++, multiply_by(exact, degree == 1 ? 10 : 100)) {
        mpz_tdiv_q(units, mpq_numref(exact), mpq_denref(exact));
        mpz_root(units, units, degree);
        if (mpz_cmp_ui(units, 100'000'000'000'000) >= 0)
            break;
    }
    mpz_mul_ui(mpq_numref(tie), units, 2);
    mpz_add_ui(mpq_numref(tie), mpq_numref(tie), 1);
    mpz_pow_ui(mpq_numref(tie), mpq_numref(tie), degree);
    mpz_set_ui(mpq_denref(tie), 2 * degree);
    int order = mpq_cmp(exact, tie);
    mpz_add_ui(units, units, order > 0 || (!order && mpz_odd_p(units)));
    for (; scale && mpz_divisible_ui_p(units, 10); scale--)
        mpz_divexact_ui(units, units, 10);
    mpz_mul_si(units, units, sign);
    assert_string_equal(shown(result), shown(decimal_from_mpz(units, scale, &scratch)));
    mpz_clear(units);
    mpq_clear(tie);
}

static void check_rounded(struct value left, struct value right, mpq_t first, mpq_t second)
{
    int sign = mpq_sgn(first) * mpq_sgn(second);
    if (!sign) {
        assert_shows(decimal_divide(left, right, &scratch), mpq_sgn(second) ? "0" : "");
        return;
    }
    mpq_div(second, first, second);
    mpq_abs(second, second);
    mpq_abs(first, first);
    assert_rounds_to(decimal_significant(left, &scratch), first, 1, decimal_sign(left));
    mpq_set(first, second);
    assert_rounds_to(decimal_divide(left, right, &scratch), first, 1, sign);
    if (sign > 0)
        assert_rounds_to(decimal_root_of_ratio(left, right, &scratch), second, 2, sign);
    else
        assert_shows(decimal_root_of_ratio(left, right, &scratch), "");
}

static void check_root(struct value left, struct value, mpq_t first, mpq_t)
{
    if (mpq_sgn(first) > 0)
        assert_rounds_to(decimal_root_of_ratio(left, number("1"), &scratch), first, 2, 1);
}

/* The C library's logarithm is the judge, where it can tell. */
static void quick_logarithms_round_once(void **)
{
    uint64_t seed = 2;
    int judged = 0;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t units = (int64_t)(seeded_next(&seed) >> (1 + seeded_below(&seed, 63)));
        unsigned scale = (unsigned)seeded_below(&seed, DECIMAL_POWERS);
        long double log = logl((long double)units / (long double)decimal_powers[scale]);
        struct value quick;
        struct value wanted;
        if (decimal_log_quickly(value_number(units, scale), &quick) &&
            decimal_from_rough(log, (1 + fabsl(log)) * ROUGH_ERROR, &wanted)) {
            assert_string_equal(shown(quick), shown(wanted));
            judged++;
        }
    }
    assert_true(judged > ROUNDS / 10 * 9);
}

static void quotients_and_roots_round_once(void **)
{
    each_pair(check_rounded);
    each_pair(check_root);
    assert_shows(decimal_divide(number("2000000000000001"), number("20"), &scratch),
                 "100000000000000");
    assert_shows(decimal_divide(number("300000000000001"), number("2"), &scratch),
                 "150000000000000");
    assert_shows(decimal_divide(number("-300000000000003"), number("2"), &scratch),
                 "-150000000000002");
    assert_shows(decimal_divide(number("2"), number("3"), &scratch), "0.666666666666667");
    assert_shows(decimal_significant(number("1.000000000000005"), &scratch), "1");
    assert_shows(decimal_significant(number("1.000000000000015"), &scratch), "1.00000000000002");
    assert_shows(decimal_significant(number("1234567890123456.5"), &scratch), "1234567890123456");
    struct value tie = number("1.000000000000025");
    assert_shows(decimal_root_of_ratio(decimal_multiply(tie, tie, &scratch), number("1"), &scratch),
                 "1.00000000000002");
}

static void check_text(struct value left, struct value, mpq_t first, mpq_t)
{
    const char *text = shown(left);
    const char *digits = text + (*text == '-');
    assert_true(digits[0] != '.' && (digits[0] != '0' || digits[1] == '.' || !digits[1]));
    assert_is(number(text), first, left.scale);
    assert_true(decimal_to_double(left) == strtod(text, nullptr));
    struct value trimmed = decimal_trim(left, &scratch);
    assert_is(trimmed, first, trimmed.scale);
    text = shown(trimmed);
    assert_true(!trimmed.scale || text[strlen(text) - 1] != '0');
    left.flags = VALUE_FLOAT;
    assert_shows(left, text);
}

static void printed_numbers_read_back(void **)
{
    each_pair(check_text);
}

static void rounds_to_places(void **)
{
    static const struct {
        const char *number;
        int places;
        const char *results[3];
    } cases[] = {
        {"2.5", 0, {"3", "2", "3"}},
        {"-2.5", 0, {"-3", "-3", "-2"}},
        {"-0.004", 2, {"0.00", "-0.01", "0.00"}},
        {"1.5", 3, {"1.500", "1.500", "1.500"}},
        {"-1250", -2, {"-1300", "-1300", "-1200"}},
        {"1e-30", 1, {"0.0", "0.0", "0.1"}},
        {"-99999999999999999999.95",
         1,
         {"-100000000000000000000.0", "-100000000000000000000.0", "-99999999999999999999.9"}},
        {"5", -2'000'000'000, {"0", "0", "!20,000 digits"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct value operand = number(cases[i].number);
        operand.flags = VALUE_FLOAT;
        for (enum rounding way = ROUND_HALF_AWAY; way <= ROUND_CEILING; way++)
            assert_shows(decimal_round(operand, cases[i].places, way, &scratch),
                         cases[i].results[way]);
    }
}

static void results_are_bounded(void **)
{
    for (int is_tiny = 0; is_tiny < 2; is_tiny++) {
        struct value power = number(is_tiny ? "1e-1000" : "1e1000");
        for (int i = 0; i < 5; i++)
            power = decimal_multiply(power, power, &scratch);
        assert_shows(power, "!20,000 digits");
    }
    struct value padded_one = {.units = 1000, .shape = value_shape(KIND_NUMBER, 0, 3, VALUE_FLOAT)};
    for (int i = 0; i < 30; i++)
        padded_one = decimal_multiply(padded_one, padded_one, &scratch);
    assert_shows(padded_one, "1");
}

int main()
{
    const struct CMUnitTest tests[] = {
        VALUE_TEST(exact_arithmetic_matches_rationals),
        VALUE_TEST(quotients_and_roots_round_once),
        VALUE_TEST(quick_logarithms_round_once),
        VALUE_TEST(printed_numbers_read_back),
        VALUE_TEST(rounds_to_places),
        VALUE_TEST(results_are_bounded),
    };
    decimal_start();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
