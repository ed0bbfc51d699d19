/* Many partials of one query mostly hold the same keys. Finding those in a table is then quicker
 * than a deep merge, and keeps one entry of a group rather than all. */
#pragma once

#include "spill/gather.h"

/* One thread's. Set `gather` and `plan`, and zero the rest. Without a gather it pools nothing. */
struct pool {
    struct gather *gather;
    const struct plan *plan;
    uint64_t entries;
    size_t partials;

    /* What the pool leaves of a partial. */
    struct block_source rest;
    struct block_source *blocks;
    struct span first_block;
};

/* Whether it is worth trying for a thread that will load this many partials. */
bool pool_may_help(const struct group_format *format, size_t partials);

/* Unites a partial's groups with the table's for as long as that pays, adding `shift` to the input
 * of their positions. Returns the blocks that it has left, or null after the last or a failure. */
struct block_source *pool_skim(struct pool *pool, struct block_source *blocks, uint64_t shift);
