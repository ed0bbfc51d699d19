/* Where a result waits, column by column, until its last row has settled the types.
 *
 * Each batch becomes a block: an entry for every column, then a segment of cells for every column.
 * One column can so be read back without the others. The bytes never leave this process. */
#pragma once

#include "engine/batch.h"
#include "formats/parquet/spool.h"
#include "formats/parquet/typing.h"

struct parquet_staging {
    size_t width;
    struct parquet_profile *profiles; /* one for each column */
    struct parquet_spool spool;
    uint64_t rows;
    uint64_t text_size; /* of all the cells that came as text */
    size_t largest_segment;
};

/* From any thread: appends a block. */
void parquet_stage(const struct rows *rows, struct buffer *out);

/* Takes whole blocks, in the order of their rows. */
bool parquet_staging_add(struct parquet_staging *staging, struct span blocks);

/* A row, as a block's offset and the rows before it in that block. Zeroed, it is the first. */
struct staged_row {
    uint64_t block;
    uint64_t skipped;
};

/* Moves `place` on by `rows`, which must leave it at a row. */
bool parquet_staging_advance(const struct parquet_staging *staging, struct staged_row *place,
                             uint64_t rows);

/* One thread's reading of one column. The caller sets the first five, again for each stretch, and
 * zeroes the rest. */
struct parquet_feed {
    const struct parquet_staging *staging;
    const struct parquet_field *field;
    size_t column;
    struct staged_row place;
    size_t rows_left;

    struct buffer scratch;
    struct arena arena;
    struct value cells[BATCH_ROWS];
};

/* The next cells, as parquet_cast() leaves them, of which there must be some. They live until the
 * next call. null on failure. */
const struct value *parquet_feed_next(struct parquet_feed *feed, size_t *count);
void parquet_feed_release(struct parquet_feed *feed);
