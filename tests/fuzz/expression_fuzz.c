/* The input's lines are -w, -g, -a, --having and --sort. A query that can be planned is run over a
 * small table, with and without dictionaries, and both runs must agree. */
#include <stdlib.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/expr/fold.h"
#include "engine/plan/projection.h"
#include "engine/value/datetime.h"
#include "engine/value/decimal.h"
#include "tests/unit/query_table.h"

enum {
    OPTIONS = 5,
    LONGEST_INPUT = 2048,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void fill_table(struct small_table *table, struct arena *arena)
{
    static const char *const texts[TABLE_ROWS] = {
        "",          "a",    "007",  "-1.50", "NA",  "2026-01-31", "2026-03-01T00:30:00+02:00",
        "e\xcc\x81", "\xff", "1e40", "$9.00", "true"};
    table->count = TABLE_ROWS;
    for (int i = 0; i < TABLE_ROWS; i++) {
        struct span text = span_of(texts[i]);
        table->cells[0][i] = value_text(arena_string(arena, text), text.size);
        table->cells[1][i] = value_number(i == 1 ? INT64_MIN : i - 5, (unsigned)i % 3);
        table->cells[2][i] = value_time((i - 2) * 40 * TIME_DAY_SECONDS + i, 0, TIME_SECOND);
        table->cells[3][i] = i % 3 ? value_bool(i % 2) : value_missing();
        table->cells[4][i] = table->cells[i % 4][i];
    }
}

static void run_folds(const struct plan *plan, const struct small_table *table, struct arena *arena)
{
    for (const struct state *state = plan->states; state < plan->states + plan->state_count;
         state++) {
        struct value *inputs = arena_zeroed(arena, state->input_count, sizeof *inputs);
        if (state->fold && inputs)
            fold_step(state->fold, table->cells[0][3], inputs, arena);
    }
}

/* Any cells will do for keys and calls. */
static void run_projection(const struct plan *plan, struct small_table *table, struct arena *arena)
{
    struct rows groups = {size_min(TABLE_ROWS, plan->batch_rows),
                          plan->key_count + plan->call_count, nullptr};
    struct vector *columns = arena_zeroed(arena, groups.width, sizeof *columns);
    struct projection *projection = columns ? projection_new(plan) : nullptr;
    if (!projection)
        return;
    for (size_t i = 0; i < groups.width; i++)
        columns[i] = (struct vector){.cells = table->cells[i % TABLE_COLUMNS],
                                     .kinds = KIND_BIT(KIND_ERROR) - 1};
    groups.columns = columns;
    struct rows results;
    const uint16_t *kept;
    projection_run(projection, &groups, NO_LIMIT, &results, &kept);
    projection_free(projection);
}

static void run_plan(const struct plan *plan, struct arena *arena)
{
    struct small_table table;
    struct buffer logs[2] = {};
    fill_table(&table, arena);
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        table_scan(plan, &table, i, &logs[i]);
    if (!failed() && !logs_agree(&logs[0], &logs[1]))
        abort();
    plan_explain(plan, &logs[0]);
    run_folds(plan, &table, arena);
    run_projection(plan, &table, arena);
    buffer_release(&logs[0]);
    buffer_release(&logs[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const parameters[] = {"n=7", "d=2026-01-31", "s=a"};
    error_clear();
    error_locate((struct position){});
    note_silence(true);
    decimal_start();
    memory_set_limit(256 * MIB, MIB);
    struct arena arena = {};
    char *rest =
        arena_string(&arena, (struct span){(const char *)data, size_min(size, LONGEST_INPUT)});
    const char *lines[OPTIONS];
    for (size_t i = 0; i < OPTIONS; i++) {
        lines[i] = strsep(&rest, "\n");
        lines[i] = lines[i] && *lines[i] ? lines[i] : nullptr;
    }
    struct query query = {.filters = {lines[0] != nullptr, &lines[0]},
                          .groups = {lines[1] != nullptr, &lines[1]},
                          .aggregates = {lines[2] != nullptr, &lines[2]},
                          .parameters = {COUNT_OF(parameters), parameters},
                          .having = lines[3],
                          .sort = lines[4],
                          .limit = NO_LIMIT};
    bool fits = query_fits(&query, table_header);
    struct plan *plan = plan_new(&query, table_header, false);
    if (plan ? !fits : !failed())
        abort();
    if (plan)
        run_plan(plan, &arena);
    plan_free(plan);
    arena_release(&arena);
    return 0;
}
