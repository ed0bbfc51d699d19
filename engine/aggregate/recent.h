/* A cache of the newest items of a state's bags, by the cell that each was made from. It catches
 * most repeats where there are few different cells, so that those are not spelt again and add
 * nothing to the bag.
 *
 * A state that changes an item on a repeat keeps its tail here. One that only asks whether a cell
 * has come keeps a bit for each of 64 neighbouring cells instead, and so reaches much further. */
#pragma once

#include "engine/aggregate/aggregate.h"
#include "engine/value/packed_key.h"

/* To begin with. Higher catches more repeats, but costs each thread memory that it plans for. */
#define RECENT_ITEMS 6144

struct recent_item {
    struct packed_key cell;
    const struct bag *bag;
    union {
        char *tail;
        uint64_t members;
    };
};

/* A state type's `cache`. */
struct recent {
    size_t lookups;
    size_t misses;
    size_t strangers; /* misses that displaced an item */
    size_t rest;      /* rows for which the cache is passed over, since it hardly hit */
    size_t doublings; /* of RECENT_ITEMS */
    struct recent_item *grown;
    struct recent_item first[RECENT_ITEMS];
};

/* One batch's way through the cache. */
struct recent_batch {
    const struct update *update;
    struct recent_item *items; /* null if the cache is passed over */
    struct packed_key cells[BATCH_ROWS];
    uint64_t places[BATCH_ROWS];
    uint64_t members[BATCH_ROWS];
};

/* Both are for the cells of the first input. The second goes with recent_add_member(), lists the
 * rows that may need that, and returns how many. With `is_by_value`, a number may pass for an equal
 * one with other decimals. */
void recent_start(struct recent_batch *batch, const struct update *update);
size_t recent_start_members(struct recent_batch *batch, const struct update *update,
                            bool is_by_value, uint16_t *rows);

ALWAYS_INLINE struct recent_item *recent_item_of(const struct recent_batch *batch, size_t row,
                                                 const struct bag *bag)
{
    if (!batch->items)
        return nullptr;
    struct recent_item *item = &batch->items[batch->places[row]];
    return item->bag == bag && packed_key_equal(item->cell, batch->cells[row]) ? item : nullptr;
}

/* `bytes` is the new item in the bag. Returns its place in the cache, or null if it gets none. */
ALWAYS_INLINE struct recent_item *recent_admit(struct recent_batch *batch, size_t row,
                                               const struct bag *bag, const char *bytes)
{
    if (!batch->items)
        return nullptr;
    struct recent *recent = batch->update->cache;
    recent->misses++;
    recent->strangers++;
    struct packed_key cell = batch->cells[row];
    bool is_long = cell.high & PACKED_LONG;
    if (is_long && batch->update->inputs[0]->cells[row].kind != KIND_TEXT)
        return nullptr;
    struct recent_item *item = &batch->items[batch->places[row]];
    item->cell =
        (struct packed_key){.long_text = is_long ? bytes : cell.long_text, .high = cell.high};
    item->bag = bag;
    return item;
}

/* The tail of an item that the row's bag has for the same cell, or null. */
ALWAYS_INLINE char *recent_find(const struct recent_batch *batch, size_t row, const struct bag *bag)
{
    const struct recent_item *item = recent_item_of(batch, row, bag);
    return item ? item->tail : nullptr;
}

/* Adds `bytes` and a tail, which it returns unwritten; null after a failure. For a cell of text,
 * the bytes must be that text. */
ALWAYS_INLINE char *recent_add(struct recent_batch *batch, size_t row, struct bag *bag,
                               struct span bytes, size_t tail_size)
{
    char *added = bag_add_loosely(bag, bytes, tail_size, batch->update->arena);
    if (UNLIKELY(!added))
        return nullptr;
    struct recent_item *item = recent_admit(batch, row, bag, added);
    if (item)
        item->tail = added + bytes.size;
    return added + bytes.size;
}

/* The same with a tail of one byte, which is 1, unless the bag is known to have the cell. */
ALWAYS_INLINE void recent_add_member(struct recent_batch *batch, size_t row, struct bag *bag,
                                     struct span bytes)
{
    struct recent_item *item = recent_item_of(batch, row, bag);
    if (item && item->members & batch->members[row])
        return;
    char *added = bag_add_loosely(bag, bytes, 1, batch->update->arena);
    if (UNLIKELY(!added))
        return;
    added[bytes.size] = 1;
    if (item) {
        ((struct recent *)batch->update->cache)->misses++;
        item->members |= batch->members[row];
    } else if ((item = recent_admit(batch, row, bag, added))) {
        item->members = batch->members[row];
    }
}
