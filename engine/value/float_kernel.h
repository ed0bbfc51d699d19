/* Most binary floats began as short decimals of one scale. If a float, rounded to that scale,
 * divides back to itself, that is its decimal. */
#pragma once

#include "engine/base/cpu.h"
#include "engine/value/value.h"

/* The scale that a column's floats have shown so far. */
struct usual_scale {
    size_t float_size;
    double short_units; /* the units must stay below this */
    double power;
    uint64_t shape;
};

/* Returns how many floats it read before the first that is not of the scale. */
KERNEL_DECLARE(size_t, floats_read_at_scale,
               (const char *floats, size_t count, const struct usual_scale *usual,
                struct value *results));
