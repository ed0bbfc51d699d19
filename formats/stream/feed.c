#include "formats/stream/feed.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

void *feed_new(size_t size, struct feed *below, const char *name)
{
    struct feed *feed = memory_zeroed(1, size);
    if (feed)
        *feed = (struct feed){.below = below, .name = name, .most = UINT64_MAX};
    return feed;
}

struct feed *feed_free(struct feed *feed)
{
    struct feed *below = feed->below;
    if (feed->release)
        feed->release(feed);
    buffer_release(&feed->ahead);
    memory_free(feed);
    return below;
}

static size_t waiting(const struct feed *feed)
{
    return feed->ahead.size - feed->taken;
}

static ssize_t produce(struct feed *feed, char *to, size_t size)
{
    size_t done = 0;
    while (done < size && !feed->ended) {
        ssize_t count = feed->produce(feed, to + done, size - done);
        if (count < 0)
            return -1;
        feed->ended |= count == 0;
        done += (size_t)count;
    }
    return (ssize_t)done;
}

static bool look_ahead(struct feed *feed, size_t size)
{
    struct buffer *ahead = &feed->ahead;
    if (feed->taken) {
        ahead->size -= feed->taken;
        memmove(ahead->data, ahead->data + feed->taken, ahead->size);
        feed->taken = 0;
    }
    size_t lacking = size - ahead->size;
    char *to = buffer_reserve(ahead, lacking);
    ssize_t count = to ? produce(feed, to, lacking) : -1;
    if (count < 0)
        return false;
    ahead->size += (size_t)count;
    return true;
}

bool feed_peek(struct feed *feed, size_t size, struct span *bytes)
{
    static const char nothing[READ_SLACK];
    size = size_min(size, feed->most);
    if (waiting(feed) < size && !feed->ended && !look_ahead(feed, size))
        return false;
    const char *start = feed->ahead.data ? feed->ahead.data + feed->taken : nothing;
    *bytes = (struct span){start, waiting(feed)};
    return true;
}

bool feed_some(struct feed *feed, struct span *bytes)
{
    /* One byte short, because a buffer keeps a spare one and would double its size for it. */
    return feed_peek(feed, waiting(feed) ? 1 : FEED_BLOCK - 1, bytes);
}

ssize_t feed_read(struct feed *feed, char *to, size_t size)
{
    size_t ready = size_min(size, waiting(feed));
    if (ready)
        memcpy(to, feed->ahead.data + feed->taken, ready);
    feed_consume(feed, ready);
    ssize_t count = produce(feed, to + ready, size - ready);
    return count < 0 ? -1 : count + (ssize_t)ready;
}

ssize_t feed_fail_truncated(const struct feed *feed, const char *format)
{
    fail(STATUS_DATA, "%s: the %s data is truncated", feed->name, format);
    return -1;
}

ssize_t feed_fail_damaged(const struct feed *feed, const char *format, const char *reason)
{
    fail(STATUS_DATA, "%s: the %s data is corrupt: %s", feed->name, format, reason);
    return -1;
}
