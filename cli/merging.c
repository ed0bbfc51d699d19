#include "cli/merging.h"

#include "cli/machine.h"
#include "engine/base/error.h"
#include "engine/base/stats.h"

static const char method[] = "in parallel: checking the partial results, merging by key range, "
                             "formatting\none at a time: writing the output\n";

static bool is_same_parameter(const char *left, const char *right)
{
    return !strncmp(left, right, strcspn(left, "=") + 1);
}

/* The command's own parameters, and those of the saved ones that they do not replace. */
static struct names join_parameters(struct names saved, struct names own, struct arena *arena)
{
    const char **items = (const char **)arena_zeroed(arena, saved.count + own.count, sizeof *items);
    size_t count = 0;
    for (size_t i = 0; items && i < own.count + saved.count; i++) {
        const char *item = i < own.count ? own.items[i] : saved.items[i - own.count];
        size_t at = 0;
        while (at < count && !is_same_parameter(items[at], item))
            at++;
        if (at == count)
            items[count++] = item;
    }
    return (struct names){count, items};
}

static bool refuse_shaping(const struct query *saved, const struct query *own)
{
    if (saved->having || saved->sort)
        return fail(STATUS_USAGE, "these runs hold aggregates for their job's --having or --sort; "
                                  "give the same again, as `groupx describe` shows them");
    return fail(STATUS_USAGE,
                "--having or --sort needs an aggregate that the partial results do not hold%s; "
                "`groupx describe` shows their query",
                own->parameters.count ? ", or --param changes their query" : "");
}

/* The plan borrows `query` and `arena`. */
static bool plan_from(struct job *job, const struct partial_header *first, const char *name,
                      struct query *query, struct arena *arena)
{
    const struct query *own = &job->options->query;
    struct plan *saved = partial_plan(first, name);
    if (!saved)
        return false;
    *query = first->query;
    if (!job->options->given[OPTION_PARTIAL]) {
        query->parameters = join_parameters(query->parameters, own->parameters, arena);
        query->having = own->having;
        query->sort = own->sort;
        query->limit = own->limit;
    }
    job->plan = plan_new(query, first->columns, false);
    bool suffices = job->plan && !strcmp(job->plan->signature, saved->signature);
    plan_free(saved);
    return suffices || refuse_shaping(&first->query, own);
}

static bool load_and_write(struct job *job, struct outcome *outcome,
                           const struct partial_streams *streams, struct groupby *groupby)
{
    struct ledger ledger = {};
    struct partial_header header = *streams->first_header;
    size_t threads = size_min(job->spill.threads, machine_spare_descriptors());
    bool is_loaded =
        partials_load(groupby, threads, streams, &ledger) && ledger_sum_up(&ledger, &header);
    header.key_count = job->plan->key_count;
    header.key_notations = job->plan->key_notations;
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
    struct arena arena = {};
    struct partial_header first;
    struct query query;
    struct groupby *groupby = nullptr;
    streams.first = streams.open(streams.context, 0);
    streams.first_header = &first;
    if (streams.first && gxp_begin(streams.first, &first, &arena) &&
        plan_from(job, &first, streams.first->source.name, &query, &arena)) {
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
