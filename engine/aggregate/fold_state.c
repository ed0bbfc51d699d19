/* An item is its own key: a position, then a row's encoded inputs or a stretch's accumulator. */
#include "engine/aggregate/fold_state.h"

#include "engine/aggregate/kept.h"
#include "engine/base/memory.h"
#include "engine/expr/fold.h"
#include "engine/value/key.h"

struct accumulator {
    struct slot slot;
    bool is_started;
};

/* An arena for one step, so that a growing text leaves no trail. Most steps stay on the stack. */
struct step_memory {
    struct arena arena;
    uint64_t room[(KIB + READ_SLACK) / sizeof(uint64_t)];
};

static struct arena *step_begin(struct step_memory *memory)
{
    char *room = (char *)memory->room;
    memory->arena = (struct arena){.next = room, .end = room + KIB};
    return &memory->arena;
}

static struct value accumulator_value(const struct accumulator *accumulator,
                                      const struct fold *fold)
{
    return accumulator->is_started ? accumulator->slot.value : fold_start(fold);
}

static bool has_failed(const struct accumulator *accumulator)
{
    return accumulator->slot.value.kind == KIND_ERROR;
}

/* Keeps the outcome of a step and ends it. */
static void step_end(struct accumulator *accumulator, struct value outcome,
                     struct step_memory *memory, struct arena *arena)
{
    if (outcome.kind == KIND_TEXT && outcome.length > memory_record_limit())
        outcome = result_too_long("fold()", &memory->arena);
    slot_set(&accumulator->slot, outcome, arena);
    accumulator->is_started = true;
    arena_release(&memory->arena);
}

static void update_rows(const struct update *update)
{
    struct buffer encoded = {};
    for (size_t row = 0; row < update->count; row++) {
        encoded.size = 0;
        for (size_t input = 0; input < update->state->input_count; input++)
            value_encode(update->inputs[input]->cells[row], &encoded);
        bag_add_positioned(update_state(update, row), update_position(update, row),
                           buffer_span(&encoded), update->arena);
    }
    buffer_release(&encoded);
}

static void take_row(const struct finishing *finishing, struct span key, uint64_t)
{
    struct accumulator *accumulator = finishing->work;
    const struct state *state = finishing->call->state;
    if (has_failed(accumulator))
        return;
    finishing->scratch->size = 0;
    struct value *inputs =
        (void *)buffer_reserve(finishing->scratch, state->input_count * sizeof *inputs);
    if (!inputs)
        return;
    struct step_memory memory;
    struct arena *scratch = step_begin(&memory);
    struct reader in = reader_of(key);
    reader_bytes(&in, KEY_POSITION_SIZE);
    for (size_t input = 0; input < state->input_count; input++)
        inputs[input] = value_decode(&in, scratch);
    item_check(&in);
    struct value before = accumulator_value(accumulator, state->fold);
    step_end(accumulator, fold_step(state->fold, before, inputs, scratch), &memory,
             finishing->arena);
}

static struct value finish_fold(const struct finishing *finishing)
{
    return accumulator_value(finishing->work, finishing->call->state->fold);
}

/* The stretch being folded, after a bag of the finished ones. */
struct stretches {
    struct bag bag;
    struct accumulator open;
    struct position stretch;
    struct position first_row;
};

static void close_stretch(const struct state *, void *data, struct arena *arena)
{
    struct stretches *stretches = data;
    if (!stretches->open.is_started)
        return;
    struct buffer encoded = {};
    value_encode(stretches->open.slot.value, &encoded);
    bag_add_positioned(&stretches->bag, stretches->first_row, buffer_span(&encoded), arena);
    buffer_release(&encoded);
    stretches->open.is_started = false;
    stretches->open.slot.value = value_missing();
}

static void update_stretches(const struct update *update)
{
    const struct state *state = update->state;
    struct value *inputs = arena_zeroed(update->scratch, state->input_count + 1, sizeof *inputs);
    for (size_t row = 0; inputs && row < update->count; row++) {
        struct stretches *stretches = update_state(update, row);
        if (!stretches->open.is_started || stretches->stretch.input != update->stretch.input ||
            stretches->stretch.offset != update->stretch.offset) {
            close_stretch(state, stretches, update->arena);
            stretches->stretch = update->stretch;
            stretches->first_row = update_position(update, row);
        }
        if (has_failed(&stretches->open))
            continue;
        for (size_t input = 0; input < state->input_count; input++)
            inputs[input] = update->inputs[input]->cells[row];
        struct step_memory memory;
        struct value before = accumulator_value(&stretches->open, state->fold);
        struct value after = fold_step(state->fold, before, inputs, step_begin(&memory));
        step_end(&stretches->open, after, &memory, update->arena);
    }
}

static void take_stretch(const struct finishing *finishing, struct span key, uint64_t)
{
    struct accumulator *accumulator = finishing->work;
    if (has_failed(accumulator))
        return;
    struct step_memory memory;
    struct arena *scratch = step_begin(&memory);
    struct reader in = reader_of(key);
    reader_bytes(&in, KEY_POSITION_SIZE);
    struct value outcome = value_decode(&in, scratch);
    item_check(&in);
    if (accumulator->is_started)
        outcome =
            fold_merge(finishing->call->state->fold, accumulator->slot.value, outcome, scratch);
    step_end(accumulator, outcome, &memory, finishing->arena);
}

static const struct state_type state_rows = {
    .name = "rows in order",
    .size = sizeof(struct bag),
    .has_positions = true,
    .has_bag = true,
    .update = update_rows,
    .position_in_key = position_leads_key,
};

static const struct state_type state_stretches = {
    .name = "folded stretches",
    .size = sizeof(struct stretches),
    .has_positions = true,
    .has_bag = true,
    .update = update_stretches,
    .settle = close_stretch,
    .position_in_key = position_leads_key,
};

const struct aggregate aggregate_fold = {
    .name = "fold",
    .usage = "fold(START, acc -> STEP [, (l, r) -> MERGE])",
    .state = &state_rows,
    .work_size = sizeof(struct accumulator),
    .take = take_row,
    .finish = finish_fold,
};

const struct aggregate aggregate_fold_merged = {
    .name = "fold",
    .usage = "fold(START, acc -> STEP, (l, r) -> MERGE)",
    .state = &state_stretches,
    .work_size = sizeof(struct accumulator),
    .take = take_stretch,
    .finish = finish_fold,
};
