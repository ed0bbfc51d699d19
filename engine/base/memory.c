#include "engine/base/memory.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "engine/base/error.h"

#define PAGE (4 * KIB)
#define HUGE_PAGE (2 * MIB)

/* Larger blocks are mapped, so that freeing them really lowers resident memory. Lower costs system
 * calls and page faults; higher lets malloc hoard, which only an ample limit can afford. */
#define MAP_THRESHOLD (64 * KIB)
#define AMPLE_MAP_THRESHOLD (512 * KIB)
#define AMPLE_LIMIT (1024 * MIB)
#define HOARD (128 * KIB)
#define AMPLE_HOARD (4 * MIB)

/* Sanitizers only watch malloc. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(MEMORY_ALL_MALLOC)
#define MAY_MAP false
#else
#define MAY_MAP true
#endif

/* Blocks from this size up get whole huge pages, which speeds up random access a good deal. No
 * operator plans for the excess, so it is only granted in the first fraction of the budget. */
#define SMALLEST_ROUNDED (512 * KIB)
#define ROUNDING_SHARE 16

/* Stands just before each block. */
struct header {
    size_t footprint; /* what is charged to the budget */
    size_t size : 63;
    bool is_mapped : 1;
};

/* Blocks from this size up start at a cache line, so that no vector of cells straddles two. */
#define SMALLEST_ALIGNED (4 * KIB)

static size_t process_limit = SIZE_MAX;
static size_t largest_record = UINT32_MAX / 4;
static size_t map_threshold = MAP_THRESHOLD;
static atomic_size_t used;

void memory_set_limit(size_t limit, size_t record_limit)
{
    process_limit = limit;
    map_threshold = limit >= AMPLE_LIMIT ? AMPLE_MAP_THRESHOLD : MAP_THRESHOLD;
    mallopt(M_MMAP_THRESHOLD, (int)(2 * map_threshold));
    mallopt(M_TRIM_THRESHOLD, (int)memory_hoard());
    /* A cell's length has 32 bits, and escaping may double it. */
    largest_record = size_min(record_limit, UINT32_MAX / 4);
}

size_t memory_limit()
{
    return process_limit;
}

size_t memory_hoard()
{
    return process_limit >= AMPLE_LIMIT ? AMPLE_HOARD : HOARD;
}

size_t memory_record_limit()
{
    return largest_record;
}

static size_t budget()
{
    return process_limit - size_min(process_limit, MEMORY_OVERHEAD);
}

size_t memory_available()
{
    return budget() - size_min(budget(), used);
}

size_t memory_used()
{
    return used;
}

static bool refuse(size_t size)
{
    return fail(STATUS_SYSTEM, "%zu more bytes do not fit in %zu MiB of memory; raise --memory",
                size, process_limit / MIB);
}

bool memory_charge(size_t size)
{
    size_t before = used;
    do {
        if (size > budget() - size_min(budget(), before))
            return refuse(size);
    } while (!atomic_compare_exchange_weak(&used, &before, before + size));
    return true;
}

void memory_refund(size_t size)
{
    used -= size;
}

static bool is_mapped(size_t size)
{
    return MAY_MAP && size >= map_threshold;
}

/* From the start of what is allocated to the block; also its alignment. */
static size_t lead_of(size_t size)
{
    return size >= SMALLEST_ALIGNED ? CACHE_LINE : sizeof(struct header);
}

static size_t footprint_of(size_t size)
{
    if (!is_mapped(size))
        return lead_of(size) + size + READ_SLACK;
    bool is_plentiful = used + size < budget() / ROUNDING_SHARE;
    size_t unit = is_plentiful && size >= SMALLEST_ROUNDED ? HUGE_PAGE : PAGE;
    return size_round_up(CACHE_LINE + size + READ_SLACK, unit);
}

/* Huge pages cut page faults and TLB misses. They never reach outside the mapping, so they cannot
 * make more resident than is charged. Only aligned stretches get them, hence the trimming. */
static char *map(size_t footprint)
{
    size_t spare = footprint >= HUGE_PAGE ? HUGE_PAGE : 0;
    /* NOLINTNEXTLINE(*StdCLibraryFunctions): a footprint is never zero */
    char *start = mmap(nullptr, footprint + spare, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return nullptr;
    if (!spare)
        return start;
    size_t lead = -(uintptr_t)start % HUGE_PAGE;
    if (lead)
        munmap(start, lead);
    munmap(start + lead + footprint, spare - lead);
    madvise(start + lead, footprint, MADV_HUGEPAGE);
    return start + lead;
}

void *memory_alloc(size_t size)
{
    if (size > SIZE_MAX / 2) {
        refuse(size);
        return nullptr;
    }
    size_t footprint = footprint_of(size);
    if (!memory_charge(footprint))
        return nullptr;
    char *start = is_mapped(size) ? map(footprint) : memalign(lead_of(size), footprint);
    if (!start) {
        fail_system("cannot allocate %zu bytes; lower --memory", size);
        memory_refund(footprint);
        return nullptr;
    }
    struct header *block = (void *)(start + lead_of(size));
    block[-1] = (struct header){footprint, size, is_mapped(size)};
    return block;
}

void *memory_zeroed(size_t count, size_t size)
{
    size_t total;
    if (ckd_mul(&total, count, size))
        total = SIZE_MAX;
    void *block = memory_alloc(total);
    if (block && !is_mapped(total))
        memset(block, 0, total);
    return block;
}

char *memory_string(struct span text)
{
    char *copy = memory_zeroed(text.size + 1, 1);
    if (copy && text.size)
        memcpy(copy, text.data, text.size);
    return copy;
}

/* Resizes a mapping by moving its pages, so the old and the new size are never both resident. */
static void *remap(struct header *block, size_t size)
{
    size_t before = block[-1].footprint;
    size_t after = footprint_of(size);
    size_t growth = after - size_min(after, before);
    if (!memory_charge(growth))
        return nullptr;
    char *start = mremap((char *)block - CACHE_LINE, before, after, MREMAP_MAYMOVE);
    if (start == MAP_FAILED) {
        fail_system("cannot allocate %zu bytes; lower --memory", size);
        memory_refund(growth);
        return nullptr;
    }
    memory_refund(before + growth - after);
    if (after >= HUGE_PAGE)
        madvise(start, after, MADV_HUGEPAGE);
    block = (void *)(start + CACHE_LINE);
    block[-1] = (struct header){after, size, true};
    return block;
}

/* Pages that are small stay small when they move, so a block is copied into its first huge ones. */
static bool can_remap(const struct header *old, size_t size)
{
    if (!old->is_mapped || !is_mapped(size) || size > SIZE_MAX / 2)
        return false;
    return old->footprint >= HUGE_PAGE || footprint_of(size) % HUGE_PAGE != 0;
}

void *memory_resize(void *block, size_t size)
{
    size_t old_size = block ? ((struct header *)block)[-1].size : 0;
    if (block && can_remap((struct header *)block - 1, size))
        return remap(block, size);
    void *moved = memory_alloc(size);
    if (moved && block) {
        memcpy(moved, block, size_min(size, old_size));
        memory_free(block);
    }
    return moved;
}

void memory_free(void *block)
{
    if (!block)
        return;
    struct header *header = (struct header *)block - 1;
    size_t footprint = header->footprint;
    if (header->is_mapped)
        munmap((char *)block - CACHE_LINE, footprint);
    else
        free((char *)block - lead_of(header->size));
    memory_refund(footprint);
}

/* The first huge page stays, for the header. */
void memory_discard(void *block, size_t first, size_t past)
{
    size_t start = size_max((CACHE_LINE + first) / HUGE_PAGE, 1) * HUGE_PAGE;
    size_t end = (CACHE_LINE + past) / HUGE_PAGE * HUGE_PAGE;
    if (start < end && ((struct header *)block)[-1].is_mapped)
        madvise((char *)block - CACHE_LINE + start, end - start, MADV_DONTNEED);
}

void *memory_shared(size_t size)
{
    void *block = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (block != MAP_FAILED)
        return block;
    fail_system("cannot allocate %zu bytes of shared memory", size);
    return nullptr;
}

void memory_free_shared(void *block, size_t size)
{
    if (block)
        munmap(block, size);
}
