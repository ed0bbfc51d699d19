/* Checks of the constants that aggregates take; see `check_parameter` in aggregate.h. */
#pragma once

#include "engine/value/value.h"

/* Leaves a whole number of at least one, with no decimals. */
const char *parameter_check_count(struct value *parameter);

/* Leaves a number from 0 to 1, without trailing zeros. */
const char *parameter_check_fraction(struct value *parameter);
