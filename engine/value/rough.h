/* Shortcuts, through estimates, to results that are rounded to DECIMAL_SIGNIFICANT digits. */
#pragma once

#include "engine/value/decimal.h"

/* What a few operations on long doubles cannot exceed, as a share of their result. */
#define ROUGH_ERROR 1e-18L

/* Rounds `rough`, which is within `error` of the truth. False where that does not settle the digits
 * kept, and for very large or small numbers. */
bool decimal_from_rough(long double rough, long double error, struct value *result);

/* The natural logarithm of most numbers that have one, but for those near one. */
bool decimal_log_quickly(struct value number, struct value *result);
