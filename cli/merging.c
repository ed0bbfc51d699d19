#include "cli/merging.h"

#include "cli/machine.h"
#include "engine/base/error.h"
#include "engine/base/stats.h"

static const char method[] = "in parallel: checking the partial results, merging by key range, "
                             "formatting\none at a time: writing the output\n";

/* The plan borrows `query`. */
static bool plan_from(struct job *job, const struct partial_header *first, struct query *query)
{
    *query = first->query;
    query->having = job->options->query.having;
    query->sort = job->options->query.sort;
    query->limit = job->options->query.limit;
    struct plan *saved = plan_new(&first->query, first->columns, false);
    job->plan = saved ? plan_new(query, first->columns, false) : NULL;
    bool suffices = job->plan && !strcmp(job->plan->signature, saved->signature);
    if (saved)
        plan_free(saved);
    return suffices ||
           fail(STATUS_USAGE, "--having or --sort needs an aggregate that the partial results do "
                              "not hold; `groupx describe` shows their query");
}

static bool load_and_write(struct job *job, struct outcome *outcome,
                           const struct partial_streams *streams, struct groupby *groupby)
{
    struct ledger ledger = {0};
    struct partial_header header = *streams->first_header;
    size_t threads = size_min(job->spill.threads, machine_spare_descriptors());
    bool is_loaded =
        partials_load(groupby, threads, streams, &ledger) && ledger_sum_up(&ledger, &header);
    stats_add(STAT_ROWS_READ, header.rows_read);
    stats_add(STAT_ROWS_SKIPPED, header.rows_skipped);
    /* Later parts and kept runs carry no counts, yet they are not empty. */
    stats_add(STAT_ROWS_KEPT, header.rows_kept ? header.rows_kept : ledger.has_entries);
    bool written = is_loaded && job_end_reading(job) && outcome_write(outcome, groupby, &header);
    ledger_release(&ledger);
    return written;
}

bool merging_run(struct job *job, struct outcome *outcome, struct partial_streams streams)
{
    struct arena arena = {0};
    struct partial_header first;
    struct query query;
    struct groupby *groupby = NULL;
    streams.first = streams.open(streams.context, 0);
    streams.first_header = &first;
    if (streams.first && gxp_begin(streams.first, &first, &arena) &&
        plan_from(job, &first, &query)) {
        job_share_memory(job, groupby_thread_memory(job->plan));
        if (job->options->given[OPTION_EXPLAIN])
            job_explain(job, method);
        else
            groupby = groupby_new(job->plan, &job->spill);
    }
    if (groupby)
        load_and_write(job, outcome, &streams, groupby);
    else if (streams.first)
        streams.close(streams.context, streams.first);
    groupby_free(groupby);
    arena_release(&arena);
    return !failed();
}
