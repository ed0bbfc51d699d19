/* Quantiles as R's type 7: q lies at (count - 1) * q among the values in order, counted from zero.
 */
#pragma once

#include "engine/value/decimal.h"

struct interpolation {
    uint64_t index;        /* of the lower neighbour */
    struct value fraction; /* of the way to the next; its units are zero if that is not needed */
};

/* `q` has passed parameter_check_fraction(), and `count` is not zero. */
static inline struct interpolation interpolation_at(struct value q, uint64_t count)
{
    uint128 place = (uint128)(count - 1) * (uint64_t)q.units;
    uint64_t unit = (uint64_t)decimal_powers[q.scale];
    return (struct interpolation){(uint64_t)(place / unit),
                                  value_number((int64_t)(place % unit), q.scale)};
}

/* Anything that is not a number, such as an error, is handed on. */
static inline struct value interpolate(struct value low, struct value high, struct value fraction,
                                       struct arena *arena)
{
    if (value_is_number(low) && fraction.units) {
        struct value step = value_is_number(high) ? decimal_subtract(high, low, arena) : high;
        step = value_is_number(step) ? decimal_multiply(step, fraction, arena) : step;
        low = value_is_number(step) ? decimal_add(low, step, arena) : step;
    }
    return value_is_number(low) ? decimal_significant(low, arena) : low;
}
