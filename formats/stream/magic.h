/* What the first bytes of an input say that it is. Text never passes for a binary format. Raw
 * records may start with anything, so with `among_records` a test asks for more proof. */
#pragma once

#include "formats/stream/feed.h"

/* Enough of a head for every test. */
#define MAGIC_SIZE 512

struct compression {
    const char *name;
    bool (*matches)(struct span head, bool among_records);
    struct feed *(*open)(struct feed *below);
    size_t (*footprint)(struct span head);
};

/* NULL if it is not compressed. */
const struct compression *magic_compression(struct span head, bool among_records);

/* The encoding that a byte-order mark declares, by its name in iconv, or NULL. */
const char *magic_encoding(struct span head);

bool magic_is_parquet(struct span head, bool among_records);

/* For a file that is surely no CSV text: what it is and what to do about it. Else NULL. */
const char *magic_foreign(struct span head);
