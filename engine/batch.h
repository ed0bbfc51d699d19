/* Rows travel in batches, a column at a time. */
#pragma once

#include "engine/value/value.h"

/* The most rows in a batch. Higher spreads the cost of each call; lower keeps vectors in cache. */
#define BATCH_ROWS 1024

/* The distinct cells of a stretch of one column, as Parquet stores them. */
struct dictionary {
    uint64_t id; /* never reused within a thread for other cells, and never zero */
    size_t count;
    const struct value *cells;
};

struct vector {
    struct value *cells;
    unsigned kinds; /* has the KIND_BIT of every cell, and perhaps more */
    bool is_ascii;  /* known to hold no text outside ASCII */

    /* Where `dictionary` is set, row i is dictionary->cells[codes[i]] and `cells` is not filled. */
    const struct dictionary *dictionary;
    const uint32_t *codes;
};

static inline const struct value *vector_cell(const struct vector *vector, size_t row)
{
    return vector->dictionary ? &vector->dictionary->cells[vector->codes[row]]
                              : &vector->cells[row];
}

/* Fills `cells` from the dictionary, if there is one, and forgets it. */
static inline void vector_flatten(struct vector *vector, size_t count)
{
    if (!vector->dictionary)
        return;
    const struct value *entries = vector->dictionary->cells;
    const uint32_t *codes = vector->codes;
    struct value *cells = vector->cells;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        cells[i] = entries[codes[i]];
    vector->dictionary = nullptr;
}

/* The one shape of the first few cells that are not missing, if they are of KIND_NUMBER; else zero.
 * It may only choose between loops that are right for any batch. */
static inline uint64_t usual_number_shape(const struct value *cells, size_t count)
{
    uint64_t any = 0;
    uint64_t all = UINT64_MAX;
    for (size_t row = 0; row < size_min(count, 32); row++) {
        any |= cells[row].kind ? cells[row].shape : 0;
        all &= cells[row].kind ? cells[row].shape : UINT64_MAX;
    }
    return any == all && (struct value){.shape = any}.kind == KIND_NUMBER ? any : 0;
}

/* Flat vectors side by side. */
struct rows {
    size_t count;
    size_t width;
    const struct vector *columns;
};

/* Column names, or any other list of strings. */
struct names {
    size_t count;
    const char *const *items;
};
