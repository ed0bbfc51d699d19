/* The bottom layer of a stream: the bytes as they are stored. */
#pragma once

#include "formats/stream/feed.h"

struct origin {
    struct feed feed; /* `most` is the size of a regular file */
    int descriptor;
    bool is_owned;   /* not standard input */
    bool is_regular; /* and its size can be trusted */
    bool is_counted; /* its feed adds to STAT_BYTES_READ */
    uint64_t start;  /* where standard input stood in its file */
    uint64_t offset; /* of the next byte for the feed, from `start` */

    bool wants_relay; /* it is a pipe that may be read through one of our own */
    bool has_relay;
    int relay[2];
};

/* What messages call `path`. */
const char *origin_name(const char *path);

/* "-" is standard input. Free it as a feed. null on failure. */
struct origin *origin_open(const char *path);

/* Fails, for a file that is shorter than it was. */
bool origin_truncated(const struct origin *origin);

/* From any thread: exactly these bytes of a regular file. */
bool origin_read_at(const struct origin *origin, char *to, size_t size, uint64_t offset);
