/* A stream is a stack of feeds (feed.h), built by looking at the head of each in turn. A plain file
 * uses its one feed only for peeking: its claims go straight to the descriptor. */
#include "formats/stream/stream.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "formats/stream/magic.h"
#include "formats/stream/origin.h"
#include "formats/stream/shelf.h"

/* What a format peeks at, and what a change of encoding holds. */
#define BASE_FOOTPRINT (2 * FEED_BLOCK)

/* Set aside for an input that was not looked into: enough for zstd at its usual levels. */
#define UNSEEN_FOOTPRINT (3 * MIB)

enum {
    /* A download may be compressed once more by the server. An archive that holds itself must end.
     */
    MOST_COMPRESSIONS = 4,
    CODING_SIZE = 96,
};

struct stream {
    const struct read_options *options;
    struct origin *origin;
    struct feed *top;
    char coding[CODING_SIZE];
    size_t footprint;
    int spool;
    uint64_t spool_size;

    struct shelf shelf; /* for all but plain bytes */
    pthread_mutex_t lock;
    uint64_t index;
    uint64_t offset;
    uint64_t end; /* of a plain file */
    bool is_exhausted;
};

static enum claim claim_from_feed(struct stream *stream, char *to, size_t size,
                                  struct chunk *chunk);

static bool push(struct stream *stream, struct feed *feed, const char *name, size_t footprint)
{
    if (!feed)
        return false;
    size_t length = strlen(stream->coding);
    snprintf(stream->coding + length, sizeof stream->coding - length, "%s%s", length ? ", " : "",
             name);
    stream->top = feed;
    stream->footprint += footprint;
    return true;
}

/* A byte-order mark outranks --encoding, so that one option serves shards of mixed origin. */
static bool push_encoding(struct stream *stream, struct span head)
{
    const char *marked = magic_encoding(head);
    const char *name = marked ? marked : stream->options->encoding;
    if (!name || !strcasecmp(name, "UTF-8") || !strcasecmp(name, "UTF8") ||
        magic_is_parquet(head, false))
        return true;
    return push(stream, encoding_feed(stream->top, name), name, BASE_FOOTPRINT);
}

static bool push_layers(struct stream *stream)
{
    bool has_records = stream->options->record != nullptr;
    for (int depth = 0; depth <= MOST_COMPRESSIONS; depth++) {
        struct span head;
        if (!feed_peek(stream->top, MAGIC_SIZE, &head))
            return false;
        const struct decompressor *decompressor = magic_decompressor(head, has_records);
        if (!decompressor)
            return has_records || push_encoding(stream, head);
        size_t footprint = decompressor->footprint(head);
        if (!push(stream, decompressor->open(stream->top), decompressor->name, footprint))
            return false;

        /* This leaves a way to read records that start just like a compressed file. */
        if (has_records)
            return true;
    }
    return fail(STATUS_DATA, "%s: it is compressed more than %d times over", stream_name(stream),
                MOST_COMPRESSIONS);
}

struct stream *stream_open(const char *path, const struct read_options *options)
{
    struct stream *stream = memory_alloc(sizeof *stream);
    if (!stream)
        return nullptr;
    *stream = (struct stream){
        .options = options,
        .origin = origin_open(path),
        .footprint = BASE_FOOTPRINT,
        .spool = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    shelf_init(&stream->shelf, stream, claim_from_feed);
    stream->top = stream->origin ? &stream->origin->feed : nullptr;
    if (!stream->top || !push_layers(stream)) {
        stream_free(stream);
        return nullptr;
    }
    stream->end = stream->origin->feed.most;

    /* Under a decompressor the pipe is not what takes the time, and descriptors are scarcer. */
    stream->origin->wants_relay &= !stream->coding[0];
    stream->origin->is_counted = !stream_is_plain_file(stream);
    if (stream->origin->is_counted)
        stats_add(STAT_BYTES_READ, stream->origin->offset);
    return stream;
}

void stream_free(struct stream *stream)
{
    if (!stream)
        return;
    while (stream->top)
        stream->top = feed_free(stream->top);
    if (stream->spool >= 0)
        close(stream->spool);
    shelf_release(&stream->shelf);
    pthread_mutex_destroy(&stream->lock);
    memory_free(stream);
}

const char *stream_name(const struct stream *stream)
{
    return stream->origin->feed.name;
}

const char *stream_coding(const struct stream *stream)
{
    return stream->coding;
}

bool stream_is_plain_file(const struct stream *stream)
{
    return stream->origin->is_regular && stream->top == &stream->origin->feed;
}

size_t stream_footprint(const struct stream *stream)
{
    return stream->footprint;
}

uint64_t stream_size(const struct stream *stream)
{
    return stream->origin->feed.most;
}

uint64_t stream_offset(const struct stream *stream)
{
    return stream->offset;
}

bool stream_stop_at(struct stream *stream, uint64_t offset)
{
    if (offset > stream->end)
        return origin_truncated(stream->origin);
    stream->end = offset;
    return true;
}

/* At most this many bytes are left. */
static uint64_t left_of(const struct stream *stream)
{
    if (!stream_is_plain_file(stream))
        return UINT64_MAX;
    return stream->end - size_min(stream->end, stream->offset);
}

bool stream_peek(struct stream *stream, size_t size, struct span *bytes)
{
    size = size_min(size, left_of(stream));
    if (!feed_peek(stream->top, size, bytes))
        return false;
    bytes->size = size_min(bytes->size, size);
    return true;
}

static void skip_in_file(struct stream *stream, uint64_t size)
{
    struct feed *feed = stream->top;
    size = size_min(size, left_of(stream));
    size_t peeked = size_min(size, feed->ahead.size - feed->taken);
    feed_consume(feed, peeked);
    stream->origin->offset += size - peeked;
    stream->offset += size;
    if (!stream->options->has_range)
        stats_add(STAT_BYTES_READ, size);
}

bool stream_skip(struct stream *stream, uint64_t size)
{
    if (stream_is_plain_file(stream)) {
        skip_in_file(stream, size);
        return true;
    }
    for (struct span bytes = {.size = 1}; size && bytes.size;) {
        if (!feed_some(stream->top, &bytes))
            return false;
        size_t step = size_min(size, bytes.size);
        feed_consume(stream->top, step);
        stream->offset += step;
        size -= step;
    }
    return true;
}

static bool fill_spool(struct stream *stream)
{
    const char *directory = stream->options->temp_directory;
    stream->spool = file_temporary(directory);
    struct span bytes;
    while (stream->spool >= 0 && feed_some(stream->top, &bytes)) {
        if (!bytes.size)
            return true;
        if (!file_write(stream->spool, bytes, directory))
            break;
        feed_consume(stream->top, bytes.size);
        stream->spool_size += bytes.size;
    }
    return false;
}

int stream_spool(struct stream *stream, uint64_t *size)
{
    if (stream_is_plain_file(stream) && !stream->origin->start) {
        *size = stream_size(stream);
        return stream->origin->descriptor;
    }
    if (stream->spool < 0 && !fill_spool(stream))
        return -1;
    *size = stream->spool_size;
    return stream->spool;
}

/* Under the lock. Numbers the next chunk, and places any failure to read it there. */
static bool begin_chunk(struct stream *stream, struct chunk *chunk)
{
    if (stream->is_exhausted)
        return false;
    *chunk = (struct chunk){.index = stream->index++, .offset = stream->offset};
    error_locate((struct position){error_position().input, chunk->offset});
    return true;
}

static void end_chunk(struct stream *stream, struct chunk *chunk, size_t size, bool is_last)
{
    chunk->size = size;
    chunk->is_last = is_last;
    stream->offset += size;
    stream->is_exhausted = is_last;
}

static enum claim claim_from_file(struct stream *stream, char *to, size_t size, struct chunk *chunk)
{
    pthread_mutex_lock(&stream->lock);
    uint64_t left = left_of(stream);
    bool is_begun = begin_chunk(stream, chunk);
    if (is_begun)
        end_chunk(stream, chunk, size_min(size, left), left <= size);
    pthread_mutex_unlock(&stream->lock);
    if (!is_begun)
        return CLAIM_END;
    if (!origin_read_at(stream->origin, to, chunk->size, chunk->offset))
        return CLAIM_FAILED;
    stats_add(STAT_BYTES_READ, chunk->size);
    return CLAIM_TAKEN;
}

static enum claim claim_from_feed(struct stream *stream, char *to, size_t size, struct chunk *chunk)
{
    pthread_mutex_lock(&stream->lock);
    enum claim claim = CLAIM_END;
    if (begin_chunk(stream, chunk)) {
        ssize_t count = feed_read(stream->top, to, size);
        claim = count < 0 ? CLAIM_FAILED : CLAIM_TAKEN;
        end_chunk(stream, chunk, count < 0 ? 0 : (size_t)count, count < (ssize_t)size);
    }
    pthread_mutex_unlock(&stream->lock);
    return claim;
}

enum claim stream_claim(struct stream *stream, char *to, size_t size, struct chunk *chunk)
{
    if (stream_is_plain_file(stream))
        return claim_from_file(stream, to, size, chunk);
    return stream->coding[0] ? shelf_claim(&stream->shelf, to, size, chunk)
                             : claim_from_feed(stream, to, size, chunk);
}

static bool look_inside(const char *path, bool has_records, struct stream_survey *survey)
{
    struct origin *origin = origin_open(path);
    if (!origin)
        return false;
    struct span head = {};
    bool is_read = !origin->is_regular || feed_peek(&origin->feed, MAGIC_SIZE, &head);
    const struct decompressor *decompressor = magic_decompressor(head, has_records);
    survey->is_plain = origin->is_regular && !decompressor;
    survey->footprint = BASE_FOOTPRINT + (decompressor ? decompressor->footprint(head) : 0);
    survey->size -= origin->start;
    survey->head_size = size_min(head.size, MAGIC_SIZE);
    if (head.size)
        memcpy(survey->head, head.data, survey->head_size);
    feed_free(&origin->feed);
    return is_read;
}

bool stream_survey(const char *path, const struct read_options *options, bool looks_inside,
                   struct stream_survey *survey)
{
    struct stat status;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) < 0)
        return fail_system("%s: cannot open", origin_name(path));
    if (S_ISDIR(status.st_mode))
        return fail(STATUS_SYSTEM, "%s: it is a directory; name the files in it",
                    origin_name(path));
    bool is_regular = S_ISREG(status.st_mode);
    *survey = (struct stream_survey){
        .size = is_regular ? (uint64_t)status.st_size : SIZE_UNKNOWN,
        .footprint = size_min(UNSEEN_FOOTPRINT, memory_limit() / 8),
        .is_plain = is_regular,
    };
    return !is_regular || !looks_inside || look_inside(path, options->record != nullptr, survey);
}
