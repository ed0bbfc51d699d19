/* The one door for allocation, and the budget that makes --memory a hard limit.
 *
 * Operators size themselves to their share so that the budget is not reached; an allocation that
 * would pass it fails with a message naming --memory. Blocks are 16-byte aligned, large ones
 * 64-byte aligned, and all are followed by READ_SLACK bytes. */
#pragma once

#include "engine/base/common.h"

/* Resident memory that no allocation accounts for: code, libraries, stacks and malloc's slack. */
#define MEMORY_OVERHEAD (6 * MIB)

/* The largest block that one huge page holds. */
#define MEMORY_HUGE_BLOCK (2 * MIB - CACHE_LINE - READ_SLACK)

/* `limit` is for this whole process. Until it is set there is none. `record_limit` is the most
 * that one record or result cell may take. */
void memory_set_limit(size_t limit, size_t record_limit);
size_t memory_limit();
size_t memory_record_limit();

/* Bytes that can still be allocated. */
size_t memory_available();

/* Bytes allocated now; zero once everything is freed. */
size_t memory_used();

/* Freed memory that malloc may keep for each thread. */
size_t memory_hoard();

/* These fail() and return null when the budget or the system refuses. */
void *memory_alloc(size_t size);
void *memory_zeroed(size_t count, size_t size);
char *memory_string(struct span text);

/* Like realloc(); on failure the block is left as it was. */
void *memory_resize(void *block, size_t size);
void memory_free(void *block);

/* Says that the bytes of a block before offset `past` are not read again. The system may get their
 * pages back, but the budget does not. `first` is the last call's `past`. */
void memory_discard(void *block, size_t first, size_t past);

/* Zeroed memory that processes forked later share with this one. */
void *memory_shared(size_t size);
void memory_free_shared(void *block, size_t size);

/* Accounts for memory that a library or a child process allocates by itself. */
bool memory_charge(size_t size);
void memory_refund(size_t size);
