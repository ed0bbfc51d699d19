/* A cache of the newest items of a state's bags, by the cell that each was made from. It catches
 * most repeats where there are few different cells, so that those are not spelt again and add
 * nothing to the bag. */
#pragma once

#include "engine/aggregate/aggregate.h"
#include "engine/value/packed_key.h"

/* To begin with. Higher catches more repeats, but costs each thread memory that it plans for. */
#define RECENT_ITEMS 6144

struct recent_item {
    struct packed_key cell;
    const struct bag *bag;
    char *tail;
};

/* A state type's `cache`. */
struct recent {
    size_t lookups;
    size_t misses;
    size_t rest;      /* rows for which the cache is passed over, since it hardly hit */
    size_t doublings; /* of RECENT_ITEMS */
    struct recent_item *grown;
    struct recent_item first[RECENT_ITEMS];
};

/* One batch's way through the cache. */
struct recent_batch {
    const struct update *update;
    struct recent_item *items; /* NULL if the cache is passed over */
    struct packed_key cells[BATCH_ROWS];
    uint64_t places[BATCH_ROWS];
};

/* For the cells of the first input. */
void recent_start(struct recent_batch *batch, const struct update *update);

/* The tail of an item that the row's bag has for the same cell, or NULL. */
ALWAYS_INLINE char *recent_find(const struct recent_batch *batch, size_t row, const struct bag *bag)
{
    if (!batch->items)
        return NULL;
    const struct recent_item *item = &batch->items[batch->places[row]];
    return item->bag == bag && packed_key_equal(item->cell, batch->cells[row]) ? item->tail : NULL;
}

/* Adds `bytes` and a tail, which it returns unwritten; NULL after a failure. For a cell of text,
 * the bytes must be that text. */
ALWAYS_INLINE char *recent_add(struct recent_batch *batch, size_t row, struct bag *bag,
                               struct span bytes, size_t tail_size)
{
    const struct update *update = batch->update;
    char *item = bag_add_loosely(bag, bytes, tail_size, update->arena);
    if (UNLIKELY(!item))
        return NULL;
    if (!batch->items)
        return item + bytes.size;
    ((struct recent *)update->cache)->misses++;
    struct packed_key cell = batch->cells[row];
    bool is_long = cell.high & PACKED_LONG;
    cell.long_text = is_long ? item : cell.long_text;
    if (!is_long || update->inputs[0]->cells[row].kind == KIND_TEXT)
        batch->items[batch->places[row]] = (struct recent_item){cell, bag, item + bytes.size};
    return item + bytes.size;
}
