/* The footer of a Parquet file. Only its schema is kept in memory; the row groups, of which there
 * may be any number, are read from the file one after another. */
#pragma once

#include "formats/parquet/schema.h"

struct parquet_file {
    const char *name;
    int descriptor;
    uint64_t size;
    uint64_t footer_start;
    uint64_t row_groups_start; /* of the first one's description */
    size_t row_group_count;
    uint64_t rows;
    const char *created_by; /* or null */
    struct parquet_schema schema;
    struct arena arena;
};

/* One column's part of a row group. */
struct parquet_chunk {
    uint64_t start;
    uint64_t end;
    enum page_codec codec; /* CODEC_COUNT if unknown */
    const char *obstacle;  /* why it cannot be read, to follow the column's name; or null */
    int64_t values;
    int64_t nulls;   /* negative if unknown */
    struct span low; /* plain values; no `data` where they are unknown or cannot be trusted */
    struct span high;
};

/* A walk over the row groups. */
struct parquet_walk {
    const struct parquet_file *file;
    const size_t *slots; /* for each field its index in `chunks`, or SIZE_MAX if it is not wanted */
    struct parquet_chunk *chunks;
    size_t taken; /* row groups so far, this one included */
    uint64_t first_row;
    uint64_t rows;
    struct thrift thrift;
    struct arena arena; /* lives until the next step */
};

/* Borrows the name and the descriptor. Release it even after a failure. */
bool parquet_file_init(struct parquet_file *file, const char *name, int descriptor, uint64_t size);
void parquet_file_release(struct parquet_file *file);

/* Release it even after a failure. */
bool parquet_walk_init(struct parquet_walk *walk, const struct parquet_file *file,
                       const size_t *slots, size_t slot_count);
void parquet_walk_release(struct parquet_walk *walk);

/* Describes the next row group, of which there must be one. */
bool parquet_walk_step(struct parquet_walk *walk);

/* Steps to the first row group that has rows, if there is one. */
bool parquet_walk_to_rows(struct parquet_walk *walk);
