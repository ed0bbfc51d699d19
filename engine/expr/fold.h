/* The expressions of one fold(START, acc -> STEP [, (l, r) -> MERGE]), run on single values.
 *
 * Threads may share a fold. A result may borrow from the arguments, the plan or `scratch`, so copy
 * what must last. It may be an error value, which later steps and merges hand on unchanged. */
#pragma once

#include "engine/value/value.h"

struct fold;

/* Lives as long as the plan, and is never an error. */
struct value fold_start(const struct fold *fold);

/* `inputs` holds one row's cell from each of the state's inputs, of which there may be none. The
 * accumulator comes back as it is for a row that the call's filter drops, or whose missing cell
 * would make the step missing. */
struct value fold_step(const struct fold *fold, struct value accumulator,
                       const struct value *inputs, struct arena *scratch);

/* Only for a fold that declares MERGE. `left` comes from the earlier rows. */
struct value fold_merge(const struct fold *fold, struct value left, struct value right,
                        struct arena *scratch);
