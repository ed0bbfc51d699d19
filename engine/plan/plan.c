/* Reads a query's options in turn: those about rows, then those about groups. */
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/plan/planner.h"

static bool picks_best(const struct query *query)
{
    return query->form == QUERY_TOP || query->form == QUERY_BOTTOM;
}

static bool takes_whole_rows(const struct query *query)
{
    if (query->form == QUERY_DISTINCT)
        return !query->groups.count;
    return query->form != QUERY_AGGREGATE && !query->select;
}

/* The command line refuses each of these by name; a saved query may hold anything. */
static bool is_coherent(const struct query *query)
{
    bool selects = picks_best(query) || query->form == QUERY_ROWS;
    if (query->form != QUERY_AGGREGATE && (query->aggregates.count || query->pivot))
        return false;
    if (query->form == QUERY_ROWS && (query->having || query->sort))
        return false;
    if (selects ? query->rollup : query->select != nullptr)
        return false;
    return picks_best(query) == (query->by != nullptr) && (!query->rollup || query->groups.count);
}

static bool check_options(struct planner *planner)
{
    const struct query *query = planner->query;
    struct problem *problem = &planner->graph->problem;
    for (size_t i = 0; i < query->parameters.count; i++) {
        const char *given = query->parameters.items[i];
        if (given[0] == '=' || !strchr(given, '='))
            return problem_at(problem, nullptr, "--param takes NAME=VALUE, not '%s'",
                              excerpt(span_of(given)).text);
    }
    return is_coherent(query) ||
           problem_at(problem, nullptr, "the query's options do not go together");
}

static bool expect_end(struct parser *parser, const char *wanted)
{
    return parser->token.kind == TOKEN_END || parser_unexpected(parser, wanted);
}

/* An option that holds one expression. */
static struct node *read_single(struct planner *planner, const char *option, const char *text,
                                enum conversion conversion)
{
    struct parser *parser = &planner->parser;
    parser_start(parser, option, text);
    const char *start = parser->token.text.data;
    struct node *node = parse_phrase(parser, PHRASE_ITEM);
    if (!node || !expect_end(parser, "an operator"))
        return nullptr;
    if (conversion != AS_TRUTH && node_is_constant(node) &&
        !refuse_bare_number(parser, start, planner->header.names))
        return nullptr;
    planner->graph->place = start;
    return graph_convert(planner->graph, node, conversion);
}

static const char *read_alias(struct planner *planner)
{
    struct parser *parser = &planner->parser;
    struct token first = parser->token;
    if (first.kind == TOKEN_END || first.kind == TOKEN_SIGN || first.kind == TOKEN_UNCLOSED)
        return parser_unexpected(parser, "a name");
    parser_advance(parser);
    return token_content(first, planner->arena).data;
}

static bool read_item(struct planner *planner, struct list *items)
{
    struct parser *parser = &planner->parser;
    struct token first = parser->token;
    struct item *item = arena_zeroed(&planner->scratch, 1, sizeof *item);
    if (!item || !(item->node = parse_phrase(parser, PHRASE_ITEM)))
        return false;
    bool may_be_number = items != &planner->keys && token_is(parser->token, "as");
    if (node_is_constant(item->node) && !may_be_number &&
        !refuse_bare_number(parser, first.text.data, planner->header.names))
        return false;
    if (planner->stage == STAGE_GROUPS &&
        (item->slot = planner_compile(planner, item->node)) == NO_SLOT)
        return false;

    struct span typed = parser_since(parser, first.text.data);
    bool is_alias = parser_accept(parser, "as");
    if (is_alias)
        item->name = read_alias(planner);
    else if (first.kind == TOKEN_QUOTED && typed.size == first.text.size)
        item->name = token_content(first, planner->arena).data;
    else
        item->name = arena_string(planner->arena, typed);
    return item->name && list_add(items, item) && scope_name_item(planner, item, is_alias);
}

static bool read_items(struct planner *planner, const char *option, struct names texts,
                       struct list *items)
{
    struct parser *parser = &planner->parser;
    for (size_t i = 0; i < texts.count; i++) {
        parser_start(parser, option, texts.items[i]);
        do {
            if (!read_item(planner, items))
                return false;
        } while (parser_accept(parser, ","));
        if (!expect_end(parser, "an operator, 'as' or ','"))
            return false;
    }
    return true;
}

static bool add_every_column(struct planner *planner, struct list *items)
{
    for (size_t i = 0; i < planner->header.names.count; i++) {
        struct item *item = arena_zeroed(&planner->scratch, 1, sizeof *item);
        if (!list_add(items, item) || !(item->node = scope_column(planner, i)))
            return false;
        item->name = item->node->column;
    }
    return true;
}

static bool move_pivot_key(struct planner *planner)
{
    const char *text = planner->query->pivot;
    if (!text)
        return true;

    /* In `-g 'lower(k) as k' --pivot k` the key is meant, not the column. */
    struct node *node = read_single(planner, "--pivot", text, AS_IS);
    void **keys = list_items(&planner->keys);
    size_t count = list_count(&planner->keys);
    for (size_t i = count; node && i-- > 0;) {
        struct item *key = keys[i];
        if (key->node == node || !strcmp(key->name, text)) {
            memmove(keys + i, keys + i + 1, (count - i - 1) * sizeof *keys);
            keys[count - 1] = key;
            return true;
        }
    }
    return node &&
           problem_at(&planner->graph->problem, text, "--pivot needs one of the keys of -g");
}

static bool read_filters(struct planner *planner)
{
    const struct query *query = planner->query;
    for (size_t i = 0; i < query->filters.count; i++) {
        struct node *filter = read_single(planner, "-w", query->filters.items[i], AS_TRUTH);
        planner->filter =
            i ? graph_binary(planner->graph, &operation_and, planner->filter, filter) : filter;
        if (!planner->filter)
            return false;
    }
    return true;
}

static bool add_best_rows(struct planner *planner)
{
    const struct query *query = planner->query;
    size_t count = list_count(&planner->selected);
    struct node **inputs = arena_zeroed(&planner->scratch, count + 1, sizeof(struct node *));
    if (!inputs)
        return false;
    inputs[0] = read_single(planner, "--by", query->by, AS_ORDERED);
    for (size_t i = 0; i < count; i++) {
        const struct item *item = list_items(&planner->selected)[i];
        inputs[i + 1] = item->node;
    }
    struct planned_state draft = {.inputs = inputs, .state.input_count = count + 1};
    draft.state.type = query->form == QUERY_TOP ? &state_top_rows : &state_bottom_rows;
    draft.state.parameter = value_number((int64_t)size_min(query->best_count, INT64_MAX), 0);
    return planner_add_state(planner, draft);
}

/* Whole rows come first, so that plan->columns is then the header in its own order. */
static bool read_row_options(struct planner *planner)
{
    const struct query *query = planner->query;
    struct list *whole = query->form == QUERY_DISTINCT ? &planner->keys : &planner->selected;
    if (takes_whole_rows(query) && !add_every_column(planner, whole))
        return false;
    struct names select = {query->select != nullptr, &query->select};
    return read_items(planner, "-g", query->groups, &planner->keys) && move_pivot_key(planner) &&
           read_items(planner, "--select", select, &planner->selected) && read_filters(planner) &&
           (!picks_best(query) || add_best_rows(planner));
}

/* Makes keys or selected cells the inputs of the group program, and perhaps result columns. */
static bool keep_items(struct planner *planner, const struct list *items, bool are_results)
{
    struct group_program *groups = &planner->plan->programs->groups;
    for (size_t i = 0; i < list_count(items); i++) {
        struct item *item = list_items(items)[i];
        item->node->is_kept = true;
        if (planner->query->form != QUERY_ROWS)
            item->slot = program_add_input(&groups->program, item->node);
        if (item->slot == NO_SLOT || (are_results && !list_add(&planner->results, item)))
            return false;
    }
    groups->kept_count = groups->program.count;
    return true;
}

static bool read_aggregates(struct planner *planner)
{
    const struct query *query = planner->query;
    if (query->form != QUERY_AGGREGATE || query->aggregates.count)
        return read_items(planner, "-a", query->aggregates, &planner->results);
    struct item *item = arena_zeroed(&planner->scratch, 1, sizeof *item);
    if (!list_add(&planner->results, item))
        return false;
    *item = (struct item){.node = planner_count_rows(planner), .name = "count()"};
    item->slot = planner_compile(planner, item->node);
    return item->slot != NO_SLOT && scope_name_item(planner, item, false);
}

static bool name_results(struct planner *planner, size_t key_count)
{
    size_t count = list_count(&planner->results);
    const char **names = arena_zeroed(planner->arena, count, sizeof *names);
    for (size_t i = 0; names && i < count; i++) {
        const struct item *item = list_items(&planner->results)[i];
        names[i] = item->name;
    }
    planner->plan->results = (struct result_columns){{count, names}, key_count};
    return names;
}

static bool read_group_options(struct planner *planner)
{
    const struct query *query = planner->query;
    struct group_program *groups = &planner->plan->programs->groups;
    bool prints_keys = query->form == QUERY_AGGREGATE || query->form == QUERY_DISTINCT;
    planner->stage = STAGE_GROUPS;
    if (!keep_items(planner, &planner->keys, prints_keys) ||
        !keep_items(planner, &planner->selected, true) || !read_aggregates(planner) ||
        !name_results(planner, prints_keys ? list_count(&planner->keys) : 0))
        return false;
    groups->having = NO_SLOT;
    if (query->having) {
        groups->having =
            planner_compile(planner, read_single(planner, "--having", query->having, AS_TRUTH));
        if (groups->having == NO_SLOT)
            return false;
    }
    return planner_read_sort(planner);
}

static void planner_release(struct planner *planner)
{
    struct list *lists[] = {&planner->columns, &planner->keys,   &planner->selected,
                            &planner->results, &planner->states, &planner->calls};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        buffer_release(&lists[i]->bytes);
    digest_set_release(&planner->aliases);
    digest_set_release(&planner->known_states);
    name_index_release(&planner->header);
    arena_release(&planner->scratch);
}

/* An empty plan with its calendar. */
static struct plan *plan_start(const struct query *query, const char *zone)
{
    struct plan *plan = memory_zeroed(1, sizeof *plan);
    if (!plan)
        return nullptr;
    plan->query = query;
    plan->is_mergeable = true;
    plan->programs = memory_zeroed(1, sizeof *plan->programs);
    if (plan->programs) {
        struct settings *settings = &plan->programs->graph.settings;
        *settings = (struct settings){calendar_new(zone, query->date_format), query->raw};
        if (settings->calendar)
            return plan;
    }
    plan_free(plan);
    return nullptr;
}

/* False after a failure, or with a problem left in the graph. */
static bool plan_fill(struct plan *plan, struct names header, bool allow_missing)
{
    struct graph *graph = &plan->programs->graph;
    struct planner planner = {.query = plan->query, .plan = plan, .graph = graph};
    planner.arena = &graph->arena;
    planner.allows_missing = allow_missing;
    planner.parser = (struct parser){.graph = graph, .scope = &planner.scope};
    planner.parser.parameters = plan->query->parameters;
    bool is_sound = check_options(&planner) && scope_init(&planner, header) &&
                    read_row_options(&planner) && read_group_options(&planner) &&
                    scope_add_twins(&planner) && planner_lay_out(&planner);
    planner_release(&planner);
    return is_sound;
}

struct plan *plan_new(const struct query *query, struct names header, bool allow_missing)
{
    struct plan *plan = plan_start(query, query->zone);
    if (!plan)
        return nullptr;
    if (plan_fill(plan, header, allow_missing) && !failed())
        return plan;
    problem_raise(&plan->programs->graph.problem);
    plan_free(plan);
    return nullptr;
}

void plan_free(struct plan *plan)
{
    if (plan && plan->programs) {
        program_release(&plan->programs->rows.program);
        program_release(&plan->programs->groups.program);
        graph_release(&plan->programs->graph);
        memory_free(plan->programs);
    }
    memory_free(plan);
}

bool query_fits(const void *query, struct names header)
{
    struct plan *plan = plan_start(query, nullptr);
    bool fits =
        !plan || plan_fill(plan, header, false) || !plan->programs->graph.problem.is_unknown_column;
    plan_free(plan);
    return fits;
}

struct demand plan_demand(const struct plan *plan, struct row_judge *judge)
{
    return (struct demand){
        .columns = plan->columns,
        .takes_whole_rows = takes_whole_rows(plan->query),
        .batch_rows = plan->batch_rows,
        .judge = judge,
        .may_match = plan->programs->rows.filter == NO_SLOT ? nullptr : programs_may_match,
        .filter = plan->programs,
    };
}
