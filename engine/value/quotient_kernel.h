#pragma once

#include "engine/base/cpu.h"
#include "engine/value/value.h"

/* decimal_divide() for the usual numbers. Any other row, and perhaps the last few, gets a missing
 * value; returns whether one did. */
KERNEL_DECLARE(bool, quotients_of_usual,
               (const struct value *above, const struct value *below, size_t count,
                struct value *results));
