/* An exact sum of 128-bit terms whose scales differ, such as the squares of 17-digit floats.
 *
 * Brought to one scale they would pass 128 bits at once. So terms of each scale are added up apart,
 * and only such a subtotal, when it is full or in the way, goes to the total. */
#pragma once

#include "engine/aggregate/total.h"

enum {
    /* Odd, since the scales of squares are even. Higher takes more room in each group. */
    TERM_SCALES = 11,
};

/* States are only 8-byte aligned. */
typedef int128 loose_int128 __attribute__((aligned(8)));

/* Zero bytes are the sum zero. */
struct terms {
    loose_int128 subtotals[TERM_SCALES];
    uint16_t scales[TERM_SCALES];
    struct total total;
};

/* Starts a new subtotal with this term. */
void terms_restart(struct terms *terms, int128 units, unsigned scale, struct arena *arena);

/* `scale` fits in 16 bits. */
static inline void terms_add(struct terms *terms, int128 units, unsigned scale, struct arena *arena)
{
    size_t at = scale % TERM_SCALES;
    int128 sum;
    if (LIKELY(terms->scales[at] == scale && !ckd_add(&sum, terms->subtotals[at], units)))
        terms->subtotals[at] = sum;
    else
        terms_restart(terms, units, scale, arena);
}

/* Moves the subtotals into the total, and returns that. */
struct value terms_value(struct terms *terms, struct arena *arena);

void terms_encode(const struct terms *terms, struct buffer *out);
void terms_absorb(struct terms *terms, struct reader *in, struct arena *arena);

/* One term, as two varints. */
void term_encode(int128 units, struct buffer *out);
int128 term_decode(struct reader *in);
