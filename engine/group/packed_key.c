#include "engine/group/packed_key.h"

#include <sys/auxv.h>

#include "engine/value/decimal.h"
#include "engine/value/key.h"

#define SPELT_KINDS (KIND_BIT(KIND_BIG) | KIND_BIT(KIND_LIST))

#define LOW_BYTES(count) ((count) >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * ((count) % 8)) - 1)
#define MASKS(length) LOW_BYTES(length), (length) > 8 ? LOW_BYTES((length) % 8) : 0

const uint64_t packed_text_masks[2 * (PACKED_TEXT_MAX + 1)] = {
    MASKS(0), MASKS(1), MASKS(2),  MASKS(3),  MASKS(4),  MASKS(5),  MASKS(6),  MASKS(7),
    MASKS(8), MASKS(9), MASKS(10), MASKS(11), MASKS(12), MASKS(13), MASKS(14), MASKS(15),
};

struct hash_seed hash_seed(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands over 16 random bytes this way */
    const char *random = (const char *)getauxval(AT_RANDOM);
    return (struct hash_seed){load64(random), load64(random + 8)};
}

/* Two independent chains, so that long keys are not bound by the multiplier's latency. */
ALWAYS_INLINE struct packed_key pack_long(const struct value *text, struct hash_seed seed)
{
    const char *at = text->text;
    const char *last = at + text->length - 16;
    uint64_t even = seed.high + text->length;
    uint64_t odd = hash_fold(load64(last) ^ seed.low, load64(last + 8) ^ ~even);
    for (; at < last; at += 16) {
        uint64_t mixed = hash_fold(load64(at) ^ seed.low, load64(at + 8) ^ even);
        even = odd;
        odd = mixed;
    }
    return (struct packed_key){.long_text = text, .high = (even + odd) >> 8 | PACKED_LONG};
}

/* Big numbers and lists are grouped by their text. NULL on failure. */
static const struct value *spell_out(const struct packing *packing, const struct value *cells,
                                     size_t count)
{
    struct value *spelt = arena_alloc(packing->scratch, count * sizeof *spelt);
    for (size_t row = 0; spelt && row < count; row++) {
        struct value cell = cells[row];
        if ((packing->style & KEY_BY_VALUE) && cell.kind == KIND_BIG)
            cell = decimal_trim(cell, packing->scratch);
        spelt[row] =
            KIND_BIT(cell.kind) & SPELT_KINDS ? value_to_text(cell, packing->scratch) : cell;
    }
    return spelt;
}

ALWAYS_INLINE struct packed_key pack_other(const struct value *cell, struct hash_seed seed)
{
    if (cell->kind == KIND_TEXT)
        return pack_long(cell, seed);
    if (cell->kind == KIND_MISSING)
        return (struct packed_key){0};
    return packed_plain_value(cell);
}

ALWAYS_INLINE void fill(const struct packing *packing, const struct value *cells, size_t count,
                        bool is_first)
{
    struct hash_seed seed = packing->seed;
    struct packed_key *to = packing->keys;
    uint64_t *hash = packing->hashes;
    size_t stride = packing->stride;
    const uint32_t *slots = packing->slots;
    size_t slot_mask = packing->slot_mask;
    for (const struct value *cell = cells; cell < cells + count; cell++, hash++, to += stride) {
        uint64_t before = is_first ? seed.high : *hash;
        struct packed_key key;
        if (LIKELY(is_short_text(cell))) {
            key = packed_short_text(cell);
            *hash = hash_words(key.low, key.high, before, seed);
        } else {
            key = pack_other(cell, seed);
            *hash = packed_key_hash(key, before, seed);
        }
        __builtin_prefetch(&slots[*hash & slot_mask]);
        *to = key;
    }
}

bool packed_keys_fill(const struct packing *packing, const struct vector *column, size_t count)
{
    const struct value *cells =
        column->kinds & SPELT_KINDS ? spell_out(packing, column->cells, count) : column->cells;
    if (!cells)
        return false;
    if (packing->is_first)
        fill(packing, cells, count, true);
    else
        fill(packing, cells, count, false);
    return true;
}

bool packed_key_keep(struct packed_key *key, struct arena *arena)
{
    if (!(key->high & PACKED_LONG))
        return true;
    struct span text = value_span(*key->long_text);
    struct value *copy = arena_alloc(arena, sizeof *copy + text.size);
    if (!copy)
        return false;
    *copy = value_text(memcpy(copy + 1, text.data, text.size), text.size);
    key->long_text = copy;
    return true;
}
