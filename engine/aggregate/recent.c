#include "engine/aggregate/recent.h"

#include "engine/base/memory.h"
#include "engine/value/key.h"

enum {
    /* The cache is judged after this many lookups for each item. */
    TRIAL_LOOKUPS = 4,
    REST_TRIALS = 16,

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

/* Growing multiplies the lookups that find an item, unless nearly all do already. With few hits and
 * no growth, the cache only costs time. */
static void judge(struct recent *recent, struct arena *arena)
{
    size_t lookups = recent->lookups;
    bool should_grow =
        lookups - recent->strangers >= lookups / 32 && recent->strangers > lookups / 32;
    if (!(should_grow && grow(recent, arena)) && lookups - recent->misses < lookups / 8)
        recent->rest = REST_TRIALS * lookups;
    recent->lookups = recent->misses = recent->strangers = 0;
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

static bool pack_cells(struct recent_batch *batch, const struct update *update, bool is_by_value)
{
    unsigned style = is_by_value ? KEY_BY_VALUE : 0;
    batch->update = update;
    batch->items = nullptr;
    return update->cache && is_in_use(update->cache, update) &&
           packed_keys_fill(batch->cells, *update->inputs[0], update->count, style, hash_seed(),
                            update->scratch);
}

static void find_places(struct recent_batch *batch)
{
    const struct update *update = batch->update;
    struct recent *recent = update->cache;
    struct packed_rows cells = {batch->cells, BATCH_ROWS, 1};
    KERNEL_PICK(packed_rows_hash)(cells, update->count, hash_seed(), batch->places);
    struct recent_item *items = recent->grown ? recent->grown : recent->first;
    char *const *records = update->records;
    uint64_t range = item_count(recent->doublings);
    for (size_t row = 0, count = update->count; row < count; row++) {
        uint64_t group = (uintptr_t)records[row] * BAG_FACTOR >> 32;
        batch->places[row] = (uint32_t)(batch->places[row] ^ group) * range >> 32;
        __builtin_prefetch(&items[batch->places[row]]);
    }
    batch->items = items;
}

void recent_start(struct recent_batch *batch, const struct update *update)
{
    if (pack_cells(batch, update, update->state->is_computed))
        find_places(batch);
}

/* A bit for each of up to 64 rows. A long cell always gets one, since only its address is seen. */
static uint64_t mark_unknown(const struct recent_batch *batch, size_t first, size_t end)
{
    char *const *records = batch->update->records;
    size_t offset = batch->update->state->offset;
    uint64_t marks = 0;
#pragma GCC unroll 2
    for (size_t row = end; row-- > first;) {
        const struct recent_item *item = &batch->items[batch->places[row]];
        const struct packed_key *cell = &batch->cells[row];
        uint64_t difference = (item->cell.low ^ cell->low) | (item->cell.high ^ cell->high) |
                              ((uintptr_t)item->bag ^ (uintptr_t)(records[row] + offset)) |
                              (batch->members[row] & ~item->members);
        marks = 2 * marks + (difference != 0);
    }
    return marks;
}

size_t recent_start_members(struct recent_batch *batch, const struct update *update,
                            bool is_by_value, uint16_t *rows)
{
    if (!pack_cells(batch, update, is_by_value)) {
        for (size_t row = 0; row < update->count; row++)
            rows[row] = (uint16_t)row;
        return update->count;
    }
    bool has_text = update->inputs[0]->kinds & (KIND_BIT(KIND_TEXT) | PACKED_SPELT_KINDS);
    KERNEL_PICK(packed_keys_split)(batch->cells, update->count, has_text, batch->members);
    find_places(batch);
    size_t listed = 0;
    for (size_t first = 0; first < update->count; first += 64) {
        uint64_t marks = mark_unknown(batch, first, size_min(first + 64, update->count));
        for (; marks; marks &= marks - 1)
            rows[listed++] = (uint16_t)(first + (size_t)__builtin_ctzll(marks));
    }
    return listed;
}
