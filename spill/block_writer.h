/* Turns entries, given in key order, into blocks. */
#pragma once

#include "spill/block.h"

/* Unites the payloads of one key. One thread uses it at a time. */
struct combiner {
    void (*add)(struct combiner *combiner, struct span payload);

    /* Appends the union of what was added, and forgets it. */
    void (*take)(struct combiner *combiner, struct buffer *out);
    void (*free)(struct combiner *combiner);
};

/* Set the first three and zero the rest. */
struct block_writer {
    struct block_sink *sink;
    struct combiner *combiner; /* null keeps entries with equal keys apart */
    size_t block_size;

    struct buffer block;
    struct buffer key; /* the last one */
    size_t last_entry; /* where it starts in `block` */
    bool is_combining;
    struct buffer combined;
};

bool block_writer_add(struct block_writer *writer, struct span key, struct span payload);

/* Hands over the last block. The writer can then start another run. */
bool block_writer_flush(struct block_writer *writer);

void block_writer_release(struct block_writer *writer);
