#include "engine/plan/projection.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/plan/programs.h"

#define KEYS_SHOWN 8

struct projection {
    const struct plan *plan;
    const struct group_program *program;
    struct machine machine;
    uint16_t kept[BATCH_ROWS];
    struct vector columns[];
};

struct projection *projection_new(const struct plan *plan)
{
    struct projection *projection =
        memory_zeroed(1, sizeof *projection + plan->projection_width * sizeof(struct vector));
    if (!projection)
        return nullptr;
    projection->plan = plan;
    projection->program = &plan->programs->groups;
    if (machine_init(&projection->machine, &projection->program->program,
                     &plan->programs->graph.settings, plan->batch_rows))
        return projection;
    projection_free(projection);
    return nullptr;
}

void projection_free(struct projection *projection)
{
    if (projection)
        machine_release(&projection->machine);
    memory_free(projection);
}

static void compute(struct projection *projection, const struct rows *groups)
{
    const struct group_program *program = projection->program;
    struct machine *machine = &projection->machine;
    arena_reset(&machine->arena);
    for (size_t slot = 0; slot < program->program.count; slot++) {
        const struct step *step = &program->program.steps[slot];
        if (!step->is_input) {
            machine_step(machine, slot, groups->count);
            continue;
        }
        bool is_call = slot >= program->kept_count;
        struct vector *vector = &machine->vectors[slot];
        *vector =
            groups->columns[is_call ? projection->plan->key_count + step->node->detail : slot];
        vector_name_errors(vector, groups->count, step->node->column);
    }
}

static bool fail_group(struct projection *projection, const struct rows *groups, size_t row,
                       const char *what, const struct value_error *error)
{
    const struct plan *plan = projection->plan;
    struct machine *machine = &projection->machine;
    struct buffer *text = &machine->scratch;
    text->size = 0;
    buffer_printf(text, "%s", excerpt(span_of(what)).text);
    for (size_t i = 0; i < size_min(plan->key_count, KEYS_SHOWN); i++) {
        struct value key = value_to_text(groups->columns[i].cells[row], &machine->arena);
        buffer_printf(text, "%s%s = '%s'", i ? ", " : " for ",
                      excerpt(span_of(plan->programs->key_names[i])).text,
                      excerpt(value_span(key)).text);
    }
    buffer_string(text, ": ");
    value_error_describe(error, text);
    return fail(STATUS_DATA, "%.*s", (int)text->size, text->size ? text->data : "");
}

/* A group whose condition is an error is kept, so that the first bad group is the one reported. */
static size_t choose_groups(struct projection *projection, size_t count)
{
    uint32_t having = projection->program->having;
    if (having != NO_SLOT)
        return truths_choose(&projection->machine.vectors[having], count, projection->kept);
    for (size_t i = 0; i < count; i++)
        projection->kept[i] = (uint16_t)i;
    return count;
}

static bool check_groups(struct projection *projection, const struct rows *groups, size_t count)
{
    const struct plan *plan = projection->plan;
    const struct group_program *program = projection->program;
    const struct value_error *error = nullptr;
    const char *what = nullptr;
    for (size_t k = program->having == NO_SLOT; k <= plan->projection_width; k++) {
        const struct vector *vector =
            &projection->machine.vectors[k ? program->columns[k - 1] : program->having];
        for (size_t i = 0; (vector->kinds & KIND_BIT(KIND_ERROR)) && i < count; i++) {
            if (vector->cells[projection->kept[i]].kind != KIND_ERROR)
                continue;
            error = vector->cells[projection->kept[i]].error;
            what = !k                               ? "--having"
                   : k <= plan->results.names.count ? plan->results.names.items[k - 1]
                                                    : "--sort";
            count = i;
        }
    }
    if (error && error->column && error->column == plan->query->by)
        what = "--by";
    return !error || fail_group(projection, groups, projection->kept[count], what, error);
}

bool projection_run(struct projection *projection, const struct rows *groups, uint64_t most,
                    struct rows *results, const uint16_t **kept)
{
    const struct group_program *program = projection->program;
    size_t width = projection->plan->projection_width;
    compute(projection, groups);
    size_t passed = choose_groups(projection, groups->count);
    size_t count = size_min(passed, most);
    if (failed_before(error_position()) || !check_groups(projection, groups, count))
        return false;
    if (passed < groups->count)
        machine_keep(&projection->machine, program->outputs, projection->kept, count);
    for (size_t i = 0; i < width; i++) {
        projection->columns[i] = projection->machine.vectors[program->columns[i]];
        projection->columns[i].kinds &= ~KIND_BIT(KIND_ERROR);
    }
    *results = (struct rows){count, width, projection->columns};
    *kept = projection->kept;
    return true;
}
