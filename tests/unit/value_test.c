/* Storing, copying and comparing values of every kind. */
#include "tests/unit/cells.h"

#include "engine/value/compare.h"
#include "engine/value/number.h"

static struct value list_of_two()
{
    struct buffer items = {};
    value_encode(cell_of("|"), &items);
    value_encode(cell_of("a"), &items);
    value_encode(value_number(150, 2), &items);
    struct value list = value_copy(value_text(items.data, items.size), &scratch);
    list.kind = KIND_LIST;
    buffer_release(&items);
    return list;
}

static void assert_survives(struct value value, const char *text)
{
    struct buffer bytes = {};
    value_encode(value, &bytes);
    struct reader in = reader_of(buffer_span(&bytes));
    struct value copy = value_copy(value_decode(&in, &scratch), &scratch);
    assert_true(!in.damaged && !reader_left(&in));
    for (size_t size = 0; size < bytes.size; size++) {
        in = reader_of((struct span){bytes.data, size});
        assert_int_equal(value_decode(&in, &scratch).kind, KIND_MISSING);
        assert_true(in.damaged);
    }
    buffer_release(&bytes);
    assert_int_equal(copy.shape, value.shape);
    assert_shows(copy, text);
    assert_shows(value_to_text(copy, &scratch), text);
}

static void every_kind_survives_encoding(void **)
{
    assert_survives(value_missing(), "");
    assert_survives(cell_in("1,5", NOTATION_COMMA), "1,5");
    assert_survives(value_number(INT64_MIN, 20), "-0.09223372036854775808");
    assert_survives(number_from_value(cell_of("-1e20"), &scratch), "-100000000000000000000");
    assert_survives(value_bool(true), "true");
    assert_survives(value_time(-1, 5000, TIME_SECOND), "1969-12-31 23:59:59.000005");
    assert_survives(list_of_two(), "a|1.50");
    assert_survives((struct value){.kind = KIND_ALL}, "(all)");
    struct value error = value_error(cell_of("12\n"), "is odd", "mend it", &scratch);
    error.error->column = "v";
    assert_survives(error, "'12\\x0a' in column v is odd; mend it");
}

static void any_bytes_decode_safely(void **)
{
    uint64_t seed = 7;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        char *bytes = arena_alloc(&scratch, 24);
        for (size_t i = 0; i < 24; i++)
            bytes[i] = (char)seeded_below(&seed, seeded_below(&seed, 3) ? 10 : 256);
        struct reader in = reader_of((struct span){bytes, 24});
        struct value value = value_decode(&in, &scratch);
        assert_true(!in.damaged || !*shown(value));
        accepted += *shown(value) != '\0';
        arena_reset(&scratch);
    }
    assert_in_range(accepted, 5000, 19000);
}

static void ordinary_text_stays_text(void **)
{
    static const char *const texts[] = {
        "NA",         "-",
        "id042",      "1.2.10",
        "20.10.21",   "10.0.0.1",
        "5A",         "12 Main St",
        "555-1234",   "EUR2026",
        "May",        "192.168.100.200",
        "09:05",      "2026-01",
        "2026-W05",   "2026-01-31",
        "2026/01/31", "2026/01/31 09:05",
        "12-34-5678", "2026-01-31T09:05:00+02:00",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct value result = ordered_from_value(cell_of(texts[i]), &scratch);
        assert_shows(result, texts[i]);
        assert_int_equal(result.kind, KIND_TEXT);
    }
}

static void text_that_would_sort_wrong_is_refused(void **)
{
    static const char *const dates[] = {
        "31.01.2026",
        "01/02/2026",
        "1/2/26",
        "05.01.26",
        "31 Jan 2026",
        "Jan 31, 2026",
        "Jan 2026",
        "2026/1/5",
        "2026-01-31 9:05",
        "2026-01-31 01:05 PM",
        "Sat, 31 Jan 2026 13:07:09 GMT",
        "2026/01/31 09:05 +0100",
    };
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        assert_shows(ordered_from_value(cell_of(dates[i]), &scratch), "!date(x)");
    assert_shows(ordered_from_value(cell_of("9:05"), &scratch), "!parse_time(");
    assert_shows(ordered_from_value(cell_of("kr9.50"), &scratch), "!number(x)");
    assert_shows(ordered_from_value(cell_of("12,50"), &scratch), "!--decimal");
}

static void the_order_is_total(void **)
{
    static const char *const rising[] = {
        "-1",
        "9",
        "10",
        "(none)",
        "2025-12",
        "2026-01-01T01:00:00+02:00",

        "2025-12-31T23:30:00Z",
        "2025-12-31T23:30:00.5",
        "2025-12-31 99",
        "2026-01-01",
        "b",
    };
    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        for (size_t j = 0; j < COUNT_OF(rising); j++) {
            int order = ordered_compare(ordered_from_value(cell_of(rising[i]), &scratch),
                                        ordered_from_value(cell_of(rising[j]), &scratch));
            assert_int_equal((order > 0) - (order < 0), (i > j) - (i < j));
        }
    }
    assert_int_equal(ordered_compare(cell_of(rising[5]), cell_of("2025-12-31 23:00")), 0);
}

static void equal_cells(void **)
{
    static const struct {
        const char *left;
        const char *right;
        bool are_equal;
    } cases[] = {
        {"7", "7.0", true},   {"007", "007", true}, {"007", "7", false}, {"0.50", ".5", true},
        {"1e2", "100", true}, {"a", "A", false},    {"7", "7x", false},  {"-07", "-7", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct value left = cell_of(cases[i].left);
        struct value right = cell_of(cases[i].right);
        assert_int_equal(cells_equal(left, right, &scratch), cases[i].are_equal);
        assert_int_equal(cells_equal(right, left, &scratch), cases[i].are_equal);
    }
    assert_true(cells_equal(value_number(15, 1), cell_in("1,50", NOTATION_COMMA), &scratch));
    assert_true(cells_equal(value_time(0, 0, TIME_MONTH), cell_of("1970-01"), &scratch));
    assert_false(cells_equal(value_number(7, 0), cell_of("007"), &scratch));
}

int main()
{
    const struct CMUnitTest tests[] = {
        VALUE_TEST(every_kind_survives_encoding), VALUE_TEST(any_bytes_decode_safely),
        VALUE_TEST(ordinary_text_stays_text),     VALUE_TEST(text_that_would_sort_wrong_is_refused),
        VALUE_TEST(the_order_is_total),           VALUE_TEST(equal_cells),
    };
    decimal_start();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
