#include "spill/block.h"

#include <zstd.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"

/* Keys are prefix-coded and numbers packed already, so many runs hardly shrink, and trying is
 * slower than any disk. After a block that keeps most of its size, the next few get only a glance.
 */
#define LEVEL (-1)
#define GLANCE_LEVEL (-100)
#define GLANCED_BLOCKS 63

/* Keeps the context small even for a block that holds one huge entry. */
#define WINDOW_LOG 15

#define UNPACKER_FOOTPRINT (192 * KIB)
#define PACKER_FOOTPRINT (BLOCK_CODEC_FOOTPRINT - UNPACKER_FOOTPRINT)

static bool out_of_memory(size_t charged)
{
    memory_refund(charged);
    return fail(STATUS_SYSTEM, "no memory for zstd; lower --memory");
}

static bool start_packer(struct block_codec *codec)
{
    if (!memory_charge(PACKER_FOOTPRINT))
        return false;
    codec->packer = ZSTD_createCCtx();
    if (!codec->packer)
        return out_of_memory(PACKER_FOOTPRINT);
    ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_windowLog, WINDOW_LOG);
    ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_checksumFlag, 1);
    return true;
}

static bool start_unpacker(struct block_codec *codec)
{
    if (!memory_charge(UNPACKER_FOOTPRINT))
        return false;
    codec->unpacker = ZSTD_createDCtx();
    return codec->unpacker || out_of_memory(UNPACKER_FOOTPRINT);
}

bool block_pack(struct block_codec *codec, struct span block, struct buffer *out)
{
    size_t bound = ZSTD_compressBound(block.size);
    char *to = codec->packer || start_packer(codec) ? buffer_reserve(out, bound) : nullptr;
    if (!to)
        return false;
    ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_compressionLevel,
                           codec->glances ? GLANCE_LEVEL : LEVEL);
    size_t size = ZSTD_compress2(codec->packer, to, bound, block.data, block.size);
    if (ZSTD_isError(size))
        return fail(STATUS_SYSTEM, "cannot compress a run: %s", ZSTD_getErrorName(size));
    if (codec->glances)
        codec->glances--;
    else if (block.size >= BLOCK_SIZE && size > block.size / 2)
        codec->glances = GLANCED_BLOCKS;
    out->size += size;
    return true;
}

bool block_unpack(struct block_codec *codec, struct span frame, struct buffer *out,
                  const char *name)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (!size || size > UINT32_MAX)
        return fail(STATUS_DATA, "%s: damaged: a block has no valid header", name);
    out->size = 0;
    char *to = codec->unpacker || start_unpacker(codec) ? buffer_reserve(out, size) : nullptr;
    if (!to)
        return false;
    size_t result = ZSTD_decompressDCtx(codec->unpacker, to, size, frame.data, frame.size);
    if (result != size)
        return fail(STATUS_DATA, "%s: damaged: %s", name, ZSTD_getErrorName(result));
    out->size = size;
    return true;
}

void block_codec_release(struct block_codec *codec)
{
    memory_refund((codec->packer ? PACKER_FOOTPRINT : 0) +
                  (codec->unpacker ? UNPACKER_FOOTPRINT : 0));
    ZSTD_freeCCtx(codec->packer);
    ZSTD_freeDCtx(codec->unpacker);
    *codec = (struct block_codec){};
}
