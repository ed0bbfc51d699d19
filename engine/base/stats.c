#include "engine/base/stats.h"

#include <stdatomic.h>

static _Atomic uint64_t counters[STAT_COUNT];

void stats_add(enum counter counter, uint64_t amount)
{
    atomic_fetch_add_explicit(&counters[counter], amount, memory_order_relaxed);
}

uint64_t stats_get(enum counter counter)
{
    return atomic_load_explicit(&counters[counter], memory_order_relaxed);
}
