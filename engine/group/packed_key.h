/* One key cell in two words, so that the table hashes and compares without following a pointer.
 * Cells that pack differently may still be one group (7 as text and as a number, or two spellings
 * of an accent); their sort keys are equal, so the merge unites them. */
#pragma once

#include "engine/batch.h"

/* The top byte of `high` says what the rest holds:
 *
 *     0..15         text of that length, zero-padded; 0 is missing
 *     PACKED_PLAIN  a value without a pointer, with its flags in the low bits
 *     PACKED_LONG   longer text: a hash in `high`, and the value's address in `low` */
struct packed_key {
    union {
        uint64_t low;
        const struct value *long_text;
    };
    uint64_t high;
};

#define PACKED_TEXT_MAX 15
#define PACKED_PLAIN (UINT64_C(0x40) << 56)
#define PACKED_LONG (UINT64_C(0x80) << 56)

/* Random for each run, so that no file is slow every time. Results never depend on it. */
struct hash_seed {
    uint64_t low;
    uint64_t high;
};

struct hash_seed hash_seed(void);

/* The product with a random seed can leave patterns in the low bits, which index the table. A
 * second one, with a constant known to mix well, and a swap of its halves, takes them out. */
static inline uint64_t hash_words(uint64_t low, uint64_t high, uint64_t before,
                                  struct hash_seed seed)
{
    uint64_t mixed = hash_fold(low ^ seed.low, high ^ before) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed >> 32 | mixed << 32;
}

extern const uint64_t packed_text_masks[2 * (PACKED_TEXT_MAX + 1)];

static inline bool is_short_text(const struct value *cell)
{
    uint64_t free_bits = value_shape(KIND_MISSING, PACKED_TEXT_MAX, UINT16_MAX, UINT8_MAX);
    return (cell->shape & ~free_bits) == value_shape(KIND_TEXT, 0, 0, 0);
}

static inline struct packed_key packed_short_text(const struct value *text)
{
    const uint64_t *mask = &packed_text_masks[2 * (size_t)text->length];
    return (struct packed_key){
        .low = load64(text->text) & mask[0],
        .high = (load64(text->text + 8) & mask[1]) | (uint64_t)text->length << 56,
    };
}

static inline bool is_plain_value(const struct value *cell)
{
    return KIND_BIT(cell->kind) &
           (KIND_BIT(KIND_NUMBER) | KIND_BIT(KIND_BOOL) | KIND_BIT(KIND_TIME) | KIND_BIT(KIND_ALL));
}

static inline struct packed_key packed_plain_value(const struct value *cell)
{
    return (struct packed_key){{(uint64_t)cell->units}, cell->shape | PACKED_PLAIN};
}

/* Where one column of a batch is packed to. */
struct packing {
    struct packed_key *keys;
    size_t stride; /* in keys, from one row to the next */
    uint64_t *hashes;
    bool is_first; /* otherwise `hashes` holds those of the columns before */
    unsigned style;
    struct hash_seed seed;
    struct arena *scratch;
    const uint32_t *slots; /* the one at each hash & slot_mask is prefetched */
    uint32_t slot_mask;
};

/* The column is flat. Long keys point into its cells or the scratch arena. */
bool packed_keys_fill(const struct packing *packing, const struct vector *column, size_t count);

static inline uint64_t packed_key_hash(struct packed_key key, uint64_t before,
                                       struct hash_seed seed)
{
    uint64_t low = key.high & PACKED_LONG ? 0 : key.low;
    return hash_words(low, key.high, before, seed);
}

/* Sixteen bytes at a time; the last sixteen may overlap those before. */
static inline bool long_texts_equal(const struct value *left, const struct value *right)
{
    if (left->length != right->length)
        return false;
    size_t last = left->length - sizeof(uint128);
    uint64_t difference = 0;
    for (size_t at = 0; at < left->length; at += sizeof(uint128)) {
        const char *one = left->text + size_min(at, last);
        const char *other = right->text + size_min(at, last);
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
    return long_texts_equal(left.long_text, right.long_text);
}

/* Makes a long key own its text. */
bool packed_key_keep(struct packed_key *key, struct arena *arena);

/* Short text borrows the key's own bytes. */
static inline struct value packed_key_value(const struct packed_key *key)
{
    if (key->high & PACKED_LONG)
        return *key->long_text;
    if (key->high & PACKED_PLAIN)
        return (struct value){.units = (int64_t)key->low, .shape = key->high ^ PACKED_PLAIN};
    return value_text((const char *)key, key->high >> 56);
}
