#include "engine/aggregate/tally.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "engine/value/key.h"

enum {
    /* The cache is judged after this many lookups, and rests if under an eighth of them hit. */
    TRIAL_LOOKUPS = 4 * RECENT_ITEMS,
    REST_ROWS = 16 * TRIAL_LOOKUPS,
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

ALWAYS_INLINE char *add_item(struct bag *bag, struct span bytes, size_t tail_size, int fill,
                             struct arena *arena)
{
    char *item = bag_add_loosely(bag, bytes, tail_size, arena);
    return LIKELY(item) ? memset(item + bytes.size, fill, tail_size) : NULL;
}

/* `counts` says that the tail is one byte that counts the calls. A full one is not found. */
ALWAYS_INLINE char *find_or_add(const struct update *update, struct bag *bag, struct span bytes,
                                size_t tail_size, bool counts)
{
    struct recent *recent = update->cache;
    int fill = counts ? 1 : 0;
    if (!recent)
        return add_item(bag, bytes, tail_size, fill, update->arena);
    if (recent->rest) {
        recent->rest--;
        return add_item(bag, bytes, tail_size, fill, update->arena);
    }
    if (UNLIKELY(++recent->lookups == TRIAL_LOOKUPS)) {
        recent->rest = recent->hits < TRIAL_LOOKUPS / 8 ? REST_ROWS : 0;
        recent->lookups = recent->hits = 0;
    }
    uint32_t hash = hash_of(bytes) ^ (uint32_t)((uintptr_t)bag * XXH_PRIME64_1 >> 32);
    struct recent_item *entry = &recent->items[hash % RECENT_ITEMS];
    if (entry->hash == hash && entry->bag == bag && entry->size == bytes.size &&
        same_bytes(entry->item, bytes.data, bytes.size) &&
        !(counts && (uint8_t)entry->item[bytes.size] == UINT8_MAX)) {
        recent->hits++;
        if (counts)
            ++*(uint8_t *)&entry->item[bytes.size];
        return entry->item + bytes.size;
    }
    char *tail = add_item(bag, bytes, tail_size, fill, update->arena);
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
    find_or_add(update, bag, bytes, 1, true);
}

void tally_add(const struct update *update, size_t row, struct span bytes)
{
    count_item(update, update_state(update, row), bytes);
}

struct value tally_spell(const struct update *update, struct value cell)
{
    if (update->state->is_computed && value_is_number(cell))
        cell = decimal_trim(cell, update->scratch);
    cell = value_to_text(cell, update->scratch);
    return cell.kind == KIND_TEXT ? cell : value_missing();
}

void tally_take(const struct finishing *finishing, struct span key, uint64_t repeats,
                item_visitor *visit)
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

void tally_finish(const struct finishing *finishing, item_visitor *visit)
{
    struct tally_run *run = finishing->work;
    if (run->count)
        visit(finishing, pile_span(&run->key), run->count);
    run->count = 0;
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
