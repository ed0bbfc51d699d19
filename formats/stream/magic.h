/* What the first bytes of an input say that it is. Text never passes for a binary format. Raw
 * records may start with anything, so with `among_records` a test asks for more proof. */
#pragma once

#include "formats/stream/feed.h"
#include "formats/stream/stream.h"

struct decompressor {
    const char *name;
    bool (*matches)(struct span head, bool among_records);
    struct feed *(*open)(struct feed *below);
    size_t (*footprint)(struct span head);
};

/* null if it is not compressed. */
const struct decompressor *magic_decompressor(struct span head, bool among_records);

/* The encoding that a byte-order mark declares, by its name in iconv, or null. */
const char *magic_encoding(struct span head);

bool magic_is_parquet(struct span head, bool among_records);

/* A saved partial result, which holds no rows. */
bool magic_is_partial(struct span head);
