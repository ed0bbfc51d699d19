#include "engine/group/packed_key.h"

#include <sys/auxv.h>

#include "engine/value/decimal.h"
#include "engine/value/key.h"

#define LOW_BYTES(count) ((count) >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * ((count) % 8)) - 1)
#define TEXT_MASK(length)                                             \
    {                                                                 \
        LOW_BYTES(length), (length) > 8 ? LOW_BYTES((length) % 8) : 0 \
    }

static const uint64_t text_masks[PACKED_TEXT_MAX + 1][2] = {
    TEXT_MASK(0),  TEXT_MASK(1),  TEXT_MASK(2),  TEXT_MASK(3),  TEXT_MASK(4),  TEXT_MASK(5),
    TEXT_MASK(6),  TEXT_MASK(7),  TEXT_MASK(8),  TEXT_MASK(9),  TEXT_MASK(10), TEXT_MASK(11),
    TEXT_MASK(12), TEXT_MASK(13), TEXT_MASK(14), TEXT_MASK(15),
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

ALWAYS_INLINE struct packed_key pack_short(struct value text)
{
    const uint64_t *mask = text_masks[text.length];
    return (struct packed_key){
        .low = load64(text.text) & mask[0],
        .high = (load64(text.text + 8) & mask[1]) | (uint64_t)text.length << 56,
    };
}

/* Big numbers and lists are grouped by their text. */
static NEVER_INLINE struct packed_key pack_as_text(const struct packing *packing, struct value cell)
{
    struct value *text = arena_alloc(packing->scratch, sizeof *text);
    if (!text)
        return (struct packed_key){0};
    if ((packing->style & KEY_BY_VALUE) && value_is_number(cell))
        cell = decimal_trim(cell, packing->scratch);
    *text = value_to_text(cell, packing->scratch);
    if (text->kind != KIND_TEXT)
        return (struct packed_key){0};
    return text->length > PACKED_TEXT_MAX ? pack_long(text, packing->seed) : pack_short(*text);
}

ALWAYS_INLINE void fill(const struct packing *packing, const struct value *cells, size_t count,
                        bool is_first)
{
    struct hash_seed seed = packing->seed;
    struct packed_key *to = packing->keys;
    uint64_t *hashes = packing->hashes;
    size_t stride = packing->stride;
    for (size_t row = 0; row < count; row++, to += stride) {
        const struct value *cell = &cells[row];
        uint64_t before = is_first ? seed.high : hashes[row];
        struct packed_key key;
        if (LIKELY(cell->kind == KIND_TEXT && cell->length <= PACKED_TEXT_MAX)) {
            key = pack_short(*cell);
            hashes[row] = hash_fold(key.low ^ seed.low, key.high ^ before);
            *to = key;
            continue;
        }
        if (cell->kind == KIND_TEXT)
            key = pack_long(cell, seed);
        else if (cell->kind == KIND_MISSING)
            key = (struct packed_key){0};
        else if (cell->kind == KIND_BIG || cell->kind == KIND_LIST)
            key = pack_as_text(packing, *cell);
        else
            key = (struct packed_key){{(uint64_t)cell->units}, cell->shape | PACKED_PLAIN};
        hashes[row] = packed_key_hash(key, before, seed);
        *to = key;
    }
}

void packed_keys_fill(const struct packing *packing, const struct value *cells, size_t count)
{
    if (packing->is_first)
        fill(packing, cells, count, true);
    else
        fill(packing, cells, count, false);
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
