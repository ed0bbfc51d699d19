#include "formats/parquet/codec.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

#include "engine/base/memory.h"
#include "engine/base/reader.h"

enum {
    HADOOP_HEADER_SIZE = 8,
};

static bool from_snappy(struct parquet_codecs *, struct span stored, char *to, size_t size)
{
    size_t given = size;
    return snappy_uncompress(stored.data, stored.size, to, &given) == SNAPPY_OK && given == size;
}

static bool from_gzip(struct parquet_codecs *codecs, struct span stored, char *to, size_t size)
{
    if (!codecs->gzip)
        codecs->gzip = memory_alloc(sizeof *codecs->gzip);
    struct inflate_state *state = codecs->gzip;
    while (state && stored.size) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP;
        state->next_in = (uint8_t *)stored.data;
        state->avail_in = (uint32_t)stored.size;
        state->next_out = (uint8_t *)to;
        state->avail_out = (uint32_t)size;
        if (isal_inflate(state) != ISAL_DECOMP_OK || state->block_state != ISAL_BLOCK_FINISH)
            return false;
        stored = (struct span){(const char *)state->next_in, state->avail_in};
        to = (char *)state->next_out;
        size = state->avail_out;
    }
    return state && !size;
}

static bool from_zstd(struct parquet_codecs *codecs, struct span stored, char *to, size_t size)
{
    if (!codecs->zstd)
        codecs->zstd = memory_alloc(ZSTD_estimateDCtxSize());
    if (!codecs->zstd)
        return false;
    ZSTD_DCtx *context = ZSTD_initStaticDCtx(codecs->zstd, ZSTD_estimateDCtxSize());
    return ZSTD_decompressDCtx(context, to, size, stored.data, stored.size) == size;
}

static bool from_lz4(struct parquet_codecs *, struct span stored, char *to, size_t size)
{
    return LZ4_decompress_safe(stored.data, to, (int)stored.size, (int)size) == (int)size;
}

/* Hadoop puts two big-endian sizes before each block. Older Arrow releases wrote one bare block
 * under the same codec number, and only trying tells the two apart. */
static bool from_hadoop_lz4(struct parquet_codecs *codecs, struct span stored, char *to,
                            size_t size)
{
    struct reader in = reader_of(stored);
    size_t done = 0;
    while (reader_left(&in) >= HADOOP_HEADER_SIZE) {
        const char *sizes = reader_bytes(&in, HADOOP_HEADER_SIZE).data;
        size_t expected = __builtin_bswap32(load32(sizes));
        struct span block = reader_bytes(&in, __builtin_bswap32(load32(sizes + sizeof(uint32_t))));
        if (expected > size - done || !from_lz4(codecs, block, to + done, expected))
            reader_damage(&in);
        done += expected;
    }
    return (!in.damaged && !reader_left(&in) && done == size) || from_lz4(codecs, stored, to, size);
}

static const struct {
    const char *name;
    bool (*decompress)(struct parquet_codecs *codecs, struct span stored, char *to, size_t size);
    size_t best_ratio; /* that its format can express */
} table[] = {
    [CODEC_NONE] = {"no codec", nullptr, 1},
    [CODEC_SNAPPY] = {"snappy", from_snappy, 22},
    [CODEC_GZIP] = {"gzip", from_gzip, 1032},
    [CODEC_LZO] = {"LZO", nullptr, 0},
    [CODEC_BROTLI] = {"Brotli", nullptr, 0},
    [CODEC_LZ4_HADOOP] = {"LZ4", from_hadoop_lz4, 255},
    [CODEC_ZSTD] = {"zstd", from_zstd, 32768},
    [CODEC_LZ4] = {"LZ4", from_lz4, 255},
    [CODEC_COUNT] = {"an unknown codec", nullptr, 0},
};

void parquet_codecs_release(struct parquet_codecs *codecs)
{
    memory_free(codecs->zstd);
    memory_free(codecs->gzip);
}

const char *parquet_codec_name(enum page_codec codec)
{
    return table[codec].name;
}

bool parquet_codec_is_supported(enum page_codec codec)
{
    return table[codec].best_ratio;
}

bool parquet_codec_may_give(enum page_codec codec, struct span stored, size_t size)
{
    if (codec == CODEC_ZSTD) {
        unsigned long long bound = ZSTD_decompressBound(stored.data, stored.size);
        if (bound == ZSTD_CONTENTSIZE_ERROR || size > bound)
            return false;
    }
    return size <= stored.size * table[codec].best_ratio;
}

bool parquet_decompress(struct parquet_codecs *codecs, enum page_codec codec, struct span stored,
                        char *to, size_t size)
{
    return table[codec].decompress(codecs, stored, to, size);
}
