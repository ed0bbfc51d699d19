/* Sorts entries that lie one after another in memory, by key. */
#pragma once

#include "spill/block.h"

/* Stands before each entry's key and payload, without alignment. */
struct entry_sizes {
    uint32_t key;
    uint32_t payload;
};

/* The entry whose offset is in the low half of `handle`. */
static inline struct entry entry_at(const char *entries, uint64_t handle)
{
    const char *start = entries + (uint32_t)handle;
    const char *key = start + sizeof(struct entry_sizes);
    size_t key_size = load32(start);
    return (struct entry){{key, key_size}, {key + key_size, load32(start + sizeof(uint32_t))}};
}

/* Orders `handles`, using their high halves and as many `spare` words as scratch. No key may be a
 * prefix of another. Equal keys end in no particular order. */
void radix_sort(const char *entries, uint64_t *handles, uint64_t *spare, size_t count);
