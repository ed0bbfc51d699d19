/* Reading --sort. */
#include "engine/base/error.h"
#include "engine/plan/planner.h"

/* Reads what follows an item, up to the next one or the end. */
static bool read_direction(struct parser *parser, struct plan_order *order, bool *has_more)
{
    order->descending = parser_accept(parser, "desc");
    if (!order->descending)
        parser_accept(parser, "asc");
    *has_more = parser_accept(parser, ",");
    return *has_more || parser->token.kind == TOKEN_END ||
           parser_unexpected(parser, "'asc', 'desc' or ','");
}

/* Room for as many items as the text could hold. */
static struct plan_order *orders_for(const char *text, struct arena *arena)
{
    size_t most = 1;
    for (; *text; text++)
        most += *text == ',';
    return arena_zeroed(arena, most, sizeof(struct plan_order));
}

/* The column of the projection that holds the node, added if there is none. */
static bool find_column(struct planner *planner, struct node *node, size_t *column)
{
    for (*column = 0; *column < list_count(&planner->results); ++*column) {
        const struct item *item = list_items(&planner->results)[*column];
        if (item->node == node)
            return true;
    }
    struct item *item = arena_alloc(&planner->scratch, sizeof *item);
    if (!list_add(&planner->results, item))
        return false;
    *item = (struct item){node, nullptr, planner_compile(planner, node)};
    return item->slot != NO_SLOT;
}

/* Whether it is a min() or max(), or the --by of --top. There a marker only wins in a group without
 * numbers, which must not then outrank the groups that have some. */
static bool is_ranked(const struct planner *planner, const struct node *node)
{
    if (node->operation == &operation_call) {
        const struct planned_call *call = list_items(&planner->calls)[node->detail];
        return call->call.aggregate->arguments[0] == ARGUMENT_ORDERED;
    }
    if (!planner->query->by)
        return false;
    const struct planned_state *best_rows = list_items(&planner->states)[0];
    const struct node *by = best_rows->inputs[0];
    while (by->operation == &operation_to_ordered || by->operation == &operation_normalize)
        by = by->operands[0];
    return by == node;
}

/* A key sorts as keys do. Any other cell sorts by what it stands for, so 9,5 precedes 10,5. */
static struct node *sortable(struct planner *planner, struct node *node)
{
    for (size_t i = 0; i < planner->plan->results.key_count; i++) {
        const struct item *key = list_items(&planner->results)[i];
        if (key->node == node)
            return node;
    }
    if (node->type != TYPE_CELL)
        return node;
    struct node draft;
    return graph_draft(planner->graph, &operation_to_sortable, is_ranked(planner, node),
                       (struct node *[]){node, nullptr}, &draft)
               ? graph_intern(planner->graph, draft)
               : nullptr;
}

bool planner_read_sort(struct planner *planner)
{
    struct parser *parser = &planner->parser;
    struct plan *plan = planner->plan;
    if (!planner->query->sort || planner->query->pivot)
        return true;
    struct plan_order *orders = orders_for(planner->query->sort, planner->arena);
    plan->order = orders;
    parser_start(parser, "--sort", planner->query->sort);
    for (bool has_more = orders; has_more; plan->order_count++) {
        const char *start = parser->token.text.data;
        struct plan_order *order = &orders[plan->order_count];
        struct node *node = parse_phrase(parser, PHRASE_ITEM);
        if (!node ||
            (node_is_constant(node) && !refuse_bare_number(parser, start, plan->results.names)))
            return false;
        node = sortable(planner, node);
        if (!node || !find_column(planner, node, &order->column) ||
            !read_direction(parser, order, &has_more))
            return false;
    }
    return orders;
}

struct spread_scope {
    struct scope scope;
    struct name_index index;
};

static bool spread_knows(const struct parser *parser, struct span name)
{
    const struct spread_scope *spread = CONTAINER_OF(parser->scope, struct spread_scope, scope);
    size_t place;
    return name_index_find(&spread->index, name, &place) != NAME_UNKNOWN;
}

static bool read_spread_column(struct parser *parser, const struct name_index *index,
                               size_t *column)
{
    struct graph *graph = parser->graph;
    struct token token = parser->token;
    struct span name;
    graph->place = parser->phrase = token.text.data;
    if (parser_sees_name(parser, PHRASE_ITEM, &name))
        parser->token.text = name;
    else if (token.kind == TOKEN_END || token.kind == TOKEN_SIGN || token.kind == TOKEN_UNCLOSED)
        return parser_unexpected(parser, "a column of the pivot");
    else
        name = token_content(token, &graph->arena);
    parser_advance(parser);
    enum name_match match = name_index_find(index, name, column);
    if (match == NAME_UNKNOWN)
        return report_unknown_column(parser, index->names, name);
    return match == NAME_FOUND ||
           problem_at(&graph->problem, graph->place, "more than one result is named '%s'",
                      excerpt(name).text);
}

const struct plan_order *plan_order_pivot(const struct plan *plan, struct names columns,
                                          size_t *count, struct arena *arena)
{
    const char *text = plan->query->sort;
    struct graph graph = {};
    struct spread_scope spread = {.scope.knows = spread_knows};
    struct parser parser = {.graph = &graph, .scope = &spread.scope};
    spread.scope.longest_name = text ? strlen(text) : 0;
    struct plan_order *orders = orders_for(text ? text : "", arena);
    bool is_sound = orders && name_index_init(&spread.index, columns);
    parser_start(&parser, "--sort", text ? text : "");
    *count = 0;
    for (bool has_more = text; is_sound && has_more; ++*count)
        is_sound = read_spread_column(&parser, &spread.index, &orders[*count].column) &&
                   read_direction(&parser, &orders[*count], &has_more);
    problem_raise(&graph.problem);
    name_index_release(&spread.index);
    graph_release(&graph);
    return is_sound ? orders : nullptr;
}
