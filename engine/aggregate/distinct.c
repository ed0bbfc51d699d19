/* count(distinct x), which tells cells apart by their text, and sum(distinct x) and
 * avg(distinct x), which tell numbers apart by their value. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/rank.h"
#include "engine/aggregate/tally.h"
#include "engine/aggregate/total.h"

static void update_cells(const struct update *update)
{
    struct recent_batch batch;
    uint16_t rows[BATCH_ROWS];
    struct value cells[BATCH_ROWS];
    size_t count = recent_start_members(&batch, update, update->state->is_computed, rows);
    struct vector listed = *update->inputs[0];
    if (count < update->count) {
        for (size_t i = 0; i < count; i++)
            cells[i] = listed.cells[rows[i]];
        listed.cells = cells;
    }
    if (count > update->count / 2)
        prefetch_bags(update, 8 * SHORT_ITEM);
    const struct value *texts = count ? tally_texts(update, &listed, count) : nullptr;
    for (size_t i = 0; texts && i < count; i++) {
        if (texts[i].kind != KIND_MISSING)
            recent_add_member(&batch, rows[i], update_state(update, rows[i]), value_span(texts[i]));
    }
}

static const struct state_type state_cell_set = {
    .name = "different cells",
    .size = sizeof(struct bag),
    .cache_size = sizeof(struct recent),
    .has_bag = true,
    .update = update_cells,
    .item_key = tally_cell_key,
};

struct distinct_count {
    struct tally_run run;
    uint64_t count;
};

static void count_one(const struct finishing *finishing, struct span, uint64_t)
{
    struct distinct_count *work = finishing->work;
    work->count++;
}

static void take_cell(const struct finishing *finishing, struct span key, uint64_t repeats)
{
    tally_take(finishing, key, repeats, count_one);
}

static void take_all_cells(const struct finishing *finishing, struct bag *bag)
{
    item_set_visit(finishing, bag, count_one);
}

static struct value finish_count(const struct finishing *finishing)
{
    const struct distinct_count *work = finishing->work;
    tally_finish(finishing, count_one);
    return value_number((int64_t)work->count, 0);
}

const struct aggregate aggregate_count_distinct = {
    .name = "count",
    .usage = "count(distinct x)",
    .state = &state_cell_set,
    .arguments = {ARGUMENT_CELL},
    .work_size = sizeof(struct distinct_count),
    .take = take_cell,
    .take_all = take_all_cells,
    .finish = finish_count,
};

/* Items are rank keys, which forget how a number was written; the rest remembers it for the sum. */
struct number_set {
    struct bag bag;
    uint16_t decimals; /* the most of any number but a float */
    bool has_floats;
};

struct distinct_total {
    struct tally_run run;
    struct total total;
};

static void note_form(struct number_set *tally, uint64_t decimals, bool is_float)
{
    tally->decimals = (uint16_t)size_max(tally->decimals, size_min(decimals, DECIMAL_MAX_COMPUTED));
    tally->has_floats |= is_float;
}

static void update_numbers(const struct update *update)
{
    const struct value *cells = update->inputs[0]->cells;
    struct buffer key = {};
    struct recent_batch batch;
    uint16_t rows[BATCH_ROWS];
    for (size_t i = 0, count = recent_start_members(&batch, update, false, rows); i < count; i++) {
        struct value cell = cells[rows[i]];
        if (cell.kind == KIND_MISSING)
            continue;
        bool is_float = cell.flags & VALUE_FLOAT;
        struct number_set *tally = update_state(update, rows[i]);
        note_form(tally, is_float ? 0 : cell.scale, is_float);
        key.size = 0;
        rank_encode(cell, &key, update->scratch);
        if (key.size)
            recent_add_member(&batch, rows[i], &tally->bag, buffer_span(&key));
    }
    buffer_release(&key);
}

static void encode_numbers(const struct state *, const void *data, struct buffer *out)
{
    const struct number_set *tally = data;
    buffer_varint(out, 2U * tally->decimals + tally->has_floats);
}

static void absorb_numbers(const struct state *, void *data, struct reader *in,
                           const struct absorption *)
{
    uint64_t form = reader_varint(in);
    note_form(data, form / 2, form % 2);
}

static void add_one(const struct finishing *finishing, struct span item, uint64_t)
{
    struct distinct_total *work = finishing->work;
    struct arena scratch = {};
    struct reader in = reader_of(item);
    struct value number = rank_decode_number(&in, &scratch);
    if (value_is_number(number))
        total_add(&work->total, number, finishing->arena);
    else
        reader_damage(&in);
    item_check(&in);
    arena_release(&scratch);
}

static void take_number(const struct finishing *finishing, struct span key, uint64_t repeats)
{
    tally_take(finishing, key, repeats, add_one);
}

static void take_all_numbers(const struct finishing *finishing, struct bag *bag)
{
    item_set_visit(finishing, bag, add_one);
}

static const struct total *finished_total(const struct finishing *finishing)
{
    const struct number_set *tally = finishing->data;
    struct distinct_total *work = finishing->work;
    tally_finish(finishing, add_one);
    struct value form = value_number(0, tally->decimals);
    form.flags = tally->has_floats ? VALUE_FLOAT : 0;
    total_add_many(&work->total, form, 0, finishing->arena);
    return &work->total;
}

static struct value finish_sum(const struct finishing *finishing)
{
    return total_sum(finished_total(finishing), finishing->arena);
}

static struct value finish_avg(const struct finishing *finishing)
{
    return total_average(finished_total(finishing), finishing->arena);
}

static const struct state_type state_number_set = {
    .name = "different numbers",
    .size = sizeof(struct number_set),
    .cache_size = sizeof(struct recent),
    .has_bag = true,
    .update = update_numbers,
    .encode = encode_numbers,
    .absorb = absorb_numbers,
};

const struct aggregate aggregate_sum_distinct = {
    .name = "sum",
    .usage = "sum(distinct x)",
    .state = &state_number_set,
    .arguments = {ARGUMENT_NUMBER},
    .work_size = sizeof(struct distinct_total),
    .take = take_number,
    .take_all = take_all_numbers,
    .finish = finish_sum,
};

const struct aggregate aggregate_avg_distinct = {
    .name = "avg",
    .usage = "avg(distinct x)",
    .state = &state_number_set,
    .arguments = {ARGUMENT_NUMBER},
    .work_size = sizeof(struct distinct_total),
    .take = take_number,
    .take_all = take_all_numbers,
    .finish = finish_avg,
};
