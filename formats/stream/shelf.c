#include "formats/stream/shelf.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

#define LEAST_MEMORY (64 * MIB)

void shelf_init(struct shelf *shelf, struct stream *stream,
                enum claim (*make)(struct stream *, char *, size_t, struct chunk *))
{
    *shelf = (struct shelf){
        .make = make,
        .stream = stream,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
}

void shelf_release(struct shelf *shelf)
{
    for (size_t i = 0; i < SHELF_SLOTS; i++)
        memory_free(shelf->slots[i].bytes);
    pthread_cond_destroy(&shelf->changed);
    pthread_mutex_destroy(&shelf->lock);
}

size_t shelf_footprint()
{
    return memory_limit() < LEAST_MEMORY ? 0 : SHELF_SLOTS * (CHUNK_SIZE + 4 * KIB);
}

/* Lets go of the lock meanwhile. */
static enum claim make_chunk(struct shelf *shelf, char *to, size_t size, struct chunk *chunk)
{
    shelf->is_making = true;
    shelf->maker = pthread_self();
    pthread_mutex_unlock(&shelf->lock);
    enum claim claim = shelf->make(shelf->stream, to, size, chunk);
    pthread_mutex_lock(&shelf->lock);
    shelf->is_making = false;
    shelf->is_over = claim != CLAIM_TAKEN || chunk->is_last;
    return claim;
}

/* The slot to fill, if this thread should make a chunk for others. A thread that has the stream to
 * itself never does, and one that did not make the last chunk only when none is left. */
static struct shelf_slot *slot_to_fill(struct shelf *shelf, size_t size)
{
    struct shelf_slot *slot = &shelf->slots[shelf->shelved % SHELF_SLOTS];
    pthread_t self = pthread_self();
    if (!shelf->has_started || pthread_equal(shelf->taker, self) || slot->is_busy ||
        (shelf->taken < shelf->shelved && !pthread_equal(shelf->maker, self)) ||
        size > CHUNK_SIZE || !shelf_footprint() || failed())
        return nullptr;
    if (!slot->bytes)
        slot->bytes = memory_alloc(CHUNK_SIZE);
    return slot->bytes ? slot : nullptr;
}

/* Lets go of the lock meanwhile. */
static enum claim take_chunk(struct shelf *shelf, char *to, struct chunk *chunk)
{
    struct shelf_slot *slot = &shelf->slots[shelf->taken++ % SHELF_SLOTS];
    *chunk = slot->chunk;
    error_locate((struct position){error_position().input, chunk->offset});
    pthread_mutex_unlock(&shelf->lock);
    memcpy(to, slot->bytes, chunk->size);
    pthread_mutex_lock(&shelf->lock);
    slot->is_busy = false;
    return slot->claim;
}

static enum claim claim_under_lock(struct shelf *shelf, char *to, size_t size, struct chunk *chunk)
{
    for (;;) {
        bool may_make = !shelf->is_making && !shelf->is_over;
        struct shelf_slot *slot = may_make ? slot_to_fill(shelf, size) : nullptr;
        if (slot) {
            slot->is_busy = true;
            slot->claim = make_chunk(shelf, slot->bytes, size, &slot->chunk);
            shelf->shelved++;
            pthread_cond_signal(&shelf->changed);
        } else if (shelf->taken < shelf->shelved) {
            return take_chunk(shelf, to, chunk);
        } else if (!shelf->is_making) {
            return may_make ? make_chunk(shelf, to, size, chunk) : CLAIM_END;
        } else {
            pthread_cond_wait(&shelf->changed, &shelf->lock);
        }
    }
}

enum claim shelf_claim(struct shelf *shelf, char *to, size_t size, struct chunk *chunk)
{
    pthread_mutex_lock(&shelf->lock);
    enum claim claim = claim_under_lock(shelf, to, size, chunk);
    shelf->taker = pthread_self();
    shelf->has_started = true;
    /* Whoever waits either finds a chunk, becomes the maker or learns of the end. */
    if (!shelf->is_making)
        pthread_cond_broadcast(&shelf->changed);
    pthread_mutex_unlock(&shelf->lock);
    return claim;
}
