/* A cursor over the pieces of a Parquet file. A piece is a row group, or part of a long one. */
#pragma once

#include <pthread.h>

#include "formats/parquet/convert.h"

/* What the readers of one file share. */
struct parquet_scan {
    const struct parquet_file *file;
    const struct demand *demand;
    const size_t *columns; /* for each demanded column its field, or COLUMN_ABSENT */
    uint64_t input;
    size_t reader_memory;
    bool counts_progress; /* unless the stream did, as it was spooled */

    size_t *slots; /* for each field its index in `rules` and `walk.chunks`, or SIZE_MAX */
    struct parquet_rule *rules;
    size_t rule_count;

    pthread_mutex_t lock; /* guards the rest */
    struct parquet_walk walk;
    struct column_range *ranges;
    uint64_t rows_left; /* of the walk's row group, to hand out */
    uint64_t piece_count;
    bool has_failed;
};

/* Whether statistics leave it open that the filter keeps a row of the walk's row group. */
bool parquet_scan_may_match(const struct parquet_scan *scan, struct parquet_walk *walk);

/* Before any reader: looks at the file's first rows. Unless `has_notation`, that settles each text
 * column's notation. Sets `footprint` to about the memory that one reader takes. */
bool parquet_scan_sample(struct parquet_scan *scan, bool has_notation, size_t *footprint);

struct cursor *parquet_reader_new(struct parquet_scan *scan);
