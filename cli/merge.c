/* `groupx merge`: saved partial results, as if their inputs had been read together. */
#include "cli/merging.h"
#include "cli/partial_file.h"

static struct gxp_reader *open_partial(void *context, size_t index)
{
    const struct names *paths = context;
    return partial_file_open(paths->count ? paths->items[index] : "-");
}

bool merge_run(const struct options *options)
{
    struct names paths = options->paths;
    struct partial_streams streams = {
        .count = size_max(paths.count, 1),
        .open = open_partial,
        .close = partial_file_close,
        .context = &paths,
    };
    struct job job;
    struct outcome outcome;
    job_start(&job, options);
    bool succeeded = outcome_open(&outcome, &job) && merging_run(&job, &outcome, streams);
    outcome_release(&outcome);
    job_release(&job);
    return succeeded;
}
