/* `groupx partition`: deals rows out to files so that equal keys share one. */
#pragma once

#include "spill/reading.h"

enum partition_method {
    PARTITION_BY_HASH,
    PARTITION_BY_BOUNDS,
    PARTITION_BY_SAMPLE,
};

struct partitioning {
    enum partition_method method;
    size_t parts;
    const struct value *bounds; /* the first keys at which the second and later parts start */
    struct part_opener *files;

    /* Called between the last row and the first file. */
    bool (*end_reading)(void *context);
    void *context;
};

bool rows_partition(const struct plan *plan, const struct spill_options *options,
                    struct cursor_maker cursors, struct row_judge *judge,
                    const struct partitioning *partitioning);
