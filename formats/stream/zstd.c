/* Zstandard (RFC 8878): any number of frames, skippable ones among them. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/stream/feed.h"

/* Assumed where the first frame's header is out of sight: the window of the default level. */
#define USUAL_WINDOW (2 * MIB)

struct zstd {
    struct feed feed;
    ZSTD_DCtx *context;
    bool is_in_frame;
};

static void *allocate(void *, size_t size)
{
    return memory_alloc(size);
}

static void deallocate(void *, void *block)
{
    memory_free(block);
}

static size_t window_of(struct span head)
{
    ZSTD_frameHeader header;
    while (ZSTD_getFrameHeader(&header, head.data, head.size) == 0) {
        if (header.frameType == ZSTD_frame)
            return size_min(header.windowSize, header.frameContentSize);
        size_t skipped = size_min(head.size, ZSTD_SKIPPABLEHEADERSIZE + header.frameContentSize);
        head = (struct span){head.data + skipped, head.size - skipped};
    }
    return USUAL_WINDOW;
}

size_t zstd_footprint(struct span head)
{
    return ZSTD_estimateDStreamSize(size_min(window_of(head), SIZE_MAX / 4)) + 2 * FEED_BLOCK;
}

/* The budget would refuse the window too, but could not say what it is for. */
static bool check_window(const struct zstd *zstd)
{
    struct span head;
    if (!feed_peek(zstd->feed.below, ZSTD_FRAMEHEADERSIZE_MAX, &head))
        return false;
    ZSTD_frameHeader header;
    if (ZSTD_getFrameHeader(&header, head.data, head.size) != 0 || header.frameType != ZSTD_frame)
        return true;
    size_t window = window_of(head);
    if (window <= memory_available() + ZSTD_sizeof_DCtx(zstd->context))
        return true;
    return fail(STATUS_SYSTEM, "%s: its zstd window of %zu MiB does not fit; raise --memory",
                zstd->feed.name, size_round_up(size_min(window, SIZE_MAX / 4), MIB) / MIB);
}

static ssize_t fail_decoding(const struct feed *feed, size_t result)
{
    bool is_garbage = ZSTD_getErrorCode(result) == ZSTD_error_prefix_unknown;
    return feed_fail_damaged(feed, "zstd",
                             is_garbage ? "garbage follows its end" : ZSTD_getErrorName(result));
}

static ssize_t zstd_produce(struct feed *feed, char *to, size_t size)
{
    struct zstd *zstd = CONTAINER_OF(feed, struct zstd, feed);
    ZSTD_outBuffer output = {.size = size};
    output.dst = to;
    while (!output.pos) {
        struct span bytes;
        if ((!zstd->is_in_frame && !check_window(zstd)) || !feed_some(feed->below, &bytes))
            return -1;
        if (!bytes.size && !zstd->is_in_frame)
            break;
        ZSTD_inBuffer input = {bytes.data, bytes.size, 0};
        size_t result = ZSTD_decompressStream(zstd->context, &output, &input);
        if (ZSTD_isError(result))
            return fail_decoding(feed, result);
        feed_consume(feed->below, input.pos);
        zstd->is_in_frame = result != 0;
        if (zstd->is_in_frame && !bytes.size && !output.pos)
            return feed_fail_truncated(feed, "zstd");
    }
    return (ssize_t)output.pos;
}

static void zstd_release(struct feed *feed)
{
    ZSTD_freeDCtx(CONTAINER_OF(feed, struct zstd, feed)->context);
}

struct feed *zstd_feed(struct feed *below)
{
    struct zstd *zstd = feed_new(sizeof *zstd, below, below->name);
    if (!zstd)
        return nullptr;
    zstd->feed.produce = zstd_produce;
    zstd->feed.release = zstd_release;
    zstd->context = ZSTD_createDCtx_advanced((ZSTD_customMem){allocate, deallocate, nullptr});
    if (!zstd->context) {
        feed_free(&zstd->feed);
        return nullptr;
    }
    /* The budget caps the window, not the library's default of 128 MiB. */
    ZSTD_DCtx_setParameter(zstd->context, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
    return &zstd->feed;
}
