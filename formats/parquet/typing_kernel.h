#pragma once

#include "engine/base/cpu.h"
#include "engine/value/value.h"

/* Reads missing cells, and texts of up to eight digits without a leading zero, until it comes near
 * another. Returns how many it read, and raises `largest` to the largest number. */
KERNEL_DECLARE(size_t, parquet_read_short_integers,
               (const struct value *cells, size_t count, struct value *values, int64_t *largest));
