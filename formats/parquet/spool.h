/* Bytes that are appended now and read later: the first in memory, the rest in a temporary file. */
#pragma once

#include "engine/base/buffer.h"

/* Set the first two and zero the rest. */
struct parquet_spool {
    const char *directory;
    size_t memory;

    struct buffer head;
    uint64_t size; /* of the head and the file together */
    bool has_file;
    int descriptor;
};

bool parquet_spool_append(struct parquet_spool *spool, struct span bytes);

/* From any thread, once nothing is being appended. The bytes are followed by READ_SLACK, and may be
 * in `scratch`. null on failure. */
const char *parquet_spool_view(const struct parquet_spool *spool, uint64_t offset, size_t size,
                               struct buffer *scratch);

void parquet_spool_release(struct parquet_spool *spool);
