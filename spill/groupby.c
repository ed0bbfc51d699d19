/* Half of the memory is for the tables and half for the sort. Once the tables are unloaded, their
 * half goes to the stages that shape and write the result. */
#include "spill/groupby.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/threads.h"
#include "spill/finisher.h"

/* A growing cell doubles, and is then formatted or sorted. */
#define COPIES_OF_A_RESULT 8

/* More than a batch of ordinary groups takes. */
#define LEAST_FINISHING_SHARE (384 * KIB)

struct groupby_lane {
    struct gather *gather;
    struct finisher *finisher;
};

struct groupby {
    struct group_format format;
    struct spill_options options;
    struct sort *sort;
    bool is_sealed;
    bool *bag_stays;
    size_t held; /* by tables whose bags stay, and for reading those */

    struct stage *stage;
    struct groupby_lane lanes[];
};

size_t groupby_thread_memory(const struct plan *plan)
{
    size_t sorts = 1 + (plan->query->sort != nullptr) + (plan->query->pivot != nullptr);
    return size_max(sorts, 2) * SORT_THREAD_MEMORY + 2 * gather_footprint(plan);
}

struct groupby *groupby_new(const struct plan *plan, const struct spill_options *options)
{
    struct groupby *groupby =
        memory_zeroed(1, sizeof *groupby + options->threads * sizeof(struct groupby_lane));
    if (!groupby)
        return nullptr;
    groupby->format = group_format(plan);
    groupby->options = *options;
    groupby->bag_stays = memory_zeroed(plan->state_count, sizeof *groupby->bag_stays);
    groupby->sort = sort_new(&(struct sort_options){
        .threads = options->threads,
        .memory = options->memory / 2,
        .temp_directory = options->temp_directory,
        .always_spills = options->buffer_rows != 0,
        .witness = options->witness,
        .combiner_new = group_combiner_new,
        .group_size = group_key_size,
        .context = &groupby->format,
    });
    if (groupby->sort && groupby->bag_stays)
        return groupby;
    groupby_free(groupby);
    return nullptr;
}

static void free_gathers(struct groupby *groupby)
{
    for (size_t i = 0; i < groupby->options.threads; i++) {
        gather_free(groupby->lanes[i].gather);
        groupby->lanes[i].gather = nullptr;
    }
}

void groupby_free(struct groupby *groupby)
{
    if (!groupby)
        return;
    free_gathers(groupby);
    sort_free(groupby->sort);
    memory_free(groupby->bag_stays);
    memory_free(groupby);
}

struct gather *groupby_gather(struct groupby *groupby, size_t thread)
{
    struct gather **gather = &groupby->lanes[thread].gather;
    if (!*gather)
        *gather = gather_new(&(struct gather_options){
            .format = &groupby->format,
            .sorter = sort_sorter(groupby->sort, thread),
            .memory = groupby->options.memory / 2 / groupby->options.threads,
            .buffer_rows = groupby->options.buffer_rows,
        });
    return *gather;
}

static bool gather_rows(void *context, size_t thread, const struct scanned *scanned)
{
    if (!scanned)
        return true;
    struct gather *gather = groupby_gather(context, thread);
    return gather && gather_add(gather, scanned);
}

bool groupby_read(struct groupby *groupby, struct cursor_maker cursors, struct row_judge *judge)
{
    struct reading reading = {groupby->format.plan, cursors, judge, gather_rows, groupby};
    return reading_run(&reading, groupby->options.threads);
}

/* Marks the bags that every call can take unsorted; false if there is none. */
static bool mark_takeable_bags(const struct plan *plan, bool *takeable)
{
    for (size_t i = 0; i < plan->call_count; i++)
        takeable[plan->calls[i].state - plan->states] = plan->calls[i].state->type->has_bag;
    for (size_t i = 0; i < plan->call_count; i++)
        takeable[plan->calls[i].state - plan->states] &=
            plan->calls[i].aggregate->take_all != nullptr;
    return memchr(takeable, true, plan->state_count) != nullptr;
}

/* Selecting or hashing a bag's items is several times faster than sorting them, but needs all of a
 * group's items in memory. */
static void let_bags_stay(struct groupby *groupby)
{
    if (groupby->options.witness || !mark_takeable_bags(groupby->format.plan, groupby->bag_stays))
        return;
    size_t tables = 0;
    uint64_t largest_group = 0;
    for (size_t i = 0; i < groupby->options.threads; i++) {
        if (!groupby->lanes[i].gather)
            continue;
        struct gather_holdings holdings = gather_holdings(groupby->lanes[i].gather);
        if (holdings.has_unloaded)
            return;
        tables += holdings.footprint;
        largest_group += holdings.largest_bag;
    }
    bool has_keys = groupby->format.plan->key_count;
    size_t threads = groupby->options.threads;
    size_t held = tables + (has_keys ? threads : 1) * largest_group * TAKE_ALL_BYTES;
    size_t most = groupby->options.memory / 8 * 3;
    if (!tables || held > most)
        return;
    bool may_copy = largest_group >= LARGE_BAG_ITEMS && held + tables <= most;
    groupby->format.bag_stays = groupby->bag_stays;
    groupby->format.copying_threads = !may_copy ? 0 : has_keys ? 1 : threads;
    groupby->held = held + (may_copy ? tables : 0);
}

static void unload_table(void *context, size_t thread)
{
    struct groupby *groupby = context;
    struct gather *gather = groupby->lanes[thread].gather;
    if (gather && gather_unload(gather))
        sorter_rest(sort_sorter(groupby->sort, thread));
}

struct sort *groupby_sort(struct groupby *groupby)
{
    return groupby->sort;
}

const struct group_format *groupby_format(const struct groupby *groupby)
{
    return &groupby->format;
}

bool groupby_seal(struct groupby *groupby)
{
    if (groupby->is_sealed)
        return true;
    groupby->is_sealed = true;
    if (!threads_run(groupby->options.threads, unload_table, groupby))
        return false;
    if (!groupby->format.bag_stays)
        free_gathers(groupby);
    return sort_seal(groupby->sort);
}

static size_t finishing_share(const struct groupby *groupby)
{
    size_t stage_memory = groupby->options.memory / 2 - groupby->held;
    return size_max(stage_memory / groupby->options.threads / COPIES_OF_A_RESULT,
                    LEAST_FINISHING_SHARE);
}

static bool finish_range(void *context, size_t thread, uint64_t range, struct merge *merge)
{
    struct groupby *groupby = context;
    struct stage *stage = groupby->stage;
    struct finisher **finisher = &groupby->lanes[thread].finisher;
    if (!*finisher && (*finisher = finisher_new(&groupby->format, stage, thread)))
        finisher_share(*finisher, groupby->sort, finishing_share(groupby));
    bool is_whole = merge && *finisher &&
                    finisher_run(*finisher, range, sort_is_empty(groupby->sort) ? nullptr : merge);
    return stage->end_piece(stage, thread, range, is_whole);
}

/* What the later stages need is all that is left afterwards. */
static bool finish_groups(struct groupby *groupby, const struct stage_options *options)
{
    bool done = stage_drain(groupby->stage, options, groupby->sort, finish_range, groupby);
    for (size_t i = 0; i < groupby->options.threads; i++) {
        finisher_free(groupby->lanes[i].finisher);
        groupby->lanes[i].finisher = nullptr;
    }
    free_gathers(groupby);
    sort_free(groupby->sort);
    groupby->sort = nullptr;
    return done;
}

bool groupby_write(struct groupby *groupby, struct sink_opener *opener)
{
    let_bags_stay(groupby);
    if (!groupby_seal(groupby))
        return false;
    size_t memory = groupby->options.memory / 2 - groupby->held;
    struct stage_options options =
        stage_options(groupby->format.plan, &groupby->options, opener, memory);
    struct stage *stage = stages_new(&options);
    if (!stage)
        return false;
    groupby->stage = stage;
    bool done = finish_groups(groupby, &options) && stage->finish(stage);
    stage->free(stage);
    return done;
}
