/* What every command that reads rows and writes a result does around its own work.
 *
 * Call order: start, open_output, open_inputs, share_memory; then explain, or else the reading,
 * end_reading, the writing and commit; and always release. A command that has no use for one of the
 * middle steps leaves it out. */
#pragma once

#include "cli/judge.h"
#include "formats/inputs.h"
#include "formats/output/writer.h"
#include "spill/groupby.h"

/* It points into itself, so it must not be moved. */
struct job {
    const struct options *options;

    struct target *target; /* null with --explain */
    struct write_options writing;
    struct sink_opener opener; /* of the result's writer on `target` */

    struct judge *judge;
    struct source_request request;
    struct inputs *inputs;
    struct plan *plan;
    struct demand demand; /* `demand.judge` is the one to hand to a scan */

    struct notation_watch notations;

    /* The threads and the memory for the command's own work. */
    struct spill_options spill;
    size_t reading_memory;
    size_t writing_memory;
    size_t reserved_memory; /* for records and cells of the largest size */
};

/* Also starts the progress line. */
void job_start(struct job *job, const struct options *options);

/* Fits the threads, readers and writer to the memory limit; again, if that has changed. */
void job_size_up(struct job *job, size_t threads);

/* Opens -o and chooses its format, so that a bad one is refused before any input is read. */
bool job_open_output(struct job *job);

/* Opens the inputs, plans the query from their header and binds them to it. */
bool job_open_inputs(struct job *job, enum reading_order order);

/* The same in two steps, for a worker whose columns are settled before it sees its share. */
bool job_plan(struct job *job, struct names header, bool allow_missing);
bool job_open_share(struct job *job);

/* Refuses, in the name of `option`, a plan that cannot make partial results. */
bool job_check_mergeable(const struct job *job, const char *option);

/* Fills `spill` with as many threads as are useful and fit, if each needs `thread_memory` for the
 * command's own work, and with the memory that is left for that work. */
void job_share_memory(struct job *job, size_t thread_memory);

/* Prints --explain. `method` is the command's own "name: value" lines. */
bool job_explain(const struct job *job, const char *method);

/* Starts to watch the rows that the job copies, if groupx can read its output back. */
bool job_watch_notations(struct job *job);

struct cursor_maker job_cursors(struct job *job);

void job_close_inputs(struct job *job);

/* After the last cursor is freed: closes the inputs, reports the skipped rows, puts --rejects in
 * place and applies --fail-empty. */
bool job_end_reading(struct job *job);

/* Puts the output in place. */
bool job_commit(struct job *job);

void job_release(struct job *job);
