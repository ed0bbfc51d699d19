#include "engine/base/stats.h"

#include <stdatomic.h>

#include "engine/base/memory.h"

static _Atomic uint64_t own_counters[STAT_COUNT];
static _Atomic uint64_t *_Atomic counters = own_counters;

void stats_add(enum counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&counters[counter], amount, memory_order_relaxed);
}

uint64_t stats_get(enum counter counter)
{
    return atomic_load_explicit(&counters[counter], memory_order_relaxed);
}

bool stats_share(void)
{
    _Atomic uint64_t *shared = memory_shared(sizeof own_counters);
    if (!shared)
        return false;
    for (size_t i = 0; i < STAT_COUNT; i++)
        shared[i] = counters[i];
    counters = shared;
    return true;
}
