#include "engine/value/packed_key.h"

#include <sys/auxv.h>

#include "engine/value/decimal.h"
#include "engine/value/key.h"

struct hash_seed hash_seed()
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands over 16 random bytes this way */
    const char *random = (const char *)getauxval(AT_RANDOM);
    return (struct hash_seed){load64(random), load64(random + 8)};
}

/* Big numbers and lists are grouped by their text. */
static bool spell_out(struct vector *column, size_t count, unsigned style, struct arena *scratch)
{
    struct value *spelt = arena_alloc(scratch, count * sizeof *spelt);
    for (size_t row = 0; spelt && row < count; row++) {
        struct value cell = column->cells[row];
        if ((style & KEY_BY_VALUE) && cell.kind == KIND_BIG)
            cell = decimal_trim(cell, scratch);
        spelt[row] = KIND_BIT(cell.kind) & PACKED_SPELT_KINDS ? value_to_text(cell, scratch) : cell;
    }
    column->cells = spelt;
    column->kinds |= KIND_BIT(KIND_TEXT);
    return spelt != nullptr;
}

bool packed_keys_fill(struct packed_key *keys, struct vector column, size_t count, unsigned style,
                      struct hash_seed seed, struct arena *scratch)
{
    if ((column.kinds & PACKED_SPELT_KINDS) && !spell_out(&column, count, style, scratch))
        return false;
    KERNEL_PICK(packed_keys_pack)(&column, count, keys, seed);
    return true;
}

bool packed_key_keep(struct packed_key *key, struct arena *arena)
{
    size_t size = packed_long_size(*key);
    char *copy = arena_alloc(arena, size);
    if (!copy)
        return false;
    key->long_text = memcpy(copy, key->long_text, size);
    return true;
}
