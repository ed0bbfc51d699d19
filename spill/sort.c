#include "spill/sort.h"

#include <stdlib.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "engine/base/threads.h"
#include "spill/ranges.h"

/* What a thread needs outside its sorter's share: zstd, and blocks on their way in and out. */
#define THREAD_OVERHEAD (BLOCK_CODEC_FOOTPRINT + 8 * BLOCK_SIZE)

/* More ranges even out the threads' finishing times; each costs opening every run. */
#define RANGES_PER_THREAD 16

/* The disk space of merged ranges is given back in steps of this many times the sort's memory. Some
 * file systems first write out what is to go, which a short spill should be spared. */
#define DISCARD_STEP 8

/* Runs that are all in memory are given back in steps of this much. */
#define RESIDENT_DISCARD_STEP (8 * MIB)

#define NO_RANGE SIZE_MAX

/* Keeps the sorters of different threads in different cache lines. */
struct lane {
    struct sorter sorter;
    size_t range; /* that it drains, or NO_RANGE */
    char padding[CACHE_LINE];
};

struct sort {
    struct sort_options options;
    struct store *store;
    struct buffer runs; /* struct run, once sealed */
    size_t merged;      /* of the smallest runs, in the pass under way */
    size_t merges;
    atomic_size_t next_task;
    pthread_mutex_t lock; /* over the lanes' ranges */
    pthread_cond_t range_ended;
    size_t lane_count;
    struct lane lanes[];
};

struct draining {
    struct sort *sort;
    struct buffer bounds; /* struct span */
    enum run_fate fate;   /* within a range */
    size_t discard_step;  /* in ranges */
    size_t discarded;     /* the ranges before this; under the sort's lock */
    range_consumer *consume;
    void *context;
};

static size_t run_count(const struct sort *sort)
{
    return sort->runs.size / sizeof(struct run);
}

static struct run *runs_of(const struct sort *sort)
{
    return (struct run *)(void *)sort->runs.data;
}

struct sort *sort_new(const struct sort_options *options)
{
    struct sort *sort = memory_zeroed(1, sizeof *sort + options->threads * sizeof(struct lane));
    if (!sort)
        return nullptr;
    sort->options = *options;
    pthread_mutex_init(&sort->lock, nullptr);
    pthread_cond_init(&sort->range_ended, nullptr);
    sort->store = store_new(options->temp_directory);
    size_t share = size_max(options->memory / options->threads, SORT_THREAD_MEMORY);
    for (; sort->lane_count < options->threads; sort->lane_count++) {
        struct sorter_options sorter = {
            .store = sort->store,
            .memory = share - THREAD_OVERHEAD,
            .threads = options->threads,
            .combiner = options->combiner_new ? options->combiner_new(options->context) : nullptr,
            .most = options->most,
            .always_spills = options->always_spills,
            .witness = options->witness,
        };
        sorter_init(sort_sorter(sort, sort->lane_count), &sorter);
        sort->lanes[sort->lane_count].range = NO_RANGE;
    }
    if (!failed())
        return sort;
    sort_free(sort);
    return nullptr;
}

void sort_free(struct sort *sort)
{
    if (!sort)
        return;
    for (size_t i = 0; i < run_count(sort); i++)
        run_release(&runs_of(sort)[i]);
    buffer_release(&sort->runs);
    for (size_t i = 0; i < sort->lane_count; i++)
        sorter_release(sort_sorter(sort, i));
    store_free(sort->store);
    pthread_cond_destroy(&sort->range_ended);
    pthread_mutex_destroy(&sort->lock);
    memory_free(sort);
}

struct sorter *sort_sorter(struct sort *sort, size_t thread)
{
    return &sort->lanes[thread].sorter;
}

bool sort_is_empty(const struct sort *sort)
{
    return !run_count(sort);
}

static bool collect_runs(struct sort *sort)
{
    for (size_t i = 0; i < sort->lane_count; i++) {
        struct buffer *runs = &sort_sorter(sort, i)->runs;
        if (!buffer_reserve(&sort->runs, runs->size))
            return false;
        buffer_append(&sort->runs, runs->data, runs->size);
        runs->size = 0;
    }
    return true;
}

static void rest_sorter(void *context, size_t thread)
{
    sorter_rest(sort_sorter(context, thread));
}

static void merge_small_runs(void *context, size_t thread)
{
    struct sort *sort = context;
    struct run *smallest = runs_of(sort) + run_count(sort) - sort->merged;
    for (size_t task; !failed_here() && (task = sort->next_task++) < sort->merges;) {
        size_t first = task * sort->merged / sort->merges;
        size_t past = (task + 1) * sort->merged / sort->merges;
        sorter_merge(sort_sorter(sort, thread), smallest + first, past - first);
    }
    sorter_rest(sort_sorter(sort, thread));
}

static int larger_first(const void *left, const void *right)
{
    uint64_t left_bytes = ((const struct run *)left)->bytes;
    uint64_t right_bytes = ((const struct run *)right)->bytes;
    return (left_bytes < right_bytes) - (left_bytes > right_bytes);
}

static size_t fan_in(struct sort *sort)
{
    size_t footprint = 0;
    for (size_t i = 0; i < run_count(sort); i++)
        footprint = size_max(footprint, runs_of(sort)[i].reading_footprint);
    return sorter_fan_in(sort_sorter(sort, 0), footprint);
}

/* Two runs of huge entries can take more than a thread's share, so then fewer threads merge. */
static size_t merging_threads(struct sort *sort, size_t threads)
{
    return fan_in(sort) > 2 ? threads : 1;
}

/* Rewrites as few of the smallest runs as will do, in enough merges to busy every thread. */
static bool reduce_runs(struct sort *sort)
{
    size_t count = run_count(sort);
    size_t width = fan_in(sort);
    size_t excess = count - width;
    size_t needed = (excess + width - 2) / (width - 1);
    size_t threads = merging_threads(sort, sort->lane_count);
    sort->merges = size_min(size_max(needed, size_min(threads, excess)), count / 2);
    sort->merged = size_min(size_min(excess + sort->merges, sort->merges * width), count);
    sort->next_task = 0;
    qsort(sort->runs.data, count, sizeof(struct run), larger_first);
    threads_run(size_min(threads, sort->merges), merge_small_runs, sort);
    if (failed_here())
        return false;
    sort->runs.size -= sort->merged * sizeof(struct run);
    return collect_runs(sort);
}

bool sort_seal(struct sort *sort)
{
    threads_run(sort->lane_count, rest_sorter, sort);
    if (failed_here() || !collect_runs(sort))
        return false;
    while (run_count(sort) > fan_in(sort)) {
        if (!reduce_runs(sort))
            return false;
    }
    return true;
}

bool sort_open(struct sort *sort, size_t thread, struct key_range range, struct run_merge *merge)
{
    return run_merge_init(merge, &sort_sorter(sort, thread)->access, runs_of(sort), run_count(sort),
                          range, RUNS_KEPT);
}

/* Ends the thread's range, and returns its next if it wants one. */
static size_t change_range(struct sort *sort, size_t thread, bool wants_next)
{
    pthread_mutex_lock(&sort->lock);
    size_t range = wants_next ? sort->next_task++ : NO_RANGE;
    sort->lanes[thread].range = range;
    pthread_cond_broadcast(&sort->range_ended);
    pthread_mutex_unlock(&sort->lock);
    return range;
}

void sort_await_earlier_ranges(struct sort *sort, size_t thread)
{
    pthread_mutex_lock(&sort->lock);
    for (size_t other = 0; other < sort->lane_count; other++) {
        while (sort->lanes[other].range < sort->lanes[thread].range)
            pthread_cond_wait(&sort->range_ended, &sort->lock);
    }
    pthread_mutex_unlock(&sort->lock);
}

static struct key_range range_at(const struct draining *draining, size_t index)
{
    const struct span *bounds = (const void *)draining->bounds.data;
    struct key_range range = {};
    if (index)
        range.low = bounds[index - 1];
    if (index < draining->bounds.size / sizeof *bounds)
        range.high = bounds[index];
    return range;
}

/* The result then takes the place of the runs, in memory or on the disk. */
static void discard_ended_ranges(struct draining *draining, size_t thread)
{
    struct sort *sort = draining->sort;
    pthread_mutex_lock(&sort->lock);
    size_t first = draining->discarded;
    size_t past = NO_RANGE;
    for (size_t i = 0; i < sort->lane_count; i++)
        past = size_min(past, sort->lanes[i].range);
    bool is_due = past >= first + draining->discard_step;
    draining->discarded = is_due ? past : first;
    pthread_mutex_unlock(&sort->lock);
    for (size_t i = 0; is_due && i < run_count(sort); i++)
        run_discard(&sort_sorter(sort, thread)->access, &runs_of(sort)[i],
                    range_at(draining, first).low, range_at(draining, past).low);
}

static void drain_ranges(void *context, size_t thread)
{
    struct draining *draining = context;
    struct sort *sort = draining->sort;
    size_t bound_count = draining->bounds.size / sizeof(struct span);
    struct run_merge input = {};
    bool going = true;
    for (size_t index; (index = change_range(sort, thread, going)) <= bound_count;) {
        struct key_range range = range_at(draining, index);
        /* Of two ranges that fail, the earlier one is reported. */
        error_locate((struct position){0, index + 1});
        discard_ended_ranges(draining, thread);
        bool is_open = input.merge
                           ? run_merge_seek(&input, runs_of(sort), range)
                           : run_merge_init(&input, &sort_sorter(sort, thread)->access,
                                            runs_of(sort), run_count(sort), range, draining->fate);
        going =
            draining->consume(draining->context, thread, index, is_open ? input.merge : nullptr) &&
            is_open;
        stats_add(STAT_RANGES_DONE, 1);
    }
    run_merge_release(&input);
    change_range(sort, thread, false);
}

bool sort_drain(struct sort *sort, size_t threads, size_t range_bytes, range_consumer *consume,
                void *context)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < run_count(sort); i++)
        bytes += runs_of(sort)[i].bytes;
    threads = merging_threads(sort, threads);
    size_t wanted = threads > 1 ? size_max(threads * RANGES_PER_THREAD, bytes / range_bytes) : 1;
    struct draining draining = {.sort = sort, .consume = consume, .context = context};
    bool done =
        ranges_choose(runs_of(sort), run_count(sort), wanted, &sort->options, &draining.bounds);
    size_t ranges = draining.bounds.size / sizeof(struct span) + 1;
    size_t steps = store_has_file(sort->store) ? bytes / DISCARD_STEP / sort->options.memory
                                               : bytes / RESIDENT_DISCARD_STEP;
    draining.fate = steps > 1 && ranges == 1 ? RUNS_CONSUMED : RUNS_KEPT;
    draining.discard_step = ranges / size_max(steps, 1) + 1;
    stats_add(STAT_RANGES_TOTAL, ranges);
    sort->next_task = 0;
    done = done && threads_run(size_min(threads, ranges), drain_ranges, &draining);
    buffer_release(&draining.bounds);
    return done;
}
