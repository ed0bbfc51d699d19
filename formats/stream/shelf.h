/* Lets one thread go on decompressing while the others take the chunks that it makes. If they took
 * turns instead, the decompressor's window would move between their caches with every chunk, which
 * halves its speed where cores share no cache. */
#pragma once

#include <pthread.h>

#include "formats/stream/stream.h"

#define SHELF_SLOTS 4

struct shelf_slot {
    char *bytes;
    struct chunk chunk;
    enum claim claim;
    bool is_busy; /* until its bytes have been copied away */
};

/* The fields are private. */
struct shelf {
    enum claim (*make)(struct stream *stream, char *to, size_t size, struct chunk *chunk);
    struct stream *stream;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t maker; /* of the last chunk */
    pthread_t taker;
    bool has_started;
    bool is_making;
    bool is_over;
    uint64_t shelved;
    uint64_t taken;
    struct shelf_slot slots[SHELF_SLOTS];
};

/* `make` is called by one thread at a time. */
void shelf_init(struct shelf *shelf, struct stream *stream,
                enum claim (*make)(struct stream *, char *, size_t, struct chunk *));
void shelf_release(struct shelf *shelf);

/* The most memory that a shelf takes; zero where memory is too scarce to keep chunks on one. */
size_t shelf_footprint();

/* As stream_claim(). Every call that may run beside another asks for the same size. */
enum claim shelf_claim(struct shelf *shelf, char *to, size_t size, struct chunk *chunk);
