/* Decompressing whole pages. */
#pragma once

#include "formats/parquet/format.h"

/* One thread's decompressors, each made when it is first needed. Zeroed is ready. */
struct parquet_codecs {
    void *zstd;
    struct inflate_state *gzip;
};

void parquet_codecs_release(struct parquet_codecs *codecs);

const char *parquet_codec_name(enum page_codec codec);
bool parquet_codec_is_supported(enum page_codec codec);

/* False if `stored` cannot possibly hold `size` bytes, which are then not worth allocating. */
bool parquet_codec_may_give(enum page_codec codec, struct span stored, size_t size);

/* False unless `stored` gives exactly `size` bytes. Only a lack of memory is recorded as a failure;
 * damage is for the caller to report. */
bool parquet_decompress(struct parquet_codecs *codecs, enum page_codec codec, struct span stored,
                        char *to, size_t size);
