/* Running programs; see program.h. */
#include "engine/base/memory.h"
#include "engine/expr/program.h"

#define TEXTUAL_KINDS (KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_LIST))

/* Sets the dictionaries made here apart from those of cursors, which count from one. */
#define MEMO_ID_BIT ((uint64_t)1 << 63)

/* A step's results for each cell of its operand's dictionary. */
struct memo {
    struct dictionary source;
    struct dictionary results;
    struct vector vector;
    unsigned kinds_from_present; /* of the results for cells that are not missing */
    struct arena arena;
    struct value cells[];
};

void vector_name_errors(const struct vector *vector, size_t count, const char *column)
{
    if (LIKELY(!(vector->kinds & KIND_BIT(KIND_ERROR))) || !column)
        return;
    for (size_t i = 0; i < count; i++)
        if (vector->cells[i].kind == KIND_ERROR && !vector->cells[i].error->column)
            vector->cells[i].error->column = column;
}

void step_run(const struct step *step, struct work *work)
{
    /* No operation makes text outside ASCII from text inside it. */
    bool is_ascii = true;
    for (size_t i = 0; i < MOST_OPERANDS && work->in[i]; i++)
        is_ascii &= work->in[i]->is_ascii || !(work->in[i]->kinds & TEXTUAL_KINDS);
    work->node = step->node;
    work->out->is_ascii = is_ascii;
    step->node->operation->run(work);
    vector_name_errors(work->out, work->count, step->node->column);
}

struct vector *machine_clear(struct machine *machine, size_t slot)
{
    machine->vectors[slot] = (struct vector){.cells = machine->cells + slot * machine->rows};
    return &machine->vectors[slot];
}

bool machine_init(struct machine *machine, const struct program *program,
                  const struct settings *settings, size_t rows)
{
    *machine = (struct machine){.program = program, .settings = settings, .rows = rows};
    machine->vectors = memory_zeroed(program->count + 1, sizeof *machine->vectors);
    machine->memos = memory_zeroed(program->count + 1, sizeof(struct memo *));
    machine->cells = memory_alloc((program->count * rows + 1) * sizeof *machine->cells);
    if (!machine->vectors || !machine->memos || !machine->cells)
        return false;
    for (size_t slot = 0; slot < program->count; slot++) {
        struct vector *vector = machine_clear(machine, slot);
        const struct node *node = program->steps[slot].node;
        if (!node_is_constant(node))
            continue;
        for (size_t i = 0; i < rows; i++)
            vector->cells[i] = node->constant;
        *vector = vector_of_cell(vector->cells);
    }
    return true;
}

void machine_release(struct machine *machine)
{
    for (size_t slot = 0; machine->memos && slot < machine->program->count; slot++) {
        if (machine->memos[slot])
            arena_release(&machine->memos[slot]->arena);
        memory_free(machine->memos[slot]);
    }
    memory_free(machine->memos);
    memory_free(machine->vectors);
    memory_free(machine->cells);
    arena_release(&machine->arena);
    buffer_release(&machine->scratch);
}

size_t machine_footprint(const struct program *program, size_t rows)
{
    size_t step = sizeof(struct vector) + sizeof(struct memo *) + rows * sizeof(struct value);
    return program->count * step;
}

/* Whether the step is best computed on its first operand's dictionary: that is no longer than a
 * vector, and the other operands are constants. */
static bool suits_memo(const struct machine *machine, const struct step *step)
{
    const struct dictionary *dictionary = machine->vectors[step->in[0]].dictionary;
    if (!dictionary || dictionary->count > machine->rows)
        return false;
    for (size_t i = 1; i < step->node->operation->arity; i++)
        if (!node_is_constant(step->node->operands[i]))
            return false;
    return true;
}

static void fill_memo(struct machine *machine, const struct step *step, struct memo *memo,
                      struct work *work)
{
    struct vector source = *work->in[0];
    memo->source = *source.dictionary;
    memcpy(source.cells, memo->source.cells, memo->source.count * sizeof *source.cells);
    source.dictionary = nullptr;
    for (size_t i = 0; i < memo->source.count; i++)
        source.kinds |= KIND_BIT(source.cells[i].kind);
    arena_reset(&memo->arena);
    memo->vector = (struct vector){.cells = memo->cells};
    work->in[0] = &source;
    work->out = &memo->vector;
    work->count = memo->source.count;
    work->arena = &memo->arena;
    step_run(step, work);
    if (memo->vector.cells != memo->cells)
        memcpy(memo->cells, memo->vector.cells, work->count * sizeof *memo->cells);
    memo->kinds_from_present = 0;
    for (size_t i = 0; i < work->count; i++)
        if (memo->source.cells[i].kind != KIND_MISSING)
            memo->kinds_from_present |= KIND_BIT(memo->cells[i].kind);
    memo->results =
        (struct dictionary){MEMO_ID_BIT | ++machine->memo_count, work->count, memo->cells};
}

static bool step_by_memo(struct machine *machine, size_t slot, struct work work)
{
    const struct step *step = &machine->program->steps[slot];
    const struct vector *source = work.in[0];
    struct vector *out = work.out;
    struct memo **memo = &machine->memos[slot];
    if (!*memo)
        *memo = memory_zeroed(1, sizeof **memo + machine->rows * sizeof(struct value));
    if (!*memo)
        return false;
    for (size_t i = step->node->operation->arity; i < MOST_OPERANDS; i++)
        work.in[i] = nullptr;
    if ((*memo)->source.id != source->dictionary->id ||
        (*memo)->source.cells != source->dictionary->cells)
        fill_memo(machine, step, *memo, &work);
    /* A dictionary has an entry for missing cells whether or not there are any. */
    bool has_missing = source->kinds & KIND_BIT(KIND_MISSING);
    unsigned kinds = has_missing ? (*memo)->vector.kinds : (*memo)->kinds_from_present;
    *out = (struct vector){out->cells, kinds, (*memo)->vector.is_ascii, &(*memo)->results,
                           source->codes};
    return true;
}

void machine_step(struct machine *machine, size_t slot, size_t count)
{
    const struct step *step = &machine->program->steps[slot];
    if (step->in[0] == NO_SLOT)
        return;
    struct work work = {.count = count,
                        .out = machine_clear(machine, slot),
                        .settings = machine->settings,
                        .arena = &machine->arena,
                        .scratch = &machine->scratch};
    for (size_t i = 0; i < MOST_OPERANDS && step->in[i] != NO_SLOT; i++)
        work.in[i] = &machine->vectors[step->in[i]];
    if (suits_memo(machine, step) && step_by_memo(machine, slot, work))
        return;
    for (size_t i = 0; i < MOST_OPERANDS && step->in[i] != NO_SLOT; i++)
        vector_flatten(&machine->vectors[step->in[i]], count);
    step_run(step, &work);
}

/* Where `are_plain`, all are true or false. */
ALWAYS_INLINE size_t choose_rows(struct vector truths, size_t count, uint16_t *rows, bool are_plain)
{
    size_t chosen = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        const struct value *truth = vector_cell(&truths, row);
        size_t is_chosen = value_is_true(*truth) | (truth->kind == KIND_ERROR);
        rows[chosen] = (uint16_t)row;
        chosen += are_plain ? (size_t)truth->units : is_chosen;
    }
    return chosen;
}

size_t truths_choose(const struct vector *truths, size_t count, uint16_t *rows)
{
    if (truths->kinds == KIND_BIT(KIND_BOOL))
        return choose_rows(*truths, count, rows, true);
    return choose_rows(*truths, count, rows, false);
}

/* False if the vector must be kept flat: it has no dictionary, or memory ran out. */
static bool keep_codes(struct vector *vector, const uint16_t *rows, size_t count,
                       struct arena *arena)
{
    uint32_t *codes = vector->dictionary ? arena_alloc(arena, count * sizeof *codes) : nullptr;
    if (!codes)
        return false;
    for (size_t i = 0; i < count; i++)
        codes[i] = vector->codes[rows[i]];
    vector->codes = codes;
    return true;
}

/* Last first: a vector may borrow the cells of an earlier one, which must not have moved yet. */
void machine_keep(struct machine *machine, struct slots slots, const uint16_t *rows, size_t count)
{
    for (size_t k = slots.count; count && k-- > 0;) {
        size_t slot = slots.items[k];
        const struct step *step = &machine->program->steps[slot];
        struct vector *vector = &machine->vectors[slot];
        if ((node_is_constant(step->node) && !step->is_input) ||
            keep_codes(vector, rows, count, &machine->arena))
            continue;
        vector_flatten(vector, (size_t)rows[count - 1] + 1);
        const struct value *from = vector->cells;
        struct value *to = machine->cells + slot * machine->rows;
        for (size_t i = 0; i < count; i++)
            to[i] = from[rows[i]];
        vector->cells = to;
    }
}
