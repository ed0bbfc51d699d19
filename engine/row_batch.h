/* Rows put together a cell at a time, with an arena for their text. */
#pragma once

#include "engine/batch.h"

struct row_batch {
    size_t count;
    size_t capacity;
    size_t width;
    struct vector *columns;
    struct arena arena;
};

/* Holds up to `most` rows; fewer if they are very wide. Release it whether or not this succeeds. */
bool row_batch_init(struct row_batch *batch, size_t width, size_t most);
void row_batch_release(struct row_batch *batch);
void row_batch_clear(struct row_batch *batch);

static inline void row_batch_set(struct row_batch *batch, size_t row, size_t column,
                                 struct value cell)
{
    batch->columns[column].cells[row] = copy_by_words(&cell);
    batch->columns[column].kinds |= KIND_BIT(cell.kind);
}

/* A reader over a copy of `bytes` that lives as long as the rows. */
static inline struct reader row_batch_keep(struct row_batch *batch, struct span bytes)
{
    char *copy = arena_alloc(&batch->arena, bytes.size + LOOSE_BYTES);
    if (UNLIKELY(!copy))
        return (struct reader){bytes.data, bytes.data, true};
    copy_loosely(copy, bytes.data, bytes.size);
    return (struct reader){copy, copy + bytes.size, false};
}

/* Fills the columns from a reader for each row, over what value_encode() wrote. */
void row_batch_decode(struct row_batch *batch, struct reader *rows);

/* Long cells fill it early. */
static inline bool row_batch_is_full(const struct row_batch *batch)
{
    return batch->count == batch->capacity || batch->arena.footprint > 256 * KIB;
}

static inline struct rows row_batch_rows(const struct row_batch *batch)
{
    return (struct rows){batch->count, batch->width, batch->columns};
}
