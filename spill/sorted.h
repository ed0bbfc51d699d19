/* --sorted: a streaming merge of inputs that are each in key order, into groups or, for a plan of
 * QUERY_ROWS, into their rows. */
#pragma once

#include "spill/reading.h"

struct sorted_inputs {
    size_t count;

    /* With more inputs than can be open at once, they are read one after another and spilled, and
     * nothing is written before the last. */
    bool are_open_together;
    bool has_pipes;

    /* The cursor of one input, which owns that input. null on failure. */
    struct cursor *(*open)(void *context, size_t index);
    void *context;
};

/* Works on one thread, or on two if the options allow more. */
bool sorted_run(const struct plan *plan, const struct spill_options *options,
                const struct sorted_inputs *inputs, struct row_judge *judge,
                struct sink_opener *opener);
