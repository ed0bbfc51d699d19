/* Batches are always taken from the input that is furthest behind, and go into a small sort, the
 * window. Every key below that input's last one is complete. From time to time those are written,
 * and the rest, at most a batch from each input, start the next window. A group larger than memory
 * simply makes its window spill. */
#include "spill/sorted.h"

#include <time.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "spill/finisher.h"
#include "spill/gather.h"
#include "spill/sorted_input.h"

/* A window takes this many rows, and this many batches for each input, unless rows come slowly.
 * Higher spreads the cost of starting one; lower keeps it in cache. */
#define WINDOW_ROWS (32 * KIB)
#define WINDOW_BATCHES 2
#define WINDOW_ROW_BYTES KIB /* fewer rows where the memory is not this much for each */
#define WINDOW_NANOSECONDS 100000000

struct streaming {
    struct group_format format;
    struct spill_options options;
    struct stage *stage;
    struct finisher *finisher; /* NULL where rows are only merged */
    struct sorted_input *inputs;
    size_t input_count;
    uint64_t pieces;
    bool has_rows;
    struct buffer written_below;
    struct arena scratch;

    struct sort *window;
    struct gather *gather;
    uint64_t window_rows;
    int64_t window_start;
};

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static bool open_window(struct streaming *self)
{
    self->window_rows = 0;
    self->window_start = now();
    self->window = sort_new(&(struct sort_options){
        .threads = 1,
        .memory = self->options.memory / 3,
        .temp_directory = self->options.temp_directory,
        .always_spills = self->options.buffer_rows != 0,
        .combiner_new = self->finisher ? group_combiner_new : NULL,
        .context = &self->format,
    });
    if (self->window && self->finisher)
        self->gather = gather_new(&(struct gather_options){
            .format = &self->format,
            .sorter = sort_sorter(self->window, 0),
            .memory = self->options.memory / 3,
            .buffer_rows = self->options.buffer_rows,
        });
    return !failed();
}

static bool seal_window(struct streaming *self)
{
    bool is_unloaded = !self->gather || gather_unload(self->gather);
    gather_free(self->gather);
    self->gather = NULL;
    return is_unloaded && sort_seal(self->window);
}

static bool write_below(struct streaming *self, struct span bound)
{
    struct stage *stage = self->stage;
    uint64_t piece = self->pieces++;
    struct run_merge input;
    bool done = sort_open(self->window, 0, (struct key_range){.high = bound}, &input);
    if (done && self->finisher) {
        done = finisher_run(self->finisher, piece, self->has_rows ? input.merge : NULL);
        done = stage->end_piece(stage, 0, piece, done);
    } else if (done) {
        done =
            stage_add_merged(stage, 0, piece, input.merge, self->format.plan->results.names.count);
    }
    run_merge_release(&input);
    return done;
}

static bool carry_over(struct streaming *self, struct span bound)
{
    struct sort *old = self->window;
    struct run_merge input;
    bool done = sort_open(old, 0, (struct key_range){.low = bound}, &input);
    done = open_window(self) && done;
    for (struct merged merged; done && merge_next(input.merge, &merged);)
        done = sorter_add(sort_sorter(self->window, 0), merged.entry);
    run_merge_release(&input);
    sort_free(old);
    return done && !failed();
}

static bool move_window(struct streaming *self, struct span bound)
{
    size_t rows = size_min(WINDOW_ROWS, self->options.memory / WINDOW_ROW_BYTES);
    size_t batches = self->input_count * WINDOW_BATCHES * self->format.plan->batch_rows;
    bool is_due = self->window_rows >= size_max(rows, batches) ||
                  now() - self->window_start > WINDOW_NANOSECONDS;
    if (!is_due || span_compare(bound, buffer_span(&self->written_below)) <= 0)
        return true;
    self->written_below.size = 0;
    buffer_append(&self->written_below, bound.data, bound.size);
    return seal_window(self) && write_below(self, bound) && carry_over(self, bound);
}

/* Equal keys keep the order of the input. */
static bool add_rows(struct streaming *self, const struct scanned *scanned)
{
    struct sorter *sorter = sort_sorter(self->window, 0);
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

/* Closes the input at its end. */
static bool read_batch(struct streaming *self, struct sorted_input *input)
{
    struct scanned scanned;
    if (!sorted_input_next(input, self->format.plan, &scanned)) {
        sorted_input_close(input);
        return !failed();
    }
    self->window_rows += scanned.count;
    self->has_rows |= scanned.count != 0;
    return self->gather ? gather_add(self->gather, &scanned) : add_rows(self, &scanned);
}

static struct sorted_input *furthest_behind(const struct streaming *self)
{
    struct sorted_input *behind = NULL;
    for (struct sorted_input *input = self->inputs; input < self->inputs + self->input_count;
         input++) {
        if (input->scan && (!behind || span_compare(buffer_span(&input->last_key),
                                                    buffer_span(&behind->last_key)) < 0))
            behind = input;
    }
    return behind;
}

static bool read_inputs(struct streaming *self, const struct sorted_inputs *inputs,
                        struct row_judge *judge)
{
    for (size_t next = 0; next < inputs->count;) {
        for (size_t i = 0; i < self->input_count; i++) {
            struct cursor *cursor = inputs->open(inputs->context, next++);
            if (!sorted_input_open(&self->inputs[i], self->format.plan, cursor, judge))
                return false;
        }
        for (struct sorted_input *input; self->stage->wanted && (input = furthest_behind(self));) {
            if (inputs->are_open_together && !move_window(self, buffer_span(&input->last_key)))
                return false;
            if (self->stage->wanted && !read_batch(self, input))
                return false;
        }
        if (!self->stage->wanted)
            break;
    }
    return true;
}

static void release(struct streaming *self)
{
    for (size_t i = 0; self->inputs && i < self->input_count; i++)
        sorted_input_close(&self->inputs[i]);
    memory_free(self->inputs);
    gather_free(self->gather);
    sort_free(self->window);
    finisher_free(self->finisher);
    if (self->stage)
        self->stage->free(self->stage);
    buffer_release(&self->written_below);
    arena_release(&self->scratch);
}

bool sorted_run(const struct plan *plan, const struct spill_options *options,
                const struct sorted_inputs *inputs, struct row_judge *judge,
                struct sink_opener *opener)
{
    struct streaming self = {.format = group_format(plan), .options = *options};
    self.options.threads = 1;
    self.input_count = inputs->are_open_together ? inputs->count : 1;
    self.inputs = memory_zeroed(self.input_count, sizeof *self.inputs);
    struct stage_options staging = stage_options(plan, &self.options, opener, options->memory / 3);
    self.stage = self.inputs ? stages_new(&staging) : NULL;
    if (self.stage && plan->query->form != QUERY_ROWS)
        self.finisher = finisher_new(&self.format, self.stage, 0);
    bool done = !failed() && open_window(&self) && read_inputs(&self, inputs, judge) &&
                seal_window(&self) && write_below(&self, (struct span){0}) &&
                self.stage->finish(self.stage);
    release(&self);
    return done;
}
