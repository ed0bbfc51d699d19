/* All the expressions of a query as one graph, in which equal parts are one node.
 *
 * Every builder returns null after a problem or a failure, and hands on a null operand, so a whole
 * expression can be put together and checked once. */
#pragma once

#include "engine/expr/digest.h"
#include "engine/expr/operation.h"
#include "engine/expr/problem.h"

struct node {
    struct digest digest;
    const struct operation *operation;
    struct node *operands[MOST_OPERANDS];
    union {
        struct value constant;
        const void *data; /* what prepare() worked out */
    };
    const char *column; /* for messages: the one column that it is computed from */
    uint32_t id;        /* 0, 1, 2, ... */
    uint32_t detail;
    enum type type;
    bool has_columns;
    bool has_variable; /* of a fold */
    bool is_kept;      /* a key or a selected cell: it comes back from the merge as it is */
};

/* Zero it, then fill `settings`. */
struct graph {
    struct settings settings;
    struct arena arena; /* lives as long as the nodes */
    struct buffer scratch;
    struct digest_set nodes;
    struct problem problem;
    const char *place; /* in the problem's text, of what is being built */
    struct graph_cleanup *cleanups;
};

void graph_release(struct graph *graph);

/* Calls release(object) with the graph's end, or at once if that cannot be arranged. */
bool graph_own(struct graph *graph, void *object, void (*release)(void *object));

/* Copies the value. An error value is a problem of the query. */
struct node *graph_constant(struct graph *graph, struct value value, enum type type);
struct node *graph_text(struct graph *graph, struct span text, enum type type);
struct node *graph_null(struct graph *graph);

/* The node with the draft's digest, made from the draft if there is none yet. A node of constants
 * is computed at once. */
struct node *graph_intern(struct graph *graph, struct node draft);

/* A draft whose operands are converted as the operation takes them; false if one is null. */
bool graph_draft(struct graph *graph, const struct operation *operation, unsigned detail,
                 struct node *const *operands, struct node *draft);

struct node *graph_apply(struct graph *graph, const struct operation *operation,
                         struct node *const *operands);
struct node *graph_unary(struct graph *graph, const struct operation *operation, struct node *only);
struct node *graph_binary(struct graph *graph, const struct operation *operation, struct node *left,
                          struct node *right);
struct node *graph_if(struct graph *graph, struct node *condition, struct node *then,
                      struct node *otherwise);
struct node *graph_convert(struct graph *graph, struct node *node, enum conversion conversion);

static inline bool node_is_constant(const struct node *node)
{
    return node->operation == &operation_constant;
}

/* A vector of the one value at `cell`. */
struct vector vector_of_cell(struct value *cell);
