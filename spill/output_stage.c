/* The last stage: --limit, and the sink. */
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/outlet.h"
#include "spill/stage.h"

struct output_lane {
    struct outlet outlet;
    char padding[CACHE_LINE]; /* keeps the threads' outlets in different cache lines */
};

struct output_stage {
    struct stage stage;
    struct sink *sink;
    size_t width;
    struct turns turns;
    size_t lane_count;
    struct output_lane lanes[];
};

static struct output_stage *output_of(struct stage *stage)
{
    return CONTAINER_OF(stage, struct output_stage, stage);
}

static bool add(struct stage *stage, size_t thread, uint64_t piece, const struct rows *rows)
{
    struct output_stage *output = output_of(stage);
    struct rows shown = {rows->count, output->width, rows->columns};
    if (stage->wanted != NO_LIMIT)
        stage->wanted -= rows->count;
    return !failed_here() && outlet_add(&output->lanes[thread].outlet, piece, &shown);
}

static bool end_piece(struct stage *stage, size_t thread, uint64_t piece, bool is_whole)
{
    struct output_stage *output = output_of(stage);
    if (is_whole)
        return outlet_end_piece(&output->lanes[thread].outlet, piece);
    turns_abandon(&output->turns, piece);
    return false;
}

static bool finish(struct stage *stage)
{
    struct output_stage *output = output_of(stage);
    for (size_t i = 0; i < output->lane_count; i++)
        outlet_release(&output->lanes[i].outlet);
    return !failed() && output->sink->finish(output->sink);
}

static void free_stage(struct stage *stage)
{
    struct output_stage *output = output_of(stage);
    for (size_t i = 0; i < output->lane_count; i++)
        outlet_release(&output->lanes[i].outlet);
    turns_release(&output->turns);
    output->sink->free(output->sink);
    memory_free(output);
}

struct stage *output_stage_new(const struct stage_options *options,
                               const struct result_columns *columns)
{
    struct output_stage *output =
        memory_zeroed(1, sizeof *output + options->threads * sizeof(struct output_lane));
    struct sink *sink = output ? options->opener->open(options->opener, columns) : nullptr;
    if (!sink) {
        memory_free(output);
        return nullptr;
    }
    output->stage = (struct stage){add, end_piece, finish, free_stage, options->plan->query->limit};
    output->sink = sink;
    output->width = columns->names.count;
    output->lane_count = options->threads;
    turns_init(&output->turns);
    /* Compressing a stretch may need as much again. */
    size_t capacity = options->memory / options->threads / (sink->write_and_pass ? 3 : 2);
    for (size_t i = 0; i < output->lane_count; i++)
        output->lanes[i].outlet =
            (struct outlet){.sink = sink, .turns = &output->turns, .capacity = capacity};
    return &output->stage;
}
