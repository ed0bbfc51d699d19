#include "engine/aggregate/bag.h"

/* Chunks grow by half up to this size. Higher wastes more in each of many groups; lower adds links.
 */
#define LARGEST_CHUNK (4 * KIB)
#define SMALLEST_CHUNK 32

/* A load across the end of an item may cover the next chunk's header while another thread splices
 * that chunk. Those bytes are masked away, which ThreadSanitizer cannot know, so there each chunk
 * has slack of its own and every access to items and headers is still checked. In other builds that
 * would double the size of a small bag. */
#ifdef __SANITIZE_THREAD__
#define PRIVATE_SLACK READ_SLACK
#else
#define PRIVATE_SLACK 0
#endif

bool bag_grow(struct bag *bag, size_t size, struct arena *arena)
{
    size_t grown = bag->newest ? ((size_t)bag->size + bag->room) / 2 * 3 : SMALLEST_CHUNK;
    size_t capacity = size_max(size, size_min(grown, LARGEST_CHUNK));
    struct bag_chunk *chunk = arena_alloc(arena, sizeof *chunk + capacity + PRIVATE_SLACK);
    if (!chunk)
        return false;
    chunk->capacity = (uint32_t)capacity;
    bag_give_chunk(bag, chunk);
    return true;
}

void bag_give_chunk(struct bag *bag, struct bag_chunk *chunk)
{
    *chunk = (struct bag_chunk){bag->newest, chunk->capacity, bag->size};
    bag->newest = chunk;
    bag->size = 0;
    bag->room = chunk->capacity;
}

struct bag_chunk *bag_take_chunk(struct bag *bag, struct span *items)
{
    struct bag_chunk *chunk = bag->newest;
    if (chunk) {
        *items = (struct span){chunk->bytes, bag->size};
        *bag = (struct bag){chunk->older, chunk->older_size, 0, 0};
    }
    return chunk;
}

void bag_splice(struct bag *into, const struct bag *from)
{
    if (!from->newest)
        return;
    if (into->newest) {
        struct bag_chunk *oldest = from->newest;
        while (oldest->older)
            oldest = oldest->older;
        oldest->older = into->newest;
        oldest->older_size = into->size;
    }
    *into = (struct bag){from->newest, from->size, from->room, into->count + from->count};
}

void bag_list_items(const struct bag *bag, struct span *items)
{
    size_t left = bag->count;
    size_t size = bag->size;
    for (const struct bag_chunk *chunk = bag->newest; chunk; chunk = chunk->older) {
        __builtin_prefetch(chunk->older);
        size_t count = 0;
        for (struct reader in = reader_of((struct span){chunk->bytes, size}); reader_left(&in);)
            items[count++] = reader_sized(&in);
        left -= count;
        memmove(items + left, items, count * sizeof *items);
        size = chunk->older_size;
    }
}
