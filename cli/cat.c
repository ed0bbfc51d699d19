/* `groupx cat`: copies rows, from any format to any other. */
#include "cli/streaming.h"
#include "spill/copy.h"

/* For the rows that wait for their turn. */
#define THREAD_MEMORY (2 * MIB)

static const char method[] = "in parallel: parsing, filtering, formatting\n"
                             "one at a time: reading a pipe, decompressing a stream, writing\n";

static bool copy(struct job *job)
{
    if (!job_open_inputs(job, READ_IN_ORDER))
        return false;
    job_share_memory(job, THREAD_MEMORY);
    if (job->options->given[OPTION_EXPLAIN])
        return job_explain(job, method);
    return job_watch_notations(job) &&
           rows_copy(job->plan, &job->spill, job_cursors(job), job->demand.judge, &job->opener) &&
           notation_watch_check(&job->notations, KEPT_IN_ONE_FILE) && job_end_reading(job) &&
           job_commit(job);
}

bool cat_run(const struct options *options)
{
    struct job job;
    job_start(&job, options);
    bool succeeded =
        job_open_output(&job) && (options->given[OPTION_SORTED] ? streaming_run(&job) : copy(&job));
    job_release(&job);
    return succeeded;
}
