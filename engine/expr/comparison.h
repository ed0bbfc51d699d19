/* Comparisons, whose way of comparing follows from the types of their two sides. */
#pragma once

#include "engine/expr/graph.h"

/* A comparison's `detail` is the sum of the outcomes for which it is true. */
enum order {
    ORDER_LESS = 1,
    ORDER_EQUAL = 2,
    ORDER_GREATER = 4,
    ORDER_UNEQUAL = ORDER_LESS | ORDER_GREATER,
};

static inline bool orders_ask_equality(unsigned orders)
{
    return orders == ORDER_EQUAL || orders == ORDER_UNEQUAL;
}

/* Where one side is a constant, it is the second operand. */
extern const struct operation operation_compare_numbers, operation_compare_truths,
    operation_compare_times, operation_compare_texts, operation_compare_cells,
    operation_equate_cells;

/* Its `data` is a struct member_set. */
extern const struct operation operation_in_set;

struct member {
    struct value value;
    uint64_t print;
};

/* Texts, or numbers without trailing zeros, in an open table whose free slots are missing. */
struct member_set {
    size_t mask;
    struct member slots[];
};

struct node *graph_compare(struct graph *graph, unsigned orders, struct node *left,
                           struct node *right);

/* `subject in (items)`. */
struct node *graph_in(struct graph *graph, struct node *subject, struct node *const *items,
                      size_t count);

/* Orders by calendar day where either is a date alone. */
int times_compare_loosely(struct value left, struct value right);
