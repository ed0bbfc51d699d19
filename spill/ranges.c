#include "spill/ranges.h"

#include <stdlib.h>

#include "engine/base/error.h"

/* Opening a range passes over half the way between two marks of every run, so a range should span
 * a few of them. Where the runs are very large, one will do: a range whose output outgrows its
 * thread's buffer has to wait for its turn, and then only one thread works. */
#define MARKS_PER_RANGE 3
#define LARGE_RANGE (8 * MIB)

/* Higher balances the ranges better, and costs a longer sort on one thread. */
#define SAMPLES_PER_RANGE 16

struct sample {
    struct span key;
    uint64_t bytes; /* that it stands for */
};

static int compare_samples(const void *left, const void *right)
{
    return span_compare(((const struct sample *)left)->key, ((const struct sample *)right)->key);
}

/* Takes every `step`th mark. The count runs on from run to run, so that runs with like keys are
 * sampled at different ones. */
static void take_samples(const struct run *runs, size_t count, size_t step, struct buffer *samples)
{
    size_t mark = 0;
    for (const struct run *run = runs; run < runs + count; run++) {
        size_t marks = run_mark_count(run);
        for (; mark < marks; mark += step) {
            struct sample sample = {run_mark_key(run, mark), run->bytes / marks};
            buffer_append(samples, &sample, sizeof sample);
        }
        mark -= marks;
    }
}

static void pick_bounds(const struct sample *samples, size_t count, size_t wanted,
                        const struct sort_options *options, struct buffer *bounds)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += samples[i].bytes;
    struct span last = {};
    uint64_t gathered = 0;
    for (size_t i = 0; i < count; gathered += samples[i++].bytes) {
        if (gathered <= total / wanted)
            continue;
        struct span bound = samples[i].key;
        if (options->group_size)
            bound.size = options->group_size(options->context, bound);
        if (span_compare(last, bound) >= 0)
            continue;
        buffer_append(bounds, &bound, sizeof bound);
        last = bound;
        gathered = 0;
    }
}

bool ranges_choose(const struct run *runs, size_t count, size_t wanted,
                   const struct sort_options *options, struct buffer *bounds)
{
    size_t marks = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        marks += run_mark_count(&runs[i]);
        bytes += runs[i].bytes;
    }
    size_t per_run = marks / size_max(count, 1);
    size_t most = size_max(per_run / MARKS_PER_RANGE, size_min(per_run, bytes / LARGE_RANGE));
    wanted = size_min(wanted, size_max(most, options->threads));
    if (wanted < 2 || !marks)
        return true;
    struct buffer samples = {};
    take_samples(runs, count, size_max(marks / wanted / SAMPLES_PER_RANGE, 1), &samples);
    size_t sample_count = samples.size / sizeof(struct sample);
    if (sample_count) {
        qsort(samples.data, sample_count, sizeof(struct sample), compare_samples);
        pick_bounds((const void *)samples.data, sample_count, wanted, options, bounds);
    }
    buffer_release(&samples);
    return !failed();
}
