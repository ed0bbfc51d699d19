#include "formats/output/compress.h"

#include <isa-l/igzip_lib.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"

/* The bytes in one member or frame. More compresses slightly better and takes more memory. */
#define FRAME_SIZE (256 * KIB)

/* Level 1 of both keeps up with a fast disk on one core. */
#define LEVEL 1

struct deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
};

/* These two return the size of the result, or zero. */
static size_t compress_gzip(struct deflater *deflater, struct span bytes, char *to, size_t room)
{
    struct isal_zstream *stream = &deflater->stream;
    isal_deflate_stateless_init(stream);
    stream->level = LEVEL;
    stream->level_buf = deflater->tables;
    stream->level_buf_size = sizeof deflater->tables;
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)bytes.data;
    stream->avail_in = (uint32_t)bytes.size;
    stream->next_out = (uint8_t *)to;
    stream->avail_out = (uint32_t)room;
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

static size_t compress_zstd(void *work, size_t work_size, struct span bytes, char *to, size_t room)
{
    ZSTD_CCtx *context = ZSTD_initStaticCCtx(work, work_size);
    if (!context)
        return 0;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, to, room, bytes.data, bytes.size);
    return ZSTD_isError(size) ? 0 : size;
}

bool compress_append(enum compression compression, struct span bytes, struct buffer *out)
{
    bool is_gzip = compression == COMPRESSION_GZIP;
    size_t work_size = is_gzip ? sizeof(struct deflater) : ZSTD_estimateCCtxSize(LEVEL);
    void *work = memory_alloc(work_size);
    if (!work)
        return false;
    size_t size;
    do {
        struct span frame = {bytes.data, size_min(bytes.size, FRAME_SIZE)};
        size_t room = ZSTD_compressBound(frame.size) + KIB; /* gzip's worst case is no worse */
        char *to = buffer_reserve(out, room);
        size = !to       ? 0
               : is_gzip ? compress_gzip(work, frame, to, room)
                         : compress_zstd(work, work_size, frame, to, room);
        out->size += size;
        bytes = (struct span){bytes.data + frame.size, bytes.size - frame.size};
    } while (size && bytes.size);
    memory_free(work);
    return size || fail(STATUS_SYSTEM, "cannot compress the output");
}
