/* The part of a state that grows: byte strings, appended in no particular order.
 *
 * A bag lives in its table's arena. When the table is unloaded, each item becomes an entry of its
 * own under the group's key, so a group larger than memory streams through the merge. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/reader.h"

/* Holds items as buffer_sized() writes them. */
struct bag_chunk {
    struct bag_chunk *older;
    uint32_t capacity;
    uint32_t older_size; /* bytes used in `older` */
    char bytes[];
};

/* A zeroed bag is empty. Appending touches only this and the end of the newest chunk. */
struct bag {
    struct bag_chunk *newest;
    uint32_t size; /* bytes used in `newest` */
    uint32_t room;
    uint64_t count;
};

bool bag_grow(struct bag *bag, size_t size, struct arena *arena);

/* For moving items without new memory. The first takes a bag apart, and returns null once it is
 * empty. The second has a bag go on in a chunk whose items are no longer needed. */
struct bag_chunk *bag_take_chunk(struct bag *bag, struct span *items);
void bag_give_chunk(struct bag *bag, struct bag_chunk *chunk);

/* Adds an item and returns where to write exactly `size` bytes, or null. */
static inline char *bag_add(struct bag *bag, size_t size, struct arena *arena)
{
    size_t needed = size + (size < 0x80 ? 1 : VARINT_MAX);
    if (UNLIKELY(needed > bag->room) && !bag_grow(bag, needed, arena))
        return nullptr;
    char *start = bag->newest->bytes + bag->size;
    char *item = varint_write(start, size);
    uint32_t taken = (uint32_t)((size_t)(item - start) + size);
    bag->size += taken;
    bag->room -= taken;
    bag->count++;
    return item;
}

/* Adds `bytes`, which are followed by READ_SLACK, and room for `tail_size` more. Returns the item.
 */
ALWAYS_INLINE char *bag_add_loosely(struct bag *bag, struct span bytes, size_t tail_size,
                                    struct arena *arena)
{
    char *item = bag_add(bag, bytes.size + tail_size, arena);
    if (UNLIKELY(!item))
        return nullptr;
    if (LIKELY(bytes.size <= sizeof(uint128) && bag->room >= sizeof(uint128)))
        return memcpy(item, bytes.data, sizeof(uint128));
    return memcpy(item, bytes.data, bytes.size);
}

/* Moves the items of `from` into `into` without copying them. */
void bag_splice(struct bag *into, const struct bag *from);

/* Fills `items` with all of the bag's, each thread's in the order that it added them. */
void bag_list_items(const struct bag *bag, struct span *items);

/* Starts loading the chunk that a walk comes to next. */
ALWAYS_INLINE void bag_prefetch_older(const struct bag_chunk *chunk)
{
    for (size_t at = 0; chunk->older && at < sizeof *chunk + chunk->older_size; at += CACHE_LINE)
        __builtin_prefetch((const char *)chunk->older + at);
}

struct bag_walk {
    const struct bag_chunk *chunk;
    struct reader items;
};

static inline struct bag_walk bag_walk(const struct bag *bag)
{
    struct span items = {bag->newest ? bag->newest->bytes : nullptr, bag->size};
    return (struct bag_walk){bag->newest, reader_of(items)};
}

static inline bool bag_next(struct bag_walk *walk, struct span *item)
{
    while (UNLIKELY(walk->items.at == walk->items.end)) {
        if (!walk->chunk || !walk->chunk->older)
            return false;
        walk->items = reader_of((struct span){walk->chunk->older->bytes, walk->chunk->older_size});
        walk->chunk = walk->chunk->older;
    }
    *item = reader_sized(&walk->items);
    return true;
}
