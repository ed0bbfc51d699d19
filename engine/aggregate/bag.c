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
    size_t grown = bag->newest ? (size_t)bag->newest->capacity / 2 * 3 : SMALLEST_CHUNK;
    size_t capacity = size_max(size, size_min(grown, LARGEST_CHUNK));
    struct bag_chunk *chunk = arena_alloc(arena, sizeof *chunk + capacity + PRIVATE_SLACK);
    if (!chunk)
        return false;
    *chunk = (struct bag_chunk){bag->newest, (uint32_t)capacity, bag->size};
    bag->newest = chunk;
    bag->size = 0;
    bag->room = (uint32_t)capacity;
    return true;
}

void bag_splice(struct bag *into, const struct bag *from)
{
    if (!from->newest)
        return;
    struct bag_chunk *oldest = from->newest;
    while (oldest->older)
        oldest = oldest->older;
    oldest->older = into->newest;
    oldest->older_size = into->size;
    *into = (struct bag){from->newest, from->size, from->room, into->count + from->count};
}
