#include "spill/stage.h"

/* A thread holds a range's output until its turn, and that is a few times the size of its blocks.
 * Larger ranges than this would save little and leave the cache. */
#define OUTPUT_PER_BLOCK_BYTE 6
#define LARGEST_RANGE (4 * MIB)

struct stage *stages_new(const struct stage_options *options)
{
    const struct plan *plan = options->plan;
    if (plan->query->pivot)
        return pivot_stage_new(options);
    return order_stage_new(options, &plan->results, plan->order, plan->order_count);
}

bool stage_drain(struct stage *next, const struct stage_options *options, struct sort *sort,
                 range_consumer *consume, void *context)
{
    size_t threads = next->wanted == NO_LIMIT ? options->threads : 1;
    size_t range_bytes = size_min(options->memory / threads / OUTPUT_PER_BLOCK_BYTE, LARGEST_RANGE);
    return sort_drain(sort, threads, size_max(range_bytes, 1), consume, context);
}

bool stage_add_batch(struct stage *stage, size_t thread, uint64_t piece, struct row_batch *batch)
{
    struct rows rows = row_batch_rows(batch);
    rows.count = size_min(rows.count, stage->wanted);
    bool added = stage->add(stage, thread, piece, &rows);
    row_batch_clear(batch);
    return added;
}

bool stage_add_merged(struct stage *stage, size_t thread, uint64_t piece, struct merge *merge,
                      size_t width)
{
    struct row_batch batch;
    struct reader encoded[BATCH_ROWS];
    bool going = row_batch_init(&batch, width, BATCH_ROWS) && merge;
    for (bool has_more = true; going && has_more && stage->wanted;) {
        struct merged merged;
        while (!row_batch_is_full(&batch) && (has_more = merge_next(merge, &merged)))
            encoded[batch.count++] = row_batch_keep(&batch, merged.entry.payload);
        row_batch_decode(&batch, encoded);
        going = stage_add_batch(stage, thread, piece, &batch);
    }
    row_batch_release(&batch);
    return stage->end_piece(stage, thread, piece, going);
}

bool stage_end_collected(struct stage *, size_t, uint64_t, bool is_whole)
{
    return is_whole;
}
