/* A merge over stored runs, with the readers that it needs. */
#pragma once

#include "spill/merge.h"
#include "spill/run.h"

struct run_merge {
    struct merge *merge;
    size_t count;
    struct run_reader *readers;
    struct block_source **sources;
};

enum run_fate {
    RUNS_KEPT,
    RUNS_CONSUMED, /* their space is given back as they are read */
};

/* Release it whether or not this succeeds. */
bool run_merge_init(struct run_merge *merge, struct store_access *access, const struct run *runs,
                    size_t count, struct key_range range, enum run_fate fate);

/* Goes on to another range of the same runs, with the buffers that it has. */
bool run_merge_seek(struct run_merge *merge, const struct run *runs, struct key_range range);
void run_merge_release(struct run_merge *merge);
