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

/* What one call works in. It is used again, as fresh pages would cost nearly as much as the work.
 */
struct compressor_space {
    struct compressor_space *next;
    void *work;
    struct buffer first;
    struct buffer packed;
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

static size_t work_size_of(enum compression compression)
{
    return compression == COMPRESSION_GZIP ? sizeof(struct deflater) : ZSTD_estimateCCtxSize(LEVEL);
}

/* Appends at least one frame to the space's `packed`. */
static bool pack(enum compression compression, struct compressor_space *space, struct span bytes)
{
    size_t size;
    do {
        struct span frame = {bytes.data, size_min(bytes.size, FRAME_SIZE)};
        size_t room = ZSTD_compressBound(frame.size) + KIB; /* gzip's worst case is no worse */
        char *to = buffer_reserve(&space->packed, room);
        if (!to)
            return false;
        size = compression == COMPRESSION_GZIP
                   ? compress_gzip(space->work, frame, to, room)
                   : compress_zstd(space->work, work_size_of(compression), frame, to, room);
        space->packed.size += size;
        bytes = (struct span){bytes.data + frame.size, bytes.size - frame.size};
    } while (size && bytes.size);
    return size || fail(STATUS_SYSTEM, "cannot compress the output");
}

static struct compressor_space *take_space(struct compressor *self)
{
    pthread_mutex_lock(&self->lock);
    struct compressor_space *space = self->idle;
    self->idle = space ? space->next : nullptr;
    pthread_mutex_unlock(&self->lock);
    if (space)
        return space;
    space = memory_zeroed(1, sizeof *space);
    if (space && (space->work = memory_alloc(work_size_of(self->compression))))
        return space;
    memory_free(space);
    return nullptr;
}

static void return_space(struct compressor *self, struct compressor_space *space)
{
    space->first.size = 0;
    space->packed.size = 0;
    if (space->packed.capacity > 2 * FRAME_SIZE)
        buffer_release(&space->packed);
    pthread_mutex_lock(&self->lock);
    space->next = self->idle;
    self->idle = space;
    pthread_mutex_unlock(&self->lock);
}

void compressor_init(struct compressor *compressor, enum compression compression,
                     struct target *target)
{
    *compressor = (struct compressor){
        .compression = compression, .target = target, .lock = PTHREAD_MUTEX_INITIALIZER};
    turns_init(&compressor->writing);
}

void compressor_release(struct compressor *compressor)
{
    while (compressor->idle) {
        struct compressor_space *space = take_space(compressor);
        memory_free(space->work);
        buffer_release(&space->first);
        buffer_release(&space->packed);
        memory_free(space);
    }
    buffer_release(&compressor->rest);
    pthread_mutex_destroy(&compressor->lock);
    turns_release(&compressor->writing);
}

/* Moves whole frames to `first` if the bytes complete one, keeps their incomplete end for the next
 * call, and returns the whole frames between. */
static struct span cut(struct compressor *self, struct span bytes, struct buffer *first)
{
    size_t lacking = size_round_up(self->rest.size, FRAME_SIZE) - self->rest.size;
    size_t taken = size_min(lacking, bytes.size);
    struct span whole = {bytes.data + taken, (bytes.size - taken) / FRAME_SIZE * FRAME_SIZE};
    buffer_append(&self->rest, bytes.data, taken);
    if (taken < lacking)
        return whole;
    struct buffer empty = *first;
    *first = self->rest;
    self->rest = empty;
    buffer_append(&self->rest, whole.data + whole.size, bytes.size - taken - whole.size);
    return whole;
}

static bool write_frames(struct compressor *self, uint64_t ticket, struct compressor_space *space,
                         struct span others)
{
    bool written =
        (!space->first.size || pack(self->compression, space, buffer_span(&space->first))) &&
        (!others.size || pack(self->compression, space, others)) &&
        turns_wait(&self->writing, ticket) &&
        target_write(self->target, buffer_span(&space->packed));
    if (written)
        turns_pass(&self->writing);
    else
        turns_abandon(&self->writing, ticket);
    return written;
}

bool compressor_write(struct compressor *compressor, struct span lead, struct span bytes,
                      struct turns *callers)
{
    struct compressor_space *space = take_space(compressor);
    if (!space)
        return false;
    buffer_append(&compressor->rest, lead.data, lead.size);
    struct span others = cut(compressor, bytes, &space->first);
    bool is_whole = !failed_here();
    bool has_frames = is_whole && (space->first.size || others.size);
    uint64_t ticket = compressor->tickets;
    compressor->tickets += has_frames;
    if (callers && is_whole)
        turns_pass(callers);
    if (has_frames)
        is_whole = write_frames(compressor, ticket, space, others);
    return_space(compressor, space);
    return is_whole;
}

bool compressor_finish(struct compressor *compressor)
{
    if (compressor->tickets && !compressor->rest.size)
        return true;
    struct compressor_space *space = take_space(compressor);
    if (!space)
        return false;
    struct span rest = compressor->rest.size ? buffer_span(&compressor->rest) : span_of("");
    bool written = pack(compressor->compression, space, rest) &&
                   target_write(compressor->target, buffer_span(&space->packed));
    return_space(compressor, space);
    return written;
}
