/* Where result rows go, whatever their format. Threads turn rows into bytes side by side; the bytes
 * are then written one stretch at a time, in order. outlet.h does that bookkeeping. */
#pragma once

#include "engine/base/threads.h"
#include "engine/batch.h"

struct sink {
    /* From any thread: appends the rows to `out`. No cell is an error. */
    void (*encode)(struct sink *sink, const struct rows *rows, struct buffer *out);

    /* Optional: write() for a sink with slow work, such as compressing. It passes `turns` on,
     * unless that is null, as soon as the next stretch may come, and does that work afterwards. */
    bool (*write_and_pass)(struct sink *sink, struct span stretch, struct turns *turns);

    /* From one thread at a time, in order. A stretch is whole results of encode(), never empty. */
    bool (*write)(struct sink *sink, struct span stretch);

    /* Writes what follows the last row. */
    bool (*finish)(struct sink *sink);
    void (*free)(struct sink *sink);
};

struct result_columns {
    struct names names;
    size_t key_count; /* the leading columns that are keys */
};

/* Opens the sink once the columns are known, which for a pivot is only after the merge. */
struct sink_opener {
    struct sink *(*open)(struct sink_opener *opener, const struct result_columns *columns);
};

/* Opens numbered files, from any thread. Finishing such a sink also closes its file. */
struct part_opener {
    struct sink *(*open)(struct part_opener *opener, size_t part);
};
