/* An exact running sum of decimals, and how many went into it. It starts in 64 bits, moves to 128
 * when those overflow, and lets GMP carry what passes 128. Zero bytes are the empty total. */
#pragma once

#include "engine/value/decimal.h"

struct total {
    union {
        int64_t units;
        struct wide_total *wide; /* in the arena, where TOTAL_WIDE is set */
    };
    uint64_t tally; /* count * TOTAL_ONE + flags + the scale of `units`: one add keeps all three */
};

enum {
    TOTAL_SCALE = 0xff,
    TOTAL_WIDE = 0x100,
    TOTAL_FLOAT = VALUE_FLOAT << 8,
    TOTAL_ONE = 0x10000,
};

/* Adds `number` as the sum of `count` cells. */
void total_add_many(struct total *total, struct value number, uint64_t count, struct arena *arena);

/* Adds one cell that is units / 10^scale, such as a product of two others. */
void total_add_int128(struct total *total, int128 units, unsigned scale, struct arena *arena);

/* False, with nothing changed, unless 64 bits and the total's present scale will do. */
static inline bool total_add_narrow(struct total *total, int64_t units, unsigned scale,
                                    uint64_t count)
{
    uint64_t tally = total->tally;
    unsigned gap = (unsigned)(tally & TOTAL_SCALE) - scale;
    int64_t sum;
    if (UNLIKELY(gap >= DECIMAL_POWERS || (tally & TOTAL_WIDE) ||
                 __builtin_mul_overflow(units, decimal_powers[gap], &sum) ||
                 __builtin_add_overflow(sum, total->units, &sum)))
        return false;
    total->units = sum;
    total->tally = tally + count * TOTAL_ONE;
    return true;
}

/* Adds a number; skips a missing value. */
static inline void total_add(struct total *total, struct value number, struct arena *arena)
{
    if (LIKELY(number.kind == KIND_NUMBER)) {
        if (!total->tally && number.scale <= TOTAL_SCALE)
            total->tally = number.scale;
        if (total_add_narrow(total, number.units, number.scale, 1)) {
            total->tally |= (uint64_t)(number.flags & VALUE_FLOAT) << 8;
            return;
        }
    }
    if (number.kind != KIND_MISSING)
        total_add_many(total, number, 1, arena);
}

static inline uint64_t total_count(const struct total *total)
{
    return total->tally / TOTAL_ONE;
}

/* Exact, with the most decimals of any cell, and flagged VALUE_FLOAT if any cell was. Missing if
 * nothing was added. */
struct value total_value(const struct total *total, struct arena *arena);

/* What sum() and avg() give. */
struct value total_sum(const struct total *total, struct arena *arena);
struct value total_average(const struct total *total, struct arena *arena);

void total_encode(const struct total *total, struct buffer *out);
void total_absorb(struct total *total, struct reader *in, struct arena *arena);
