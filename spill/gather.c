#include "spill/gather.h"

#include <math.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "engine/group/table.h"
#include "engine/row_batch.h"

/* The table is judged on stretches of this many rows, once it holds this many groups. */
#define TRIAL_ROWS (64 * KIB)

/* Hashing beats sorting up to this many keys, or this many for each row. */
#define HASHABLE_GROUPS 1e6
#define HASHABLE_SHARE 0.6

/* Fewer groups than this stay in cache whether they are in use or not. */
#define IDLE_GROUPS (16 * KIB)
#define REVISIT_STRIDE 16

/* Rows that go past the table, at least, before it gets another trial. */
#define FEWEST_BYPASSED (8 * MIB)

/* A trial takes this share of the rows so far, and is only worth it before some times as many. */
#define TRIAL_SHARE 16
#define TRIALS_TO_COME 4

struct gather {
    struct gather_options options;
    const struct plan *plan;
    struct table *table;
    bool has_unloaded;

    uint64_t rows_seen;
    uint64_t bypass_until; /* in rows seen */
    uint64_t rows_in_table;
    uint64_t trial_rows;
    size_t groups_before_trial;
    bool has_revisited; /* in this trial, a row was seen to join a group from long before */

    char *caches; /* of all the states, one after another */
    size_t cache_size;
    uint64_t cache_generation;
    struct position stretch;
    bool is_in_stretch;

    /* For one batch. */
    struct vector *keys;
    struct vector *inputs;
    const struct vector **input_list;
    struct value *all_cells; /* the key of a subtotal */
    char *loose_records;     /* for rows that go past the table */
    struct arena loose_arena;
    struct arena scratch;
    char *records[BATCH_ROWS];
};

/* Some rows of a batch. */
struct slice {
    const struct scanned *scanned;
    size_t first;
    size_t count;
};

static size_t cache_size_of(const struct plan *plan)
{
    size_t size = 0;
    for (size_t i = 0; i < plan->state_count; i++)
        size += plan->states[i].type->cache_size;
    return size;
}

size_t gather_footprint(const struct plan *plan)
{
    size_t row = plan->state_size + 2 * plan->key_count * sizeof(struct value);
    return cache_size_of(plan) + plan->batch_rows * row + 128 * KIB;
}

struct gather *gather_new(const struct gather_options *options)
{
    const struct plan *plan = options->format->plan;
    struct gather *gather = memory_zeroed(1, sizeof *gather);
    if (!gather)
        return nullptr;
    size_t inputs = 0;
    for (size_t i = 0; i < plan->state_count; i++)
        inputs = size_max(inputs, plan->states[i].input_count);
    gather->options = *options;
    gather->options.memory -= size_min(gather_footprint(plan), options->memory / 2);
    gather->plan = plan;
    gather->cache_size = cache_size_of(plan);
    gather->table = table_new(plan);
    gather->caches = memory_zeroed(gather->cache_size, 1);
    gather->keys = memory_zeroed(plan->key_count, sizeof *gather->keys);
    gather->inputs = memory_zeroed(inputs, sizeof *gather->inputs);
    gather->input_list = memory_zeroed(inputs, sizeof(struct vector *));
    size_t all_cells = plan->query->rollup ? plan->batch_rows : 0;
    gather->all_cells = memory_zeroed(all_cells, sizeof *gather->all_cells);
    if (failed_here()) {
        gather_free(gather);
        return nullptr;
    }
    for (size_t i = 0; i < inputs; i++)
        gather->input_list[i] = &gather->inputs[i];
    for (size_t i = 0; i < all_cells; i++)
        gather->all_cells[i].kind = KIND_ALL;
    return gather;
}

void gather_free(struct gather *gather)
{
    if (!gather)
        return;
    table_free(gather->table);
    memory_free(gather->caches);
    memory_free(gather->keys);
    memory_free(gather->inputs);
    memory_free((void *)gather->input_list);
    memory_free(gather->all_cells);
    memory_free(gather->loose_records);
    arena_release(&gather->loose_arena);
    arena_release(&gather->scratch);
    memory_free(gather);
}

static struct vector vector_from(struct slice slice, size_t index)
{
    struct vector vector = *slice.scanned->vectors[index];
    vector.cells += slice.first;
    vector.codes = vector.dictionary ? vector.codes + slice.first : nullptr;
    return vector;
}

static void update_states(struct gather *gather, struct slice slice, struct arena *arena,
                          char *caches)
{
    bool is_one_group = !gather->plan->key_count && arena == table_arena(gather->table);
    for (size_t i = 0; i < gather->plan->state_count; i++) {
        const struct state *state = &gather->plan->states[i];
        for (size_t input = 0; input < state->input_count; input++)
            gather->inputs[input] = vector_from(slice, state->inputs[input]);
        state->type->update(&(struct update){
            .state = state,
            .count = slice.count,
            .records = gather->records,
            .is_one_group = is_one_group,
            .inputs = gather->input_list,
            .position = slice.scanned->batch.position,
            .rows = slice.scanned->rows + slice.first,
            .stretch = gather->stretch,
            .arena = arena,
            .scratch = &gather->scratch,
            .cache = caches,
        });
        caches = caches ? caches + state->type->cache_size : nullptr;
    }
    arena_reset(&gather->scratch);
}

/* Makes each row a group of its own; sorting brings equal keys together. */
static bool add_past_table(struct gather *gather, struct slice slice)
{
    const struct plan *plan = gather->plan;
    if (!gather->loose_records)
        gather->loose_records = memory_alloc(plan->batch_rows * plan->state_size);
    if (!gather->loose_records)
        return false;
    memset(gather->loose_records, 0, slice.count * plan->state_size);
    for (size_t row = 0; row < slice.count; row++)
        gather->records[row] = gather->loose_records + row * plan->state_size;
    for (size_t key = 0; key < plan->key_count; key++)
        vector_flatten(&gather->keys[key], slice.count);
    arena_reset(&gather->loose_arena);
    update_states(gather, slice, &gather->loose_arena, nullptr);
    struct rows keys = {slice.count, plan->key_count, gather->keys};
    return group_entries_add(gather->options.format, &keys, gather->records, &gather->loose_arena,
                             gather->options.sorter);
}

static bool unload_some(struct gather *gather, size_t first, struct row_batch *keys)
{
    const struct plan *plan = gather->plan;
    row_batch_clear(keys);
    keys->count = size_min(table_count(gather->table) - first, keys->capacity);
    for (size_t row = 0; row < keys->count; row++) {
        gather->records[row] = table_record(gather->table, first + row);
        for (size_t key = 0; key < plan->key_count; key++)
            row_batch_set(keys, row, key, table_key(plan, gather->records[row], key));
    }
    struct rows rows = row_batch_rows(keys);
    bool is_added = group_entries_add(gather->options.format, &rows, gather->records,
                                      table_arena(gather->table), gather->options.sorter);
    table_discard(gather->table, first, first + keys->count);
    return is_added;
}

static void start_trial(struct gather *gather)
{
    gather->trial_rows = 0;
    gather->groups_before_trial = table_count(gather->table);
    gather->has_revisited = false;
}

bool gather_unload(struct gather *gather)
{
    struct row_batch keys;
    size_t count = table_count(gather->table);
    bool done = row_batch_init(&keys, gather->plan->key_count, size_min(count, BATCH_ROWS));
    for (size_t first = 0; done && first < count; first += keys.count)
        done = unload_some(gather, first, &keys);
    row_batch_release(&keys);
    if (!gather->options.format->bag_stays)
        table_clear(gather->table);
    gather->has_unloaded = true;
    gather->rows_in_table = 0;
    start_trial(gather);
    return done;
}

/* This thread's rows in all, as far as the size of the input tells. */
static double expected_rows(const struct gather *gather)
{
    double share_read = (double)stats_get(STAT_BYTES_READ) / (double)stats_get(STAT_BYTES_TOTAL);
    return (double)gather->rows_seen / (share_read > 0 && share_read < 1 ? share_read : 1);
}

/* If a share h of the rows hit a table of g groups, there are about g / h keys. A table that will
 * be that large costs more than sorting, unless many rows are to come. The first rows may all be
 * new only because the keys come round in a cycle, so a longer input gets a longer trial. */
static bool is_hashing_useless(const struct gather *gather)
{
    size_t groups = table_count(gather->table);
    double hits = (double)(gather->trial_rows - (groups - gather->groups_before_trial));
    double hashable = fmax(HASHABLE_GROUPS, expected_rows(gather) * HASHABLE_SHARE);
    return groups >= size_max(TRIAL_ROWS, gather->rows_seen / TRIAL_SHARE) &&
           (double)groups * (double)gather->trial_rows > hashable * hits;
}

/* Where equal keys come together, as in sorted input, the old groups only crowd the cache. Bags
 * are better left, since they may never have to be sorted. */
static bool are_old_groups_idle(const struct gather *gather)
{
    size_t groups = table_count(gather->table);
    size_t new_groups = groups - gather->groups_before_trial;
    return !gather->has_revisited && gather->groups_before_trial >= IDLE_GROUPS &&
           !gather->options.format->has_bags && new_groups < gather->trial_rows / 4 * 3;
}

static bool start_bypass(struct gather *gather)
{
    uint64_t until = gather->rows_seen + size_max(FEWEST_BYPASSED, gather->rows_seen);
    uint64_t worthwhile = until + until / TRIAL_SHARE * TRIALS_TO_COME;
    double expected = expected_rows(gather);
    bool ends_soon = expected > (double)gather->rows_seen && expected < (double)worthwhile;
    gather->bypass_until = ends_soon ? worthwhile : until;
    return gather_unload(gather);
}

static bool end_trial(struct gather *gather)
{
    if (is_hashing_useless(gather))
        return start_bypass(gather);
    if (are_old_groups_idle(gather))
        return gather_unload(gather);
    start_trial(gather);
    return true;
}

static bool review_table(struct gather *gather)
{
    size_t groups = table_count(gather->table);
    uint64_t buffer_rows = gather->options.buffer_rows;
    if (buffer_rows && groups >= buffer_rows)
        return gather_unload(gather) && sorter_flush(gather->options.sorter);
    if (table_footprint(gather->table) <= gather->options.memory)
        return buffer_rows || gather->trial_rows < TRIAL_ROWS || end_trial(gather);
    bool has_few_hits = gather->rows_in_table < groups + groups / 4;
    return has_few_hits && !buffer_rows ? start_bypass(gather) : gather_unload(gather);
}

/* A few rows of each batch tell. */
static void look_for_revisits(struct gather *gather, size_t count)
{
    if (gather->has_revisited || gather->groups_before_trial < IDLE_GROUPS)
        return;
    const char *recent = table_record(gather->table, gather->groups_before_trial / 2);
    for (size_t row = 0; row < count; row += REVISIT_STRIDE)
        gather->has_revisited |= gather->records[row] < recent;
}

static bool add_to_table(struct gather *gather, struct slice slice)
{
    if (!table_find(gather->table, gather->keys, slice.count, gather->records))
        return false;
    if (gather->cache_generation != table_generation(gather->table))
        memset(gather->caches, 0, gather->cache_size);
    gather->cache_generation = table_generation(gather->table);
    update_states(gather, slice, table_arena(gather->table), gather->caches);
    gather->rows_in_table += slice.count;
    gather->trial_rows += slice.count;
    look_for_revisits(gather, slice.count);
    return review_table(gather);
}

/* Keys from `kept` up to but not including `kept_again` read as (all). */
static bool add_level(struct gather *gather, struct slice slice, size_t kept, size_t kept_again)
{
    const struct plan *plan = gather->plan;
    struct vector all = {.cells = gather->all_cells, .kinds = KIND_BIT(KIND_ALL)};
    for (size_t key = 0; key < plan->key_count; key++) {
        bool is_kept = key < kept || key >= kept_again;
        gather->keys[key] = is_kept ? vector_from(slice, plan->keys[key].input) : all;
    }
    gather->rows_seen += slice.count;
    if (gather->rows_seen <= gather->bypass_until)
        return add_past_table(gather, slice);
    return add_to_table(gather, slice);
}

/* A rollup adds each row again for each subtotal. With a pivot, subtotals are spread too. */
static bool add_slice(struct gather *gather, struct slice slice)
{
    const struct query *query = gather->plan->query;
    size_t count = gather->plan->key_count;
    bool added = add_level(gather, slice, count, count);
    for (size_t kept = 0; added && query->rollup && kept < count; kept++) {
        added = add_level(gather, slice, kept, count);
        if (added && query->pivot && kept + 1 < count)
            added = add_level(gather, slice, kept, count - 1);
    }
    return added;
}

bool gather_add(struct gather *gather, const struct scanned *scanned)
{
    if (!gather->is_in_stretch || gather->stretch.input != scanned->batch.position.input)
        gather->stretch = scanned->batch.position;
    gather->is_in_stretch = !scanned->batch.ends_piece;
    size_t step = gather->options.buffer_rows ? gather->options.buffer_rows : BATCH_ROWS;
    for (size_t first = 0; first < scanned->count; first += step) {
        if (!add_slice(gather,
                       (struct slice){scanned, first, size_min(scanned->count - first, step)}))
            return false;
    }
    return true;
}

bool gather_absorb(struct gather *gather, struct row_batch *keys, struct reader *payloads,
                   uint64_t shift)
{
    if (!table_find(gather->table, keys->columns, keys->count, gather->records))
        return false;
    const struct plan *plan = gather->plan;
    struct absorption absorption = {table_arena(gather->table), shift};
    for (const struct state *state = plan->states; state < plan->states + plan->state_count;
         state++) {
        for (size_t row = 0, count = keys->count; row < count; row++)
            state->type->absorb(state, gather->records[row] + state->offset, &payloads[row],
                                &absorption);
    }
    if (!readers_have_ended(payloads, keys->count))
        return group_entry_damaged();
    return table_footprint(gather->table) <= gather->options.memory || gather_unload(gather);
}

struct gather_holdings gather_holdings(const struct gather *gather)
{
    const struct plan *plan = gather->plan;
    struct gather_holdings holdings = {gather->has_unloaded, table_count(gather->table),
                                       table_footprint(gather->table), 0};
    for (size_t i = 0; i < plan->state_count; i++) {
        const struct state *state = &plan->states[i];
        for (size_t group = 0; state->type->has_bag && group < table_count(gather->table);
             group++) {
            const struct bag *bag = (void *)(table_record(gather->table, group) + state->offset);
            holdings.largest_bag = size_max(holdings.largest_bag, bag->count);
        }
    }
    return holdings;
}
