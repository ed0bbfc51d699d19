#include "engine/row_batch.h"

#include "engine/base/memory.h"

#define MOST_CELLS (16 * KIB)

bool row_batch_init(struct row_batch *batch, size_t width, size_t most)
{
    size_t capacity = size_max(size_min(most, MOST_CELLS / size_max(width, 1)), 1);
    *batch = (struct row_batch){.capacity = capacity, .width = width};
    batch->columns =
        memory_alloc(width * (sizeof(struct vector) + capacity * sizeof(struct value)));
    if (!batch->columns)
        return false;
    struct value *cells = (void *)(batch->columns + width);
    for (size_t column = 0; column < width; column++)
        batch->columns[column] = (struct vector){.cells = cells + column * capacity};
    return true;
}

void row_batch_release(struct row_batch *batch)
{
    memory_free(batch->columns);
    arena_release(&batch->arena);
    batch->columns = nullptr;
}

void row_batch_clear(struct row_batch *batch)
{
    batch->count = 0;
    for (size_t column = 0; column < batch->width; column++)
        batch->columns[column].kinds = 0;
    arena_reset(&batch->arena);
}

void row_batch_decode(struct row_batch *batch, struct reader *rows)
{
    for (size_t i = 0; i < batch->width; i++)
        batch->columns[i].kinds =
            value_decode_column(rows, batch->count, batch->columns[i].cells, &batch->arena);
}
