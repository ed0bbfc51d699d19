/* decimal_divide() and decimal_root_of_ratio() to one, for the usual numbers. Any other row, and
 * perhaps the last few, gets a missing value; they return whether one did. */
#pragma once

#include "engine/base/cpu.h"
#include "engine/value/value.h"

KERNEL_DECLARE(bool, quotients_of_usual,
               (const struct value *above, const struct value *below, size_t count,
                struct value *results));
KERNEL_DECLARE(bool, roots_of_usual,
               (const struct value *squares, size_t count, struct value *results));
