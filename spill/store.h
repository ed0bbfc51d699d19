/* Where runs are kept: in memory up to a quota, then compressed in one nameless temporary file that
 * all threads share. Each block is stored behind a link to the next of its run, so a run of any
 * length needs no list of its blocks. */
#pragma once

#include "spill/block.h"
#include "spill/slabs.h"

struct block_link {
    union {
        char *address;
        uint64_t offset;
    };
    uint32_t size; /* without the link; zero where there is no block */
    uint32_t is_on_disk;
};

/* Borrows `temp_directory`. The file is made on first need. */
struct store *store_new(const char *temp_directory);
void store_free(struct store *store);

/* One thread's access to a store. Set `store` and `quota`, and zero the rest. Blocks in memory live
 * until it is released or they are discarded; any thread may read a run once it has ended. */
struct store_access {
    struct store *store;
    size_t quota; /* bytes that it may keep in memory */

    struct slabs resident;
    struct block_codec codec;
    struct buffer frame;
    struct block_link last; /* of the run being written */
    struct buffer unwritten;
    uint64_t unwritten_offset;
    uint64_t lease_end; /* the file is this thread's from unwritten_offset to here */
};

/* Appends a block to the run being written, and says where it went. */
bool store_append(struct store_access *access, struct span block, struct block_link *link);
bool store_end_run(struct store_access *access);

/* Reads the block at `link` and moves `link` to the next. A block from disk is put in `room`. */
bool store_read(struct store_access *access, struct block_link *link, struct buffer *room,
                struct span *block);

/* Only moves `link` to the next block. */
bool store_skip(const struct store *store, struct block_link *link);

/* Blocks that will not be read again, on their way back to the system. Zero it first. */
struct discards {
    struct block_link last;
    uint64_t start; /* of the stretch of the file that ends with it */
};

/* Adds a block, which may still be read until the next call. One without a size ends the series. */
void store_discard(struct store *store, struct discards *discards, struct block_link link);

/* Only while no thread writes. */
bool store_has_file(const struct store *store);

/* Frees what is only needed while writing or reading. */
void store_access_trim(struct store_access *access);
void store_access_release(struct store_access *access);
