/* A small hash table from 32-bit keys to counts, for the sketches. Zero bytes are an empty one. */
#pragma once

#include "engine/base/arena.h"

struct counter {
    uint64_t count; /* zero in a free slot */
    uint32_t key;
};

struct counters {
    struct counter *slots;
    uint32_t capacity; /* a power of two */
    uint32_t used;
};

/* The slot that holds `key`, or else the free one where it belongs. */
static inline struct counter *counters_slot(const struct counters *counters, uint32_t key)
{
    uint32_t mask = counters->capacity - 1;
    uint32_t at = key * UINT32_C(0x9e3779b1) >> (__builtin_clz(counters->capacity) + 1);
    while (counters->slots[at].count && counters->slots[at].key != key)
        at = (at + 1) & mask;
    return &counters->slots[at];
}

void counters_insert(struct counters *counters, uint32_t key, uint64_t count, struct arena *arena);

static inline void counters_add(struct counters *counters, uint32_t key, uint64_t count,
                                struct arena *arena)
{
    struct counter *slot = counters->capacity ? counters_slot(counters, key) : nullptr;
    if (LIKELY(slot && slot->count))
        slot->count += count;
    else
        counters_insert(counters, key, count, arena);
}
