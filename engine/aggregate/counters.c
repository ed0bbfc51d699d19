#include "engine/aggregate/counters.h"

#define SMALLEST_CAPACITY 4

static bool grow(struct counters *counters, struct arena *arena)
{
    struct counters larger = *counters;
    larger.capacity = counters->capacity ? 2 * counters->capacity : SMALLEST_CAPACITY;
    larger.slots = arena_zeroed(arena, larger.capacity, sizeof *larger.slots);
    if (!larger.slots || !larger.capacity)
        return false;
    for (size_t i = 0; i < counters->capacity; i++) {
        if (counters->slots[i].count)
            *counters_slot(&larger, counters->slots[i].key) = counters->slots[i];
    }
    *counters = larger;
    return true;
}

void counters_insert(struct counters *counters, uint32_t key, uint64_t count, struct arena *arena)
{
    if (counters->used >= counters->capacity / 4 * 3 && !grow(counters, arena))
        return;
    *counters_slot(counters, key) = (struct counter){count, key};
    counters->used++;
}
