/* Exact decimal arithmetic on KIND_NUMBER and KIND_BIG values: in 64 or 128 bits where that is
 * enough, else through GMP. A result is KIND_BIG only if its units do not fit in 64 bits, and
 * KIND_ERROR if it passes the limits. VALUE_FLOAT spreads from operands to results. */
#pragma once

#include <stdio.h>

#include <gmp.h>

#include "engine/value/decimal_limits.h"
#include "engine/value/value.h"

/* Routes GMP's allocations through the budget. Call it once, first. */
void decimal_start();

struct value decimal_from_int128(int128 units, unsigned scale, struct arena *arena);
struct value decimal_from_mpz(const mpz_t units, unsigned scale, struct arena *arena);

/* The units, whatever the scale. The first is false where they need more than 128 bits. */
bool decimal_to_int128(struct value number, int128 *units);
void decimal_to_mpz(struct value number, mpz_t units);
double decimal_to_double(struct value number);

int decimal_sign(struct value number);
int decimal_compare(struct value left, struct value right);

/* Exact; they keep their decimals. */
struct value decimal_add(struct value left, struct value right, struct arena *arena);
struct value decimal_subtract(struct value left, struct value right, struct arena *arena);
struct value decimal_multiply(struct value left, struct value right, struct arena *arena);
struct value decimal_negate(struct value number, struct arena *arena);

/* Has the sign of `left`; missing if `right` is zero. */
struct value decimal_remainder(struct value left, struct value right, struct arena *arena);

/* Without trailing zeros. */
struct value decimal_trim(struct value number, struct arena *arena);

enum rounding {
    ROUND_HALF_AWAY,
    ROUND_FLOOR,
    ROUND_CEILING,
};

/* Has exactly max(places, 0) decimals, and so is no longer VALUE_FLOAT. */
struct value decimal_round(struct value number, int places, enum rounding rounding,
                           struct arena *arena);

/* Of equal numbers, the one for which this is larger shows. A float's padding does not count. */
static inline unsigned decimal_precedence(struct value number)
{
    return number.flags & VALUE_FLOAT ? 0 : number.scale + 1U;
}

/* The rest round half-even to DECIMAL_SIGNIFICANT digits, never cut integer digits, and drop
 * trailing zeros. They give missing for a zero divisor or the root of a negative number. */
struct value decimal_significant(struct value number, struct arena *arena);
struct value decimal_divide(struct value left, struct value right, struct arena *arena);
struct value decimal_root_of_ratio(struct value left, struct value right, struct arena *arena);

/* Many quotients or square roots, and faster. Errors and missing values spread. They return the
 * results' KIND_BITs. */
unsigned decimal_divide_all(const struct value *left, const struct value *right, size_t count,
                            struct value *results, struct arena *arena);
unsigned decimal_root_all(const struct value *squares, size_t count, struct value *results,
                          struct arena *arena);

/* Prints a KIND_NUMBER whose scale is at most DECIMAL_PRINT_SCALE and returns the end. */
char *decimal_print(struct value number, char *to);

/* Appends any number. */
void decimal_format(struct value number, struct buffer *out);
