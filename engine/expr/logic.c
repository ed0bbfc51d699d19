/* Three-valued logic and choices. Every branch is computed for every row; an error in one that is
 * not taken is simply not picked. */
#include "engine/expr/comparison.h"

static inline bool is_false(struct value value)
{
    return (value.kind == KIND_BOOL) & (value.units == 0);
}

/* A guard that is missing shields what follows it, like one that is false. */
static inline struct value both(const struct value *operands, const struct work *)
{
    bool is_refuted = (int)is_false(operands[0]) | is_false(operands[1]);
    bool is_proven = (int)value_is_true(operands[0]) & value_is_true(operands[1]);
    if (UNLIKELY(operands[0].kind == KIND_ERROR) && !is_refuted)
        return operands[0];
    if (UNLIKELY(operands[1].kind == KIND_ERROR) && value_is_true(operands[0]))
        return operands[1];
    return truth_or_missing(is_proven, is_proven | is_refuted);
}
LAZY_BATCH_OF(both, 2)

static inline struct value either(const struct value *operands, const struct work *)
{
    bool is_proven = (int)value_is_true(operands[0]) | value_is_true(operands[1]);
    bool is_refuted = (int)is_false(operands[0]) & is_false(operands[1]);
    if (UNLIKELY(operands[0].kind == KIND_ERROR) && !is_proven)
        return operands[0];
    if (UNLIKELY(operands[1].kind == KIND_ERROR) && !is_proven)
        return operands[1];
    return truth_or_missing(is_proven, is_proven | is_refuted);
}
LAZY_BATCH_OF(either, 2)

/* With only true and false, `and` needs two of them to be true, and `or` one. */
static void run_connective(const struct work *work)
{
    bool is_and = work->node->operation == &operation_and;
    if ((work->in[0]->kinds | work->in[1]->kinds) != KIND_BIT(KIND_BOOL)) {
        (is_and ? both_batch : either_batch)(work);
        return;
    }
    const struct value *left = work->in[0]->cells;
    const struct value *right = work->in[1]->cells;
    struct value *results = work->out->cells;
    for (size_t i = 0, count = work->count; i < count; i++)
        results[i] = value_bool(left[i].units + right[i].units > is_and);
    work->out->kinds = KIND_BIT(KIND_BOOL);
}

static inline struct value opposite(const struct value *operands, const struct work *)
{
    return value_bool(!operands[0].units);
}
BATCH_OF(opposite, 1, 1)

static inline struct value is_null(const struct value *operands, const struct work *)
{
    return value_bool(operands[0].kind == KIND_MISSING);
}
BATCH_OF(is_null, 1, 0)

/* By masks, since a condition is seldom predictable. */
static inline struct value pick(bool is_first, struct value first, struct value second)
{
    uint64_t mask = -(uint64_t)is_first;
    return (struct value){.units = (first.units & (int64_t)mask) | (second.units & ~(int64_t)mask),
                          .shape = (first.shape & mask) | (second.shape & ~mask)};
}

static inline struct value choose(const struct value *operands, const struct work *)
{
    if (UNLIKELY(operands[0].kind == KIND_ERROR))
        return operands[0];
    return pick(value_is_true(operands[0]), operands[1], operands[2]);
}
LAZY_BATCH_OF(choose, 3)

static inline struct value first_present(const struct value *operands, const struct work *)
{
    return pick(operands[0].kind != KIND_MISSING, operands[0], operands[1]);
}
LAZY_BATCH_OF(first_present, 2)

/* A choice has the type that its last two operands agree on. */
static bool prepare_choice(struct graph *, struct node *node)
{
    enum type first = node->operands[node->operation->arity - 2]->type;
    enum type second = node->operands[node->operation->arity - 1]->type;
    if (first == TYPE_NULL)
        node->type = second;
    else if (second == TYPE_NULL || second == first)
        node->type = first;
    return true;
}

const struct operation operation_and = {.name = "and",
                                        .run = run_connective,
                                        .arity = 2,
                                        .takes = {AS_TRUTH, AS_TRUTH},
                                        .gives = TYPE_TRUTH,
                                        .is_lazy = true};
const struct operation operation_or = {.name = "or",
                                       .run = run_connective,
                                       .arity = 2,
                                       .takes = {AS_TRUTH, AS_TRUTH},
                                       .gives = TYPE_TRUTH,
                                       .is_lazy = true};
const struct operation operation_not = {
    .name = "not", .run = opposite_batch, .arity = 1, .takes = {AS_TRUTH}, .gives = TYPE_TRUTH};
const struct operation operation_is_null = {
    .name = "is null", .run = is_null_batch, .arity = 1, .gives = TYPE_TRUTH};

/* The same test, asked for in a way that leaves no doubt about markers. */
const struct operation operation_is_empty = {
    .name = "is empty", .run = is_null_batch, .arity = 1, .gives = TYPE_TRUTH};

const struct operation operation_if = {.name = "if",
                                       .run = choose_batch,
                                       .arity = 3,
                                       .takes = {AS_TRUTH},
                                       .is_lazy = true,
                                       .prepare = prepare_choice};
const struct operation operation_coalesce = {.name = "coalesce",
                                             .run = first_present_batch,
                                             .arity = 2,
                                             .is_lazy = true,
                                             .prepare = prepare_choice};

static struct node *build_if(struct graph *graph, const struct operation *,
                             struct node *const *operands)
{
    return graph_apply(graph, &operation_if, operands);
}

static struct node *build_coalesce(struct graph *graph, const struct operation *,
                                   struct node *const *operands)
{
    return graph_apply(graph, &operation_coalesce, operands);
}

static struct node *build_nullif(struct graph *graph, const struct operation *,
                                 struct node *const *operands)
{
    struct node *is_equal = graph_compare(graph, ORDER_EQUAL, operands[0], operands[1]);
    return graph_if(graph, is_equal, graph_null(graph), operands[0]);
}

const struct operation logic_functions[] = {
    {"if", "if(condition, then [, else])", .arity = 3, .fallback = "", .build = build_if},
    {"coalesce", "coalesce(x, y, ...)", .arity = 2, .is_chain = true, .build = build_coalesce},
    {"nullif", "nullif(x, y)", .arity = 2, .build = build_nullif},
    {},
};
