#include "engine/expr/fold_build.h"
#include "engine/expr/program.h"

/* A program up to this long is run on the stack. */
#define STACK_STEPS 32

struct routine {
    struct program program;
    uint32_t result;
};

struct fold {
    const struct settings *settings;
    struct value start;
    struct routine step;
    struct routine merge;
    size_t input_count; /* apart from the filter, which follows them */
    bool has_filter;
};

struct slot {
    struct vector vector;
    struct value cell;
};

static void release_fold(void *object)
{
    struct fold *fold = object;
    program_release(&fold->step.program);
    program_release(&fold->merge.program);
}

/* Hands the scan each largest part of the step that does not use the accumulator and is computed
 * for every row, so that a bad cell is a bad row with a line number. Within a branch only the
 * columns themselves are left to the scan. */
static bool choose_inputs(struct program *program, const struct node *step)
{
    size_t entry = sizeof(const struct node *);
    struct program seen = {};
    struct buffer waiting = {};
    bool is_sound = buffer_reserve(&waiting, entry);
    buffer_append(&waiting, &step, entry);
    for (size_t at = 0; is_sound && at < waiting.size; at += entry) {
        const struct node *node;
        memcpy(&node, waiting.data + at, entry);
        if (node_is_constant(node) || program_slot(&seen, node) != NO_SLOT)
            continue;
        is_sound = program_add_input(&seen, node) != NO_SLOT &&
                   (node->has_variable || program_add_input(program, node) != NO_SLOT);
        size_t count = node->operation->is_lazy ? 1 : node->operation->arity;
        if (node->has_variable)
            buffer_append(&waiting, node->operands, count * entry);
    }
    program_release(&seen);
    buffer_release(&waiting);
    return is_sound;
}

static bool list_inputs(struct graph *graph, struct fold *fold, struct node *filter,
                        struct buffer *inputs)
{
    size_t entry = sizeof(struct node *);
    const struct program *program = &fold->step.program;
    if (!buffer_reserve(inputs, (program->count + 1) * entry))
        return false;
    for (size_t i = 0; i < program->count; i++) {
        const struct step *step = &program->steps[i];
        if (!step->is_input || step->node->has_variable)
            continue;
        struct node *input = digest_set_find(&graph->nodes, step->node->digest);
        if (filter)
            input = graph_if(graph, filter, input, graph_null(graph));
        if (!input)
            return false;
        buffer_append(inputs, &input, entry);
        fold->input_count++;
    }
    buffer_append(inputs, &filter, filter ? entry : 0);
    return true;
}

struct fold *fold_new(struct graph *graph, const struct fold_parts *parts, struct buffer *inputs)
{
    struct fold *fold = arena_zeroed(&graph->arena, 1, sizeof *fold);
    if (!fold || !graph_own(graph, fold, release_fold) ||
        !choose_inputs(&fold->step.program, parts->step))
        return nullptr;
    fold->settings = &graph->settings;
    fold->start = parts->start->constant;
    fold->has_filter = parts->filter;
    fold->step.result = program_add(&fold->step.program, graph, parts->step);
    fold->merge.result = program_add(&fold->merge.program, graph, parts->merge);
    if (fold->step.result == NO_SLOT || (parts->merge && fold->merge.result == NO_SLOT))
        return nullptr;
    return list_inputs(graph, fold, parts->filter, inputs) ? fold : nullptr;
}

static struct value run_routine(const struct fold *fold, const struct routine *routine,
                                const struct value *variables, const struct value *inputs,
                                struct arena *arena)
{
    struct slot on_stack[STACK_STEPS];
    size_t count = routine->program.count;
    struct slot *slots =
        count <= STACK_STEPS ? on_stack : arena_alloc(arena, count * sizeof *slots);
    if (!slots)
        return value_missing();
    struct buffer scratch = {};
    for (size_t i = 0; i < count; i++) {
        const struct step *step = &routine->program.steps[i];
        struct slot *slot = &slots[i];
        slot->vector = (struct vector){.cells = &slot->cell};
        if (step->in[0] == NO_SLOT) {
            /* NOLINTBEGIN(*ArrayBound): a routine that gets no inputs reads none */
            slot->cell = node_is_constant(step->node) ? step->node->constant
                         : step->node->has_variable   ? variables[step->node->detail]
                                                      : *inputs++;
            /* NOLINTEND(*ArrayBound) */
            slot->vector.kinds = KIND_BIT(slot->cell.kind);
            continue;
        }
        struct work work = {nullptr,        1,     {nullptr}, &slot->vector,
                            fold->settings, arena, &scratch,  nullptr};
        for (size_t k = 0; k < MOST_OPERANDS && step->in[k] != NO_SLOT; k++)
            work.in[k] = &slots[step->in[k]].vector;
        step_run(step, &work);
    }
    if (scratch.data)
        buffer_release(&scratch);
    return slots[routine->result].vector.cells[0];
}

struct value fold_start(const struct fold *fold)
{
    return fold->start;
}

struct value fold_step(const struct fold *fold, struct value accumulator,
                       const struct value *inputs, struct arena *scratch)
{
    if (accumulator.kind == KIND_ERROR ||
        (fold->has_filter && !value_is_true(inputs[fold->input_count])))
        return accumulator;
    struct value next = run_routine(fold, &fold->step, &accumulator, inputs, scratch);
    for (size_t i = 0; !next.kind && i < fold->input_count; i++)
        if (!inputs[i].kind)
            return accumulator;
    return next;
}

struct value fold_merge(const struct fold *fold, struct value left, struct value right,
                        struct arena *scratch)
{
    if (left.kind == KIND_ERROR || right.kind == KIND_ERROR)
        return left.kind == KIND_ERROR ? left : right;
    struct value sides[] = {left, right};
    return run_routine(fold, &fold->merge, sides, sides, scratch);
}
