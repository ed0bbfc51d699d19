/* Reading numbers: the conventions, each kernel against the slow lane, and floats against libc. */
#include "tests/unit/cells.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/cpu.h"
#include "engine/value/compare.h"
#include "engine/value/number.h"
#include "engine/value/number_kernel.h"

#define ASK "!--decimal"
#define NOT "!is not a number"

enum {
    CELLS = 200,
};

static void follows_the_convention(void **)
{
    /* The cell, then what it is with no evidence, the same among semicolons, a point, a comma. */
    static const char *const cases[][5] = {
        {"-007", "-7", "-7", "-7", "-7"},
        {"+.50", "0.50", "0.50", "0.50", ASK},
        {"12,50", ASK, ASK, ASK, "12.50"},
        {"1,234", ASK, ASK, "1234", "1.234"},
        {"1.234", "1.234", ASK, "1.234", "1234"},
        {"0.125", "0.125", "0.125", "0.125", ASK},
        {"1234.567", "1234.567", "1234.567", "1234.567", ASK},
        {"1,234.5", "1234.5", "1234.5", "1234.5", ASK},
        {"1,234,567", "1234567", "1234567", "1234567", ASK},
        {"-1.234,5", ASK, ASK, ASK, "-1234.5"},
        {"12,34,567", "1234567", "1234567", "1234567", ASK},
        {"1 234", "1234", "1234", "1234", "1234"},
        {"1\u202f234,5", ASK, ASK, ASK, "1234.5"},
        {"1'234.500", "1234.500", "1234.500", "1234.500", ASK},
        {"1.5E-07", "0.00000015", "0.00000015", "0.00000015", ASK},
        {"1,5e+3", ASK, ASK, ASK, "1500"},
        {" 12 ", "12", "12", "12", "12"},
        {"N/A", "", "", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (enum notation way = NOTATION_UNSHOWN; way <= NOTATION_COMMA; way++)
            assert_shows(number_from_value(cell_in(cases[i][0], way), &scratch), cases[i][1 + way]);
}

static void refuses_what_is_no_number(void **)
{
    static const char *const cells[] = {
        "-",    ".",   "1e",    "1e+", "e5",        "1.2.3", "--1",   "1,23,4",       "1 23",
        "0x1f", "inf", "1_000", "na",  "1,234 567", "12x",   "1e1.5", "1234,567,890", " ",
    };
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        assert_shows(number_from_value(cell_of(cells[i]), &scratch), NOT);
        assert_shows(number_from_accounting(cell_of(cells[i]), &scratch), NOT);
    }
}

static void limits_are_named(void **)
{
    char digits[DECIMAL_MAX_DIGITS + 2] = "";
    memset(digits, '7', DECIMAL_MAX_DIGITS + 1);
    assert_shows(number_from_value(cell_of(digits), &scratch), "!1,000 digits");
    assert_shows(number_from_value(cell_of(digits + 1), &scratch), digits + 1);
    assert_int_equal(strlen(shown(number_from_value(cell_of("1e1000"), &scratch))), 1001);
    assert_shows(number_from_value(cell_of("1e-1001"), &scratch), "!exponent");
    assert_shows(number_from_value(cell_of("1e99999999999999999999"), &scratch), "!exponent");
}

static void accounting_forms_need_number(void **)
{
    static const char *const cases[][2] = {
        {"$9.00", "9.00"},
        {"(1.50)", "-1.50"},
        {"1.50-", "-1.50"},
        {"\u22123", "-3"},
        {"-$1,200.5", "-1200.5"},
        {"$ (4)", "-4"},
        {"($4)", "-4"},
        {"$-4", "-4"},
        {"5\u00a0\u20ac", "5"},
        {"R$ 2", "2"},
        {"CHF 1'000.05", "1000.05"},
        {"9%", "!percentage"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_shows(number_from_accounting(cell_of(cases[i][0]), &scratch), cases[i][1]);
        assert_shows(number_from_value(cell_of(cases[i][0]), &scratch), "!number(");
        assert_shows(ordered_from_value(cell_of(cases[i][0]), &scratch), "!number(");
    }
    assert_shows(number_from_accounting(cell_of("(-1)"), &scratch), NOT);
    assert_shows(number_from_accounting(cell_of("$1,234"), &scratch), ASK);
}

static void cells_show_their_convention(void **)
{
    static const char *const cases[][3] = {
        {"1,234", "19.99", "12,50"},      {"1.234", "0.125", "1.234,5"},
        {"1.2.3", "1,234.5", "0,125"},    {"192.168.100.200", "$9.00", "(9,00 \u20ac)"},
        {"1.", "1,234,567", "1 234,567"}, {"31.01.2026", "1.234e5", "1.234.567"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(number_notation_shown(span_of(cases[i][0])), NOTATION_UNSHOWN);
        assert_int_equal(number_notation_shown(span_of(cases[i][1])), NOTATION_POINT);
        assert_int_equal(number_notation_shown(span_of(cases[i][2])), NOTATION_COMMA);
    }
}

static void add_groups(char *text, size_t length, uint64_t *seed)
{
    const char *marks = seeded_below(seed, 2) ? ".," : ",.";
    size_t whole = length - size_min(length, seeded_below(seed, 6));
    text[whole] = marks[0];
    for (; whole >= 4; whole -= 4)
        text[whole - 4] = marks[1];
}

/* Mostly numbers, some with a few wrong bytes, followed by bytes that must not count. */
static struct value random_cell(uint64_t *seed, size_t longest)
{
    static const char others[] = "....,,,--++eeE '/:\0\x80\xb0NA";
    size_t choice = seeded_below(seed, 40);
    if (choice < 2)
        return choice ? value_missing() : value_number(-12, 1);
    char text[40];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)(choice % 4 ? '0' + seeded_below(seed, 10) : '0');
    size_t length = 1 + seeded_below(seed, longest);
    if (choice == 4 && length >= 19)
        memcpy(text + length - 19, "9223372036854775808", 19 - seeded_below(seed, 4));
    for (size_t changes = seeded_below(seed, 4); changes; changes--)
        text[seeded_below(seed, length + 1)] = others[seeded_below(seed, sizeof others - 1)];
    if (choice > 30 && length > 3)
        memcpy(text + length - 4, &"e-e+E-E+"[2 * seeded_below(seed, 4)], 2);
    if (choice > 15 && choice < 33)
        add_groups(text, length, seed);
    if (!seeded_below(seed, 4))
        text[0] = '-';
    struct value cell = value_copy(value_text(text, sizeof text), &scratch);
    cell.shape = value_shape(KIND_TEXT, (uint32_t)length, 0, (unsigned)seeded_below(seed, 4));
    return cell;
}

static void assert_lanes_agree(const struct value *cells, size_t count, bool is_ordered)
{
    struct value results[CELLS];
    memcpy(results, cells, count * sizeof *cells);
    unsigned kinds = is_ordered ? ordered_from_values(cells, count, results, &scratch)
                                : number_from_values(results, count, results, &scratch);
    unsigned wanted_kinds = 0;
    for (size_t i = 0; i < count; i++) {
        struct value wanted =
            (is_ordered ? ordered_from_value : number_from_value)(cells[i], &scratch);
        assert_string_equal(shown(results[i]), shown(wanted));
        assert_int_equal(results[i].shape, wanted.shape);
        wanted_kinds |= KIND_BIT(wanted.kind);
    }
    assert_int_equal(kinds, wanted_kinds);
}

static void kernels_match_the_slow_lane(void **)
{
    uint64_t seed = 2;
    for (size_t round = 0; round < 2000; round++) {
        assert_true(cpu_choose(targets[round % COUNT_OF(targets)]));
        struct value cells[CELLS];
        size_t count = seeded_below(&seed, CELLS);
        size_t longest = 4 * (1 + seeded_below(&seed, 7));
        for (size_t i = 0; i < count; i++)
            cells[i] = random_cell(&seed, longest);
        assert_lanes_agree(cells, count, seeded_below(&seed, 2));
        arena_reset(&scratch);
    }
}

/* Any cell, in a column that is otherwise all short numbers. */
static void short_numbers_match_the_slow_lane(void **)
{
    uint64_t seed = 5;
    for (size_t round = 0; round < 20000; round++) {
        assert_true(cpu_choose(targets[round % COUNT_OF(targets)]));
        unsigned notation = (unsigned)seeded_below(&seed, 4);
        const char *usual = seeded_below(&seed, 2)       ? "1204"
                            : notation == NOTATION_COMMA ? "-1,5"
                                                         : "-1.5";
        struct value cells[9];
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            cells[i] = value_copy(value_text(usual, strlen(usual)), &scratch);
        cells[seeded_below(&seed, COUNT_OF(cells))] = random_cell(&seed, 11);
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            cells[i].flags = cells[i].kind == KIND_TEXT ? (uint8_t)notation : 0;
        assert_lanes_agree(cells, COUNT_OF(cells), seeded_below(&seed, 2));
        arena_reset(&scratch);
    }
}

static void kernels_take_ordinary_numbers(void **)
{
    static const char *const texts[] = {"7", "-12.5", "12.345678", "-0.00012345678901234567"};
    for (size_t target = 0; target < COUNT_OF(targets); target++) {
        assert_true(cpu_choose(targets[target]));
        for (size_t sizes = 1; sizes <= COUNT_OF(texts); sizes++) {
            struct value cells[NUMBER_BLOCK];
            for (size_t i = 0; i < NUMBER_BLOCK; i++)
                cells[i] = cell_of(i == 1 ? "" : i == 6 ? "NA" : texts[i % sizes]);
            struct number_block block = KERNEL_PICK(number_read_block)(cells, NUMBER_BLOCK, cells);
            assert_int_equal(block.missing, 1 << 1);
            assert_int_equal(block.odd, 1 << 6);
        }
    }
}

static bool reads_as(const char *text, double number, bool is_narrow)
{
    return (is_narrow ? strtof(text, nullptr) : strtod(text, nullptr)) == number;
}

/* The result reads back, and printf() finds nothing shorter, nor anything as short but nearer. */
static void assert_shortest(struct value result, double number, bool is_narrow)
{
    assert_int_equal(result.flags, VALUE_FLOAT);
    const char *text = shown(result);
    assert_true(reads_as(text, number, is_narrow));
    int digits = 0;
    int seen = 0;
    for (const char *at = text + strspn(text, "-0."); *at; at++) {
        seen += *at != '.';
        digits = *at > '0' ? seen : digits;
    }
    if (digits > 1)
        assert_false(
            reads_as(arena_printf(&scratch, "%.*e", digits - 2, number), number, is_narrow));
    const char *nearest = arena_printf(&scratch, "%.*e", digits ? digits - 1 : 0, number);
    if (reads_as(nearest, number, is_narrow))
        assert_int_equal(decimal_compare(result, number_from_value(cell_of(nearest), &scratch)), 0);
}

static double random_double(uint64_t *seed, size_t family)
{
    double fraction = (double)(seeded_next(seed) >> 11) / 0x1p52 - 1;
    if (family == 0)
        return round(fraction * 1e6) / (double)decimal_powers[seeded_below(seed, 5)];
    if (family == 1)
        return ldexp(fraction, (int)seeded_below(seed, 140) - 70);
    return ldexp(family == 2 ? fraction : 1, (int)seeded_below(seed, 2098) - 1074);
}

static void floats_are_shortest(void **)
{
    uint64_t seed = 3;
    for (size_t round = 0; round < 240; round++) {
        assert_true(cpu_choose(targets[round / 4 % COUNT_OF(targets)]));
        double doubles[CELLS + READ_SLACK / sizeof(double)] = {};
        float floats[CELLS + READ_SLACK / sizeof(float)] = {};
        for (size_t i = 0; i < CELLS; i++) {
            doubles[i] = random_double(&seed, round % 4);
            floats[i] = (float)(fabs(doubles[i]) < 1e38 ? doubles[i] : ldexp(1, (int)i - 149));
        }
        struct value results[CELLS];
        number_from_doubles(doubles, CELLS, results, &scratch);
        for (size_t i = 0; i < CELLS; i++)
            assert_shortest(results[i], doubles[i], false);
        number_from_floats(floats, CELLS, results, &scratch);
        for (size_t i = 0; i < CELLS; i++)
            assert_shortest(results[i], floats[i], true);
        arena_reset(&scratch);
    }
}

static void special_floats(void **)
{
    const double doubles[16] = {1.125, 2, -0.0, NAN, INFINITY, -INFINITY, 1e23, 0.1 + 0.2, -0.0};
    static const char *const wanted[] = {
        "1.125", "2", "0", "", "inf", "-inf", "100000000000000000000000", "0.30000000000000004",
        "0"};
    struct value results[COUNT_OF(wanted)];
    assert_int_equal(number_from_doubles(doubles, COUNT_OF(wanted), results, &scratch),
                     KIND_BIT(KIND_MISSING) | KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_NUMBER) |
                         KIND_BIT(KIND_BIG));
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        assert_shows(results[i], wanted[i]);
}

int main()
{
    const struct CMUnitTest tests[] = {
        VALUE_TEST(follows_the_convention),
        VALUE_TEST(refuses_what_is_no_number),
        VALUE_TEST(limits_are_named),
        VALUE_TEST(accounting_forms_need_number),
        VALUE_TEST(cells_show_their_convention),
        VALUE_TEST(kernels_match_the_slow_lane),
        VALUE_TEST(short_numbers_match_the_slow_lane),
        VALUE_TEST(kernels_take_ordinary_numbers),
        VALUE_TEST(floats_are_shortest),
        VALUE_TEST(special_floats),
    };
    decimal_start();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
