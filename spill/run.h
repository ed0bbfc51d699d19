/* A sorted run in a store, with a sparse index so that a merge can start at any key. */
#pragma once

#include "spill/store.h"

/* Keys in the index are cut to this. Groups that differ only beyond it merge on one thread. */
#define MARK_KEY_SIZE 112

/* A block that the index knows. */
struct mark {
    struct block_link link;
    uint32_t key_offset;
    uint32_t key_size;
};

struct run {
    struct buffer marks; /* struct mark, for the first block and about every `stride`th */
    struct buffer keys;
    uint64_t stride;
    uint64_t block_count;
    uint64_t bytes; /* before compression */
    size_t reading_footprint;
    unsigned level; /* how many merges its entries have been through */
};

static inline size_t run_mark_count(const struct run *run)
{
    return run->marks.size / sizeof(struct mark);
}

static inline struct mark *run_mark(const struct run *run, size_t index)
{
    return (struct mark *)(void *)run->marks.data + index;
}

static inline struct span run_mark_key(const struct run *run, size_t index)
{
    const struct mark *mark = run_mark(run, index);
    return (struct span){run->keys.data + mark->key_offset, mark->key_size};
}

size_t run_index_footprint(const struct run *run);

/* Drops every other mark but the first. */
void run_thin(struct run *run);

/* Gives back the index's room to grow. */
void run_fit_index(struct run *run);

/* Gives back the space that only a seek from `low` up to below `high` would need. */
void run_discard(struct store_access *access, const struct run *run, struct span low,
                 struct span high);
void run_release(struct run *run);

/* A block_sink that builds `run`. End it with store_end_run(). */
struct run_writer {
    struct block_sink sink;
    struct store_access *access;
    size_t index_limit; /* bytes */
    struct run run;
};

struct run_writer run_writer(struct store_access *access, size_t index_limit);

struct run_reader {
    struct block_source source;
    struct store_access *access;
    struct block_link next;
    struct buffer room;
    bool consumes; /* gives back the space of what it has read */
    struct discards discards;
};

struct run_reader run_reader(struct store_access *access, const struct run *run);

/* Moves to a block before any key that is not below `low`. */
void run_reader_seek(struct run_reader *reader, const struct run *run, struct span low);
void run_reader_release(struct run_reader *reader);
