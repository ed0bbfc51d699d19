/* Batches are always taken from the input that is furthest behind, and go into a small sort, the
 * window. Every key below that input's last one is complete. From time to time those are written,
 * and the rest, at most a batch from each input, start the next window. A group larger than memory
 * simply makes its window spill. A second thread writes one window while the next one fills. */
#include "spill/sorted.h"

#include <time.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/threads.h"
#include "spill/finisher.h"
#include "spill/gather.h"
#include "spill/sorted_input.h"

/* A window takes this many rows, and this many batches for each input, unless a pipe is slow.
 * Higher spreads the cost of starting one; lower keeps it in cache. */
#define WINDOW_ROWS (32 * KIB)
#define WINDOW_BATCHES 2
#define WINDOW_ROW_BYTES KIB /* fewer rows where the memory is not this much for each */
#define WINDOW_NANOSECONDS 100'000'000

/* Each window's sort, each table and the stages get one share of the memory. */
#define SHARES 4
#define OVERLAPPED_SHARES 6

struct window {
    struct sort *sort;
    struct gather *gather;
    struct buffer bound; /* the keys below it are complete; empty in the last window */
    bool has_rows;       /* in it or before it */
};

struct streaming {
    struct group_format format;
    struct spill_options options;
    bool overlaps;
    size_t share;

    /* The reading side. */
    const struct sorted_inputs *sources;
    struct row_judge *judge;
    struct sorted_input *inputs;
    size_t input_count;
    size_t opened;
    struct window filling;
    struct buffer last_bound;
    struct arena scratch;

    /* The writing side. */
    struct window full;
    struct window written; /* its keys from the bound on go into the next */
    struct stage *stage;
    struct finisher *finisher; /* null where rows are only merged */
    uint64_t pieces;
};

static int64_t now()
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return time.tv_sec * INT64_C(1'000'000'000) + time.tv_nsec;
}

static bool open_window(struct streaming *self, struct window *window)
{
    window->sort = sort_new(&(struct sort_options){
        .threads = 1,
        .memory = self->share,
        .temp_directory = self->options.temp_directory,
        .always_spills = self->options.buffer_rows != 0,
        .combiner_new = self->finisher ? group_combiner_new : nullptr,
        .context = &self->format,
    });
    if (window->sort && self->finisher)
        window->gather = gather_new(&(struct gather_options){
            .format = &self->format,
            .sorter = sort_sorter(window->sort, 0),
            .memory = self->share,
            .buffer_rows = self->options.buffer_rows,
        });
    return !failed();
}

static void release_window(struct window *window)
{
    gather_free(window->gather);
    sort_free(window->sort);
    buffer_release(&window->bound);
    *window = (struct window){};
}

static bool carry_over(const struct window *from, struct window *to)
{
    struct run_merge input;
    bool done =
        sort_open(from->sort, 0, (struct key_range){.low = buffer_span(&from->bound)}, &input);
    for (struct merged merged; done && merge_next(input.merge, &merged);)
        done = sorter_add(sort_sorter(to->sort, 0), merged.entry);
    run_merge_release(&input);
    return done;
}

static bool seal_window(struct window *window)
{
    bool is_unloaded = !window->gather || gather_unload(window->gather);
    gather_free(window->gather);
    window->gather = nullptr;
    return is_unloaded && sort_seal(window->sort);
}

static bool write_below_bound(struct streaming *self, const struct window *window)
{
    struct stage *stage = self->stage;
    uint64_t piece = self->pieces++;
    struct run_merge input;
    bool done =
        sort_open(window->sort, 0, (struct key_range){.high = buffer_span(&window->bound)}, &input);
    if (done && self->finisher) {
        done = finisher_run(self->finisher, piece, window->has_rows ? input.merge : nullptr);
        done = stage->end_piece(stage, 0, piece, done);
    } else if (done) {
        done =
            stage_add_merged(stage, 0, piece, input.merge, self->format.plan->results.names.count);
    }
    run_merge_release(&input);
    return done;
}

static bool write_window(struct streaming *self)
{
    bool is_carried = !self->written.sort || carry_over(&self->written, &self->full);
    release_window(&self->written);
    self->written = self->full;
    self->full = (struct window){};
    return is_carried && seal_window(&self->written) && write_below_bound(self, &self->written);
}

/* Equal keys keep the order of the input. */
static bool add_rows(struct streaming *self, const struct scanned *scanned)
{
    struct sorter *sorter = sort_sorter(self->filling.sort, 0);
    arena_reset(&self->scratch);
    notation_watch_rows(self->options.notations, scanned, scanned->count);
    for (size_t row = 0; row < scanned->count; row++) {
        struct buffer *out = sorter_begin(sorter);
        if (!out)
            return false;
        scanned_encode_keys(self->format.plan, scanned, row, out, &self->scratch);
        scanned_encode_position(scanned, row, out);
        sorter_end_key(sorter);
        scanned_encode_cells(self->format.plan, scanned, row, out);
        if (!sorter_end(sorter))
            return false;
    }
    return true;
}

/* Counts the rows. Closes the input at its end. */
static bool read_batch(struct streaming *self, struct sorted_input *input, uint64_t *rows)
{
    struct scanned scanned;
    if (!sorted_input_next(input, self->format.plan, &scanned)) {
        sorted_input_close(input);
        return !failed();
    }
    *rows += scanned.count;
    self->filling.has_rows |= scanned.count != 0;
    struct gather *gather = self->filling.gather;
    return gather ? gather_add(gather, &scanned) : add_rows(self, &scanned);
}

static struct sorted_input *furthest_behind(const struct streaming *self)
{
    struct sorted_input *behind = nullptr;
    for (struct sorted_input *input = self->inputs; input < self->inputs + self->input_count;
         input++) {
        if (input->scan && (!behind || span_compare(buffer_span(&input->last_key),
                                                    buffer_span(&behind->last_key)) < 0))
            behind = input;
    }
    return behind;
}

/* null when all have ended, or on failure. */
static struct sorted_input *next_to_read(struct streaming *self)
{
    const struct sorted_inputs *sources = self->sources;
    struct sorted_input *behind;
    while (!(behind = furthest_behind(self)) && self->opened < sources->count) {
        for (size_t i = 0; i < self->input_count; i++) {
            struct cursor *cursor = sources->open(sources->context, self->opened++);
            if (!sorted_input_open(&self->inputs[i], self->format.plan, cursor, self->judge))
                return nullptr;
        }
    }
    return behind;
}

static bool is_due(const struct streaming *self, uint64_t rows, int64_t start)
{
    size_t enough = size_min(WINDOW_ROWS, self->options.memory / WINDOW_ROW_BYTES);
    size_t batches = self->input_count * WINDOW_BATCHES * self->format.plan->batch_rows;
    return self->sources->are_open_together &&
           (rows >= size_max(enough, batches) ||
            (self->sources->has_pipes && now() - start > WINDOW_NANOSECONDS));
}

static void fill_window(struct streaming *self)
{
    int64_t start = now();
    uint64_t rows = 0;
    bool going = open_window(self, &self->filling);
    for (struct sorted_input *input; going && (input = next_to_read(self));) {
        struct span bound = buffer_span(&input->last_key);
        if (is_due(self, rows, start) && span_compare(bound, buffer_span(&self->last_bound)) > 0) {
            self->last_bound.size = 0;
            buffer_append(&self->last_bound, bound.data, bound.size);
            buffer_append(&self->filling.bound, bound.data, bound.size);
            return;
        }
        going = read_batch(self, input, &rows);
    }
}

/* The writer's rows came first. At position zero it goes on after the reader has failed, and its
 * own failure wins. */
static void work_one_side(void *context, size_t side)
{
    if (side == 0) {
        fill_window(context);
    } else {
        error_locate((struct position){});
        write_window(context);
    }
}

static bool stream_windows(struct streaming *self)
{
    fill_window(self);
    while (!failed()) {
        self->full = self->filling;
        self->filling = (struct window){.has_rows = self->full.has_rows};
        bool is_last = !self->full.bound.size;
        if (self->overlaps && !is_last)
            threads_run(2, work_one_side, self);
        else if (write_window(self) && !is_last && self->stage->wanted)
            fill_window(self);
        else
            break;
    }
    return !failed();
}

/* Under --limit, a later row that is out of order could belong to a group that was written. A pipe
 * may have no end, so its rest is taken on trust. */
static bool check_rest(struct streaming *self)
{
    struct scanned scanned;
    for (struct sorted_input *input;
         !self->sources->has_pipes && !failed() && (input = next_to_read(self));) {
        if (!sorted_input_next(input, self->format.plan, &scanned))
            sorted_input_close(input);
    }
    return !failed();
}

static void release(struct streaming *self)
{
    for (size_t i = 0; self->inputs && i < self->input_count; i++)
        sorted_input_close(&self->inputs[i]);
    memory_free(self->inputs);
    release_window(&self->filling);
    release_window(&self->full);
    release_window(&self->written);
    finisher_free(self->finisher);
    if (self->stage)
        self->stage->free(self->stage);
    buffer_release(&self->last_bound);
    arena_release(&self->scratch);
}

bool sorted_run(const struct plan *plan, const struct spill_options *options,
                const struct sorted_inputs *inputs, struct row_judge *judge,
                struct sink_opener *opener)
{
    struct streaming self = {
        .format = group_format(plan), .options = *options, .sources = inputs, .judge = judge};
    self.overlaps = options->threads > 1;
    self.share = options->memory / (self.overlaps ? OVERLAPPED_SHARES : SHARES);
    self.options.threads = 1;
    self.input_count = inputs->are_open_together ? inputs->count : 1;
    self.inputs = memory_zeroed(self.input_count, sizeof *self.inputs);
    struct stage_options staging = stage_options(plan, &self.options, opener, self.share);
    self.stage = self.inputs ? stages_new(&staging) : nullptr;
    if (self.stage && plan->query->form != QUERY_ROWS)
        self.finisher = finisher_new(&self.format, self.stage, 0);
    bool done =
        !failed() && stream_windows(&self) && check_rest(&self) && self.stage->finish(self.stage);
    release(&self);
    return done;
}
