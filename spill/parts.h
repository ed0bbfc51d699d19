/* Writes any number of files with few descriptors: entries are sorted with their part's number in
 * front of the key, and each part is then written from start to end by one thread. */
#pragma once

#include "spill/reading.h"
#include "spill/sort.h"

/* The partition hash of one row's keys: XXH3-64, unseeded, of their sort keys in byte order. It
 * decides which file a key is stored in, so it must never change. Call part_hash_add() for each
 * key; part_hash_take() then starts again. A zeroed one is ready. */
struct part_hash {
    struct buffer keys;
    struct arena scratch;
};

void part_hash_add(struct part_hash *hash, struct value key, unsigned style);
uint64_t part_hash_take(struct part_hash *hash);
void part_hash_release(struct part_hash *hash);

/* Parts are equal slices of the hashes, in order. */
static inline size_t part_of_hash(uint64_t hash, size_t parts)
{
    return (size_t)((uint128)hash * parts >> 64);
}

struct sort *parts_sort_new(const struct spill_options *options, size_t memory);

/* Begins an entry of `part`, as sorter_begin() does. */
struct buffer *parts_begin(struct sorter *sorter, size_t part);

bool parts_add(struct sorter *sorter, size_t part, struct entry entry);

/* One part's entries, which come without the part's number. */
struct part_entries {
    struct merge *merge;
    struct merged next;
    bool has_next;
    size_t part;
};

bool part_entries_next(struct part_entries *entries, struct entry *entry);

/* Seals the sort and calls `write`, from several threads, once for each part, empty ones too. */
bool parts_write(struct sort *sort, size_t threads, size_t parts,
                 bool (*write)(void *context, struct part_entries *entries), void *context);
