#include "engine/aggregate/terms.h"

void terms_restart(struct terms *terms, int128 units, unsigned scale, struct arena *arena)
{
    size_t at = scale % TERM_SCALES;
    if (terms->subtotals[at])
        total_add_int128(&terms->total, terms->subtotals[at], terms->scales[at], arena);
    terms->subtotals[at] = units;
    terms->scales[at] = (uint16_t)scale;
}

struct value terms_value(struct terms *terms, struct arena *arena)
{
    for (unsigned at = 0; at < TERM_SCALES; at++)
        terms_restart(terms, 0, at, arena);
    return total_count(&terms->total) ? total_value(&terms->total, arena) : value_number(0, 0);
}

/* The low half is taken as signed, so that the high half of a small negative term is zero. */
void term_encode(int128 units, struct buffer *out)
{
    int64_t low = (int64_t)units;
    buffer_varint(out, zigzag(low));
    buffer_varint(out, zigzag((int64_t)(((uint128)units - (uint128)low) >> 64)));
}

int128 term_decode(struct reader *in)
{
    uint128 low = (uint128)unzigzag(reader_varint(in));
    return (int128)(low + ((uint128)unzigzag(reader_varint(in)) << 64));
}

/* Each subtotal's scale plus one and its units; a zero; the total. */
void terms_encode(const struct terms *terms, struct buffer *out)
{
    for (size_t at = 0; at < TERM_SCALES; at++) {
        if (!terms->subtotals[at])
            continue;
        buffer_varint(out, terms->scales[at] + 1U);
        term_encode(terms->subtotals[at], out);
    }
    buffer_varint(out, 0);
    total_encode(&terms->total, out);
}

void terms_absorb(struct terms *terms, struct reader *in, struct arena *arena)
{
    for (uint64_t head = reader_varint(in); head; head = reader_varint(in))
        terms_add(terms, term_decode(in), (uint16_t)(head - 1), arena);
    total_absorb(&terms->total, in, arena);
}
