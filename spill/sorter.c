/* Half of a sorter's memory holds the entries not yet sorted or, while runs are merged, their
 * readers. Most of the rest keeps finished runs off the disk. */
#include "spill/sorter.h"

#include "engine/base/error.h"
#include "engine/base/stats.h"
#include "spill/run_merge.h"

/* The first runs are sorted within the processor's cache. A job that makes many gets longer ones,
 * twice as long every RUNS_PER_DOUBLING of all its threads, which keeps its merge shallow. */
#define FIRST_FLUSH_SIZE (16 * MIB)
#define LARGEST_FLUSH_SIZE (1024 * MIB)
#define RUNS_PER_DOUBLING 96

#define SMALL_JOB_BYTES (128 * KIB)

/* With `most`, sorting early finds a cutoff early. */
#define BYTES_PER_WANTED_KEY 512
#define SMALLEST_EARLY_FLUSH (256 * KIB)

/* Even a short run is cut into this many blocks, so that its merge can be shared among threads. */
#define FEWEST_BLOCKS 256

/* Shrinking a smaller buffer of entries may copy it, which takes more memory than it saves. */
#define SMALLEST_SHRUNK (256 * KIB)

#define PREFETCH_AHEAD 16

/* Buffers that a huge entry has blown up are not kept. */
#define LARGEST_KEPT_BLOCK (4 * BLOCK_SIZE)

static size_t working_memory(const struct sorter *sorter)
{
    return sorter->options.memory / 2;
}

static size_t index_memory(const struct sorter *sorter)
{
    return sorter->options.memory / 16;
}

static void choose_flush_size(struct sorter *sorter)
{
    size_t doublings = size_min(sorter->flushes * sorter->options.threads / RUNS_PER_DOUBLING, 16);
    size_t size = size_min(FIRST_FLUSH_SIZE << doublings, LARGEST_FLUSH_SIZE);
    uint64_t most = sorter->options.most;
    if (most && most < size / BYTES_PER_WANTED_KEY)
        size = size_max(most * BYTES_PER_WANTED_KEY, SMALLEST_EARLY_FLUSH);
    /* A growing buffer overshoots by up to an eighth. */
    sorter->flush_size = size_min(size, working_memory(sorter) / 8 * 7);
}

void sorter_init(struct sorter *sorter, const struct sorter_options *options)
{
    *sorter = (struct sorter){.options = *options};
    sorter->access.store = options->store;
    if (!options->always_spills)
        sorter->access.quota = options->memory - working_memory(sorter) - index_memory(sorter);
    sorter->writer.combiner = options->combiner;
    choose_flush_size(sorter);
}

static void release_working_memory(struct sorter *sorter)
{
    buffer_release(&sorter->entries);
    buffer_release(&sorter->handles);
    block_writer_release(&sorter->writer);
    store_access_trim(&sorter->access);
}

void sorter_release(struct sorter *sorter)
{
    release_working_memory(sorter);
    for (size_t i = 0; i < sorter_run_count(sorter); i++)
        run_release(&sorter_runs(sorter)[i]);
    buffer_release(&sorter->runs);
    buffer_release(&sorter->cutoff);
    store_access_release(&sorter->access);
    if (sorter->options.combiner)
        sorter->options.combiner->free(sorter->options.combiner);
}

/* Once it is clear that the job is not small, the whole buffer is taken in one step. Growing by
 * degrees would leave it in small pages, and sorting reads it at random. */
bool sorter_make_room(struct sorter *sorter)
{
    struct buffer *entries = &sorter->entries;
    size_t extra = SORTER_ENTRY_ROOM;
    if (entries->size >= SMALL_JOB_BYTES) {
        size_t taken = entries->size + sorter->count * SORTER_HANDLE_BYTES;
        size_t rest = sorter->flush_size - size_min(taken, sorter->flush_size);
        extra += (size_t)((uint128)rest * entries->size / taken);
    }
    return buffer_reserve(entries, extra) != nullptr;
}

bool sorter_end_with(struct sorter *sorter, struct entry entry)
{
    struct buffer *out = &sorter->entries;
    buffer_append(out, entry.key.data, entry.key.size);
    sorter_end_key(sorter);
    buffer_append(out, entry.payload.data, entry.payload.size);
    return sorter_end(sorter);
}

/* The run whose marks stand closest together, if any has two. */
static struct run *densest_run(const struct sorter *sorter)
{
    struct run *densest = nullptr;
    for (size_t i = 0; i < sorter_run_count(sorter); i++) {
        struct run *run = &sorter_runs(sorter)[i];
        if (run_mark_count(run) > 1 && (!densest || run->bytes / run_mark_count(run) <
                                                        densest->bytes / run_mark_count(densest)))
            densest = run;
    }
    return densest;
}

static void bound_indexes(struct sorter *sorter)
{
    size_t footprint = 0;
    for (size_t i = 0; i < sorter_run_count(sorter); i++)
        footprint += run_index_footprint(&sorter_runs(sorter)[i]);
    for (struct run *run; footprint > index_memory(sorter) && (run = densest_run(sorter));) {
        footprint -= run_index_footprint(run);
        run_thin(run);
        footprint += run_index_footprint(run);
    }
}

static struct run_writer begin_run(struct sorter *sorter)
{
    return run_writer(&sorter->access, index_memory(sorter) / 4);
}

/* Takes over the run, whether or not it is whole. */
static bool end_run(struct sorter *sorter, struct run *run, bool is_whole)
{
    is_whole = is_whole && block_writer_flush(&sorter->writer) && store_end_run(&sorter->access) &&
               buffer_reserve(&sorter->runs, sizeof *run);
    run_fit_index(run);
    if (is_whole && run->block_count)
        buffer_append(&sorter->runs, run, sizeof *run);
    else
        run_release(run);
    if (sorter->writer.block.capacity > LARGEST_KEPT_BLOCK)
        release_working_memory(sorter);
    bound_indexes(sorter);
    return is_whole && !failed_here();
}

size_t sorter_fan_in(const struct sorter *sorter, size_t footprint)
{
    return size_max(size_min(working_memory(sorter) / size_max(footprint, 1), MERGE_MOST_SOURCES),
                    2);
}

bool sorter_merge(struct sorter *sorter, struct run *runs, size_t count)
{
    struct run_writer output = begin_run(sorter);
    sorter->writer.sink = &output.sink;
    sorter->writer.block_size = BLOCK_SIZE;
    struct run_merge input;
    bool is_whole =
        run_merge_init(&input, &sorter->access, runs, count, (struct key_range){}, RUNS_CONSUMED);
    uint64_t left = sorter->options.most ? sorter->options.most : UINT64_MAX;
    for (struct merged merged; is_whole && left && merge_next(input.merge, &merged); left--)
        is_whole = block_writer_add(&sorter->writer, merged.entry.key, merged.entry.payload);
    run_merge_release(&input);
    for (size_t i = 0; i < count; i++) {
        output.run.level = (unsigned)size_max(output.run.level, runs[i].level + 1);
        run_release(&runs[i]);
    }
    stats_add(STAT_MERGE_PASSES, 1);
    return end_run(sorter, &output.run, is_whole);
}

/* Runs of one level stand together at the end of the list. Merging them once there are a merge's
 * worth bounds their number, and rewrites each entry a logarithmic number of times. */
static bool cascade(struct sorter *sorter)
{
    for (;;) {
        size_t total = sorter_run_count(sorter);
        struct run *runs = sorter_runs(sorter);
        size_t count = 0;
        size_t footprint = 0;
        for (; count < total && runs[total - count - 1].level == runs[total - 1].level; count++)
            footprint = size_max(footprint, runs[total - count - 1].reading_footprint);
        size_t fan_in = sorter_fan_in(sorter, footprint);
        /* Runs of huge entries wait for the end, when the tables' memory is free. */
        if (count < fan_in || fan_in * footprint > working_memory(sorter))
            return true;
        release_working_memory(sorter);
        sorter->runs.size -= fan_in * sizeof *runs;
        if (!sorter_merge(sorter, runs + total - fan_in, fan_in))
            return false;
    }
}

static uint64_t *sort_entries(struct sorter *sorter)
{
    if (sorter->entries.capacity + sorter->count * SORTER_HANDLE_BYTES > working_memory(sorter) &&
        sorter->entries.size > SMALLEST_SHRUNK)
        buffer_shrink(&sorter->entries);
    uint64_t *handles =
        (void *)buffer_reserve(&sorter->handles, sorter->count * SORTER_HANDLE_BYTES);
    if (!handles || failed_here())
        return nullptr;
    const char *entries = sorter->entries.data;
    for (size_t i = 0, offset = 0; i < sorter->count; i++) {
        handles[i] = offset;
        struct entry entry = entry_at(entries, offset);
        offset += sizeof(struct entry_sizes) + entry.key.size + entry.payload.size;
    }
    radix_sort(entries, handles, handles + sorter->count, sorter->count);
    return handles;
}

static bool write_sorted(struct sorter *sorter, const uint64_t *handles)
{
    const char *entries = sorter->entries.data;
    size_t count = sorter->count;
    if (sorter->options.most && count >= sorter->options.most) {
        count = sorter->options.most;
        struct span last = entry_at(entries, handles[count - 1]).key;
        sorter->cutoff.size = 0;
        buffer_append(&sorter->cutoff, last.data, last.size);
    }
    /* Copying an entry reads beyond its end. */
    size_t reach = size_min(sorter->entries.size / sorter->count + LOOSE_BYTES, 2 * CACHE_LINE);
    for (size_t i = 0; i < count; i++) {
        const char *ahead = entries + (uint32_t)handles[size_min(i + PREFETCH_AHEAD, count - 1)];
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + reach / 2);
        __builtin_prefetch(ahead + reach);
        struct entry entry = entry_at(entries, handles[i]);
        if (!block_writer_add(&sorter->writer, entry.key, entry.payload))
            return false;
    }
    return true;
}

static bool show_last_run(struct sorter *sorter)
{
    struct run_witness *witness = sorter->options.witness;
    if (!witness)
        return true;
    const struct run *run = &sorter_runs(sorter)[sorter_run_count(sorter) - 1];
    struct run_reader reader = run_reader(&sorter->access, run);
    bool is_shown = witness->see(witness, &reader.source);
    run_reader_release(&reader);
    return is_shown;
}

bool sorter_flush(struct sorter *sorter)
{
    if (!sorter->count)
        return !failed_here();
    struct run_writer output = begin_run(sorter);
    size_t share = sorter->access.quota ? sorter->entries.size / FEWEST_BLOCKS : BLOCK_SIZE;
    sorter->writer.sink = &output.sink;
    sorter->writer.block_size = size_max(size_min(share, BLOCK_SIZE), 1);
    const uint64_t *handles = sort_entries(sorter);
    bool is_whole = handles && write_sorted(sorter, handles);
    sorter->entries.size = 0;
    sorter->count = 0;
    sorter->flushes++;
    choose_flush_size(sorter);
    if (sorter->writer.block.capacity > LARGEST_KEPT_BLOCK)
        buffer_release(&sorter->entries);
    if (sorter->entries.capacity + sorter->handles.capacity > working_memory(sorter))
        buffer_release(&sorter->handles);
    return end_run(sorter, &output.run, is_whole) && show_last_run(sorter) && cascade(sorter);
}

bool sorter_rest(struct sorter *sorter)
{
    bool is_flushed = sorter_flush(sorter);
    release_working_memory(sorter);
    return is_flushed;
}

bool sorter_add_run(struct sorter *sorter, struct block_source *source)
{
    if (!sorter_flush(sorter))
        return false;
    struct run_writer output = begin_run(sorter);
    bool is_whole = true;
    for (struct span block; is_whole && source->next(source, &block);)
        is_whole = output.sink.put(&output.sink, block);
    return end_run(sorter, &output.run, is_whole) && cascade(sorter);
}
