/* One thread's turning of merged entries into result rows. */
#pragma once

#include "spill/group_entry.h"
#include "spill/stage.h"

/* Borrows its arguments. */
struct finisher *finisher_new(const struct group_format *format, struct stage *next, size_t thread);
void finisher_free(struct finisher *finisher);

/* For one of several that drain `sort`: before a batch of groups takes more than `share` bytes, it
 * waits for the earlier ranges. The memory plan has room for only one result of the largest size.
 */
void finisher_share(struct finisher *finisher, struct sort *sort, size_t share);

/* Adds the rows of all the groups in `merge`, or as many as are wanted, to a piece of the next
 * stage. No merge means that the job had no rows: adds their total, if the query has one. */
bool finisher_run(struct finisher *finisher, uint64_t piece, struct merge *merge);
