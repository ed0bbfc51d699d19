/* An exact running sum of decimals, and how many went into it. It starts in 64 bits, moves to 128
 * when those overflow, and lets GMP carry what passes 128. Zero bytes are the empty total. */
#pragma once

#include "engine/value/decimal.h"

struct total {
    union {
        int64_t units;
        struct wide_total *wide; /* in the arena, where TOTAL_WIDE is set */
    };
    uint32_t form;  /* a number's total_form(), or TOTAL_WIDE */
    uint32_t count; /* while it is not wide */
};

#define TOTAL_WIDE (UINT32_C(1) << 31)
#define TOTAL_FLOAT ((uint32_t)(value_shape(KIND_MISSING, 0, 0, VALUE_FLOAT) >> 32))

/* The sum is (recent + carried) / 10^scale. */
struct wide_total {
    int128 recent;
    mp_limb_t *carried;
    int carried_size; /* in limbs, negated for a negative number, as GMP has it */
    unsigned capacity;
    unsigned scale;
    uint8_t flags;
    uint64_t count;
} __attribute__((packed, aligned(8)));

/* A KIND_NUMBER's scale and flags, as one integer; far from any total's form for another kind. So
 * one subtraction checks the kind and flags of a cell, and finds the places to shift it by. */
static inline uint32_t total_form(const struct value *number)
{
    return number->shape_halves[1] - (uint32_t)(value_shape(KIND_NUMBER, 0, 0, 0) >> 32);
}

/* Adds `number` as the sum of `count` cells. */
void total_add_many(struct total *total, struct value number, uint64_t count, struct arena *arena);

/* Adds one cell that is units / 10^scale, such as a product of two others. */
void total_add_int128(struct total *total, int128 units, unsigned scale, struct arena *arena);

/* For units at the total's own scale. False, with nothing changed, unless 64 bits will do. */
static inline bool total_add_units(struct total *total, int64_t units, uint32_t count)
{
    if (UNLIKELY(ckd_add(&units, units, total->units) || ckd_add(&count, count, total->count)))
        return false;
    total->units = units;
    total->count = count;
    return true;
}

/* The same for any cell that fits the total's form. A total of floats takes other numbers too. */
static inline bool total_add_narrow(struct total *total, const struct value *number, uint32_t count)
{
    uint32_t gap = total->form - (total_form(number) | (total->form & TOTAL_FLOAT));
    int64_t units;
    return LIKELY(gap < DECIMAL_POWERS && !ckd_mul(&units, number->units, decimal_powers[gap])) &&
           total_add_units(total, units, count);
}

/* The same if the total is wide, as it soon is with quotients and 17-digit floats. 64 bits times
 * 10^18 cannot overflow 128. */
static inline bool total_add_wide(struct total *total, const struct value *number, uint64_t count)
{
    if (total->form != TOTAL_WIDE || number->kind != KIND_NUMBER)
        return false;
    struct wide_total *wide = total->wide;
    unsigned gap = wide->scale - number->scale;
    int128 sum;
    if (UNLIKELY(gap >= DECIMAL_POWERS ||
                 ckd_add(&sum, wide->recent, (int128)number->units * decimal_powers[gap])))
        return false;
    wide->recent = sum;
    wide->count += count;
    if (UNLIKELY(number->flags & VALUE_FLOAT & ~wide->flags))
        wide->flags |= VALUE_FLOAT;
    return true;
}

static inline bool total_is_untouched(const struct total *total)
{
    return !(total->form | total->count | (uint64_t)total->units);
}

/* Adds a number, or skips a missing value, if that needs no call. */
static inline bool total_add_quickly(struct total *total, const struct value *number)
{
    if (LIKELY(total_add_narrow(total, number, 1)) || number->kind == KIND_MISSING)
        return true;
    if (number->kind != KIND_NUMBER || !total_is_untouched(total))
        return false;
    *total = (struct total){{number->units}, total_form(number), 1};
    return true;
}

/* Adds a number; skips a missing value. */
static inline void total_add(struct total *total, struct value number, struct arena *arena)
{
    if (!total_add_quickly(total, &number))
        total_add_many(total, number, 1, arena);
}

uint64_t total_count(const struct total *total);

/* Exact, with the most decimals of any cell, and flagged VALUE_FLOAT if any cell was. Missing if
 * nothing was added. */
struct value total_value(const struct total *total, struct arena *arena);

/* Rounded as results are. */
struct value total_sum(const struct total *total, struct arena *arena);
struct value total_average(const struct total *total, struct arena *arena);

void total_encode(const struct total *total, struct buffer *out);
void total_absorb(struct total *total, struct reader *in, struct arena *arena);
