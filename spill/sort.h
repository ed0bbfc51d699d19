/* The external sort that everything beyond memory rests on: each thread feeds a sorter, and their
 * runs are then merged, a key range to a thread.
 *
 * Call order: new, add through the sorters, seal, then drain. */
#pragma once

#include "spill/run_merge.h"
#include "spill/sorter.h"

/* The least `memory` for each thread. */
#define SORT_THREAD_MEMORY (1536 * KIB)

struct sort_options {
    size_t threads;
    size_t memory;
    const char *temp_directory;
    uint64_t most; /* only this many of the smallest keys matter; zero for all */
    bool always_spills;
    struct run_witness *witness;

    /* Optional: makes one thread's combiner. A merge may still yield a key more than once. */
    struct combiner *(*combiner_new)(const void *context);

    /* Optional: how much of a key's start names what must stay within one range. */
    size_t (*group_size)(const void *context, struct span key);
    const void *context;
};

struct sort *sort_new(const struct sort_options *options);
void sort_free(struct sort *sort);

struct sorter *sort_sorter(struct sort *sort, size_t thread);

/* Ends the adding, and merges runs until one merge can take them all. */
bool sort_seal(struct sort *sort);

bool sort_is_empty(const struct sort *sort);

/* Opens one range of a sealed sort, for this thread alone. Release it in any case. */
bool sort_open(struct sort *sort, size_t thread, struct key_range range, struct run_merge *merge);

/* Takes the entries of one key range. Ranges are numbered 0, 1, 2, ... in key order, and each
 * thread gets its ranges in rising order. `merge` is null if the range could not be opened. */
typedef bool range_consumer(void *context, size_t thread, uint64_t range, struct merge *merge);

/* Runs `consume` on `threads` threads, at most those of the options. Ranges hold about
 * `range_bytes` of blocks; one thread gets a single range. The runs cannot be read again. */
bool sort_drain(struct sort *sort, size_t threads, size_t range_bytes, range_consumer *consume,
                void *context);

/* For a consumer that needs more than its share of memory: waits until all earlier ranges have
 * ended, so that only one such consumer goes on at a time. */
void sort_await_earlier_ranges(struct sort *sort, size_t thread);
