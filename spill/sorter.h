/* One thread's side of an external sort: takes entries in any order, and turns them into runs. */
#pragma once

#include "spill/block_writer.h"
#include "spill/merge.h"
#include "spill/radix.h"
#include "spill/run.h"

/* Shown each run that is sorted from added entries, on the thread that made it. */
struct run_witness {
    bool (*see)(struct run_witness *witness, struct block_source *run);
};

struct sorter_options {
    struct store *store;
    size_t memory;
    size_t threads;              /* of the whole sort */
    struct combiner *combiner;   /* owned by the sorter; may be null */
    uint64_t most;               /* only this many of the smallest keys matter; zero for all */
    bool always_spills;          /* keeps no run in memory */
    struct run_witness *witness; /* may be null */
};

/* The fields are private to spill/; they stand here so that adding an entry is inlined. */
struct sorter {
    struct sorter_options options;
    struct buffer entries;
    size_t count;
    size_t entry_start;
    size_t flush_size; /* of the entries and their handles */
    struct buffer handles;
    struct buffer cutoff; /* a key with `most` keys at or before it */
    struct store_access access;
    struct block_writer writer;
    struct buffer runs; /* struct run */
    size_t flushes;
};

void sorter_init(struct sorter *sorter, const struct sorter_options *options);
void sorter_release(struct sorter *sorter);

/* Sorts what it holds into a run. */
bool sorter_flush(struct sorter *sorter);

/* Also gives back the memory that only adding needs. */
bool sorter_rest(struct sorter *sorter);

#define SORTER_ENTRY_ROOM (4 * KIB)
bool sorter_make_room(struct sorter *sorter);

/* To add an entry: begin, append its key to the buffer, end the key, append the payload, end. No
 * key may be a prefix of another. */
static inline struct buffer *sorter_begin(struct sorter *sorter)
{
    sorter->entry_start = sorter->entries.size;
    if (UNLIKELY(sorter->entries.capacity - sorter->entries.size < SORTER_ENTRY_ROOM) &&
        !sorter_make_room(sorter))
        return nullptr;
    __builtin_prefetch(sorter->entries.data + sorter->entries.size + SORTER_ENTRY_ROOM / 4, 1);
    sorter->entries.size += sizeof(struct entry_sizes);
    return &sorter->entries;
}

/* Returns the key, which lives until the next append. */
static inline struct span sorter_end_key(struct sorter *sorter)
{
    char *start = sorter->entries.data + sorter->entry_start;
    size_t size = sorter->entries.size - sorter->entry_start - sizeof(struct entry_sizes);
    store32(start, (uint32_t)size);
    return (struct span){start + sizeof(struct entry_sizes), size};
}

/* Instead of ending an entry: drops it if `most` smaller keys are known. */
static inline bool sorter_drops(struct sorter *sorter, struct span key)
{
    if (!sorter->cutoff.size || span_compare(key, buffer_span(&sorter->cutoff)) < 0)
        return false;
    sorter->entries.size = sorter->entry_start;
    return true;
}

#define SORTER_HANDLE_BYTES (2 * sizeof(uint64_t))

static inline bool sorter_end(struct sorter *sorter)
{
    char *start = sorter->entries.data + sorter->entry_start;
    size_t size = sorter->entries.size - sorter->entry_start - sizeof(struct entry_sizes);
    store32(start + sizeof(uint32_t), (uint32_t)size - load32(start));
    sorter->count++;
    return sorter->entries.size + sorter->count * SORTER_HANDLE_BYTES < sorter->flush_size ||
           sorter_flush(sorter);
}

/* Appends the rest of the key and the payload, and ends the entry. */
bool sorter_end_with(struct sorter *sorter, struct entry entry);

static inline bool sorter_add(struct sorter *sorter, struct entry entry)
{
    return sorter_begin(sorter) && sorter_end_with(sorter, entry);
}

/* Takes a run that is sorted already, block by block, without sorting it again. */
bool sorter_add_run(struct sorter *sorter, struct block_source *source);

/* How many runs, each needing `footprint` to read, this sorter's memory can merge at once. */
size_t sorter_fan_in(const struct sorter *sorter, size_t footprint);

/* Merges runs, which it releases, into one new run of this sorter. */
bool sorter_merge(struct sorter *sorter, struct run *runs, size_t count);

static inline size_t sorter_run_count(const struct sorter *sorter)
{
    return sorter->runs.size / sizeof(struct run);
}

static inline struct run *sorter_runs(const struct sorter *sorter)
{
    return (struct run *)(void *)sorter->runs.data;
}
