/* sum(x) and avg(x), which share one exact total. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/total.h"

/* Returns the first row that needs the slow lane. Without a call, all stays in registers. */
NEVER_INLINE static size_t add_quickly(const struct update *update, size_t row)
{
    char *const *records = update->records;
    size_t offset = update->state->offset;
    const struct value *cells = update->inputs[0]->cells;
    size_t count = update->count;
    while (row < count && total_add_quickly((void *)(records[row] + offset), &cells[row]))
        row++;
    return row;
}

/* The same for cells of one shape, and totals at their scale, which need no shifting. */
NEVER_INLINE static size_t add_alike(const struct update *update, size_t row, uint64_t shape)
{
    char *const *records = update->records;
    size_t offset = update->state->offset;
    const struct value *cells = update->inputs[0]->cells;
    uint32_t form = total_form(&(struct value){.shape = shape});
#pragma GCC unroll 2
    for (size_t count = update->count; row < count; row++) {
        struct total *total = (void *)(records[row] + offset);
        bool is_alike = LIKELY(cells[row].shape == shape && total->form == form);
        if (!(is_alike && total_add_units(total, cells[row].units, 1)) &&
            !total_add_quickly(total, &cells[row]))
            break;
    }
    return row;
}

/* The same where totals are wide. */
NEVER_INLINE static size_t add_widely(const struct update *update, size_t row)
{
    char *const *records = update->records;
    size_t offset = update->state->offset;
    const struct value *cells = update->inputs[0]->cells;
    size_t count = update->count;
    while (row < count && total_add_wide((void *)(records[row] + offset), &cells[row], 1))
        row++;
    return row;
}

/* For one group. Returns the first row that is of another shape, or would overflow. */
static size_t add_together(const struct update *update, uint64_t shape)
{
    const struct value *cells = update->inputs[0]->cells;
    int64_t sum = 0;
    size_t row = 0;
#pragma GCC unroll 4
    for (; row < update->count; row++) {
        int64_t next;
        if (UNLIKELY(cells[row].shape != shape || ckd_add(&next, sum, cells[row].units)))
            break;
        sum = next;
    }
    if (row)
        total_add_many(update_state(update, 0), (struct value){.units = sum, .shape = shape}, row,
                       update->arena);
    return row;
}

static void update_total(const struct update *update)
{
    const struct value *cells = update->inputs[0]->cells;
    uint64_t shape = usual_number_shape(cells, update->count);
    size_t row = shape && update->is_one_group ? add_together(update, shape) : 0;
    for (; row < update->count; row++) {
        const struct total *total = update_state(update, row);
        if (total->form == TOTAL_WIDE)
            row = add_widely(update, row);
        else
            row = shape ? add_alike(update, row, shape) : add_quickly(update, row);
        if (row < update->count && cells[row].kind != KIND_MISSING)
            total_add_many(update_state(update, row), cells[row], 1, update->arena);
    }
}

static void encode(const struct state *, const void *data, struct buffer *out)
{
    total_encode(data, out);
}

static void absorb(const struct state *, void *data, struct reader *in,
                   const struct absorption *absorption)
{
    total_absorb(data, in, absorption->arena);
}

static struct value finish_sum(const struct finishing *finishing)
{
    return total_sum(finishing->data, finishing->arena);
}

static void finish_averages(const struct finishing *first, size_t stride, size_t count,
                            struct vector *results)
{
    struct value sums[BATCH_ROWS];
    struct value counts[BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        const struct total *total = (void *)((char *)first->data + i * stride);
        struct value sum = total_value(total, first->arena);
        sums[i] = copy_by_words(&sum);
        counts[i] = value_number((int64_t)total_count(total), 0);
    }
    results->kinds = decimal_divide_all(sums, counts, count, results->cells, first->arena);
}

static const struct state_type state_total = {
    .name = "total",
    .size = sizeof(struct total),
    .update = update_total,
    .encode = encode,
    .absorb = absorb,
};

const struct aggregate aggregate_sum = {
    .name = "sum",
    .usage = "sum(x)",
    .state = &state_total,
    .arguments = {ARGUMENT_NUMBER},
    .distinct = &aggregate_sum_distinct,
    .finish = finish_sum,
};

const struct aggregate aggregate_avg = {
    .name = "avg",
    .usage = "avg(x)",
    .state = &state_total,
    .arguments = {ARGUMENT_NUMBER},
    .distinct = &aggregate_avg_distinct,
    .finish_many = finish_averages,
};
