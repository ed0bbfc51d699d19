/* The quick way from a batch's keys to their records. It takes no branch that the keys decide, so
 * the processor fetches the slots and records of many rows at once. */
#pragma once

#include "engine/value/packed_key.h"

/* A key is only looked for in this many slots from its home on, which must all be readable. */
#define GUESSED_SLOTS 4

/* A table, as table.c lays it out. */
struct lookup {
    const uint32_t *slots;
    uint32_t mask;
    char *records;
    size_t stride;
    size_t state_size;
    bool is_cached;
};

/* Gives each row a record, which may be record zero, and returns how many rows it has listed in
 * `unsure`: all whose record is not theirs, and all that have a long key. `records` is padded. */
KERNEL_DECLARE(size_t, guess_records,
               (struct lookup lookup, struct packed_rows keys, const uint64_t *hashes, size_t count,
                char **records, uint16_t *unsure));
