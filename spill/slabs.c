#include "spill/slabs.h"

#include <stdatomic.h>

#include "engine/base/memory.h"

/* Slabs grow by a quarter of all before them, up to one huge page. */
#define SMALLEST_SLAB (16 * KIB)
#define LARGEST_SLAB MEMORY_HUGE_BLOCK

/* Each block stands behind a pointer to this. */
struct slab {
    struct slab *older;
    char *bytes;
    size_t size;
    size_t used;
    atomic_size_t users; /* its blocks, and one more while it is the newest */
};

static void leave(struct slab *slab)
{
    if (!--slab->users)
        memory_free(slab->bytes);
}

static bool add_slab(struct slabs *slabs, size_t least)
{
    size_t usual = size_min(size_max(slabs->footprint / 4, SMALLEST_SLAB), LARGEST_SLAB);
    size_t size = size_max(least, usual);
    struct slab *slab = memory_alloc(sizeof *slab);
    char *bytes = slab ? memory_alloc(size) : nullptr;
    if (!bytes) {
        memory_free(slab);
        return false;
    }
    *slab = (struct slab){slabs->newest, bytes, size, 0, 1};
    if (slab->older)
        leave(slab->older);
    slabs->newest = slab;
    slabs->footprint += size;
    return true;
}

char *slabs_alloc(struct slabs *slabs, size_t size)
{
    size_t needed = sizeof(struct slab *) + size;
    struct slab *slab = slabs->newest;
    if ((!slab || needed > slab->size - slab->used) && !add_slab(slabs, needed))
        return nullptr;
    slab = slabs->newest;
    char *start = slab->bytes + slab->used;
    slab->used += needed;
    slab->users++;
    return mempcpy(start, (const void *)&slab, sizeof(struct slab *));
}

void slabs_discard(const char *block)
{
    struct slab *slab;
    memcpy((void *)&slab, block - sizeof(struct slab *), sizeof(struct slab *));
    leave(slab);
}

void slabs_release(struct slabs *slabs)
{
    while (slabs->newest) {
        struct slab *slab = slabs->newest;
        slabs->newest = slab->older;
        if (slab->users)
            memory_free(slab->bytes);
        memory_free(slab);
    }
}
