/* Short cells as text, made a column at a time. */
#pragma once

#include "engine/base/cpu.h"
#include "engine/value/value.h"

#define PRINTED_BYTES 15

/* A cell's text, or else no size. */
struct printed {
    char bytes[PRINTED_BYTES];
    uint8_t size;
};

/* Prints most of the cells that are plain numbers of up to thirteen digits. */
KERNEL_DECLARE(void, decimal_print_short,
               (const struct value *cells, size_t count, struct printed *printed));
