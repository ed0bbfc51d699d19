#include "spill/partial/container.h"

#include <xxhash.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"

#define MAGIC_SIZE (sizeof GXP_MAGIC - 1)
#define SIZE_SIZE sizeof(uint32_t)

/* A frame is read in steps, so that a damaged size cannot ask for memory that the file does not
 * back with bytes. */
#define READ_STEP (256 * KIB)

struct gxp_sink {
    struct sink sink;
    struct sink *file;
    struct buffer opening; /* held back until there is something to write */
    uint64_t frames;
    uint64_t checksum;
};

/* Each frame's hash is seeded by the one before, so a lost or moved frame shows. */
static uint64_t chain(uint64_t checksum, struct span frame)
{
    return XXH3_64bits_withSeed(frame.data, frame.size, checksum);
}

bool gxp_frame(struct block_codec *codec, struct span block, struct buffer *out)
{
    size_t start = out->size;
    if (!buffer_reserve(out, SIZE_SIZE))
        return false;
    out->size += SIZE_SIZE;
    if (!block_pack(codec, block, out))
        return false;
    store32(out->data + start, (uint32_t)(out->size - start - SIZE_SIZE));
    return true;
}

static void count_frames(struct gxp_sink *self, struct span frames)
{
    for (struct reader in = reader_of(frames); reader_left(&in); self->frames++) {
        uint32_t size = load32(reader_bytes(&in, SIZE_SIZE).data);
        self->checksum = chain(self->checksum, reader_bytes(&in, size));
    }
}

static bool write_bytes(struct gxp_sink *self, struct span bytes)
{
    struct span opening = buffer_span(&self->opening);
    self->opening.size = 0;
    return (!opening.size || self->file->write(self->file, opening)) &&
           self->file->write(self->file, bytes);
}

static bool write_frames(struct sink *sink, struct span frames)
{
    struct gxp_sink *self = CONTAINER_OF(sink, struct gxp_sink, sink);
    count_frames(self, frames);
    return write_bytes(self, frames);
}

static bool finish_sink(struct sink *sink)
{
    struct gxp_sink *self = CONTAINER_OF(sink, struct gxp_sink, sink);
    char ending[SIZE_SIZE + 2 * sizeof(uint64_t)] = {};
    store64(ending + SIZE_SIZE, self->frames);
    store64(ending + SIZE_SIZE + sizeof(uint64_t), self->checksum);
    return !failed() && write_bytes(self, (struct span){ending, sizeof ending}) &&
           self->file->finish(self->file);
}

static void free_sink(struct sink *sink)
{
    struct gxp_sink *self = CONTAINER_OF(sink, struct gxp_sink, sink);
    self->file->free(self->file);
    buffer_release(&self->opening);
    memory_free(self);
}

static bool compose_opening(struct gxp_sink *self, const struct partial_header *header)
{
    struct buffer *opening = &self->opening;
    buffer_append(opening, GXP_MAGIC, MAGIC_SIZE);
    buffer_append(opening, &(uint32_t){GXP_VERSION}, sizeof(uint32_t));
    size_t start = opening->size;
    struct buffer encoded = {};
    struct block_codec codec = {};
    partial_header_encode(header, &encoded);
    bool done = !failed() && gxp_frame(&codec, buffer_span(&encoded), opening);
    if (done)
        count_frames(self, (struct span){opening->data + start, opening->size - start});
    block_codec_release(&codec);
    buffer_release(&encoded);
    return done;
}

struct sink *gxp_sink_new(struct sink *file, const struct partial_header *header)
{
    struct gxp_sink *self = file ? memory_zeroed(1, sizeof *self) : nullptr;
    if (!self) {
        if (file)
            file->free(file);
        return nullptr;
    }
    self->sink = (struct sink){.write = write_frames, .finish = finish_sink, .free = free_sink};
    self->file = file;
    if (compose_opening(self, header))
        return &self->sink;
    free_sink(&self->sink);
    return nullptr;
}

static bool refuse(const struct gxp_reader *reader, const char *reason)
{
    return fail(STATUS_DATA, "%s: %s", reader->source.name, reason);
}

static bool read_exactly(struct gxp_reader *reader, void *to, size_t size)
{
    long got = reader->read(reader, to, size);
    return got == (long)size || (got >= 0 && refuse(reader, "the partial result is truncated"));
}

static bool check_ending(struct gxp_reader *reader)
{
    uint64_t ending[2];
    return read_exactly(reader, ending, sizeof ending) &&
           ((ending[0] == reader->frames && ending[1] == reader->checksum) ||
            refuse(reader, "damaged: the partial result's checksum does not match"));
}

static bool read_frame(struct gxp_reader *reader, size_t size)
{
    struct buffer *frame = &reader->frame;
    for (frame->size = 0; frame->size < size;) {
        size_t step = size_min(size - frame->size, READ_STEP);
        if (frame->size > memory_limit() / 4)
            return refuse(reader, "a block is damaged, or too large for --memory");
        char *to = buffer_reserve(frame, step);
        if (!to || !read_exactly(reader, to, step))
            return false;
        frame->size += step;
    }
    return true;
}

static bool next_block(struct block_source *source, struct span *block)
{
    struct gxp_reader *reader = CONTAINER_OF(source, struct gxp_reader, source);
    uint32_t size;
    if (!read_exactly(reader, &size, SIZE_SIZE))
        return false;
    if (!size) {
        check_ending(reader);
        return false;
    }
    if (!read_frame(reader, size) ||
        !block_unpack(&reader->codec, buffer_span(&reader->frame), &reader->block, source->name))
        return false;
    reader->frames++;
    reader->checksum = chain(reader->checksum, buffer_span(&reader->frame));
    *block = buffer_span(&reader->block);
    return true;
}

/* False without a failure at the end of the stream. */
static bool read_version(struct gxp_reader *reader)
{
    char magic[MAGIC_SIZE];
    long got = reader->read(reader, magic, sizeof magic);
    if (got <= 0)
        return !got && !reader->partials && refuse(reader, "empty, not a partial result");
    if (memcmp(magic, GXP_MAGIC, (size_t)got) != 0)
        return refuse(
            reader,
            reader->partials
                ? "damaged: other bytes follow the partial result"
                : "not a partial result; make one with --partial, or drop the word `merge`");
    uint32_t version;
    if (!read_exactly(reader, &version, sizeof version))
        return false;
    if (version > GXP_VERSION)
        return fail(STATUS_DATA,
                    "%s: format version %u is newer than this groupx reads (%d); "
                    "upgrade groupx",
                    reader->source.name, version, GXP_VERSION);
    reader->version = version;
    return version || refuse(reader, "damaged: it has no format version");
}

bool gxp_begin(struct gxp_reader *reader, struct partial_header *header, struct arena *arena)
{
    if (!read_version(reader))
        return false;
    reader->source.next = next_block;
    reader->partials++;
    reader->frames = reader->checksum = 0;
    struct span block;
    return (next_block(&reader->source, &block) && partial_header_decode(header, block, arena)) ||
           refuse(reader, "damaged: the partial result's header cannot be read");
}

void gxp_reader_release(struct gxp_reader *reader)
{
    block_codec_release(&reader->codec);
    buffer_release(&reader->frame);
    buffer_release(&reader->block);
}
