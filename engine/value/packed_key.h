/* One key cell in two words, so that the table hashes and compares without following a pointer.
 * Cells that pack differently may still be one group (7 as text and as a number, or two spellings
 * of an accent); their sort keys are equal, so the merge unites them. */
#pragma once

#include "engine/base/cpu.h"
#include "engine/batch.h"

/* The top byte of `high` says what the rest holds:
 *
 *     0..15         text of that length, zero-padded; 0 is missing
 *     PACKED_PLAIN  a value without a pointer, with its flags in the low bits
 *     PACKED_LONG   longer text: `high` has its length above a hash, and `low` its address */
struct packed_key {
    union {
        uint64_t low;
        const char *long_text;
    };
    uint64_t high;
};

#define PACKED_TEXT_MAX 15
#define PACKED_PLAIN (UINT64_C(0x40) << 56)
#define PACKED_LONG (UINT64_C(0x80) << 56)
#define PACKED_LENGTH_SHIFT 32

/* These are packed as their text. */
#define PACKED_SPELT_KINDS (KIND_BIT(KIND_BIG) | KIND_BIT(KIND_LIST))

/* Random for each run, so that no file is slow every time. Results never depend on it. */
struct hash_seed {
    uint64_t low;
    uint64_t high;
};

struct hash_seed hash_seed();

/* A batch's keys, a column at a time. */
struct packed_rows {
    struct packed_key *keys;
    size_t pitch; /* from one column to the next: a multiple of MOST_LANES */
    size_t width;
};

static inline struct packed_key *packed_column(struct packed_rows rows, size_t key)
{
    return rows.keys + key * rows.pitch;
}

/* The column is flat. Long keys point to its text or into the scratch arena. */
bool packed_keys_fill(struct packed_key *keys, struct vector column, size_t count, unsigned style,
                      struct hash_seed seed, struct arena *scratch);

/* For a column without big numbers or lists. */
KERNEL_DECLARE(void, packed_keys_pack,
               (const struct vector *column, size_t count, struct packed_key *keys,
                struct hash_seed seed));

/* Takes six bits from the end of each key that is not long, so that neighbours such as 1041 and
 * 1057 or u1041 and u1057 become equal. `members` gets the one of 64 bits that they numbered. Both
 * arrays are padded to MOST_LANES. */
KERNEL_DECLARE(void, packed_keys_split,
               (struct packed_key * keys, size_t count, bool has_text, uint64_t *members));

/* Only the low half of each hash is well mixed. */
KERNEL_DECLARE(void, packed_rows_hash,
               (struct packed_rows rows, size_t count, struct hash_seed seed, uint64_t *hashes));

static inline size_t packed_long_size(struct packed_key key)
{
    return (key.high ^ PACKED_LONG) >> PACKED_LENGTH_SHIFT;
}

/* Sixteen bytes at a time; the last sixteen may overlap those before. */
static inline bool long_texts_equal(const char *left, const char *right, size_t size)
{
    size_t last = size - sizeof(uint128);
    uint64_t difference = 0;
    for (size_t at = 0; at < size; at += sizeof(uint128)) {
        const char *one = left + size_min(at, last);
        const char *other = right + size_min(at, last);
        difference |= (load64(one) ^ load64(other)) | (load64(one + 8) ^ load64(other + 8));
    }
    return !difference;
}

static inline bool packed_key_equal(struct packed_key left, struct packed_key right)
{
    if (left.high != right.high)
        return false;
    if (!(left.high & PACKED_LONG))
        return left.low == right.low;
    return long_texts_equal(left.long_text, right.long_text, packed_long_size(left));
}

/* Makes a long key own its text. */
bool packed_key_keep(struct packed_key *key, struct arena *arena);

/* Short text borrows the key's own bytes. */
static inline struct value packed_key_value(const struct packed_key *key)
{
    if (key->high & PACKED_LONG)
        return value_text(key->long_text, packed_long_size(*key));
    if (key->high & PACKED_PLAIN)
        return (struct value){.units = (int64_t)key->low, .shape = key->high ^ PACKED_PLAIN};
    return value_text((const char *)key, key->high >> 56);
}
