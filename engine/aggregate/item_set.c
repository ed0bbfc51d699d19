#include "engine/aggregate/item_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "engine/base/byte_test.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/threads.h"

enum {
    BLOCK_ITEMS = 64, /* looked up together, so that their cache misses overlap */

    /* A large bag is first dealt into parts by hash, so that each part's set stays in cache and
     * threads can share the work. More parts than the most would make the dealing miss. */
    PART_ITEMS = 16 * 1024,
    MOST_PARTS = 1024,
    DEALER_ITEMS = 256 * 1024, /* at least, for each thread */
};

/* An item of under SHORT_ITEM bytes is held here whole, so comparing it follows no pointer. */
struct counted {
    union {
        uint64_t start; /* its bytes run on into `rest` */
        const char *elsewhere;
    };
    uint64_t rest; /* its top byte is the size, or else is zero and the size is below it */
    uint64_t count;
};

/* The different items so far. A slot holds an item's index plus one under `mask`, and the rest of
 * its hash above, so few strangers are compared. */
struct item_set {
    struct counted *items;
    size_t count;
    uint32_t *slots;
    uint32_t mask;
};

ALWAYS_INLINE struct span counted_bytes(const struct counted *counted)
{
    size_t short_size = counted->rest >> 56;
    return short_size ? (struct span){(const char *)counted, short_size}
                      : (struct span){counted->elsewhere, counted->rest};
}

/* Returns the item's hash. */
ALWAYS_INLINE uint32_t counted_set(struct counted *counted, struct span item)
{
    size_t size = item.size - 1;
    counted->count = (uint8_t)item.data[size];
    if (size - 1 >= SHORT_ITEM - 1) {
        counted->elsewhere = item.data;
        counted->rest = size;
        return (uint32_t)XXH3_64bits(item.data, size);
    }
    uint64_t start = load64(item.data) & load64(first_bytes_mask(size));
    uint64_t rest =
        (load64(item.data + sizeof start) & load64(first_bytes_mask(size) + sizeof start)) |
        size << 56;
    counted->start = start;
    counted->rest = rest;
    return (uint32_t)(hash_fold(start ^ XXH_PRIME64_1, rest ^ XXH_PRIME64_2) * XXH_PRIME64_3 >> 32);
}

ALWAYS_INLINE bool counted_equal(const struct counted *left, const struct counted *right)
{
    if (left->rest != right->rest)
        return false;
    return left->rest >> 56 ? left->start == right->start
                            : !memcmp(left->elsewhere, right->elsewhere, left->rest);
}

ALWAYS_INLINE void set_add(struct item_set *set, const struct counted *next, uint32_t hash)
{
    uint32_t mask = set->mask;
    uint32_t at = hash & mask;
    for (; set->slots[at]; at = (at + 1) & mask) {
        struct counted *known = &set->items[(set->slots[at] & mask) - 1];
        if (!((set->slots[at] ^ hash) & ~mask) && counted_equal(known, next)) {
            known->count += next->count;
            return;
        }
    }
    set->items[set->count++] = *next;
    set->slots[at] = (hash & ~mask) | (uint32_t)set->count;
}

static void set_fill(struct item_set *set, const struct bag *bag)
{
    struct bag_walk walk = bag_walk(bag);
    struct counted block[BLOCK_ITEMS];
    uint32_t hashes[BLOCK_ITEMS];
    for (size_t count = BLOCK_ITEMS; count == BLOCK_ITEMS;) {
        struct span item;
        for (count = 0; count < BLOCK_ITEMS && bag_next(&walk, &item); count++) {
            __builtin_prefetch(item.data + BLOCK_ITEMS * SHORT_ITEM);
            hashes[count] = counted_set(&block[count], item);
            __builtin_prefetch(&set->slots[hashes[count] & set->mask]);
        }
        for (size_t i = 0; i < count; i++) {
            size_t known = set->slots[hashes[i] & set->mask] & set->mask;
            __builtin_prefetch(&set->items[known - (known != 0)].rest);
        }
        for (size_t i = 0; i < count; i++)
            set_add(set, &block[i], hashes[i]);
    }
}

/* Leaves the set in `scratch`. It is empty after a failure. */
static struct item_set set_of(const struct bag *bag, struct buffer *scratch)
{
    if (bag->count > UINT32_MAX / 2) {
        fail(STATUS_SYSTEM, "too many values of one group are in memory at once; lower --memory");
        return (struct item_set){};
    }
    size_t slot_count = 4;
    while (slot_count < 2 * bag->count)
        slot_count *= 2;
    scratch->size = 0;
    size_t size = bag->count * sizeof(struct counted) + slot_count * sizeof(uint32_t);
    struct item_set set = {.items = (void *)buffer_reserve(scratch, size)};
    if (!set.items)
        return set;
    set.slots = memset(set.items + bag->count, 0, slot_count * sizeof *set.slots);
    set.mask = (uint32_t)(slot_count - 1);
    set_fill(&set, bag);
    return set;
}

static void visit_set(const struct finishing *finishing, struct item_set set, item_visitor *visit)
{
    for (size_t i = 0; i < set.count; i++)
        visit(finishing, counted_bytes(&set.items[i]), set.items[i].count);
}

struct deal {
    const struct finishing *finishing;
    struct bag *bag; /* is emptied by the dealing, and gets each part back once that is visited */
    item_visitor *visit;
    size_t threads;
    size_t part_count;
    struct bag *parts;    /* each thread's, one after another */
    struct arena *arenas; /* one for each thread */
    atomic_size_t next_part;
    pthread_mutex_t lock; /* over `bag` and `visit` */
};

struct dealer {
    struct bag *parts;
    size_t part_count;
    struct bag_chunk *spares; /* that it has emptied; fresh memory would be slower */
    struct arena arena;
};

static bool deal_items(struct dealer *dealer, struct reader items)
{
    while (reader_left(&items)) {
        struct span item = reader_sized(&items);
        /* Mixed again, since a part's set needs every bit of the hash to vary. */
        uint32_t hash = counted_set(&(struct counted){}, item) * XXH_PRIME32_1;
        struct bag *part = &dealer->parts[(uint64_t)hash * dealer->part_count >> 32];
        struct bag_chunk *spare = dealer->spares;
        if (UNLIKELY(part->room < item.size + VARINT_MAX) && spare) {
            dealer->spares = spare->older;
            if (spare->capacity >= item.size + VARINT_MAX)
                bag_give_chunk(part, spare);
        }
        if (!bag_add_loosely(part, item, 0, &dealer->arena))
            return false;
    }
    return true;
}

static void deal_chunks(void *context, size_t thread)
{
    struct deal *deal = context;
    struct dealer dealer = {.parts = deal->parts + thread * deal->part_count,
                            .part_count = deal->part_count};
    for (;;) {
        struct span items;
        pthread_mutex_lock(&deal->lock);
        struct bag_chunk *chunk = bag_take_chunk(deal->bag, &items);
        pthread_mutex_unlock(&deal->lock);
        if (!chunk || !deal_items(&dealer, reader_of(items)))
            break;
        chunk->older = dealer.spares;
        dealer.spares = chunk;
    }
    deal->arenas[thread] = dealer.arena;
}

static void visit_parts(void *context, size_t)
{
    struct deal *deal = context;
    struct buffer scratch = {};
    for (size_t index; !failed_here() && (index = deal->next_part++) < deal->part_count;) {
        struct bag part = {};
        for (size_t dealer = 0; dealer < deal->threads; dealer++)
            bag_splice(&part, &deal->parts[dealer * deal->part_count + index]);
        struct item_set set = set_of(&part, &scratch);
        pthread_mutex_lock(&deal->lock);
        visit_set(deal->finishing, set, deal->visit);
        bag_splice(deal->bag, &part);
        pthread_mutex_unlock(&deal->lock);
    }
    buffer_release(&scratch);
}

static void visit_in_parts(const struct finishing *finishing, struct bag *bag, item_visitor *visit)
{
    struct deal deal = {
        .finishing = finishing,
        .bag = bag,
        .visit = visit,
        .threads = size_min(finishing->copying_threads, bag->count / DEALER_ITEMS),
        .part_count = size_min(bag->count / PART_ITEMS, MOST_PARTS),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    deal.parts = memory_zeroed(deal.threads * deal.part_count, sizeof *deal.parts);
    deal.arenas = memory_zeroed(deal.threads, sizeof *deal.arenas);
    if (deal.parts && deal.arenas) {
        threads_run(deal.threads, deal_chunks, &deal);
        threads_run(deal.threads, visit_parts, &deal);
    }
    for (size_t i = 0; deal.arenas && i < deal.threads; i++)
        arena_adopt(finishing->arena, &deal.arenas[i]);
    memory_free(deal.arenas);
    memory_free(deal.parts);
    pthread_mutex_destroy(&deal.lock);
}

void item_set_visit(const struct finishing *finishing, struct bag *bag, item_visitor *visit)
{
    if (finishing->copying_threads && bag->count >= LARGE_BAG_ITEMS)
        visit_in_parts(finishing, bag, visit);
    else
        visit_set(finishing, set_of(bag, finishing->scratch), visit);
}
