#include "cli/outcome.h"

#include "engine/base/error.h"
#include "engine/base/stats.h"
#include "formats/output/plain_sink.h"
#include "spill/partial/save.h"

bool outcome_open(struct outcome *outcome, struct job *job)
{
    const char *const *given = job->options->given;
    *outcome = (struct outcome){.job = job};
    if (!given[OPTION_PARTIAL])
        return job_open_output(job);
    if (given[OPTION_EXPLAIN])
        return true;
    if (given[OPTION_PARTS] && !given[OPTION_OUTPUT])
        return fail(STATUS_USAGE, "--parts needs --output, the folder for its files");
    if (given[OPTION_PARTS])
        return folder_open(&outcome->parts, given[OPTION_OUTPUT], "part", "gxp");
    job->target = target_open(given[OPTION_OUTPUT]);
    if (job->target && target_is_terminal(job->target))
        return fail(STATUS_USAGE, "a partial result is not for a terminal; give --output");
    return job->target != nullptr;
}

bool outcome_write(struct outcome *outcome, struct groupby *groupby,
                   const struct partial_header *header)
{
    struct job *job = outcome->job;
    if (!job->options->given[OPTION_PARTIAL])
        return groupby_write(groupby, &job->opener) && job_commit(job);
    struct target_opener whole = target_opener(job->target);
    if (!job->options->parts)
        return partial_save(groupby, &job->spill, header, &whole.files) && job_commit(job);
    return partial_save_parts(groupby, &job->spill, header, job->options->parts,
                              &outcome->parts.files) &&
           folder_commit(&outcome->parts);
}

void outcome_release(struct outcome *outcome)
{
    folder_release(&outcome->parts);
}

bool partial_header_of_job(const struct job *job, struct holding *holding,
                           struct partial_header *header)
{
    *header = (struct partial_header){
        .query = job->options->query,
        .columns = job->plan->columns,
        .input_count = size_max(job->options->paths.count, 1),
        .holding_count = 1,
        .holdings = holding,
        .key_count = job->plan->key_count,
        .key_notations = job->plan->key_notations,
    };
    return holding_new(holding);
}

void partial_header_count_rows(struct partial_header *header)
{
    header->rows_read = stats_get(STAT_ROWS_READ);
    header->rows_kept = stats_get(STAT_ROWS_KEPT);
    header->rows_skipped = stats_get(STAT_ROWS_SKIPPED);
}
