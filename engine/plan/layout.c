/* The last part of planning: programs, the layout of a group's record, and the signature. */
#include <inttypes.h>

#include "engine/base/error.h"
#include "engine/plan/planner.h"
#include "engine/value/key.h"

/* For all the vectors of a batch. Higher spreads the cost of each call; lower keeps them in L2. */
#define VECTOR_BYTES (512 * KIB)

#define STATE_ALIGNMENT 8

enum use {
    USE_CARRIED = 1,
    USE_OUTPUT = 2,
    USE_FLAT = 4,
    USE_SIEVE = 8,
};

static void report_ungrouped(struct planner *planner, const struct node *leaf)
{
    struct graph *graph = planner->graph;
    bool is_column = leaf->operation == &operation_column;
    const struct planned_column *column =
        is_column ? list_items(&planner->columns)[leaf->detail] : nullptr;
    enum query_form form = planner->query->form;
    problem_at(&graph->problem, column ? column->mention : graph->place, "'%s' must be %s",
               is_column ? excerpt(span_of(leaf->column)).text : "filename()",
               form == QUERY_AGGREGATE  ? "a key of -g or be inside an aggregate, such as first(x)"
               : form == QUERY_DISTINCT ? "a key of -g"
                                        : "a key of -g or be in --select");
}

uint32_t planner_compile(struct planner *planner, const struct node *node)
{
    struct program *program = &planner->plan->programs->groups.program;
    size_t known = program->count;
    uint32_t slot = program_add(program, planner->graph, node);
    for (size_t i = known; slot != NO_SLOT && i < program->count; i++) {
        const struct step *step = &program->steps[i];
        if (step->is_input && step->node->operation != &operation_call) {
            report_ungrouped(planner, step->node);
            return NO_SLOT;
        }
    }
    return slot;
}

static bool list_slots(struct arena *arena, const uint8_t *uses, size_t count, enum use use,
                       struct slots *slots)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += (uses[i] & use) != 0;
    uint32_t *items = arena_zeroed(arena, found, sizeof *items);
    *slots = (struct slots){0, items};
    for (size_t i = 0; items && i < count; i++)
        if (uses[i] & use)
            items[slots->count++] = (uint32_t)i;
    return items;
}

static bool add_row_output(struct planner *planner, const struct node *node, size_t *slot)
{
    *slot = program_add(&planner->plan->programs->rows.program, planner->graph, node);
    return *slot != NO_SLOT;
}

static bool lay_out_keys(struct planner *planner)
{
    struct plan *plan = planner->plan;
    plan->key_count = list_count(&planner->keys);
    struct plan_key *keys = arena_zeroed(planner->arena, plan->key_count, sizeof *keys);
    const char **names = arena_zeroed(planner->arena, plan->key_count, sizeof *names);
    plan->keys = keys;
    plan->key_notations = arena_zeroed(planner->arena, plan->key_count, sizeof(atomic_uchar));
    plan->programs->key_names = names;
    for (size_t i = 0; keys && names && i < plan->key_count; i++) {
        const struct item *item = list_items(&planner->keys)[i];
        names[i] = item->name;
        keys[i].style = (plan->query->byte_order ? KEY_BYTES : KEY_NATURAL) |
                        (plan->query->raw ? 0 : KEY_NORMALIZE) |
                        (item->node->operation == &operation_column ? 0 : KEY_BY_VALUE);
        if (!add_row_output(planner, item->node, &keys[i].input))
            return false;
    }
    return keys && names && plan->key_notations;
}

/* Numbers are parsed first, so that min(x) can start from what sum(x) needs anyway. */
static bool add_number_inputs(struct planner *planner)
{
    for (size_t i = 0; i < list_count(&planner->states); i++) {
        const struct planned_state *state = list_items(&planner->states)[i];
        size_t slot;
        for (size_t k = 0; k < state->state.input_count; k++)
            if (state->inputs[k]->type == TYPE_NUMBER &&
                !add_row_output(planner, state->inputs[k], &slot))
                return false;
    }
    return true;
}

static bool lay_out_states(struct planner *planner)
{
    struct plan *plan = planner->plan;
    plan->state_count = list_count(&planner->states);
    struct state *states = arena_zeroed(planner->arena, plan->state_count, sizeof *states);
    plan->states = states;
    if (!states || !add_number_inputs(planner))
        return false;
    for (size_t i = 0; i < plan->state_count; i++) {
        const struct planned_state *planned = list_items(&planner->states)[i];
        size_t *inputs = arena_zeroed(planner->arena, planned->state.input_count, sizeof *inputs);
        if (!inputs)
            return false;
        states[i] = planned->state;
        states[i].inputs = inputs;
        states[i].calendar = planner->graph->settings.calendar;
        states[i].offset = plan->state_size;
        plan->state_size += size_round_up(states[i].type->size, STATE_ALIGNMENT);
        for (size_t k = 0; k < states[i].input_count; k++)
            if (!add_row_output(planner, planned->inputs[k], &inputs[k]))
                return false;
    }
    return true;
}

static bool lay_out_calls(struct planner *planner)
{
    struct plan *plan = planner->plan;
    plan->call_count = list_count(&planner->calls);
    struct call *calls = arena_zeroed(planner->arena, plan->call_count, sizeof *calls);
    plan->calls = calls;
    plan->finishing_size = plan->state_size;
    for (size_t i = 0; calls && i < plan->call_count; i++) {
        const struct planned_call *planned = list_items(&planner->calls)[i];
        calls[i] = planned->call;
        calls[i].state = &plan->states[planned->state->index];
        calls[i].work_offset = plan->finishing_size;
        plan->finishing_size += size_round_up(calls[i].aggregate->work_size, STATE_ALIGNMENT);
    }
    return calls;
}

static bool lay_out_selected(struct planner *planner)
{
    if (planner->query->form != QUERY_ROWS)
        return true;
    size_t count = list_count(&planner->selected);
    size_t *selected = arena_zeroed(planner->arena, count, sizeof *selected);
    planner->plan->selected = selected;
    for (size_t i = 0; selected && i < count; i++) {
        const struct item *item = list_items(&planner->selected)[i];
        if (!add_row_output(planner, item->node, &selected[i]))
            return false;
    }
    return selected;
}

static void mark_outputs(const struct plan *plan, uint8_t *uses)
{
    for (size_t i = 0; i < plan->key_count; i++)
        uses[plan->keys[i].input] |=
            USE_OUTPUT | (plan->keys[i].style & KEY_BY_VALUE ? USE_FLAT : 0);
    for (size_t i = 0; i < plan->state_count; i++)
        for (size_t k = 0; k < plan->states[i].input_count; k++)
            uses[plan->states[i].inputs[k]] |= USE_OUTPUT | USE_FLAT;
    for (size_t i = 0; plan->selected && i < plan->results.names.count; i++)
        uses[plan->selected[i]] |= USE_OUTPUT | USE_FLAT;
}

static bool tests_column_for_null(const struct step *step)
{
    return step->node->operation == &operation_is_null &&
           step->node->operands[0]->operation == &operation_column;
}

static bool add_sieve(struct planner *planner, uint8_t *uses, uint32_t slot)
{
    struct row_program *rows = &planner->plan->programs->rows;
    for (size_t i = 0; i < rows->program.count; i++) {
        uses[i] &= ~USE_CARRIED;
        uses[i] |= uses[i] & USE_OUTPUT ? USE_CARRIED : 0;
        const struct step *step = &rows->program.steps[i];
        for (size_t k = 0; i > slot && k < MOST_OPERANDS; k++)
            if (step->in[k] != NO_SLOT)
                uses[step->in[k]] |= USE_CARRIED;
    }
    struct sieve *sieve = &rows->sieves[rows->sieve_count++];
    sieve->slot = slot;
    return list_slots(planner->arena, uses, (size_t)slot + 1, USE_CARRIED, &sieve->carried);
}

/* NO_SLOT if the condition is not an `and`. */
static uint32_t left_of_and(const struct program *program, uint32_t slot)
{
    const struct step *step = &program->steps[slot];
    if (step->node->operation == &operation_to_truth)
        step = &program->steps[step->in[0]];
    return step->node->operation == &operation_and ? step->in[0] : NO_SLOT;
}

/* Where the left side of an `and` is false or missing, the whole is neither true nor an error. So
 * those rows can leave before the right side is read. No sieve comes before the last
 * `column is null`, whose note about markers must not depend on which sieves were resting. */
static bool add_sieves(struct planner *planner, uint8_t *uses)
{
    const struct row_program *rows = &planner->plan->programs->rows;
    if (rows->filter == NO_SLOT)
        return true;
    for (uint32_t slot = rows->filter; slot != NO_SLOT; slot = left_of_and(&rows->program, slot))
        uses[slot] |= USE_SIEVE;
    uint32_t first = rows->filter;
    while (first && !tests_column_for_null(&rows->program.steps[first]))
        first--;
    for (uint32_t slot = first; slot < rows->filter && rows->sieve_count < MOST_SIEVES - 1; slot++)
        if ((uses[slot] & USE_SIEVE) && !add_sieve(planner, uses, slot))
            return false;
    return add_sieve(planner, uses, rows->filter);
}

static bool list_row_slots(struct planner *planner)
{
    struct row_program *rows = &planner->plan->programs->rows;
    size_t count = rows->program.count;
    uint8_t *uses = arena_zeroed(&planner->scratch, count, sizeof *uses);
    if (!uses)
        return false;
    mark_outputs(planner->plan, uses);
    return add_sieves(planner, uses) &&
           list_slots(planner->arena, uses, count, USE_OUTPUT, &rows->outputs) &&
           list_slots(planner->arena, uses, count, USE_FLAT, &rows->flat);
}

static bool list_watches(struct planner *planner)
{
    const struct plan *plan = planner->plan;
    struct row_program *rows = &plan->programs->rows;
    if (plan->query->has_null_option)
        return true;
    size_t most = plan->state_count;
    for (size_t i = 0; i < rows->program.count; i++)
        most += tests_column_for_null(&rows->program.steps[i]);
    struct watch *watches = arena_zeroed(planner->arena, most, sizeof *watches);
    rows->is_noted = arena_zeroed(planner->arena, plan->columns.count, sizeof *rows->is_noted);
    rows->watches = watches;
    if (!watches || !rows->is_noted)
        return false;
    for (size_t i = 0; i < rows->program.count; i++) {
        const struct step *step = &rows->program.steps[i];
        if (tests_column_for_null(step))
            watches[rows->watch_count++] =
                (struct watch){step->in[0], step->node->operands[0]->detail, i};
    }
    for (size_t i = 0; i < plan->state_count; i++) {
        const struct planned_state *state = list_items(&planner->states)[i];
        if (state->watched)
            watches[rows->watch_count++] = (struct watch){
                (uint32_t)plan->states[i].inputs[0], state->watched->detail, rows->program.count};
    }
    return true;
}

static bool lay_out_rows(struct planner *planner)
{
    struct plan *plan = planner->plan;
    struct row_program *rows = &plan->programs->rows;
    size_t count = list_count(&planner->columns);
    const char **names = arena_zeroed(planner->arena, count, sizeof *names);
    for (size_t i = 0; names && i < count; i++) {
        const struct planned_column *column = list_items(&planner->columns)[i];
        names[i] = column->node->column;
    }
    plan->columns = (struct names){count, names};
    rows->filter = program_add(&rows->program, planner->graph, planner->filter);
    return names && (!planner->filter || rows->filter != NO_SLOT) && lay_out_keys(planner) &&
           lay_out_states(planner) && lay_out_selected(planner) && list_row_slots(planner) &&
           list_watches(planner);
}

static bool lay_out_groups(struct planner *planner)
{
    struct plan *plan = planner->plan;
    struct group_program *groups = &plan->programs->groups;
    plan->projection_width = list_count(&planner->results);
    if (plan->query->form == QUERY_ROWS)
        return true;
    uint32_t *columns = arena_zeroed(planner->arena, plan->projection_width, sizeof *columns);
    uint8_t *uses = arena_zeroed(&planner->scratch, groups->program.count, sizeof *uses);
    if (!columns || !uses)
        return false;
    for (size_t i = 0; i < plan->projection_width; i++) {
        const struct item *item = list_items(&planner->results)[i];
        columns[i] = item->slot;
        uses[item->slot] = USE_OUTPUT;
    }
    groups->columns = columns;
    return list_slots(planner->arena, uses, groups->program.count, USE_OUTPUT, &groups->outputs);
}

static void digest_items(struct digest *digest, const struct list *items, size_t count)
{
    digest_number(digest, count);
    for (size_t i = 0; i < count; i++) {
        const struct item *item = list_items(items)[i];
        digest_join(digest, item->node->digest);
    }
}

/* The results count too: sum(x) and avg(x) share a state, but are not the same report. */
static bool sign(struct planner *planner)
{
    const struct query *query = planner->query;
    struct digest digest = digest_of(query->zone ? query->zone : "UTC");
    digest_bytes(&digest, span_of(query->date_format ? query->date_format : ""));
    const uint64_t choices[] = {query->form, query->rollup, query->byte_order, query->raw,
                                query->pivot != nullptr};
    digest_bytes(&digest, (struct span){(const char *)choices, sizeof choices});
    digest_join(&digest, planner->filter ? planner->filter->digest : digest_of("every row"));
    digest_join(&digest, planner->twins);
    digest_items(&digest, &planner->keys, list_count(&planner->keys));
    digest_items(&digest, &planner->results, planner->plan->results.names.count);
    for (size_t i = 0; i < list_count(&planner->states); i++) {
        const struct planned_state *state = list_items(&planner->states)[i];
        digest_join(&digest, state->digest);
    }
    planner->plan->signature =
        arena_printf(planner->arena, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return planner->plan->signature;
}

bool planner_lay_out(struct planner *planner)
{
    struct plan *plan = planner->plan;
    struct plan_programs *programs = plan->programs;
    if (!lay_out_rows(planner) || !lay_out_calls(planner) || !lay_out_groups(planner))
        return false;
    size_t steps = size_max(programs->rows.program.count, programs->groups.program.count);
    size_t rows = VECTOR_BYTES / sizeof(struct value) / size_max(steps, 1);
    plan->batch_rows = size_min(size_max(rows, 1), BATCH_ROWS);
    return sign(planner);
}
