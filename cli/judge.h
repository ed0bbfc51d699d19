/* What becomes of bad rows: --on-error, --max-errors and --rejects. */
#pragma once

#include "cli/options.h"
#include "engine/cursor.h"

/* Opens --rejects, if it is given. null on failure. */
struct judge *judge_new(const struct options *options);

/* Takes null too. */
void judge_free(struct judge *judge);

struct row_judge *judge_of_rows(struct judge *judge);

/* The earliest row that was skipped, as "FILE:LINE: reason". */
const char *judge_first(const struct judge *judge);

/* Counts rows that another judge skipped, which follow all those counted so far. */
bool judge_add(struct judge *judge, uint64_t count, const char *first);

/* Memory that it may come to take. */
size_t judge_footprint(const struct judge *judge);

/* After the last row: says how many were skipped, even with --quiet, and puts --rejects in place.
 */
bool judge_finish(struct judge *judge);
