/* The steps that result rows pass through on their way out: pivot, sort, then limit and write.
 *
 * Rows come in numbered pieces, as for outlet.h. Whoever takes a piece must end it. */
#pragma once

#include "engine/plan/plan.h"
#include "engine/row_batch.h"
#include "spill/reading.h"
#include "spill/sort.h"

struct stage {
    bool (*add)(struct stage *stage, size_t thread, uint64_t piece, const struct rows *rows);

    /* Returns whether to go on. A piece that is not whole stops the later ones. */
    bool (*end_piece)(struct stage *stage, size_t thread, uint64_t piece, bool is_whole);

    /* After the last piece: sees the rows through the remaining stages. */
    bool (*finish)(struct stage *stage);
    void (*free)(struct stage *stage);

    /* How many more rows it takes. Unless that is NO_LIMIT, only one thread may feed it. */
    uint64_t wanted;
};

struct stage_options {
    const struct plan *plan;
    struct sink_opener *opener;
    size_t threads;
    size_t memory;
    const char *temp_directory;
};

static inline struct stage_options stage_options(const struct plan *plan,
                                                 const struct spill_options *options,
                                                 struct sink_opener *opener, size_t memory)
{
    return (struct stage_options){plan, opener, options->threads, memory, options->temp_directory};
}

/* The first of the stages that the plan needs. null on failure. */
struct stage *stages_new(const struct stage_options *options);

/* The stages after any pivot. They borrow `columns` and `order`. */
struct stage *output_stage_new(const struct stage_options *options,
                               const struct result_columns *columns);
struct stage *order_stage_new(const struct stage_options *options,
                              const struct result_columns *columns, const struct plan_order *order,
                              size_t order_count);
struct stage *pivot_stage_new(const struct stage_options *options);

/* Drains a sealed sort into `next` on as many threads as that allows. `consume`
 * must end each piece. */
bool stage_drain(struct stage *next, const struct stage_options *options, struct sort *sort,
                 range_consumer *consume, void *context);

/* Adds the batch's rows, or as many as are wanted, and clears it. */
bool stage_add_batch(struct stage *stage, size_t thread, uint64_t piece, struct row_batch *batch);

/* Makes a whole piece of the rows in a range, whose payloads are cells by value_encode(). */
bool stage_add_merged(struct stage *stage, size_t thread, uint64_t piece, struct merge *merge,
                      size_t width);

/* An end_piece() for a stage that only collects. */
bool stage_end_collected(struct stage *stage, size_t thread, uint64_t piece, bool is_whole);
