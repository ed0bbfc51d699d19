/* Compressing output. Each call makes whole gzip members or zstd frames, which may simply follow
 * each other in a file, so threads compress side by side. */
#pragma once

#include "engine/base/buffer.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
};

/* What one call takes while it runs, beside the bytes that it appends. */
#define COMPRESS_FOOTPRINT (1024 * KIB)

/* Appends `bytes`, compressed with gzip or zstd. No bytes give an empty member or frame. */
bool compress_append(enum compression compression, struct span bytes, struct buffer *out);
