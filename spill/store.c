#include "spill/store.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"

/* A thread takes this much of the file at a time. Higher keeps a run's blocks together; the unused
 * end of a lease is a hole. */
#define LEASE_SIZE (1 * MIB)
#define WRITE_SIZE (96 * KIB)
#define NAME_SIZE 512

struct store {
    const char *directory;
    char name[NAME_SIZE];
    pthread_mutex_t lock; /* over making the file, and `size` */
    int descriptor;
    uint64_t size;
};

struct store *store_new(const char *temp_directory)
{
    struct store *store = memory_alloc(sizeof *store);
    if (!store)
        return nullptr;
    *store = (struct store){
        .directory = temp_directory,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .descriptor = -1,
    };
    snprintf(store->name, sizeof store->name, "the spill file in %s (see --temp-dir)",
             temp_directory);
    return store;
}

void store_free(struct store *store)
{
    if (!store)
        return;
    /* All that matters has been read back and checked, so an error here changes nothing. */
    if (store->descriptor >= 0)
        close(store->descriptor);
    pthread_mutex_destroy(&store->lock);
    memory_free(store);
}

static bool take_lease(struct store *store, size_t size, uint64_t *start)
{
    pthread_mutex_lock(&store->lock);
    if (store->descriptor < 0)
        store->descriptor = file_temporary(store->directory);
    bool is_open = store->descriptor >= 0;
    *start = store->size;
    store->size += size;
    pthread_mutex_unlock(&store->lock);
    return is_open;
}

/* Writes the first `size` unwritten bytes. */
static bool write_out(struct store_access *access, size_t size)
{
    struct buffer *unwritten = &access->unwritten;
    if (!size)
        return true;
    bool is_written = file_write_at(access->store->descriptor, (struct span){unwritten->data, size},
                                    access->unwritten_offset, access->store->name);
    stats_add(STAT_BYTES_SPILLED, size);
    access->unwritten_offset += size;
    unwritten->size -= size;
    memmove(unwritten->data, unwritten->data + size, unwritten->size);
    return is_written;
}

/* The last block stays unwritten until its link is known. */
static void link_from_last(struct store_access *access, struct block_link next)
{
    struct block_link last = access->last;
    access->last = next;
    if (!last.size)
        return;
    char *place = last.is_on_disk
                      ? access->unwritten.data + (last.offset - access->unwritten_offset)
                      : last.address;
    memcpy(place, &next, sizeof next);
}

static bool append_in_memory(struct store_access *access, struct span block)
{
    char *address = slabs_alloc(&access->resident, sizeof(struct block_link) + block.size);
    if (!address)
        return false;
    memset(address, 0, sizeof(struct block_link));
    memcpy(address + sizeof(struct block_link), block.data, block.size);
    link_from_last(access, (struct block_link){.address = address, .size = (uint32_t)block.size});
    return true;
}

static bool append_on_disk(struct store_access *access, struct span block)
{
    struct buffer *unwritten = &access->unwritten;
    size_t before = unwritten->size;
    buffer_append(unwritten, &(struct block_link){.size = 0}, sizeof(struct block_link));
    if (unwritten->size == before || !block_pack(&access->codec, block, unwritten))
        return false;
    size_t size = unwritten->size - before;
    struct block_link link = {
        .offset = access->unwritten_offset + before,
        .size = (uint32_t)(size - sizeof link),
        .is_on_disk = 1,
    };
    bool moves = link.offset + size > access->lease_end;
    size_t lease = size_round_up(size, LEASE_SIZE);
    if (moves && !take_lease(access->store, lease, &link.offset))
        return false;
    link_from_last(access, link);
    if ((moves || before >= WRITE_SIZE) && !write_out(access, before))
        return false;
    if (moves) {
        access->unwritten_offset = link.offset;
        access->lease_end = link.offset + lease;
    }
    return true;
}

bool store_append(struct store_access *access, struct span block, struct block_link *link)
{
    /* Slabs grow by up to a quarter at a time. */
    bool fits = access->resident.footprint * 5 / 4 + block.size < access->quota;
    bool stored = fits && !access->last.is_on_disk ? append_in_memory(access, block)
                                                   : append_on_disk(access, block);
    *link = access->last;
    if (!stored)
        access->last = (struct block_link){.size = 0};
    return stored;
}

bool store_end_run(struct store_access *access)
{
    stats_add(STAT_RUNS, access->last.is_on_disk);
    access->last = (struct block_link){.size = 0};
    return write_out(access, access->unwritten.size);
}

/* Reads the first `size` bytes that are stored at `link`, and moves it to the next block. */
static bool read_stored(const struct store *store, struct block_link *link, char *to, size_t size)
{
    ssize_t got = file_read_at(store->descriptor, to, size, link->offset, store->name);
    if (got != (ssize_t)size)
        return got >= 0 && fail(STATUS_SYSTEM, "%s: it has been cut short", store->name);
    memcpy(link, to, sizeof *link);
    link->is_on_disk = 1;
    return true;
}

bool store_skip(const struct store *store, struct block_link *link)
{
    char bytes[sizeof *link];
    if (link->is_on_disk)
        return read_stored(store, link, bytes, sizeof bytes);
    memcpy(link, link->address, sizeof *link);
    return true;
}

bool store_read(struct store_access *access, struct block_link *link, struct buffer *room,
                struct span *block)
{
    const struct store *store = access->store;
    struct block_link here = *link;
    if (!here.is_on_disk) {
        *block = (struct span){here.address + sizeof *link, here.size};
        return store_skip(store, link);
    }
    size_t size = sizeof *link + here.size;
    access->frame.size = 0;
    char *bytes = buffer_reserve(&access->frame, size);
    if (!bytes || !read_stored(store, link, bytes, size))
        return false;
    struct span frame = {bytes + sizeof *link, here.size};
    if (!block_unpack(&access->codec, frame, room, store->name))
        return false;
    if (size > LEASE_SIZE / 4)
        buffer_release(&access->frame);
    *block = buffer_span(room);
    return true;
}

/* Holes are punched for whole stretches, since only whole pages can be given back. Where the file
 * system cannot do that, the space is simply kept until the job ends. */
void store_discard(struct store *store, struct discards *discards, struct block_link link)
{
    struct block_link last = discards->last;
    discards->last = link;
    if (last.size && last.is_on_disk) {
        uint64_t end = last.offset + sizeof last + last.size;
        if (link.size && link.offset == end)
            return;
        (void)fallocate(store->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                        (off_t)discards->start, (off_t)(end - discards->start));
    } else if (last.size) {
        slabs_discard(last.address);
    }
    discards->start = link.offset;
}

bool store_has_file(const struct store *store)
{
    return store->descriptor >= 0;
}

void store_access_trim(struct store_access *access)
{
    buffer_release(&access->frame);
    buffer_release(&access->unwritten);
}

void store_access_release(struct store_access *access)
{
    store_access_trim(access);
    block_codec_release(&access->codec);
    slabs_release(&access->resident);
}
