/* Group-by of any size: each thread's table overflows into sorted runs, and one merge of the runs
 * gives the results.
 *
 * Call order: new, read, then write. */
#pragma once

#include "engine/plan/plan.h"

struct spill_options {
    size_t threads;
    size_t memory;        /* for tables, runs and merging on all threads together */
    uint64_t buffer_rows; /* also spill at this many groups; zero for never */
    const char *temp_directory;
};

/* Makes the cursor of one thread. */
struct cursor_maker {
    struct cursor *(*make)(void *context);
    void *context;
};

/* The least `memory` that one thread can work in. */
size_t groupby_thread_memory(const struct plan *plan);

/* Borrows its arguments. */
struct groupby *groupby_new(const struct plan *plan, const struct spill_options *options);
void groupby_free(struct groupby *groupby);

bool groupby_read(struct groupby *groupby, struct cursor_maker cursors, struct row_judge *judge);

/* Merges, finishes, applies --having, --pivot, --sort and --limit, and opens, fills, finishes and
 * frees the sink. */
bool groupby_write(struct groupby *groupby, struct sink_opener *opener);
