/* The command that needs no word: group and aggregate. */
#include "cli/job.h"

static const char method[] =
    "in parallel: parsing, filtering, aggregating, merging by key range, formatting\n"
    "one at a time: reading a pipe, decompressing a stream, writing the output\n";

static bool aggregate(struct job *job)
{
    struct groupby *groupby = groupby_new(job->plan, &job->spill);
    if (!groupby)
        return false;
    bool written = groupby_read(groupby, job_cursors(job), job->demand.judge) &&
                   job_end_reading(job) && groupby_write(groupby, &job->opener);
    groupby_free(groupby);
    return written && job_commit(job);
}

bool group_run(const struct options *options)
{
    struct job job;
    job_start(&job, options);
    bool succeeded = job_open_output(&job) && job_open_inputs(&job, READ_ANY_ORDER);
    if (succeeded) {
        job_share_memory(&job, groupby_thread_memory(job.plan));
        succeeded = options->given[OPTION_EXPLAIN] ? job_explain(&job, method) : aggregate(&job);
    }
    job_release(&job);
    return succeeded;
}
