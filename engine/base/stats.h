/* Counters of the whole process, for --stats and the progress bar. Add a batch at a time. */
#pragma once

#include "engine/base/common.h"

enum counter {
    STAT_BYTES_TOTAL, /* of the inputs as stored, where known */
    STAT_BYTES_READ,
    STAT_ROWS_READ,
    STAT_ROWS_KEPT, /* past --where */
    STAT_ROWS_SKIPPED,
    STAT_ROW_GROUPS_READ,
    STAT_ROW_GROUPS_SKIPPED,
    STAT_RUNS, /* written to disk */
    STAT_BYTES_SPILLED,
    STAT_MERGE_PASSES, /* before the last one */
    STAT_RANGES_TOTAL, /* key ranges of the last merge */
    STAT_RANGES_DONE,
    STAT_GROUPS,
    STAT_ROWS_WRITTEN,
    STAT_COUNT,
};

void stats_add(enum counter counter, uint64_t amount);
uint64_t stats_get(enum counter counter);

/* From now on, processes forked from this one add to the same counters. */
bool stats_share();
