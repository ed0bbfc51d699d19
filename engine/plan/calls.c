/* Reading aggregate calls, and sharing states among them. */
#include "engine/aggregate/fold_state.h"
#include "engine/base/error.h"
#include "engine/expr/fold_build.h"
#include "engine/plan/planner.h"
#include "engine/value/number.h"

#define MOST_ARGUMENTS 2

/* A call as it is read. */
struct reading {
    const char *start;
    const struct aggregate *named;
    const struct aggregate *aggregate; /* another for count(), `distinct` and a fold with MERGE */
    struct node *arguments[MOST_ARGUMENTS];
    struct value parameter;
    bool has_parameter;
    struct node *filter;
    struct fold_parts fold;
};

static bool is_named(struct span name, const char *spelling)
{
    return token_is((struct token){TOKEN_WORD, name}, spelling);
}

bool is_aggregate_name(struct span name)
{
    struct value parameter = value_missing();
    return is_named(name, "fold") || aggregate_find(name, &parameter);
}

static size_t argument_count(const struct aggregate *aggregate)
{
    size_t count = 0;
    while (count < MOST_ARGUMENTS && aggregate->arguments[count] != ARGUMENT_NONE)
        count++;
    return count;
}

static bool wrong_arguments(struct planner *planner, const struct reading *reading)
{
    return problem_at(&planner->graph->problem, reading->start,
                      "wrong number of arguments; write %s", reading->named->usage);
}

/* count(), count(*) and count(1). */
static bool accept_no_argument(struct parser *parser)
{
    struct token token = parser->token;
    struct span name;
    if (token_is(token, ")"))
        return true;
    bool is_one = token.kind == TOKEN_NUMBER && span_equal(token.text, span_of("1")) &&
                  !parser_sees_name(parser, PHRASE_FIRST_ARGUMENT, &name);
    if ((!is_one && !token_is(token, "*")) || !token_is(token_read(token_end(token)), ")"))
        return false;
    parser_advance(parser);
    return true;
}

static bool read_distinct(struct planner *planner, struct reading *reading)
{
    struct parser *parser = &planner->parser;
    const char *place = parser->token.text.data;
    struct span name;
    if (!token_is(parser->token, "distinct") ||
        parser_sees_name(parser, PHRASE_FIRST_ARGUMENT, &name))
        return true;
    parser_advance(parser);
    reading->aggregate = reading->named->distinct;
    return reading->aggregate || problem_at(&planner->graph->problem, place,
                                            "%s() does not take 'distinct'", reading->named->name);
}

/* A --param is text, so it is tried as a number too. */
static bool check_parameter(struct planner *planner, struct reading *reading, const char *place)
{
    if (!reading->aggregate->check_parameter)
        return true;
    struct value number = number_from_value(reading->parameter, planner->arena);
    const char *wanted = reading->aggregate->check_parameter(&reading->parameter);
    if (wanted && value_is_number(number) && !reading->aggregate->check_parameter(&number)) {
        reading->parameter = number;
        return true;
    }
    return !wanted ||
           problem_at(&planner->graph->problem, place, "the last argument of %s must be %s",
                      reading->named->usage, wanted);
}

static bool read_parameter(struct planner *planner, struct reading *reading)
{
    struct parser *parser = &planner->parser;
    if (!parser_accept(parser, ","))
        return check_parameter(planner, reading, reading->start);
    if (!reading->aggregate->check_parameter || reading->parameter.kind)
        return wrong_arguments(planner, reading);
    const char *place = parser->token.text.data;
    const struct node *node = parse_expression(parser);
    if (!node)
        return false;
    if (!node_is_constant(node))
        return problem_at(&planner->graph->problem, place,
                          "the last argument of %s must be a constant", reading->named->usage);
    reading->parameter = node->constant;
    reading->has_parameter = true;
    if (token_is(parser->token, ","))
        return wrong_arguments(planner, reading);
    return check_parameter(planner, reading, place);
}

static bool read_arguments(struct planner *planner, struct reading *reading)
{
    struct parser *parser = &planner->parser;
    if (!strcmp(reading->named->name, "count") && accept_no_argument(parser)) {
        reading->aggregate = &aggregate_count_rows;
        return true;
    }
    if (!read_distinct(planner, reading))
        return false;
    for (size_t i = 0; i < argument_count(reading->aggregate); i++) {
        if (token_is(parser->token, ")"))
            return wrong_arguments(planner, reading);
        if (i && !parser_expect(parser, ","))
            return false;
        const char *start = parser->token.text.data;
        struct node *argument =
            parse_phrase(parser, i ? PHRASE_LATER_ARGUMENT : PHRASE_FIRST_ARGUMENT);
        if (!argument || (node_is_constant(argument) &&
                          !refuse_bare_number(parser, start, planner->header.names)))
            return false;
        reading->arguments[i] = argument;
    }
    return read_parameter(planner, reading);
}

static bool read_variable(struct planner *planner, enum fold_variable variable)
{
    struct parser *parser = &planner->parser;
    if (parser->token.kind != TOKEN_WORD || token_is_keyword(parser->token) ||
        (variable == FOLD_RIGHT && span_equal(parser->token.text, planner->variables[0])))
        return parser_unexpected(parser,
                                 "a new name, as in fold(0, acc -> acc + x, (l, r) -> l + r)");
    planner->variables[variable] = parser->token.text;
    parser_advance(parser);
    return true;
}

static bool read_merge(struct planner *planner, struct fold_parts *fold)
{
    struct parser *parser = &planner->parser;
    if (!parser_expect(parser, "(") || !read_variable(planner, FOLD_ACCUMULATOR) ||
        !parser_expect(parser, ",") || !read_variable(planner, FOLD_RIGHT) ||
        !parser_expect(parser, ")") || !parser_expect(parser, "->"))
        return false;
    const char *place = parser->token.text.data;
    fold->merge = parse_expression(parser);
    if (fold->merge && fold->merge->has_columns)
        return problem_at(&planner->graph->problem, place,
                          "the merge of a fold() joins two results, so it cannot use a column");
    return fold->merge;
}

static bool read_fold(struct planner *planner, struct reading *reading)
{
    struct parser *parser = &planner->parser;
    struct fold_parts *fold = &reading->fold;
    const char *place = parser->token.text.data;
    fold->start = parse_expression(parser);
    if (fold->start && !node_is_constant(fold->start))
        return problem_at(&planner->graph->problem, place,
                          "the start of a fold() must be a constant");
    if (!fold->start || !parser_expect(parser, ",") || !read_variable(planner, FOLD_ACCUMULATOR) ||
        !parser_expect(parser, "->"))
        return false;
    fold->step = parse_phrase(parser, PHRASE_LATER_ARGUMENT);
    if (!fold->step || (parser_accept(parser, ",") && !read_merge(planner, fold)))
        return false;
    reading->aggregate = fold->merge ? &aggregate_fold_merged : &aggregate_fold;
    memset(planner->variables, 0, sizeof planner->variables);
    return true;
}

static bool read_filter(struct parser *parser, struct reading *reading)
{
    if (!parser_accept(parser, "filter"))
        return true;
    if (!parser_expect(parser, "(") || !parser_expect(parser, "where"))
        return false;
    reading->filter =
        graph_convert(parser->graph, parse_phrase(parser, PHRASE_FIRST_ARGUMENT), AS_TRUTH);
    return reading->filter && parser_expect(parser, ")");
}

struct planned_state *planner_add_state(struct planner *planner, struct planned_state draft)
{
    size_t count = draft.state.input_count;
    digest_bytes(&draft.digest, span_of(draft.state.type->name));
    digest_value(&draft.digest, draft.state.parameter, &planner->graph->scratch);
    for (size_t i = 0; i < count; i++) {
        if (!draft.inputs[i])
            return nullptr;
        digest_join(&draft.digest, draft.inputs[i]->digest);
    }
    struct planned_state *state = digest_set_find(&planner->known_states, draft.digest);
    if (state)
        return state;
    state = arena_alloc(&planner->scratch, sizeof *state);
    struct node **inputs = arena_zeroed(&planner->scratch, count, sizeof(struct node *));
    if (!state || !inputs)
        return nullptr;
    for (size_t i = 0; i < count; i++)
        inputs[i] = draft.inputs[i];
    *state = draft;
    state->inputs = inputs;
    state->index = list_count(&planner->states);
    bool is_added =
        list_add(&planner->states, state) && digest_set_add(&planner->known_states, &state->digest);
    return is_added ? state : nullptr;
}

static struct planned_state *add_fold_state(struct planner *planner, struct reading *reading)
{
    struct fold_parts *parts = &reading->fold;
    parts->filter = reading->filter;
    struct planned_state draft = {.digest = parts->start->digest};
    digest_join(&draft.digest, parts->step->digest);
    if (parts->merge)
        digest_join(&draft.digest, parts->merge->digest);
    planner->plan->is_mergeable &= parts->merge != nullptr;

    struct buffer inputs = {};
    draft.state.type = reading->aggregate->state;
    draft.state.fold = fold_new(planner->graph, parts, &inputs);
    draft.state.input_count = inputs.size / sizeof(struct node *);
    draft.inputs = (void *)inputs.data;
    struct planned_state *state = draft.state.fold ? planner_add_state(planner, draft) : nullptr;
    buffer_release(&inputs);
    return state;
}

static struct planned_state *add_usual_state(struct planner *planner, struct reading *reading)
{
    static const enum conversion conversions[] = {
        [ARGUMENT_CELL] = AS_NORMAL,     [ARGUMENT_TYPED] = AS_IS,    [ARGUMENT_NUMBER] = AS_NUMBER,
        [ARGUMENT_ORDERED] = AS_ORDERED, [ARGUMENT_TRUTH] = AS_TRUTH,
    };
    struct graph *graph = planner->graph;
    if (reading->filter && reading->aggregate == &aggregate_count_rows) {
        reading->aggregate = reading->named;
        reading->arguments[0] = reading->filter;
    }
    const struct aggregate *aggregate = reading->aggregate;
    struct node *inputs[MOST_ARGUMENTS];
    struct planned_state draft = {.state.type = aggregate->state, .inputs = inputs};
    draft.state.input_count = argument_count(aggregate);
    draft.state.parameter = aggregate->shapes_state ? reading->parameter : value_missing();
    for (size_t i = 0; i < draft.state.input_count; i++) {
        inputs[i] =
            graph_convert(graph, reading->arguments[i], conversions[aggregate->arguments[i]]);
        if (reading->filter)
            inputs[i] = graph_if(graph, reading->filter, inputs[i], graph_null(graph));
    }
    draft.state.is_computed =
        reading->arguments[0] && reading->arguments[0]->operation != &operation_column;
    enum argument first = aggregate->arguments[0];
    if ((first == ARGUMENT_CELL || first == ARGUMENT_TYPED) && reading->arguments[0] &&
        reading->arguments[0]->operation == &operation_column)
        draft.watched = reading->arguments[0];
    return planner_add_state(planner, draft);
}

static enum type type_of_call(const struct reading *reading)
{
    const char *name = reading->named->name;
    if (reading->aggregate->arguments[0] == ARGUMENT_NUMBER || !strcmp(name, "count") ||
        !strcmp(name, "approx_distinct"))
        return TYPE_NUMBER;
    bool is_of_text = reading->arguments[0] && reading->arguments[0]->type == TYPE_TEXT;
    return is_of_text ? TYPE_TEXT : TYPE_CELL;
}

static struct node *add_call(struct planner *planner, struct reading *reading, struct span text)
{
    struct graph *graph = planner->graph;
    const struct planned_state *state =
        reading->fold.step ? add_fold_state(planner, reading) : add_usual_state(planner, reading);
    if (!state)
        return nullptr;
    struct node draft = {.digest = state->digest, .operation = &operation_call};
    digest_bytes(&draft.digest, span_of(reading->named->name));
    digest_value(&draft.digest, reading->parameter, &graph->scratch);
    if (reading->has_parameter && reading->parameter.kind == KIND_MISSING)
        digest_bytes(&draft.digest, span_of("empty"));
    struct node *known = digest_set_find(&graph->nodes, draft.digest);
    if (known)
        return known;
    draft.detail = (uint32_t)list_count(&planner->calls);
    draft.type = type_of_call(reading);
    draft.column =
        state->state.input_count ? state->inputs[state->state.input_count - 1]->column : nullptr;

    struct planned_call *call = arena_zeroed(&planner->scratch, 1, sizeof *call);
    if (!list_add(&planner->calls, call))
        return nullptr;
    call->state = state;
    call->call = (struct call){.aggregate = reading->aggregate, .parameter = reading->parameter};
    call->call.has_parameter = reading->has_parameter;
    call->call.text = arena_string(planner->arena, text);
    return call->call.text ? graph_intern(graph, draft) : nullptr;
}

struct node *planner_count_rows(struct planner *planner)
{
    struct reading reading = {.aggregate = &aggregate_count_rows};
    reading.named = aggregate_find(span_of("count"), &reading.parameter);
    return add_call(planner, &reading, span_of("count()"));
}

static void *report_unknown_function(struct graph *graph, struct span name)
{
    static const char *const others[] = {"fold", "filename"};
    struct buffer *list = &graph->scratch;
    list->size = 0;
    for (const struct aggregate *const *row = aggregates; *row; row++)
        buffer_append(list, &(*row)->name, sizeof(const char *));
    function_names(list);
    buffer_append(list, others, sizeof others);
    struct names names = {list->size / sizeof(const char *), (const void *)list->data};
    const char *nearest = names_nearest(names, name);
    return problem_at(&graph->problem, graph->place, "unknown function '%s'%s%s%s",
                      excerpt(name).text, nearest ? "; did you mean '" : "", nearest ? nearest : "",
                      nearest ? "'?" : "");
}

static void *report_misplaced(struct planner *planner, struct span name)
{
    struct problem *problem = &planner->graph->problem;
    if (planner->stage == STAGE_ARGUMENT)
        return problem_at(problem, name.data, "an aggregate cannot be used inside another");
    bool is_filter = !strcmp(problem->option, "-w");
    return problem_at(problem, name.data, "%s() is an aggregate, which cannot be used in %s%s",
                      excerpt(name).text, problem->option,
                      is_filter                        ? "; filter groups with --having"
                      : planner->stage == STAGE_GROUPS ? " with --top, --bottom or --distinct"
                                                       : "");
}

struct node *parse_call(struct parser *parser, struct span name)
{
    struct planner *planner = CONTAINER_OF(parser->scope, struct planner, scope);
    if (is_named(name, "filename")) {
        struct node draft = {.digest = digest_of("filename"), .operation = &operation_filename};
        draft.has_columns = true;
        return parser_expect(parser, ")") ? graph_intern(parser->graph, draft) : nullptr;
    }
    struct reading reading = {.start = name.data};
    bool is_fold = is_named(name, "fold");
    reading.named = is_fold ? &aggregate_fold : aggregate_find(name, &reading.parameter);
    reading.aggregate = reading.named;
    if (!reading.named)
        return report_unknown_function(parser->graph, name);
    if (planner->stage != STAGE_GROUPS || planner->query->form != QUERY_AGGREGATE)
        return report_misplaced(planner, name);

    planner->stage = STAGE_ARGUMENT;
    if (!(is_fold ? read_fold : read_arguments)(planner, &reading) || !parser_expect(parser, ")") ||
        !read_filter(parser, &reading))
        return nullptr;
    planner->stage = STAGE_GROUPS;
    parser->graph->place = reading.start;
    return add_call(planner, &reading, parser_since(parser, reading.start));
}
