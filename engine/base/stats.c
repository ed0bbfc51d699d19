#include "engine/base/stats.h"

#include <stdatomic.h>

#include "engine/base/memory.h"

/* Threads add to different copies of the counters, so that no cache line passes between them. */
#define LANES 32

struct lane {
    alignas(CACHE_LINE) _Atomic uint64_t counters[STAT_COUNT];
};

static struct lane own_lanes[LANES];
static struct lane *_Atomic lanes = own_lanes;
static atomic_size_t threads_seen;
static thread_local size_t thread_number;

void stats_add(enum counter counter, uint64_t amount)
{
    if (UNLIKELY(!thread_number))
        thread_number = ++threads_seen;
    atomic_fetch_add_explicit(&lanes[thread_number % LANES].counters[counter], amount,
                              memory_order_relaxed);
}

uint64_t stats_get(enum counter counter)
{
    uint64_t total = 0;
    for (size_t i = 0; i < LANES; i++)
        total += atomic_load_explicit(&lanes[i].counters[counter], memory_order_relaxed);
    return total;
}

bool stats_share()
{
    struct lane *shared = memory_shared(sizeof own_lanes);
    if (!shared)
        return false;
    for (size_t i = 0; i < STAT_COUNT; i++)
        shared->counters[i] = stats_get(i);
    lanes = shared;
    return true;
}
