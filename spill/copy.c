#include "spill/copy.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "spill/stage.h"

struct copying {
    const struct plan *plan;
    const struct notation_watch *notations;
    struct stage *output;
    struct vector *columns; /* a row of them for each thread */
    uint64_t *open_pieces;  /* for each thread, no later than the piece that it holds */
};

/* A thread goes on reading after its output is abandoned: its rows may hold an earlier failure. */
static bool copy_batch(void *context, size_t thread, const struct scanned *scanned)
{
    struct copying *copying = context;
    struct stage *output = copying->output;
    if (!scanned)
        return failed() && output->end_piece(output, thread, copying->open_pieces[thread], false);
    size_t width = copying->plan->results.names.count;
    struct vector *columns = copying->columns + thread * width;
    struct rows rows = {size_min(scanned->count, output->wanted), width, columns};
    for (size_t column = 0; rows.count && column < width; column++)
        columns[column] = *scanned->vectors[copying->plan->selected[column]];
    notation_watch_rows(copying->notations, scanned, rows.count);
    uint64_t piece = scanned->batch.piece;
    bool is_whole = output->add(output, thread, piece, &rows);
    if (scanned->batch.ends_piece || !output->wanted)
        output->end_piece(output, thread, piece++, is_whole);
    copying->open_pieces[thread] = piece;
    return output->wanted != 0;
}

bool rows_copy(const struct plan *plan, const struct spill_options *options,
               struct cursor_maker cursors, struct row_judge *judge, struct sink_opener *opener)
{
    struct stage_options staging = stage_options(plan, options, opener, options->memory);
    size_t width = plan->results.names.count;
    struct copying copying = {
        .plan = plan,
        .notations = options->notations,
        .columns = memory_zeroed(options->threads * width, sizeof *copying.columns),
        .open_pieces = memory_zeroed(options->threads, sizeof *copying.open_pieces),
    };
    if (copying.columns && copying.open_pieces)
        copying.output = output_stage_new(&staging, &plan->results);
    struct stage *output = copying.output;
    struct reading reading = {plan, cursors, judge, copy_batch, &copying};
    bool done = output &&
                reading_run(&reading, output->wanted == NO_LIMIT ? options->threads : 1) &&
                output->finish(output);
    if (output)
        output->free(output);
    memory_free(copying.columns);
    memory_free(copying.open_pieces);
    return done;
}
