/* One thread's turning of staged cells into the compressed pages of a column chunk. */
#pragma once

#include "formats/parquet/bounds.h"
#include "formats/parquet/coder.h"
#include "formats/parquet/staging.h"

/* About what a writer takes, apart from `out` and from cells longer than a page. */
#define CHUNK_WRITER_FOOTPRINT (3 * MIB)

/* What the footer says of a chunk. */
struct chunk_summary {
    const struct parquet_field *field;
    enum page_encoding encoding;
    uint64_t rows;
    uint64_t nulls;
    uint64_t size; /* before compression */
    uint64_t stored_size;
    uint64_t dictionary_size; /* as stored */
    struct parquet_bounds bounds;
};

struct chunk_writer {
    struct buffer out; /* finished pages, for the owner to take */

    /* Called after each page, so that `out` need not grow with the chunk. */
    bool (*page_added)(struct chunk_writer *writer);

    struct chunk_summary *summary;
    struct parquet_coder coder;
    uint16_t *levels; /* of the page's rows: 1, or 0 for null */
    uint16_t *codes;
    size_t page_rows;
    struct buffer values; /* of the page: words of 8 bytes, or plain byte arrays */
    struct buffer page;
    void *zstd;
    struct parquet_feed feed;
};

/* For a zeroed writer and chunks of at most `rows`. Release it even after a failure. */
bool chunk_writer_init(struct chunk_writer *writer, const struct parquet_staging *staging,
                       size_t rows);
void chunk_writer_release(struct chunk_writer *writer);

/* Writes one column from `start` on. The summary comes zeroed but for its field and rows. */
bool chunk_writer_write(struct chunk_writer *writer, size_t column, struct staged_row start,
                        struct chunk_summary *summary);

/* Appends the footer's ColumnChunk struct for a chunk that starts at `offset`. */
void chunk_summary_write(const struct chunk_summary *summary, uint64_t offset, struct buffer *out);
