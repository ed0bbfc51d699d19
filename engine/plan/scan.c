#include "engine/plan/scan.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "engine/plan/key_notation.h"
#include "engine/plan/programs.h"
#include "engine/value/number.h"

/* An early sieve that lets most rows through costs more than it saves, and rests for so long. No
 * rest outlasts a piece, so that which cells are read does not depend on the thread that takes it.
 */
#define RESTING_BATCHES 15

struct scan {
    const struct plan *plan;
    const struct row_program *program;
    struct cursor *cursor;
    struct row_judge *judge;
    struct machine machine;
    struct vector **vectors;
    bool is_stopped;
    uint8_t rests[MOST_SIEVES]; /* batches to go */

    struct batch batch;
    size_t count;
    const uint16_t *rows; /* `all` or `kept` */
    bool has_errors;
    const struct value_error *errors[BATCH_ROWS]; /* for each of `rows`, if has_errors */
    uint16_t all[BATCH_ROWS];
    uint16_t kept[BATCH_ROWS];
};

struct scan *scan_new(const struct plan *plan, struct cursor *cursor, struct row_judge *judge)
{
    struct scan *scan = memory_zeroed(1, sizeof *scan);
    if (!scan)
        return nullptr;
    scan->plan = plan;
    scan->program = &plan->programs->rows;
    scan->cursor = cursor;
    scan->judge = judge;
    const struct program *program = &scan->program->program;
    scan->vectors = memory_zeroed(program->count + 1, sizeof(struct vector *));
    if (!scan->vectors ||
        !machine_init(&scan->machine, program, &plan->programs->graph.settings, plan->batch_rows)) {
        scan_free(scan);
        return nullptr;
    }
    for (size_t i = 0; i < program->count; i++)
        scan->vectors[i] = &scan->machine.vectors[i];
    for (size_t i = 0; i < BATCH_ROWS; i++)
        scan->all[i] = (uint16_t)i;
    return scan;
}

void scan_free(struct scan *scan)
{
    if (!scan)
        return;
    machine_release(&scan->machine);
    memory_free(scan->vectors);
    memory_free(scan);
}

size_t scan_footprint(const struct plan *plan)
{
    const struct program *program = &plan->programs->rows.program;
    return sizeof(struct scan) + program->count * sizeof(struct vector *) +
           machine_footprint(program, plan->batch_rows);
}

static void read_filename(struct scan *scan, struct vector *out)
{
    struct span name = span_of(scan->batch.file);
    const char *copy = arena_string(&scan->machine.arena, name);
    for (size_t i = 0; i < scan->count; i++)
        out->cells[i] = value_text(copy, copy ? name.size : 0);
    *out = vector_of_cell(out->cells);
}

static void run_steps(struct scan *scan, size_t from, size_t to)
{
    const uint16_t *rows = scan->count == scan->batch.count ? nullptr : scan->rows;
    for (size_t slot = from; slot < to; slot++) {
        const struct step *step = &scan->program->program.steps[slot];
        if (!step->is_input)
            machine_step(&scan->machine, slot, scan->count);
        else if (step->node->operation == &operation_filename)
            read_filename(scan, machine_clear(&scan->machine, slot));
        else
            scan->cursor->read(scan->cursor, step->node->detail, rows, scan->count,
                               machine_clear(&scan->machine, slot));
    }
}

/* Every marker is short and starts with N, n or a backslash. */
static const struct value *find_marker(const struct value *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_short = (cells[i].kind == KIND_TEXT) & (cells[i].length <= LONGEST_MARKER);
        char first = *(is_short ? cells[i].text : "");
        if (UNLIKELY(((first | 0x20) == 'n') | (first == '\\')) &&
            text_is_marker(value_span(cells[i])))
            return &cells[i];
    }
    return nullptr;
}

/* For the steps from `from` up to and including `last`. */
static void watch_markers(struct scan *scan, size_t from, size_t last)
{
    const struct row_program *program = scan->program;
    for (size_t i = 0; i < program->watch_count; i++) {
        const struct watch *watch = &program->watches[i];
        struct vector *vector = scan->vectors[watch->slot];
        if (watch->step < from || watch->step > last || !(vector->kinds & KIND_BIT(KIND_TEXT)) ||
            program->is_noted[watch->column])
            continue;
        vector_flatten(vector, scan->count);
        const struct value *marker = find_marker(vector->cells, scan->count);
        if (!marker || atomic_exchange(&program->is_noted[watch->column], true))
            continue;
        struct excerpt shown = excerpt(value_span(*marker));
        const char *column = scan->plan->columns.items[watch->column];
        note_about(column,
                   "'%s' in column %s counts as text here; if it means missing, add --null '%s'",
                   shown.text, excerpt(span_of(column)).text, shown.text);
    }
}

static void keep_rows(struct scan *scan, struct slots slots, const uint16_t *chosen, size_t count)
{
    machine_keep(&scan->machine, slots, chosen, count);
    if (scan->rows == scan->all)
        memcpy(scan->kept, chosen, count * sizeof *chosen);
    else
        for (size_t i = 0; i < count; i++)
            scan->kept[i] = scan->kept[chosen[i]];
    scan->rows = scan->kept;
    scan->count = count;
}

static void start_errors(struct scan *scan)
{
    if (!scan->has_errors)
        memset(scan->errors, 0, scan->count * sizeof(const struct value_error *));
    scan->has_errors = true;
}

static void apply_early_sieve(struct scan *scan, const struct sieve *sieve, uint8_t *rest)
{
    if (*rest) {
        --*rest;
        return;
    }
    uint16_t chosen[BATCH_ROWS];
    size_t count = truths_choose(scan->vectors[sieve->slot], scan->count, chosen);
    if (count > scan->count / 2)
        *rest = RESTING_BATCHES;
    else
        keep_rows(scan, sieve->carried, chosen, count);
}

/* A row whose condition is an error is kept for now, so that bad rows are reported in order. */
static void apply_filter(struct scan *scan, const struct sieve *sieve)
{
    const struct vector *truths = scan->vectors[sieve->slot];
    uint16_t chosen[BATCH_ROWS];
    size_t count = truths_choose(truths, scan->count, chosen);
    scan->has_errors = truths->kinds & KIND_BIT(KIND_ERROR);
    for (size_t i = 0; scan->has_errors && i < count; i++) {
        const struct value *truth = vector_cell(truths, chosen[i]);
        scan->errors[i] = truth->kind == KIND_ERROR ? truth->error : nullptr;
    }
    if (count < scan->count)
        keep_rows(scan, sieve->carried, chosen, count);
}

static void gather_errors(struct scan *scan)
{
    struct slots outputs = scan->program->outputs;
    for (size_t k = 0; k < outputs.count; k++) {
        struct vector *vector = scan->vectors[outputs.items[k]];
        if (LIKELY(!(vector->kinds & KIND_BIT(KIND_ERROR))))
            continue;
        start_errors(scan);
        vector_flatten(vector, scan->count);
        for (size_t i = 0; i < scan->count; i++)
            if (vector->cells[i].kind == KIND_ERROR && !scan->errors[i])
                scan->errors[i] = vector->cells[i].error;
        vector->kinds &= ~KIND_BIT(KIND_ERROR);
    }
}

static bool may_skip(struct scan *scan, size_t row, const struct value_error *error)
{
    struct buffer *reason = &scan->machine.scratch;
    struct row_origin origin = {};
    reason->size = 0;
    value_error_describe(error, reason);
    scan->cursor->locate(scan->cursor, row, &origin);
    return reason->size && !failed_before(scan->batch.position) &&
           scan->judge->reject(scan->judge, &origin, reason->data);
}

/* When a row ends the job, those before it are still delivered. */
static void drop_bad_rows(struct scan *scan)
{
    uint16_t good[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < scan->count && !scan->is_stopped; i++) {
        if (scan->errors[i])
            scan->is_stopped = !may_skip(scan, scan->rows[i], scan->errors[i]);
        else
            good[count++] = (uint16_t)i;
    }
    keep_rows(scan, scan->program->outputs, good, count);
    scan->batch.ends_piece &= !scan->is_stopped;
}

static void compute_batch(struct scan *scan)
{
    const struct row_program *program = scan->program;
    size_t done = 0;
    for (size_t i = 0; i < program->sieve_count; i++) {
        const struct sieve *sieve = &program->sieves[i];
        run_steps(scan, done, (size_t)sieve->slot + 1);
        watch_markers(scan, done, sieve->slot);
        if (sieve->slot == program->filter)
            apply_filter(scan, sieve);
        else
            apply_early_sieve(scan, sieve, &scan->rests[i]);
        if (!scan->count)
            return;
        done = (size_t)sieve->slot + 1;
    }
    run_steps(scan, done, program->program.count);
    for (size_t i = 0; i < program->flat.count; i++)
        vector_flatten(scan->vectors[program->flat.items[i]], scan->count);
    watch_markers(scan, done, program->program.count);
    gather_errors(scan);
    if (scan->has_errors)
        drop_bad_rows(scan);
}

bool scan_next(struct scan *scan, struct scanned *scanned)
{
    if (scan->is_stopped || !scan->cursor->next(scan->cursor, &scan->batch) ||
        failed_before(scan->batch.position))
        return false;
    error_locate(scan->batch.position);
    arena_reset(&scan->machine.arena);
    scan->count = scan->batch.count;
    scan->rows = scan->all;
    scan->has_errors = false;
    if (scan->count)
        compute_batch(scan);
    if (scan->batch.ends_piece)
        memset(scan->rests, 0, sizeof scan->rests);

    /* Memory that ran out within the batch left missing values where results belong. */
    if (failed_before(scan->batch.position))
        return false;
    stats_add(STAT_ROWS_READ, scan->batch.count);
    stats_add(STAT_ROWS_KEPT, scan->count);
    *scanned = (struct scanned){scan->batch, scan->count, scan->rows, scan->vectors};
    key_notations_record(scan->plan, scanned);
    return true;
}
