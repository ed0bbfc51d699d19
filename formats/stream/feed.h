/* One layer of a stream: a descriptor, a decompressor or a change of encoding. Each layer reads the
 * one below it and can be looked ahead in. One thread at a time uses a feed. */
#pragma once

#include <sys/types.h>

#include "engine/base/buffer.h"

/* How much a layer takes from the one below at a time. Higher saves calls; lower stays in cache. */
#define FEED_BLOCK (128 * KIB)

/* A layer is one block from memory.h that starts with this. */
struct feed {
    /* Writes at least one byte and returns how many; zero at the end, -1 on failure. */
    ssize_t (*produce)(struct feed *feed, char *to, size_t size);
    void (*release)(struct feed *feed); /* optional */

    struct feed *below;
    const char *name;
    uint64_t most; /* no more bytes than this will ever come */

    struct buffer ahead;
    size_t taken; /* of `ahead` */
    bool ended;
};

/* A zeroed layer of `size` bytes on top of `below`, which may be null. */
void *feed_new(size_t size, struct feed *below, const char *name);

/* Frees this layer alone and returns the one below. */
struct feed *feed_free(struct feed *feed);

/* At least `size` of the next bytes, or all that are left. They live until the next peek. */
bool feed_peek(struct feed *feed, size_t size, struct span *bytes);

/* What was peeked at and not yet consumed, or else a new block; empty only at the end. */
bool feed_some(struct feed *feed, struct span *bytes);

static inline void feed_consume(struct feed *feed, size_t size)
{
    feed->taken += size;
}

/* Returns the bytes read, fewer than `size` only at the end, or -1. */
ssize_t feed_read(struct feed *feed, char *to, size_t size);

/* These report damage to the compressed `format` and return -1. */
ssize_t feed_fail_truncated(const struct feed *feed, const char *format);
ssize_t feed_fail_damaged(const struct feed *feed, const char *format, const char *reason);

/* The layers. Each borrows `below` and returns null on failure. */
struct feed *gzip_feed(struct feed *below);
struct feed *zstd_feed(struct feed *below);
struct feed *xz_feed(struct feed *below);
struct feed *bzip2_feed(struct feed *below);
struct feed *encoding_feed(struct feed *below, const char *name);

/* The memory that a layer will take for data that starts with `head`. */
size_t gzip_footprint(struct span head);
size_t zstd_footprint(struct span head);
size_t xz_footprint(struct span head);
size_t bzip2_footprint(struct span head);
