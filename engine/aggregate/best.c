/* The best few of a group: its values (top, bottom), a cell of its best row (arg_min, arg_max), or
 * whole rows (--top, --bottom). Each says what follows the rank in the items of a ranking. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/parameter.h"
#include "engine/aggregate/rank.h"
#include "engine/aggregate/ranking.h"
#include "engine/base/error.h"
#include "engine/value/key.h"

enum {
    DECIMALS_SIZE = sizeof(uint16_t),
};

static const struct state_type state_top;
static const struct state_type state_arg_max;

/* Of equal numbers the one with more decimals comes first, as min() and max() would choose. */
static void describe_value(const struct update *update, size_t row, struct buffer *out)
{
    struct value cell = rank_unpadded(update->inputs[0]->cells[row], update->scratch);
    uint16_t decimals = value_is_number(cell) ? (uint16_t)decimal_precedence(cell) : 0;
    uint16_t most_first = __builtin_bswap16((uint16_t)~decimals);
    buffer_append(out, &most_first, DECIMALS_SIZE);
    value_encode(cell, out);
}

static void describe_cells(const struct update *update, size_t row, size_t first, size_t end,
                           struct buffer *out)
{
    key_append_position(out, update_position(update, row));
    for (size_t input = first; input < end; input++)
        value_encode(update->inputs[input]->cells[row], out);
}

static void describe_argument(const struct update *update, size_t row, struct buffer *out)
{
    describe_cells(update, row, 0, 1, out);
}

static void describe_row(const struct update *update, size_t row, struct buffer *out)
{
    describe_cells(update, row, 1, update->state->input_count, out);
}

static void update_values(const struct update *update)
{
    struct ranking_rules rules = {
        .direction = update->state->type == &state_top ? 1 : -1,
        .limit = (uint64_t)update->state->parameter.units,
        .by = update->inputs[0],
        .describe = describe_value,
    };
    ranking_update(update, &rules);
}

static void update_argument(const struct update *update)
{
    struct ranking_rules rules = {
        .direction = update->state->type == &state_arg_max ? 1 : -1,
        .limit = 1,
        .by = update->inputs[1],
        .needed = update->inputs[0],
        .describe = describe_argument,
    };
    ranking_update(update, &rules);
}

static void update_rows(const struct update *update)
{
    struct ranking_rules rules = {
        .direction = update->state->type == &state_top_rows ? 1 : -1,
        .limit = (uint64_t)update->state->parameter.units,
        .by = update->inputs[0],
        .describe = describe_row,
    };
    ranking_update(update, &rules);
}

static size_t position_after_rank(const struct state *, struct span key)
{
    return (size_t)(ranking_description(key).data - key.data);
}

/* A reader of the description, from after its first `skipped` bytes. */
static struct reader read_description(struct span key, size_t skipped)
{
    struct reader in = reader_of(ranking_description(key));
    reader_bytes(&in, skipped);
    return in;
}

struct span best_row_cells(const struct state *, struct span key)
{
    struct reader in = read_description(key, KEY_POSITION_SIZE);
    return reader_bytes(&in, reader_left(&in));
}

bool best_row_counts(const void *data, struct span key)
{
    return ranking_counts(data, key);
}

struct value best_rows_verdict(const struct state *, const void *data, struct arena *arena)
{
    return ranking_verdict(data, arena);
}

struct best_values {
    struct listing listing;
    uint64_t count;
};

static void take_value(const struct finishing *finishing, struct span key, uint64_t repeats)
{
    struct best_values *best = finishing->work;
    uint64_t wanted = (uint64_t)finishing->call->parameter.units - best->count;
    if (!wanted || !ranking_counts(finishing->data, key))
        return;
    struct reader in = read_description(key, DECIMALS_SIZE);
    struct span value = item_value_bytes(&in);
    uint64_t copies = value.size ? size_min(repeats, wanted) : 0;
    best->count += copies;
    while (copies-- && !best->listing.is_too_long && !failed_here())
        listing_add(&best->listing, listing_bar(), value, finishing);
}

static struct value finish_values(const struct finishing *finishing)
{
    const struct best_values *best = finishing->work;
    struct value verdict = ranking_verdict(finishing->data, finishing->arena);
    return verdict.kind == KIND_ERROR ? verdict : listing_value(&best->listing, finishing);
}

static void take_argument(const struct finishing *finishing, struct span key, uint64_t)
{
    struct value *argument = finishing->work;
    if (argument->kind != KIND_MISSING || !ranking_counts(finishing->data, key))
        return;
    struct reader in = read_description(key, KEY_POSITION_SIZE);
    *argument = value_copy(value_decode(&in, finishing->arena), finishing->arena);
    item_check(&in);
}

static struct value finish_argument(const struct finishing *finishing)
{
    const struct value *argument = finishing->work;
    struct value verdict = ranking_verdict(finishing->data, finishing->arena);
    return verdict.kind == KIND_ERROR ? verdict : *argument;
}

#define RANKING_STATE(state_name, update_function)                         \
    .name = (state_name), .size = sizeof(struct ranking), .has_bag = true, \
    .update = (update_function), .encode = ranking_encode, .absorb = ranking_absorb

#define POSITIONED .has_positions = true, .position_in_key = position_after_rank

static const struct state_type state_top = {RANKING_STATE("top", update_values)};
static const struct state_type state_bottom = {RANKING_STATE("bottom", update_values)};
static const struct state_type state_arg_min = {RANKING_STATE("arg_min", update_argument),
                                                POSITIONED};
static const struct state_type state_arg_max = {RANKING_STATE("arg_max", update_argument),
                                                POSITIONED};
const struct state_type state_top_rows = {RANKING_STATE("top rows", update_rows), POSITIONED};
const struct state_type state_bottom_rows = {RANKING_STATE("bottom rows", update_rows), POSITIONED};

#define BEST_VALUES(called)                                                      \
    .name = #called, .usage = #called "(x, n)", .arguments = {ARGUMENT_ORDERED}, \
    .check_parameter = parameter_check_count, .shapes_state = true,              \
    .work_size = sizeof(struct best_values), .take = take_value, .finish = finish_values

#define BEST_ARGUMENT(called)                                                                    \
    .name = #called, .usage = #called "(x, by)", .arguments = {ARGUMENT_CELL, ARGUMENT_ORDERED}, \
    .work_size = sizeof(struct value), .take = take_argument, .finish = finish_argument

const struct aggregate aggregate_top = {BEST_VALUES(top), .state = &state_top};
const struct aggregate aggregate_bottom = {BEST_VALUES(bottom), .state = &state_bottom};
const struct aggregate aggregate_arg_min = {BEST_ARGUMENT(arg_min), .state = &state_arg_min};
const struct aggregate aggregate_arg_max = {BEST_ARGUMENT(arg_max), .state = &state_arg_max};
