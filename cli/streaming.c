#include "cli/streaming.h"

#include "cli/machine.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "spill/sorted.h"

/* Many inputs are open at once, so each is read in small chunks. */
#define MOST_READER_MEMORY (1 * MIB)
#define LEAST_READER_MEMORY (64 * KIB)
#define READERS_DIVISOR 16

/* A second thread keeps a second window, and wants this many times the least memory. */
#define OVERLAP_FACTOR 8

/* A decompressor that is a program takes two. */
#define DESCRIPTORS_PER_INPUT 2

static const char streamed[] = "one thread merges the ordered inputs, and writes as it goes\n";
static const char overlapped[] = "one thread merges the ordered inputs, and another writes\n";
static const char spilled[] = "too many inputs to keep open: one thread checks them in turn, "
                              "and writes after the last\n";

static struct cursor *open_input(void *inputs, size_t index)
{
    return inputs_cursor_of(inputs, index);
}

static bool fit_together(size_t count, size_t each)
{
    return count == 1 || (count * DESCRIPTORS_PER_INPUT <= machine_spare_descriptors() &&
                          count * each <= memory_available() / 2);
}

/* Only the writer knows when --limit is reached, and a quiet pipe would hold back its failure. */
static bool may_overlap(const struct job *job)
{
    return job->options->threads > 1 && job->plan->query->limit == NO_LIMIT &&
           !inputs_have_pipes(job->inputs) &&
           job->spill.memory >= OVERLAP_FACTOR * groupby_thread_memory(job->plan);
}

bool streaming_run(struct job *job)
{
    size_t count = size_max(job->options->paths.count, 1);
    size_t share = size_min(memory_available() / READERS_DIVISOR / count, MOST_READER_MEMORY);
    job->spill.threads = 1;
    job->request.reader_memory = size_max(share, LEAST_READER_MEMORY);
    if (!job_open_inputs(job, READ_ANY_ORDER))
        return false;
    size_t each = inputs_footprint_of_one(job->inputs) + scan_footprint(job->plan);
    struct sorted_inputs inputs = {count, fit_together(count, each), inputs_have_pipes(job->inputs),
                                   open_input, job->inputs};
    size_t others = inputs.are_open_together ? (count - 1) * each : 0;
    job_share_memory(job, groupby_thread_memory(job->plan));
    job->spill.memory -= size_min(others, job->spill.memory / 2);
    bool overlaps = inputs.are_open_together && may_overlap(job);
    job->spill.threads = overlaps ? 2 : 1;
    if (job->options->given[OPTION_EXPLAIN])
        return job_explain(job, overlaps                   ? overlapped
                                : inputs.are_open_together ? streamed
                                                           : spilled);
    return job_watch_notations(job) &&
           sorted_run(job->plan, &job->spill, &inputs, job->demand.judge, &job->opener) &&
           notation_watch_check(&job->notations, KEPT_IN_ONE_FILE) && job_end_reading(job) &&
           job_commit(job);
}
