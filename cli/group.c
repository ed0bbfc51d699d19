/* The command that needs no word: group and aggregate. */
#include "cli/cluster/cluster.h"
#include "cli/outcome.h"
#include "cli/streaming.h"
#include "cli/workers.h"
#include "engine/base/error.h"
#include "spill/partial/save.h"

static const char threads_method[] =
    "one thread at a time: reading a pipe, decompressing one input, writing the output\n";

struct grouping {
    struct job job;
    struct outcome outcome;
    struct holding holding;
    struct partial_header header;
    struct workers *workers;
    struct folder kept_runs;
    struct run_keeper keeper;
};

static bool check_mergeable(const struct job *job)
{
    const char *const *given = job->options->given;
    return (!given[OPTION_PARTIAL] || job_check_mergeable(job, "--partial")) &&
           (!given[OPTION_KEEP_RUNS] || job_check_mergeable(job, "--keep-runs"));
}

static bool explain(const struct grouping *self)
{
    struct buffer method = {};
    workers_explain(&self->job, self->workers, &method);
    buffer_printf(&method, "%s", threads_method);
    bool printed = !failed() && job_explain(&self->job, method.data);
    buffer_release(&method);
    return printed;
}

static bool start_keeping_runs(struct grouping *self)
{
    const char *path = self->job.options->given[OPTION_KEEP_RUNS];
    if (!path)
        return true;
    run_keeper_init(&self->keeper, &self->header, &self->kept_runs.files);
    self->job.spill.witness = &self->keeper.witness;
    return folder_open(&self->kept_runs, path, "run", "gxp");
}

static bool end_keeping_runs(struct grouping *self, struct groupby *groupby)
{
    return !self->job.spill.witness || (groupby_seal(groupby) && run_keeper_finish(&self->keeper) &&
                                        folder_commit(&self->kept_runs));
}

static bool read_all(struct grouping *self, struct groupby *groupby)
{
    struct job *job = &self->job;
    bool is_read = self->workers ? workers_collect(self->workers, groupby)
                                 : groupby_read(groupby, job_cursors(job), job->demand.judge);
    partial_header_count_rows(&self->header);
    return is_read && job_end_reading(job);
}

static bool aggregate(struct grouping *self)
{
    if (!partial_header_of_job(&self->job, &self->holding, &self->header) ||
        !start_keeping_runs(self) ||
        (self->workers && !workers_start(self->workers, &self->header)))
        return false;
    struct groupby *groupby = groupby_new(self->job.plan, &self->job.spill);
    bool written = groupby && read_all(self, groupby) && end_keeping_runs(self, groupby) &&
                   outcome_write(&self->outcome, groupby, &self->header);
    groupby_free(groupby);
    return written;
}

static bool run(struct grouping *self)
{
    struct job *job = &self->job;
    if (!outcome_open(&self->outcome, job))
        return false;
    if (job->options->given[OPTION_SORTED])
        return streaming_run(job);
    if (!job_open_inputs(job, READ_ANY_ORDER) || !check_mergeable(job) ||
        !workers_plan(job, &self->workers))
        return false;
    job_share_memory(job, groupby_thread_memory(job->plan));
    return job->options->given[OPTION_EXPLAIN] ? explain(self) : aggregate(self);
}

bool group_run(const struct options *options)
{
    if (options->given[OPTION_ENGINE])
        return cluster_run(options);
    struct grouping self = {};
    job_start(&self.job, options);
    bool succeeded = run(&self);
    workers_free(self.workers);
    folder_release(&self.kept_runs);
    outcome_release(&self.outcome);
    job_release(&self.job);
    return succeeded;
}
