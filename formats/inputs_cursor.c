/* Hands the pieces of many inputs to many cursors.
 *
 * A cursor reads one source until that has no piece left, then picks its next work under the lock:
 * it joins an open input or opens the next one. Opening, reading and closing happen outside the
 * lock. Every open input has a reader, and so is read to its end whatever other threads do. */
#include <time.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/inputs_state.h"

#define NO_INPUT SIZE_MAX

enum {
    /* A thread that fails elsewhere tells nobody here, so waiting threads look for themselves. */
    RECHECK_NANOSECONDS = 50'000'000,
    SECOND_NANOSECONDS = 1'000'000'000,

    /* Threads that keep up with one decompressor; more are better spent on other inputs. */
    STREAM_READERS = 3,
};

struct input_cursor {
    struct cursor cursor;
    struct inputs *inputs;
    size_t index;     /* of the input that it reads, or read last */
    bool is_attached; /* it counts among that input's readers */
    bool is_numbered; /* `first_piece` is known */
    bool reads_one;   /* it goes on to no other input */
    struct cursor *reader;
    uint64_t first_piece;
};

static struct input_cursor *self_of(struct cursor *cursor)
{
    return CONTAINER_OF(cursor, struct input_cursor, cursor);
}

static bool is_wanted(const struct inputs *inputs, size_t index)
{
    return index < inputs->end && !failed_before((struct position){index, 0});
}

static void await_change(struct inputs *inputs)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + RECHECK_NANOSECONDS;
    until.tv_sec += nanoseconds / SECOND_NANOSECONDS;
    until.tv_nsec = nanoseconds % SECOND_NANOSECONDS;
    pthread_cond_timedwait(&inputs->changed, &inputs->lock, &until);
}

/* Passes the inputs that are done, in order, so that notes do not depend on the threads. */
static void advance_head(struct inputs *inputs)
{
    size_t before = inputs->head;
    for (; inputs->head < inputs->end; inputs->head++) {
        const struct input *input = &inputs->list[inputs->head];
        if (input->stage != STAGE_DONE)
            break;
        inputs->head_piece += input->pieces;
        if (input->empty_name && inputs->count > 1)
            note("%s: it is empty, so it adds no rows", input->empty_name);
    }
    if (inputs->head == inputs->count && before < inputs->count)
        inputs_check_found(inputs);
}

/* Under the lock, which it lets go of meanwhile. */
static void close_input(struct inputs *inputs, size_t index)
{
    struct input *input = &inputs->list[index];
    struct source *source = input->source;
    input->source = nullptr;
    if (source && !source->is_empty && index < inputs->end)
        input->pieces = source->piece_count(source);
    pthread_mutex_unlock(&inputs->lock);
    source_close(source);
    pthread_mutex_lock(&inputs->lock);
    size_t kept = 0;
    for (size_t i = 0; i < inputs->open_count; i++) {
        if (inputs->open[i] != index)
            inputs->open[kept++] = inputs->open[i];
    }
    inputs->open_count = kept;
    input->stage = STAGE_DONE;
    advance_head(inputs);
}

/* Stops reading the current input. Unless that `is_complete`, no later one will be read. */
static void detach(struct input_cursor *self, bool is_complete)
{
    struct inputs *inputs = self->inputs;
    struct input *input = &inputs->list[self->index];
    if (self->reader)
        self->reader->free(self->reader);
    self->reader = nullptr;
    self->is_attached = false;
    pthread_mutex_lock(&inputs->lock);
    if (!is_complete)
        inputs->end = size_min(inputs->end, self->index);
    input->stage = STAGE_DRAINED;
    if (--input->readers == 0)
        close_input(inputs, self->index);
    pthread_cond_broadcast(&inputs->changed);
    pthread_mutex_unlock(&inputs->lock);
}

/* Whether an open input has fewer than its share of the threads, by its size among those left.
 * Equal shards thus get a thread each, which need not take turns, and a large one gets them all. */
static bool is_short_of_readers(const struct inputs *inputs, const struct input *input)
{
    if (inputs->order == READ_IN_ORDER)
        return true;
    double share = (double)inputs->cursors * (double)input->weight / (double)input->weight_left;
    if (input->is_plain)
        return share > (double)input->readers + 0.1;
    return share > (double)input->readers + 0.5 && input->readers < STREAM_READERS;
}

/* The open input, from `earliest` on, that another reader would help most, or NO_INPUT. */
static size_t best_to_join(const struct inputs *inputs, size_t earliest, bool can_open)
{
    size_t best = NO_INPUT;
    uint64_t best_load = BYTES_PER_THREAD;
    for (size_t i = 0; i < inputs->open_count; i++) {
        size_t index = inputs->open[i];
        const struct input *input = &inputs->list[index];
        if (index < earliest || input->stage != STAGE_OPEN || !is_wanted(inputs, index))
            continue;
        if (!input->readers)
            return index;
        uint64_t load = input->weight / input->readers;
        if (load <= best_load || (can_open && !is_short_of_readers(inputs, input)))
            continue;
        if (inputs->order == READ_IN_ORDER)
            return index;
        best = index;
        best_load = load;
    }
    return best;
}

/* Whether an input that is being opened will be worth waiting for. */
static bool is_help_due(const struct inputs *inputs, size_t earliest, bool can_open)
{
    for (size_t i = 0; i < inputs->open_count; i++) {
        size_t index = inputs->open[i];
        const struct input *input = &inputs->list[index];
        if (index >= earliest && input->stage == STAGE_OPENING && is_wanted(inputs, index) &&
            input->weight > BYTES_PER_THREAD &&
            (!can_open || (input->is_plain && is_short_of_readers(inputs, input))))
            return true;
    }
    return false;
}

/* Under the lock. Picks an input that is open or that the caller must open, or NO_INPUT. */
static size_t pick(struct inputs *inputs, size_t earliest)
{
    for (;; await_change(inputs)) {
        bool has_more = is_wanted(inputs, inputs->next);
        bool can_open = has_more && inputs->open_count < inputs->most_open;
        size_t index = best_to_join(inputs, earliest, can_open);
        if (index != NO_INPUT)
            return index;
        if (is_help_due(inputs, earliest, can_open))
            continue;
        if (can_open) {
            inputs->list[inputs->next].stage = STAGE_OPENING;
            inputs->open[inputs->open_count++] = inputs->next;
            return inputs->next++;
        }
        if (!has_more)
            return NO_INPUT;
    }
}

static bool open_input(struct inputs *inputs, size_t index)
{
    struct input *input = &inputs->list[index];
    const struct demand *demand = inputs->demand;
    struct source *source = source_open(input->path, &inputs->later_request);
    input->source = source;
    if (!source)
        return false;
    if (source->is_empty) {
        input->empty_name = stream_name(source->stream);
        return true;
    }
    if (!source_match(source, demand, inputs->request.options, index))
        return false;
    pthread_mutex_lock(&inputs->lock);
    for (size_t i = 0; i < demand->columns.count; i++)
        inputs->sought[i].is_lacking &= source->places[i] == COLUMN_ABSENT;
    input->stage = STAGE_OPEN;
    pthread_cond_broadcast(&inputs->changed);
    pthread_mutex_unlock(&inputs->lock);
    return true;
}

/* An empty input leaves the cursor attached without a reader. */
static bool start_reading(struct input_cursor *self, size_t index, bool must_open)
{
    struct inputs *inputs = self->inputs;
    struct input *input = &inputs->list[index];
    self->index = index;
    self->is_attached = true;
    self->is_numbered = inputs->order != READ_IN_ORDER;
    error_locate((struct position){index, 0});
    if (must_open && !open_input(inputs, index))
        return false;
    if (input->source->is_empty)
        return true;
    self->reader = input->source->reader(input->source);
    return self->reader != nullptr;
}

/* Finds the next work. */
static bool attach(struct input_cursor *self)
{
    struct inputs *inputs = self->inputs;
    pthread_mutex_lock(&inputs->lock);
    size_t index = pick(inputs, self->index);
    if (index == NO_INPUT) {
        pthread_mutex_unlock(&inputs->lock);
        return false;
    }
    struct input *input = &inputs->list[index];
    bool must_open = input->stage == STAGE_OPENING;
    input->readers++;
    pthread_mutex_unlock(&inputs->lock);
    return start_reading(self, index, must_open);
}

/* An input's pieces can be numbered once all inputs before it are done. */
static bool await_numbering(struct input_cursor *self)
{
    struct inputs *inputs = self->inputs;
    pthread_mutex_lock(&inputs->lock);
    while (inputs->head < self->index && self->index <= inputs->end &&
           !failed_before((struct position){self->index, 0}))
        await_change(inputs);
    self->is_numbered = inputs->head == self->index;
    self->first_piece = inputs->head_piece;
    pthread_mutex_unlock(&inputs->lock);
    return self->is_numbered;
}

static bool cursor_next(struct cursor *cursor, struct batch *batch)
{
    struct input_cursor *self = self_of(cursor);
    while (self->is_attached || (!self->reads_one && attach(self))) {
        if (self->reader && self->reader->next(self->reader, batch)) {
            if (!self->is_numbered && !await_numbering(self))
                break;
            batch->piece += self->first_piece;
            return true;
        }
        if (failed_before((struct position){self->index, UINT64_MAX}))
            break;
        detach(self, true);
    }
    if (self->is_attached)
        detach(self, false);
    return false;
}

static void cursor_read(struct cursor *cursor, size_t column, const uint16_t *rows, size_t count,
                        struct vector *out)
{
    struct cursor *reader = self_of(cursor)->reader;
    reader->read(reader, column, rows, count, out);
}

static void cursor_locate(struct cursor *cursor, size_t row, struct row_origin *origin)
{
    struct cursor *reader = self_of(cursor)->reader;
    reader->locate(reader, row, origin);
}

static void cursor_free(struct cursor *cursor)
{
    struct input_cursor *self = self_of(cursor);
    if (self->is_attached)
        detach(self, false);
    memory_free(self);
}

struct cursor *inputs_cursor(struct inputs *inputs)
{
    struct input_cursor *self = memory_alloc(sizeof *self);
    if (!self)
        return nullptr;
    *self = (struct input_cursor){
        .cursor = {cursor_next, cursor_read, cursor_locate, cursor_free},
        .inputs = inputs,
    };
    pthread_mutex_lock(&inputs->lock);
    inputs->cursors++;
    advance_head(inputs);
    pthread_mutex_unlock(&inputs->lock);
    return &self->cursor;
}

struct cursor *inputs_cursor_of(struct inputs *inputs, size_t index)
{
    struct cursor *cursor = inputs_cursor(inputs);
    if (!cursor)
        return nullptr;
    self_of(cursor)->reads_one = true;
    struct input *input = &inputs->list[index];
    if (input->stage == STAGE_DONE)
        return cursor;
    input->readers++;
    if (start_reading(self_of(cursor), index, input->stage == STAGE_WAITING))
        return cursor;
    cursor_free(cursor);
    return nullptr;
}
