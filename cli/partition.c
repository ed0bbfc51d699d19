/* `groupx partition`: splits rows into files by key. */
#include "spill/partition.h"
#include "cli/folder.h"
#include "cli/job.h"
#include "cli/machine.h"
#include "engine/base/error.h"

static const char method[] = "in parallel: parsing, filtering, sorting by part, writing the parts\n"
                             "one at a time: reading a pipe, decompressing a stream\n";

static bool read_bounds(const char *list, struct partitioning *how, struct arena *arena)
{
    struct names items;
    if (!options_split(list, &items, arena))
        return fail(STATUS_USAGE, "--ranges takes keys joined by commas, or auto");
    struct value *bounds = arena_zeroed(arena, items.count, sizeof *bounds);
    for (size_t i = 0; bounds && i < items.count; i++)
        bounds[i] = value_text(items.items[i], strlen(items.items[i]));
    how->method = PARTITION_BY_BOUNDS;
    how->parts = items.count + 1;
    how->bounds = bounds;
    return bounds != nullptr;
}

static bool choose_parts(const struct options *options, struct partitioning *how,
                         struct arena *arena)
{
    const char *ranges = options->given[OPTION_RANGES];
    if (!options->query.groups.count || !options->given[OPTION_OUTPUT])
        return fail(STATUS_USAGE, "'groupx partition' needs --group and --output, a folder");
    how->parts = options->partitions ? options->partitions : size_max(options->paths.count, 1);
    how->method = ranges ? PARTITION_BY_SAMPLE : PARTITION_BY_HASH;
    if (!ranges || !strcmp(ranges, "auto"))
        return true;
    return read_bounds(ranges, how, arena) &&
           (!options->partitions || options->partitions == how->parts ||
            fail(STATUS_USAGE, "--ranges makes %zu parts, but -n asks for another number",
                 how->parts));
}

/* --to may name a compression too, as in csv.gz. */
static const char *choose_format(struct job *job, struct arena *arena)
{
    if (!writer_choose(&job->writing, job->options->given[OPTION_TO], nullptr, false))
        return nullptr;
    return writer_ending(&job->writing, arena);
}

/* Each thread writes one part at a time, with a writer of its own. */
static void share_writing(struct job *job)
{
    job->spill.threads = size_min(job->spill.threads, size_max(machine_spare_descriptors() / 2, 1));
    job_share_memory(job, 3 * SORT_THREAD_MEMORY);
    job->writing.memory /= job->spill.threads;
    job->writing.threads = 1;
}

static bool choose_dialect(void *context)
{
    struct job *job = context;
    struct write_options *writing = &job->writing;
    writing->uses_semicolons =
        writing->format->open == csv_sink_open && notation_watch_wants_semicolons(&job->notations);
    return notation_watch_check(&job->notations,
                                writing->uses_semicolons ? KEPT_WITH_SEMICOLONS : KEPT_IN_PARTS);
}

static bool partition(struct job *job, struct folder *folder, struct arena *arena)
{
    const struct options *options = job->options;
    struct partitioning how = {
        .files = &folder->files, .end_reading = choose_dialect, .context = job};
    const char *ending = choose_parts(options, &how, arena) ? choose_format(job, arena) : nullptr;
    if (!ending || (!options->given[OPTION_EXPLAIN] &&
                    !folder_open(folder, options->given[OPTION_OUTPUT], "part", ending)))
        return false;
    if (!job_open_inputs(job, READ_ANY_ORDER))
        return false;
    share_writing(job);
    if (options->given[OPTION_EXPLAIN])
        return job_explain(job, method);
    folder->columns = &job->plan->results;
    folder->writing = &job->writing;
    return job_watch_notations(job) &&
           rows_partition(job->plan, &job->spill, job_cursors(job), job->demand.judge, &how) &&
           job_end_reading(job) && folder_commit(folder);
}

bool partition_run(const struct options *options)
{
    struct job job;
    struct folder folder = {};
    struct arena arena = {};
    job_start(&job, options);
    bool succeeded = partition(&job, &folder, &arena);
    folder_release(&folder);
    arena_release(&arena);
    job_release(&job);
    return succeeded;
}
