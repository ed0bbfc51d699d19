#include "engine/aggregate/recent.h"

#include "engine/base/memory.h"
#include "engine/value/key.h"

enum {
    /* The cache is judged after this many lookups for each item. */
    TRIAL_LOOKUPS = 4,
    REST_ROWS = 16 * TRIAL_LOOKUPS * RECENT_ITEMS,

    /* Beyond this, a hit is no quicker than adding an item. */
    MOST_DOUBLINGS = 4,
    DOUBLINGS_AT_ONCE = 2,

    /* No plan counts on the growth, so it may only take a sliver of the free memory. */
    MEMORY_SHARE = 1024,
};

/* Known to mix well. */
#define BAG_FACTOR 0x9e3779b185ebca87

static size_t item_count(size_t doublings)
{
    return (size_t)RECENT_ITEMS << doublings;
}

static bool grow(struct recent *recent, struct arena *arena)
{
    size_t doublings = recent->doublings + DOUBLINGS_AT_ONCE;
    size_t size = item_count(doublings) * sizeof *recent->grown;
    if (doublings > MOST_DOUBLINGS || size > memory_available() / MEMORY_SHARE)
        return false;
    recent->grown = arena_zeroed(arena, 1, size);
    recent->doublings = recent->grown ? doublings : 0;
    return recent->grown;
}

/* Growing multiplies the hits, unless nearly all lookups hit already. With few hits and no growth,
 * the cache only costs time. */
static void judge(struct recent *recent, struct arena *arena)
{
    size_t hits = recent->lookups - recent->misses;
    bool should_grow = hits >= recent->lookups / 32 && recent->misses > recent->lookups / 16;
    if (!(should_grow && grow(recent, arena)) && hits < recent->lookups / 8)
        recent->rest = REST_ROWS;
    recent->lookups = recent->misses = 0;
}

static bool is_in_use(struct recent *recent, const struct update *update)
{
    if (recent->lookups >= TRIAL_LOOKUPS * item_count(recent->doublings))
        judge(recent, update->arena);
    bool rests = recent->rest;
    recent->rest -= size_min(recent->rest, update->count);
    recent->lookups += rests ? 0 : update->count;
    return !rests;
}

void recent_start(struct recent_batch *batch, const struct update *update)
{
    struct recent *recent = update->cache;
    struct hash_seed seed = hash_seed();
    unsigned style = update->state->is_computed ? KEY_BY_VALUE : 0;
    batch->update = update;
    batch->items = NULL;
    if (!recent || !is_in_use(recent, update) ||
        !packed_keys_fill(batch->cells, *update->inputs[0], update->count, style, seed,
                          update->scratch))
        return;
    struct packed_rows cells = {batch->cells, BATCH_ROWS, 1};
    KERNEL_PICK(packed_rows_hash)(cells, update->count, seed, batch->places);
    struct recent_item *items = recent->grown ? recent->grown : recent->first;
    uint64_t range = item_count(recent->doublings);
    for (size_t row = 0, count = update->count; row < count; row++) {
        uint64_t group = (uintptr_t)update->records[row] * BAG_FACTOR >> 32;
        batch->places[row] = (uint32_t)(batch->places[row] ^ group) * range >> 32;
        __builtin_prefetch(&items[batch->places[row]]);
    }
    batch->items = items;
}
