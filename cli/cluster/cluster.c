#include "cli/cluster/cluster.h"

#include "cli/cluster/engine.h"
#include "cli/merging.h"
#include "cli/note_board.h"
#include "cli/partial_file.h"

static const struct {
    const char *name;
    bool (*run)(struct cluster *cluster);
} engines[] = {{"parallel", parallel_run}, {"slurm", slurm_run}};

/* The counts of rows travel in the partial results. */
static const enum counter summed[] = {STAT_BYTES_READ, STAT_ROW_GROUPS_READ,
                                      STAT_ROW_GROUPS_SKIPPED, STAT_RUNS, STAT_BYTES_SPILLED};

bool cluster_expect(struct cluster *cluster, size_t count)
{
    cluster->answers = arena_zeroed(&cluster->arena, count, sizeof *cluster->answers);
    cluster->answer_count = cluster->answers ? count : 0;
    return cluster->answers != nullptr;
}

static bool is_listed(struct names names, const char *name)
{
    for (size_t i = 0; i < names.count; i++) {
        if (!strcmp(names.items[i], name))
            return true;
    }
    return false;
}

static bool check_files_found(const struct cluster *self)
{
    struct names unmatched = self->answers->report.unmatched;
    for (size_t i = 0; i < unmatched.count; i++) {
        size_t host = 1;
        while (host < self->answer_count &&
               is_listed(self->answers[host].report.unmatched, unmatched.items[i]))
            host++;
        if (host == self->answer_count)
            return fail(STATUS_SYSTEM, "%s: no host holds such a file", unmatched.items[i]);
    }
    return true;
}

/* --allow-missing-columns must not turn a misspelt name into a column of nothing. A host whose
 * files are all empty has no say. */
static bool check_columns_found(const struct cluster *self)
{
    const struct answer *end = self->answers + self->answer_count;
    const struct answer *first = self->answers;
    while (first < end && !first->report.has_plan)
        first++;
    if (first == end)
        return fail(STATUS_DATA, "all inputs are empty, without even a header");
    struct names lacking = first->report.lacking_columns;
    for (size_t i = 0; i < lacking.count; i++) {
        const struct answer *other = first;
        while (other < end && (!other->report.has_plan ||
                               is_listed(other->report.lacking_columns, lacking.items[i])))
            other++;
        if (other == end)
            return fail(STATUS_USAGE, "no input has a column '%s'",
                        excerpt(span_of(lacking.items[i])).text);
    }
    return true;
}

static bool pass_notes_on(const struct cluster *self)
{
    struct note_board *board = note_board_new();
    for (size_t i = 0; board && i < self->answer_count; i++) {
        struct names notes = self->answers[i].report.notes;
        for (size_t at = 0; at + 1 < notes.count; at += 2)
            note_about(notes.items[at], "%s: %s", self->answers[i].name, notes.items[at + 1]);
    }
    note_board_free(board);
    return board != nullptr;
}

static bool add_up(struct cluster *self, const struct answer *answer)
{
    const struct report *report = &answer->report;
    for (size_t i = 0; i < COUNT_OF(summed); i++)
        stats_add(summed[i], report->counters[summed[i]]);
    if (!report->first_bad_row)
        return true;
    const char *first = arena_printf(&self->arena, "%s: %s", answer->name, report->first_bad_row);
    return first && judge_add(self->job.judge, report->counters[STAT_ROWS_SKIPPED], first);
}

bool cluster_tally(struct cluster *cluster)
{
    struct job *job = &cluster->job;
    if (!job->judge)
        job->judge = judge_new(job->options);
    bool going = job->judge && check_files_found(cluster) && check_columns_found(cluster) &&
                 pass_notes_on(cluster);
    for (size_t i = 0; going && i < cluster->answer_count; i++)
        going = add_up(cluster, &cluster->answers[i]);
    return going;
}

static struct gxp_reader *open_answer(void *context, size_t index)
{
    const struct answer *answer = (const struct answer *)context + index;
    return partial_file_open_slice(answer->path, answer->name, answer->partial_start,
                                   answer->partial_size);
}

static bool merge_answers(struct cluster *self)
{
    struct partial_streams streams = {
        .open = open_answer, .close = partial_file_close, .context = self->answers};
    for (size_t i = 0; i < self->answer_count; i++) {
        if (self->answers[i].report.has_plan || self->answers[i].partial_size)
            self->answers[streams.count++] = self->answers[i];
    }
    if (self->job.plan)
        plan_free(self->job.plan);
    self->job.plan = nullptr;
    return merging_run(&self->job, &self->outcome, streams);
}

static bool commit_parts(struct cluster *self)
{
    static const enum counter rows[] = {STAT_ROWS_READ, STAT_ROWS_KEPT, STAT_ROWS_SKIPPED};
    for (size_t i = 0; i < self->answer_count; i++) {
        for (size_t at = 0; at < COUNT_OF(rows); at++)
            stats_add(rows[at], self->answers[i].report.counters[rows[at]]);
    }
    return job_end_reading(&self->job) && folder_commit(&self->outcome.parts);
}

static bool check_inputs(const struct options *options)
{
    return (options->paths.count && !is_listed(options->paths, "-")) ||
           fail(STATUS_USAGE,
                "--engine needs names of files; its tasks cannot read standard input");
}

static bool run(struct cluster *self)
{
    const struct options *options = self->job.options;
    size_t engine = 0;
    while (engine + 1 < COUNT_OF(engines) &&
           strcmp(engines[engine].name, options->given[OPTION_ENGINE]) != 0)
        engine++;
    if (!check_inputs(options) || !outcome_open(&self->outcome, &self->job) ||
        !engines[engine].run(self))
        return false;
    if (options->given[OPTION_EXPLAIN])
        return true;
    return self->is_written ? commit_parts(self) : merge_answers(self);
}

bool cluster_run(const struct options *options)
{
    struct cluster self = {};
    job_start(&self.job, options);
    bool succeeded = run(&self);
    launcher_release(&self.launcher, succeeded);
    outcome_release(&self.outcome);
    job_release(&self.job);
    arena_release(&self.arena);
    return succeeded;
}
