/* One thread's gathering of rows into groups, and the policy around its table: when to unload it
 * into the sorter, and when to go past it because nearly every key is new. */
#pragma once

#include "engine/plan/scan.h"
#include "spill/group_entry.h"

struct gather_options {
    const struct group_format *format;
    struct sorter *sorter;
    size_t memory;        /* with gather_footprint() */
    uint64_t buffer_rows; /* also unload, into a run of its own, at this many groups */
};

struct gather *gather_new(const struct gather_options *options);
void gather_free(struct gather *gather);

/* Memory that a gather takes besides its table's groups. */
size_t gather_footprint(const struct plan *plan);

bool gather_add(struct gather *gather, const struct scanned *scanned);

/* Unites saved groups, which have no bags, with the table's. `shift` is as in struct absorption. */
bool gather_absorb(struct gather *gather, struct row_batch *keys, struct reader *payloads,
                   uint64_t shift);

/* Hands every group in the table to the sorter. If bags stay, their arena is kept, and the gather
 * is then only to be freed. */
bool gather_unload(struct gather *gather);

struct gather_holdings {
    bool has_unloaded; /* some group is in the sorter already */
    size_t groups;
    size_t footprint;
    uint64_t largest_bag; /* in items */
};

struct gather_holdings gather_holdings(const struct gather *gather);
