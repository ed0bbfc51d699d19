#include "engine/aggregate/tally.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "engine/base/error.h"
#include "engine/value/key.h"

enum {
    /* The cache is judged after this many lookups, and rests if under an eighth of them hit. */
    TRIAL_LOOKUPS = 4 * RECENT_ITEMS,
    REST_ROWS = 16 * TRIAL_LOOKUPS,
    BLOCK_ITEMS = 64, /* looked up together, so that their cache misses overlap */
    SHORT_ITEM = 16,
};

/* Items are followed by readable bytes, so short ones are compared as two words. */
ALWAYS_INLINE bool same_bytes(const char *left, const char *right, size_t size)
{
    if (size - 1 >= SHORT_ITEM)
        return !memcmp(left, right, size);
    if (size <= sizeof(uint64_t))
        return !((load64(left) ^ load64(right)) << (64 - 8 * size));
    size_t last = size - sizeof(uint64_t);
    return !((load64(left) ^ load64(right)) | (load64(left + last) ^ load64(right + last)));
}

ALWAYS_INLINE uint32_t hash_of(struct span bytes)
{
    return (uint32_t)XXH3_64bits(bytes.data, bytes.size);
}

ALWAYS_INLINE char *add_item(struct bag *bag, struct span bytes, size_t tail_size,
                             struct arena *arena)
{
    char *item = bag_add(bag, bytes.size + tail_size, arena);
    if (UNLIKELY(!item))
        return NULL;
    if (LIKELY(bytes.size <= SHORT_ITEM && bag->room >= SHORT_ITEM))
        memcpy(item, bytes.data, SHORT_ITEM);
    else
        memcpy(item, bytes.data, bytes.size);
    return memset(item + bytes.size, 0, tail_size);
}

/* `renews` says that a tail of one byte which is full counts as not found. */
ALWAYS_INLINE char *find_or_add(const struct update *update, struct bag *bag, struct span bytes,
                                size_t tail_size, bool renews)
{
    struct recent *recent = update->cache;
    if (!recent)
        return add_item(bag, bytes, tail_size, update->arena);
    if (recent->rest) {
        recent->rest--;
        return add_item(bag, bytes, tail_size, update->arena);
    }
    if (UNLIKELY(++recent->lookups == TRIAL_LOOKUPS)) {
        recent->rest = recent->hits < TRIAL_LOOKUPS / 8 ? REST_ROWS : 0;
        recent->lookups = recent->hits = 0;
    }
    uint32_t hash = hash_of(bytes) ^ (uint32_t)((uintptr_t)bag * XXH_PRIME64_1 >> 32);
    struct recent_item *entry = &recent->items[hash % RECENT_ITEMS];
    if (entry->hash == hash && entry->bag == bag && entry->size == bytes.size &&
        same_bytes(entry->item, bytes.data, bytes.size) &&
        !(renews && (uint8_t)entry->item[bytes.size] == UINT8_MAX)) {
        recent->hits++;
        return entry->item + bytes.size;
    }
    char *tail = add_item(bag, bytes, tail_size, update->arena);
    if (tail)
        *entry = (struct recent_item){bag, tail - bytes.size, (uint32_t)bytes.size, hash};
    return tail;
}

char *recent_tail(const struct update *update, size_t row, struct span bytes, size_t tail_size)
{
    return find_or_add(update, update_state(update, row), bytes, tail_size, false);
}

ALWAYS_INLINE void count_item(const struct update *update, struct bag *bag, struct span bytes)
{
    uint8_t *count = (uint8_t *)find_or_add(update, bag, bytes, 1, true);
    if (LIKELY(count))
        ++*count;
}

void tally_add(const struct update *update, size_t row, struct span bytes)
{
    count_item(update, update_state(update, row), bytes);
}

struct value tally_text(const struct update *update, size_t row)
{
    struct value cell = update->inputs[0]->cells[row];
    if (LIKELY(cell.kind == KIND_TEXT))
        return cell;
    if (update->state->is_computed && value_is_number(cell))
        cell = decimal_trim(cell, update->scratch);
    cell = value_to_text(cell, update->scratch);
    return cell.kind == KIND_TEXT ? cell : value_missing();
}

void tally_take(const struct finishing *finishing, struct span key, uint64_t repeats,
                tally_visitor *visit)
{
    struct tally_run *run = finishing->work;
    if (!key.size)
        return;
    struct span item = {key.data, key.size - 1};
    if (!span_equal(item, pile_span(&run->key))) {
        tally_finish(finishing, visit);
        pile_set(&run->key, item, finishing->arena);
    }
    run->count += repeats * (uint8_t)key.data[item.size];
}

void tally_finish(const struct finishing *finishing, tally_visitor *visit)
{
    struct tally_run *run = finishing->work;
    if (run->count)
        visit(finishing, pile_span(&run->key), run->count);
    run->count = 0;
}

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
        return hash_of((struct span){item.data, size});
    }
    uint128 kept = ((uint128)1 << 8 * size) - 1;
    uint64_t start = load64(item.data) & (uint64_t)kept;
    uint64_t rest = (load64(item.data + sizeof start) & (uint64_t)(kept >> 64)) | size << 56;
    counted->start = start;
    counted->rest = rest;
    uint128 mixed = (uint128)(start ^ XXH_PRIME64_1) * (rest ^ XXH_PRIME64_2);
    return (uint32_t)(((uint64_t)mixed ^ (uint64_t)(mixed >> 64)) * XXH_PRIME64_3 >> 32);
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

void tally_take_all(const struct finishing *finishing, const struct bag *bag, tally_visitor *visit)
{
    if (bag->count > UINT32_MAX / 2) {
        fail(STATUS_SYSTEM, "too many values of one group are in memory at once; lower --memory");
        return;
    }
    size_t slot_count = 4;
    while (slot_count < 2 * bag->count)
        slot_count *= 2;
    finishing->scratch->size = 0;
    size_t size = bag->count * sizeof(struct counted) + slot_count * sizeof(uint32_t);
    struct item_set set = {.items = (void *)buffer_reserve(finishing->scratch, size)};
    if (!set.items)
        return;
    set.slots = memset(set.items + bag->count, 0, slot_count * sizeof *set.slots);
    set.mask = (uint32_t)(slot_count - 1);
    set_fill(&set, bag);
    for (size_t i = 0; i < set.count; i++)
        visit(finishing, counted_bytes(&set.items[i]), set.items[i].count);
}

static void note_notation(struct cell_tally *tally, unsigned flags)
{
    tally->notation = (uint8_t)size_max(tally->notation, flags & VALUE_NOTATION);
}

static void update_cells(const struct update *update)
{
    prefetch_bags(update, 8 * SHORT_ITEM);
    for (size_t row = 0, count = update->count; row < count; row++) {
        struct value text = tally_text(update, row);
        if (text.kind == KIND_MISSING)
            continue;
        struct cell_tally *tally = update_state(update, row);
        note_notation(tally, text.flags);
        count_item(update, &tally->bag, value_span(text));
    }
}

static void encode_cells(const struct state *state, const void *data, struct buffer *out)
{
    (void)state;
    const struct cell_tally *tally = data;
    buffer_byte(out, tally->notation);
}

static void absorb_cells(const struct state *state, void *data, struct reader *in,
                         const struct absorption *absorption)
{
    (void)state;
    (void)absorption;
    note_notation(data, reader_byte(in));
}

static void cell_key(const struct state *state, struct span item, struct buffer *out,
                     struct arena *scratch)
{
    (void)state;
    key_encode(value_text(item.data, item.size - 1), KEY_NATURAL, out, scratch);
    buffer_byte(out, item.data[item.size - 1]);
}

const struct state_type state_cell_tally = {
    .name = "cell counts",
    .size = sizeof(struct cell_tally),
    .cache_size = sizeof(struct recent),
    .has_bag = true,
    .update = update_cells,
    .encode = encode_cells,
    .absorb = absorb_cells,
    .item_key = cell_key,
};
