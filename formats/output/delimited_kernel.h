#pragma once

#include "engine/value/printed.h"

/* Copies the short texts that surely need no quotes between commas or tabs. */
KERNEL_DECLARE(void, delimited_print_short,
               (const struct value *cells, size_t count, unsigned kinds, struct printed *printed));
