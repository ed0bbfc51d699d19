/* One thread's pass over the input: filters each batch, computes what the keys and states need, and
 * hands rows that cannot be computed to the judge. */
#pragma once

#include "engine/plan/plan.h"

/* The good rows of a batch, close together. It lives until the next batch. */
struct scanned {
    struct batch batch;
    size_t count;         /* may be zero */
    const uint16_t *rows; /* where each stands in the batch */

    /* No cell is an error. Only a vector that nothing but keys use may still have a dictionary. */
    struct vector *const *vectors;
};

/* Borrows its arguments. */
struct scan *scan_new(const struct plan *plan, struct cursor *cursor, struct row_judge *judge);
void scan_free(struct scan *scan);

/* False at the end, or when a failure makes going on pointless. Calls error_locate() and counts
 * rows in stats.h. */
bool scan_next(struct scan *scan, struct scanned *scanned);

/* Memory that one scan takes, apart from text that it computes. */
size_t scan_footprint(const struct plan *plan);
