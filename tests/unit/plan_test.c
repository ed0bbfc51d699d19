/* Properties of plans that the command line cannot show. */
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/compare.h"
#include "engine/value/decimal.h"
#include "tests/unit/query_table.h"
#include "tests/unit/seeded.h"

enum {
    TRIALS = 4000,
    NEW_YEAR = 1767225600, /* 2026-01-01 */
};

static uint64_t seed = 1;

#define PICK(choices) (choices)[seeded_below(&seed, COUNT_OF(choices))]

static struct value random_cell(size_t place, struct arena *arena)
{
    static const char *const texts[] = {"a", "b", "e\xcc\x81", "\xc3\xa9", "\xe2\x84\xaa",
                                        "m", "7", "007",       "NA"};
    int64_t small = (int64_t)seeded_below(&seed, 9) - 2;
    if (!seeded_below(&seed, 5))
        return value_missing();
    if (place == 1)
        return value_number(small * 5, 1);
    if (place == 3)
        return value_bool(small % 2);
    if (place == 2) {
        struct value time = value_time(NEW_YEAR + small * 7 * 3600, 0, TIME_SECOND);
        time.flags = VALUE_INSTANT;
        return time;
    }
    struct span text = span_of(PICK(texts));
    return value_text(arena_string(arena, text), text.size);
}

static void write_filter(struct buffer *out, int depth)
{
    static const char *const signs[] = {"=", "!=", "<", "<=", ">", ">="};
    static const char *const sides[][2] = {{"v", "1"},
                                           {"v", "0.5"},
                                           {"v", ":n"},
                                           {"v", "'1.0'"},
                                           {"k", "'b'"},
                                           {"k", "'K'"},
                                           {"k", "'\xc3\xa9'"},
                                           {"k", "7"},
                                           {"k", ":s"},
                                           {"k", "''"},
                                           {"t", "'2026-01-01'"},
                                           {"t", "'2026-01-01 23:00'"},
                                           {"t", ":d"},
                                           {"b", "true"},
                                           {"2", "v"},
                                           {"v", "null"}};
    static const char *const tests[] = {"b",
                                        "k is null",
                                        "v is not null",
                                        "v in (1, 2, 2.50, 9)",
                                        "v between 1 and 2",
                                        "k in ('a', 'K', 'm', 'z')",
                                        "k not in ('a', 'b')",
                                        "v + 1 > 2",
                                        "false"};
    uint64_t choice = seeded_below(&seed, depth ? 6 : 3);
    if (choice == 0) {
        buffer_printf(out, "%s", PICK(tests));
    } else if (choice < 3) {
        const char *const *pair = PICK(sides);
        buffer_printf(out, "%s %s %s", pair[0], PICK(signs), pair[1]);
    } else {
        buffer_printf(out, "%s(", choice == 3 ? "not " : "");
        write_filter(out, depth - 1);
        buffer_printf(out, " %s ", seeded_below(&seed, 2) ? "and" : "or");
        write_filter(out, depth - 1);
        buffer_printf(out, ")");
    }
}

static struct column_range range_of(const struct value *cells, size_t count)
{
    struct column_range range = {};
    for (const struct value *cell = cells; cell < cells + count; cell++) {
        range.may_be_missing |= !cell->kind;
        if (!cell->kind)
            continue;
        if (!range.may_be_present || ordered_compare(*cell, range.low) < 0)
            range.low = *cell;
        if (!range.may_be_present || ordered_compare(*cell, range.high) > 0)
            range.high = *cell;
        range.may_be_present = true;
    }
    return range;
}

/* Returns whether the statistics ruled the table out. */
static bool try_filter(const char *filter, struct arena *arena)
{
    static const char *const parameters[] = {"n=1", "d=2026-01-02", "s=b"};
    static const char *const zones[] = {"UTC", "Asia/Tokyo", "America/Los_Angeles"};
    const char *group = "lower(k), v * 2, day(t)";
    struct query query = {.groups = {1, &group},
                          .filters = {1, &filter},
                          .parameters = {3, parameters},
                          .zone = PICK(zones)};
    struct small_table table = {.count = 1 + seeded_below(&seed, 3)};
    struct plan *plan = plan_new(&query, table_header, false);
    assert_non_null(plan);
    struct column_range ranges[TABLE_COLUMNS];
    for (size_t column = 0; column < plan->columns.count; column++) {
        size_t place = table_place(plan, column);
        for (size_t i = 0; i < table.count; i++)
            table.cells[place][i] = random_cell(place, arena);
        ranges[column] = range_of(table.cells[place], table.count);
    }
    struct buffer flat = {};
    struct buffer coded = {};
    size_t kept = table_scan(plan, &table, false, &flat);
    table_scan(plan, &table, true, &coded);
    struct demand demand = plan_demand(plan, nullptr);
    bool may_match = demand.may_match(demand.filter, ranges);
    bool is_right = logs_agree(&flat, &coded) && (may_match || !kept);
    assert_string_equal(is_right ? "" : filter, "");
    buffer_release(&flat);
    buffer_release(&coded);
    plan_free(plan);
    return !may_match;
}

static void statistics_and_dictionaries_change_no_answer(void **)
{
    size_t pruned = 0;
    for (size_t i = 0; i < TRIALS; i++) {
        struct arena arena = {};
        struct buffer filter = {};
        write_filter(&filter, (int)(i % 3));
        pruned += try_filter(filter.data, &arena);
        buffer_release(&filter);
        arena_release(&arena);
    }
    assert_in_range(pruned, TRIALS / 5, TRIALS);
    assert_int_equal(memory_used(), 0);
}

static bool sign_alike(const char *left, const char *right)
{
    static const char *const other_names[] = {"UNIT PRICE ", "V", "K"};
    struct query queries[] = {{.aggregates = {1, &left}}, {.aggregates = {1, &right}}};
    struct plan *first = plan_new(&queries[0], table_header, false);
    struct plan *second = plan_new(&queries[1], (struct names){3, other_names}, false);
    assert_true(first && second);
    struct plan *again = plan_new(&queries[0], first->columns, false);
    assert_string_equal(again->signature, first->signature);
    bool are_alike = !strcmp(first->signature, second->signature);
    plan_free(again);
    plan_free(first);
    plan_free(second);
    return are_alike;
}

static void the_signature_follows_meaning(void **)
{
    assert_true(sign_alike("sum(Unit Price) as a, count(*)", "SUM( \"unit price\" ), count(1)"));
    assert_true(sign_alike("sum(v * (1 + 1))", "sum((V)*2)"));
    assert_false(sign_alike("sum(v)", "avg(v)"));
    assert_false(sign_alike("sum(v)", "sum(k)"));
    assert_false(sign_alike("sum(v * 2)", "sum(v * 2.0)"));
    assert_false(sign_alike("any(v in (1, 2, 3, 4))", "any(v in (1, 2, 3, 5))"));
    assert_false(sign_alike("fold(0, a -> a + v)", "fold(0, a -> a - v)"));
}

static void only_an_unknown_column_makes_a_header_unfit(void **)
{
    const char *text = "sum(w)";
    struct query query = {.aggregates = {1, &text}, .zone = "Nowhere/Else"};
    assert_false(query_fits(&query, table_header));
    text = "sum(v";
    assert_true(query_fits(&query, table_header));
    text = "sum(unit price)";
    assert_true(query_fits(&query, table_header));
    assert_false(failed());
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_and_dictionaries_change_no_answer),
        cmocka_unit_test(the_signature_follows_meaning),
        cmocka_unit_test(only_an_unknown_column_makes_a_header_unfit),
    };
    decimal_start();
    note_silence(true);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
