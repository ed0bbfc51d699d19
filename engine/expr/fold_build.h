/* Making a fold from its parsed expressions; fold.h runs it. */
#pragma once

#include "engine/expr/fold.h"
#include "engine/expr/graph.h"

/* The `detail` of a fold's variables. */
enum fold_variable {
    FOLD_ACCUMULATOR, /* also MERGE's left side */
    FOLD_RIGHT,
};

struct fold_parts {
    struct node *start; /* a constant */
    struct node *step;
    struct node *merge;  /* or null; it uses no column */
    struct node *filter; /* or null */
};

/* The graph owns the fold. Appends a `struct node *` to `inputs` for each value that the scan must
 * compute for it. null on failure. */
struct fold *fold_new(struct graph *graph, const struct fold_parts *parts, struct buffer *inputs);
