/* The k-way merge: entries of any number of runs, in key order. */
#pragma once

#include "spill/block.h"

/* A deeper tree would no longer fit in the nearest caches. */
#define MERGE_MOST_SOURCES 512

/* Keys from `low` up to but not including `high`. An empty bound is no bound. Bounds need not be
 * whole keys, and are followed by READ_SLACK. */
struct key_range {
    struct span low;
    struct span high;
};

struct merged {
    struct entry entry;
    bool repeats_key; /* the entry before had the same key */
};

/* The entries that are ready to be handed out. The rest of a merge is private. */
struct merge {
    const struct merged *next;
    const struct merged *end;
};

/* Borrows the sources and the bounds. A source may start anywhere before the range. */
struct merge *merge_new(struct block_source *const *sources, size_t count, struct key_range range);
void merge_free(struct merge *merge);

bool merge_refill(struct merge *merge);

/* False at the end or after a failure. Equal keys come in no particular order. The entry lives
 * until the next call. */
static inline bool merge_next(struct merge *merge, struct merged *merged)
{
    if (UNLIKELY(merge->next == merge->end) && !merge_refill(merge))
        return false;
    *merged = *merge->next++;
    return true;
}
