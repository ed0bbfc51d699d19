#include "engine/expr/graph.h"

#include "engine/base/error.h"
#include "engine/value/text.h"

struct graph_cleanup {
    struct graph_cleanup *next;
    void *object;
    void (*release)(void *object);
};

void graph_release(struct graph *graph)
{
    for (struct graph_cleanup *cleanup = graph->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
    if (graph->settings.calendar)
        calendar_free(graph->settings.calendar);
    digest_set_release(&graph->nodes);
    problem_release(&graph->problem);
    buffer_release(&graph->scratch);
    arena_release(&graph->arena);
}

bool graph_own(struct graph *graph, void *object, void (*release)(void *object))
{
    struct graph_cleanup *cleanup = arena_alloc(&graph->arena, sizeof *cleanup);
    if (!cleanup) {
        release(object);
        return false;
    }
    *cleanup = (struct graph_cleanup){graph->cleanups, object, release};
    graph->cleanups = cleanup;
    return true;
}

struct vector vector_of_cell(struct value *cell)
{
    bool is_ascii = cell->kind == KIND_TEXT && text_is_ascii(value_span(*cell));
    return (struct vector){.cells = cell, .kinds = KIND_BIT(cell->kind), .is_ascii = is_ascii};
}

static struct node *store(struct graph *graph, const struct node *draft)
{
    struct node *node = arena_alloc(&graph->arena, sizeof *node);
    if (!node)
        return nullptr;
    *node = *draft;
    node->id = (uint32_t)graph->nodes.count;
    return digest_set_add(&graph->nodes, &node->digest) ? node : nullptr;
}

struct node *graph_constant(struct graph *graph, struct value value, enum type type)
{
    if (value.kind == KIND_ERROR) {
        graph->scratch.size = 0;
        value_error_describe(value.error, &graph->scratch);
        return failed() ? nullptr
                        : problem_at(&graph->problem, graph->place, "%s", graph->scratch.data);
    }
    struct node draft = {.digest = digest_of("constant"), .operation = &operation_constant};
    draft.type = type;
    digest_number(&draft.digest, type);
    digest_value(&draft.digest, value, &graph->scratch);
    struct node *known = digest_set_find(&graph->nodes, draft.digest);
    if (known)
        return known;
    draft.constant = value.kind ? value_copy(value, &graph->arena) : value_missing();
    return draft.constant.kind || !value.kind ? store(graph, &draft) : nullptr;
}

struct node *graph_text(struct graph *graph, struct span text, enum type type)
{
    const char *copy = arena_string(&graph->arena, text);
    return copy ? graph_constant(graph, value_text(copy, text.size), type) : nullptr;
}

struct node *graph_null(struct graph *graph)
{
    return graph_constant(graph, value_missing(), TYPE_NULL);
}

static bool has_only_constants(const struct node *node)
{
    for (size_t i = 0; i < node->operation->arity; i++)
        if (!node_is_constant(node->operands[i]))
            return false;
    return node->operation->run;
}

static struct node *compute_now(struct graph *graph, const struct node *node)
{
    struct value cells[MOST_OPERANDS] = {};
    struct vector vectors[MOST_OPERANDS];
    struct value result = value_missing();
    struct vector out = {.cells = &result};
    struct arena arena = {};
    struct work work = {node,   1, {nullptr}, &out, &graph->settings, &arena, &graph->scratch,
                        nullptr};
    for (size_t i = 0; i < node->operation->arity; i++) {
        cells[i] = node->operands[i]->constant;
        vectors[i] = vector_of_cell(&cells[i]);
        work.in[i] = &vectors[i];
    }
    node->operation->run(&work);
    struct node *constant = graph_constant(graph, out.cells[0], node->type);
    arena_release(&arena);
    return constant;
}

/* A constant that no row could be computed with is a mistake of the query, not of each row. */
static bool try_constants(struct graph *graph, struct node trial)
{
    const struct operation *operation = trial.operation;
    for (size_t i = 0; i < MOST_OPERANDS && i < operation->arity; i++) {
        if (node_is_constant(trial.operands[i]))
            continue;
        struct node *stand_in = graph_text(graph, span_of(operation->stand_in), TYPE_CELL);
        trial.operands[i] = graph_convert(graph, stand_in, operation->takes[i]);
        if (!trial.operands[i])
            return false;
    }
    return compute_now(graph, &trial) != nullptr;
}

struct node *graph_intern(struct graph *graph, struct node draft)
{
    struct node *known = digest_set_find(&graph->nodes, draft.digest);
    if (known)
        return known;
    if (draft.operation->prepare && !draft.operation->prepare(graph, &draft))
        return nullptr;
    if (draft.operation->stand_in && !try_constants(graph, draft))
        return nullptr;
    return has_only_constants(&draft) ? compute_now(graph, &draft) : store(graph, &draft);
}

bool graph_draft(struct graph *graph, const struct operation *operation, unsigned detail,
                 struct node *const *operands, struct node *draft)
{
    *draft = (struct node){.digest = digest_of(operation->name), .operation = operation};
    draft->type = operation->gives;
    draft->detail = detail;
    digest_number(&draft->digest, detail);
    for (size_t i = 0; i < MOST_OPERANDS && i < operation->arity; i++) {
        struct node *operand = graph_convert(graph, operands[i], operation->takes[i]);
        if (!operand)
            return false;
        draft->operands[i] = operand;
        digest_join(&draft->digest, operand->digest);
        draft->has_variable |= operand->has_variable;
        if (operand->has_columns) {
            bool is_sole = !draft->has_columns || draft->column == operand->column;
            draft->column = is_sole ? operand->column : nullptr;
            draft->has_columns = true;
        }
    }
    return true;
}

struct node *graph_apply(struct graph *graph, const struct operation *operation,
                         struct node *const *operands)
{
    struct node draft;
    if (!graph_draft(graph, operation, operation->detail, operands, &draft))
        return nullptr;
    return graph_intern(graph, draft);
}

struct node *graph_unary(struct graph *graph, const struct operation *operation, struct node *only)
{
    return graph_binary(graph, operation, only, nullptr);
}

struct node *graph_binary(struct graph *graph, const struct operation *operation, struct node *left,
                          struct node *right)
{
    return graph_apply(graph, operation, (struct node *[]){left, right, nullptr});
}

struct node *graph_if(struct graph *graph, struct node *condition, struct node *then,
                      struct node *otherwise)
{
    return graph_apply(graph, &operation_if, (struct node *[]){condition, then, otherwise});
}
