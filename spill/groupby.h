/* Group-by of any size: each thread's table overflows into sorted runs, and one merge of the runs
 * gives the results.
 *
 * Call order: new; read, or add saved entries to its sort; then write, or seal and save. */
#pragma once

#include "spill/gather.h"
#include "spill/reading.h"
#include "spill/sort.h"

/* The least `memory` that one thread can work in. */
size_t groupby_thread_memory(const struct plan *plan);

/* Borrows its arguments. */
struct groupby *groupby_new(const struct plan *plan, const struct spill_options *options);
void groupby_free(struct groupby *groupby);

bool groupby_read(struct groupby *groupby, struct cursor_maker cursors, struct row_judge *judge);

/* Merges, finishes, applies --having, --pivot, --sort and --limit, and opens, fills, finishes and
 * frees the sink. */
bool groupby_write(struct groupby *groupby, struct sink_opener *opener);

/* For saved partial results: the sort that holds the groups' entries, their format, and a
 * thread's table, which is null on failure. */
struct sort *groupby_sort(struct groupby *groupby);
const struct group_format *groupby_format(const struct groupby *groupby);
struct gather *groupby_gather(struct groupby *groupby, size_t thread);

/* Unloads the tables and seals the sort. Half of the memory is then free. */
bool groupby_seal(struct groupby *groupby);
