/* Sizes up the inputs of a job and opens the first; inputs_cursor.c reads them. */
#include "formats/inputs.h"

#include <sys/resource.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "engine/names.h"
#include "formats/inputs_state.h"
#include "formats/stream/shelf.h"

/* Opening an input costs about as much as reading this many bytes. */
#define OPENING_WEIGHT (32 * KIB)

/* What a pipe is taken to hold. */
#define PIPE_WEIGHT (1024 * MIB)

enum {
    EXPANSION = 4,           /* of compressed text, roughly */
    THREADS_PER_STREAM = 16, /* that one pipe or decompressor can keep busy with a costly query */
    STREAM_MEMORY_SHARE = 4, /* open inputs stay within this fraction of memory, if one does */
    OTHER_DESCRIPTORS = 12,  /* left for the standard three, the output and spill files */
    MOST_LOOKED_INTO = 256,  /* before the start; of more inputs, an even sample */
};

static bool survey_input(struct inputs *inputs, size_t index, bool looks_inside)
{
    struct input *input = &inputs->list[index];
    struct stream_survey survey;
    const struct read_options *options = inputs->request.options;
    if (!stream_survey(input->path, options, looks_inside, &survey))
        return false;
    if (options->has_range)
        survey.size = options->range_end - options->range_start;
    input->is_plain = survey.is_plain;
    input->weight = PIPE_WEIGHT;
    inputs->has_pipes |= survey.size == SIZE_UNKNOWN;
    if (survey.size != SIZE_UNKNOWN) {
        input->weight = OPENING_WEIGHT + survey.size * (survey.is_plain ? 1 : EXPANSION);
        stats_add(STAT_BYTES_TOTAL, options->share_past ? 0 : survey.size);
    }
    struct span head = {survey.head, survey.head_size};
    inputs->reader_footprint =
        size_max(inputs->reader_footprint, source_reader_footprint(head, &inputs->request));
    /* The first is about to be opened, which gives the true figure. */
    if (index > inputs->first)
        inputs->stream_footprint = size_max(inputs->stream_footprint, survey.footprint);
    return true;
}

/* Sizes up the job, and finds a mistyped name before hours are spent on the inputs before it. */
static bool survey_inputs(struct inputs *inputs)
{
    size_t stride = inputs->count / MOST_LOOKED_INTO + 1;
    size_t standard_inputs = 0;
    for (size_t i = inputs->first; i < inputs->count; i++) {
        standard_inputs += strcmp(inputs->list[i].path, "-") == 0;
        if (standard_inputs > 1)
            return fail(STATUS_USAGE, "standard input (-) can be read only once");
        if (!survey_input(inputs, i, (i - inputs->first) % stride == 0))
            return false;
    }
    uint64_t weight = 0;
    for (size_t i = inputs->count; i-- > 0;) {
        weight += inputs->list[i].weight;
        inputs->list[i].weight_left = weight;
    }
    return true;
}

static size_t open_limit(const struct inputs *inputs)
{
    size_t most = memory_limit() / STREAM_MEMORY_SHARE / inputs->stream_footprint;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        size_t spare = limit.rlim_cur - size_min(limit.rlim_cur, OTHER_DESCRIPTORS);
        most = size_min(most, spare / STREAM_DESCRIPTORS);
    }
    return size_max(size_min(most, size_min(inputs->count, MOST_OPEN)), 1);
}

static bool expects_header(const struct read_options *options)
{
    return !options->no_header && !options->names.count && !options->record;
}

/* If all inputs are empty, the last one stands for them. */
static bool open_first(struct inputs *inputs)
{
    for (;; inputs->first++) {
        struct input *input = &inputs->list[inputs->first];
        input->source = source_open(input->path, &inputs->request);
        if (!input->source)
            return false;
        if (!input->source->is_empty)
            return true;
        input->empty_name = stream_name(input->source->stream);
        if (inputs->first + 1 == inputs->count)
            break;
        source_close(input->source);
        input->source = nullptr;
        input->stage = STAGE_DONE;
    }
    if (!expects_header(inputs->request.options) || inputs->request.options->share_past)
        return true;
    if (inputs->count > 1)
        return fail(STATUS_DATA, "all %zu inputs are empty, without even a header", inputs->count);
    return fail(STATUS_DATA, "%s: the input is empty, without even a header; see --no-header",
                inputs->list[0].empty_name);
}

struct inputs *inputs_open(struct names paths, const struct source_request *request)
{
    static const char *const standard_input[] = {"-"};
    if (!paths.count)
        paths = (struct names){1, standard_input};
    if (request->options->share_past)
        paths.count = size_min(paths.count, request->options->share_past);
    struct inputs *inputs = memory_zeroed(1, sizeof *inputs + paths.count * sizeof *inputs->list);
    if (!inputs)
        return nullptr;
    pthread_mutex_init(&inputs->lock, nullptr);
    pthread_cond_init(&inputs->changed, nullptr);
    inputs->request = *request;
    inputs->count = paths.count;
    inputs->end = paths.count;
    inputs->head = inputs->first = request->options->share_first;
    for (size_t i = 0; i < paths.count; i++)
        inputs->list[i].path = paths.items[i];
    if (!survey_inputs(inputs) || !open_first(inputs)) {
        inputs_free(inputs);
        return nullptr;
    }
    const struct source *first = inputs_first(inputs);
    inputs->held_at_start = stream_footprint(first->stream);
    inputs->stream_footprint = size_max(inputs->stream_footprint, inputs->held_at_start);
    inputs->reader_footprint = size_max(inputs->reader_footprint, first->reader_footprint);
    inputs->most_open = open_limit(inputs);
    inputs->list[inputs->first].stage = STAGE_OPEN;
    inputs->open[inputs->open_count++] = inputs->first;
    inputs->next = inputs->first + 1;
    return inputs;
}

void inputs_free(struct inputs *inputs)
{
    if (!inputs)
        return;
    for (size_t i = 0; i < inputs->count; i++)
        source_close(inputs->list[i].source);
    pthread_cond_destroy(&inputs->changed);
    pthread_mutex_destroy(&inputs->lock);
    memory_free(inputs->sought);
    arena_release(&inputs->arena);
    memory_free(inputs);
}

struct source *inputs_first(const struct inputs *inputs)
{
    return inputs->list[inputs->first].source;
}

size_t inputs_useful_threads(const struct inputs *inputs, size_t allowed)
{
    size_t useful = inputs->list[0].weight_left / BYTES_PER_THREAD + 1;
    bool has_file = false;
    for (size_t i = 0; i < inputs->count; i++)
        has_file |= inputs->list[i].is_plain;
    if (!has_file)
        useful = size_min(useful, inputs->most_open * THREADS_PER_STREAM);
    return size_min(useful, allowed);
}

size_t inputs_footprint(const struct inputs *inputs, size_t threads)
{
    size_t each_open = inputs->stream_footprint + (threads > 1 ? shelf_footprint() : 0);
    return threads * inputs->reader_footprint + size_min(threads, inputs->most_open) * each_open -
           inputs->held_at_start;
}

size_t inputs_footprint_of_one(const struct inputs *inputs)
{
    return inputs->reader_footprint + inputs->stream_footprint;
}

bool inputs_have_pipes(const struct inputs *inputs)
{
    return inputs->has_pipes;
}

bool inputs_can_reopen(const struct inputs *inputs)
{
    for (size_t i = 0; i <= inputs->first; i++) {
        if (inputs->list[i].weight == PIPE_WEIGHT || !strcmp(inputs->list[i].path, "-"))
            return false;
    }
    return true;
}

bool inputs_lack(const struct inputs *inputs, size_t column)
{
    return inputs->sought[column].is_lacking;
}

/* --allow-missing-columns must not turn a misspelt name into a column of nothing. */
bool inputs_check_found(const struct inputs *inputs)
{
    struct names columns = inputs->demand->columns;
    size_t lacking = 0;
    while (lacking < columns.count && !inputs->sought[lacking].is_lacking)
        lacking++;
    if (lacking == columns.count || inputs->request.options->share_past)
        return true;
    struct excerpt name = excerpt(span_of(columns.items[lacking]));
    const char *nearest = inputs->sought[lacking].nearest;
    error_locate((struct position){inputs->count, 0});
    if (!nearest)
        return fail(STATUS_USAGE, "no input has a column '%s'", name.text);
    return fail(STATUS_USAGE, "no input has a column '%s'; did you mean '%s'?", name.text,
                excerpt(span_of(nearest)).text);
}

/* The columns that the first input lacks are looked for in the others. */
static bool bind_first(struct inputs *inputs, struct source *source)
{
    struct names columns = inputs->demand->columns;
    if (!source_match(source, inputs->demand, inputs->request.options, inputs->first))
        return false;
    inputs->reader_footprint = size_max(inputs->reader_footprint, source->reader_footprint);
    for (size_t i = 0; i < columns.count; i++) {
        if (source->places[i] != COLUMN_ABSENT)
            continue;
        const char *nearest = names_nearest(source->header, span_of(columns.items[i]));
        inputs->sought[i].is_lacking = true;
        inputs->sought[i].nearest =
            nearest ? arena_string(&inputs->arena, span_of(nearest)) : nullptr;
    }
    return !failed() && (inputs->next < inputs->count || inputs_check_found(inputs));
}

bool inputs_bind(struct inputs *inputs, const struct demand *demand, enum reading_order order)
{
    inputs->demand = demand;
    inputs->order = order;
    inputs->later_request = source_later_request(&inputs->request, demand);
    inputs->sought = memory_zeroed(demand->columns.count, sizeof *inputs->sought);
    struct source *source = inputs_first(inputs);
    return inputs->sought && (source->is_empty || bind_first(inputs, source));
}
