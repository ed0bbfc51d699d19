/* count() and count(x). */
#include "engine/aggregate/catalog.h"

static void update_rows(const struct update *update)
{
    char *const *records = update->records;
    size_t offset = update->state->offset;
    if (update->is_one_group) {
        *(uint64_t *)update_state(update, 0) += update->count;
        return;
    }
#pragma GCC unroll 4
    for (size_t row = 0, count = update->count; row < count; row++)
        ++*(uint64_t *)(void *)(records[row] + offset);
}

static void update_cells(const struct update *update)
{
    char *const *records = update->records;
    size_t offset = update->state->offset;
    const struct value *cells = update->inputs[0]->cells;
    for (size_t row = 0, count = update->count; row < count; row++)
        *(uint64_t *)(void *)(records[row] + offset) += cells[row].kind != KIND_MISSING;
}

static void encode(const struct state *, const void *data, struct buffer *out)
{
    buffer_varint(out, *(const uint64_t *)data);
}

static void absorb(const struct state *, void *data, struct reader *in, const struct absorption *)
{
    *(uint64_t *)data += reader_varint(in);
}

static struct value finish(const struct finishing *finishing)
{
    return value_number(*(const int64_t *)finishing->data, 0);
}

static const struct state_type state_rows = {
    .name = "rows",
    .size = sizeof(uint64_t),
    .update = update_rows,
    .encode = encode,
    .absorb = absorb,
};

static const struct state_type state_cells = {
    .name = "count",
    .size = sizeof(uint64_t),
    .update = update_cells,
    .encode = encode,
    .absorb = absorb,
};

const struct aggregate aggregate_count_rows = {
    .name = "count",
    .usage = "count()",
    .state = &state_rows,
    .finish = finish,
};

const struct aggregate aggregate_count = {
    .name = "count",
    .usage = "count(x)",
    .state = &state_cells,
    .arguments = {ARGUMENT_TYPED},
    .distinct = &aggregate_count_distinct,
    .finish = finish,
};
