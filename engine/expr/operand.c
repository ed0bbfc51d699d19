/* The parser's smallest parts: constants, names, calls, `case`, and names written without quotes.
 */
#include "engine/base/error.h"
#include "engine/expr/comparison.h"
#include "engine/expr/parser.h"
#include "engine/value/digits.h"
#include "engine/value/number.h"

/* A name typed in another Unicode form may take this many times the bytes. */
#define SPELLING_GROWTH 3

static bool is_bare_date(const char *text)
{
    for (const char *shape = "0000-00-00"; *shape; shape++, text++)
        if (*shape == '-' ? *text != '-' : !is_digit(*text))
            return false;
    return true;
}

static struct node *parse_number(struct parser *parser, struct token token)
{
    struct graph *graph = parser->graph;
    if (is_bare_date(token.text.data))
        return problem_at(&graph->problem, token.text.data,
                          "a date needs single quotes; to subtract, put spaces around the -");
    struct span digits = token_content(token, &graph->arena);
    struct value text = value_text(digits.data, digits.size);
    text.flags = NOTATION_POINT;
    return graph_constant(graph, number_from_value(text, &graph->arena), TYPE_NUMBER);
}

/* The last --param of a name counts, so the command line overrides a query file. */
static struct node *parse_parameter(struct parser *parser, struct token token)
{
    struct span name = {token.text.data + 1, token.text.size - 1};
    for (size_t i = parser->parameters.count; i-- > 0;) {
        const char *given = parser->parameters.items[i];
        if (!strncmp(given, name.data, name.size) && given[name.size] == '=')
            return graph_text(parser->graph, span_of(given + name.size + 1), TYPE_CELL);
    }
    return problem_at(&parser->graph->problem, token.text.data,
                      ":%s has no value; give it one with --param %s=VALUE", excerpt(name).text,
                      excerpt(name).text);
}

struct branch {
    struct node *condition;
    struct node *result;
};

/* Appends each `when ... then ...`. With a subject, a `when` gives a value that it may equal. */
static bool parse_branches(struct parser *parser, struct node *subject, struct buffer *branches)
{
    if (!parser_expect(parser, "when"))
        return false;
    do {
        struct branch branch = {parse_expression(parser), nullptr};
        if (subject)
            branch.condition = graph_compare(parser->graph, ORDER_EQUAL, subject, branch.condition);
        if (!branch.condition || !parser_expect(parser, "then"))
            return false;
        branch.result = parse_expression(parser);
        if (!branch.result || !buffer_reserve(branches, sizeof branch))
            return false;
        buffer_append(branches, &branch, sizeof branch);
    } while (parser_accept(parser, "when"));
    return true;
}

static struct node *parse_case(struct parser *parser)
{
    bool has_subject = !token_is(parser->token, "when");
    struct node *subject = has_subject ? parse_expression(parser) : nullptr;
    struct buffer list = {};
    struct node *result = nullptr;
    if ((subject || !has_subject) && parse_branches(parser, subject, &list))
        result =
            parser_accept(parser, "else") ? parse_expression(parser) : graph_null(parser->graph);
    if (result && !parser_expect(parser, "end"))
        result = nullptr;
    const struct branch *branches = (const void *)list.data;
    for (size_t i = list.size / sizeof *branches; result && i-- > 0;)
        result = graph_if(parser->graph, branches[i].condition, branches[i].result, result);
    buffer_release(&list);
    return result;
}

static struct node *build_call(struct graph *graph, const struct operation *function,
                               struct node *const *operands)
{
    return function->build ? function->build(graph, function, operands)
                           : graph_apply(graph, function, operands);
}

static void *wrong_arguments(struct graph *graph, const struct operation *function,
                             const char *place)
{
    return problem_at(&graph->problem, place, "wrong number of arguments; write %s",
                      function->usage);
}

static struct node *parse_function(struct parser *parser, const struct operation *function)
{
    struct graph *graph = parser->graph;
    const char *place = graph->place;
    struct node *operands[MOST_OPERANDS] = {};
    size_t count = 0;
    for (bool more = !token_is(parser->token, ")"); more; more = parser_accept(parser, ",")) {
        if (count == function->arity && function->is_chain) {
            operands[0] = build_call(graph, function, operands);
            count = 1;
        }
        if (count == function->arity)
            return wrong_arguments(graph, function, place);
        operands[count] =
            parse_phrase(parser, count ? PHRASE_LATER_ARGUMENT : PHRASE_FIRST_ARGUMENT);
        if (!operands[count++] || !operands[0])
            return nullptr;
    }
    if (!parser_expect(parser, ")"))
        return nullptr;
    if (count + 1 == function->arity && function->fallback) {
        enum type type = *function->fallback ? TYPE_TEXT : TYPE_NULL;
        operands[count] = graph_text(graph, span_of(function->fallback), type);
        if (!operands[count++])
            return nullptr;
    }
    if (count == 1 && function->is_chain)
        return operands[0];
    if (count != function->arity)
        return wrong_arguments(graph, function, place);
    graph->place = place;
    return build_call(graph, function, operands);
}

/* What follows `(`, `case` or `name(`. */
static struct node *parse_nested(struct parser *parser, struct token opening)
{
    if (token_is(opening, "case"))
        return parse_case(parser);
    if (token_is(opening, "(")) {
        struct node *inner = parse_expression(parser);
        return inner && parser_expect(parser, ")") ? inner : nullptr;
    }
    parser_advance(parser);
    const struct operation *function = function_find(opening.text);
    return function ? parse_function(parser, function) : parser->scope->call(parser, opening.text);
}

static bool starts_operand(const struct parser *parser, struct token token)
{
    if (token.kind == TOKEN_END || token.kind == TOKEN_UNCLOSED)
        return false;
    if (token.kind == TOKEN_SIGN)
        return token_is(token, "(");
    return !token_is_keyword(token) || token_is(token, "case") || token_is(token, "null") ||
           token_is(token, "true") || token_is(token, "false") ||
           parser->scope->knows(parser, token.text);
}

struct node *parse_operand(struct parser *parser)
{
    struct graph *graph = parser->graph;
    struct token token = parser->token;
    if (!starts_operand(parser, token))
        return parser_unexpected(parser, "a column, a value or a function");
    graph->place = token.text.data;
    parser_advance(parser);
    if (token_is(token, "(") || token_is(token, "case") ||
        (token.kind == TOKEN_WORD && token_is(parser->token, "("))) {
        struct node *nested = parser_descend(parser) ? parse_nested(parser, token) : nullptr;
        parser->depth--;
        return nested;
    }
    if (token.kind == TOKEN_NUMBER)
        return parse_number(parser, token);
    if (token.kind == TOKEN_PARAMETER)
        return parse_parameter(parser, token);
    if (token_is(token, "null"))
        return graph_null(graph);
    if (token_is(token, "true") || token_is(token, "false"))
        return graph_constant(graph, value_bool(token_is(token, "true")), TYPE_TRUTH);
    struct span content = token_content(token, &graph->arena);
    if (!content.data)
        return nullptr;
    return token.kind == TOKEN_TEXT ? graph_text(graph, content, TYPE_TEXT)
                                    : parser->scope->resolve(parser, content);
}

/* Whether a phrase could end just before `at`, and whether it would then be alone. */
static bool ends_phrase(const char *at, enum phrase phrase, bool *is_alone)
{
    if (*at && *at != ',' && *at != ')' && !byte_is_space(*at))
        return false;
    struct token next = token_read(at);
    *is_alone = phrase == PHRASE_ITEM || (phrase == PHRASE_FIRST_ARGUMENT && token_is(next, ")"));
    if (phrase != PHRASE_ITEM)
        return token_is(next, ",") || token_is(next, ")");
    return next.kind == TOKEN_END || token_is(next, ",") || token_is(next, "as") ||
           token_is(next, "asc") || token_is(next, "desc");
}

/* Among several arguments, a name needs no quotes only where it could be nothing else: round(x, 2)
 * must keep its meaning in a file that has a column named 2. */
static bool could_be_expression(const struct parser *parser)
{
    struct token token = parser->token;
    if (token.kind != TOKEN_WORD)
        return token.kind != TOKEN_SIGN || token_is(token, "(") || token_is(token, "-") ||
               token_is(token, "+");
    struct token next = token_read(token_end(token));
    if (token_is_keyword(token) || (token_is(next, "(") && next.text.data == token_end(token)))
        return true;
    return parser->scope->knows(parser, token.text) &&
           (next.kind != TOKEN_WORD || token_is_keyword(next));
}

bool parser_sees_name(const struct parser *parser, enum phrase phrase, struct span *name)
{
    const char *start = parser->token.text.data;
    if (parser->token.kind == TOKEN_TEXT || parser->token.kind == TOKEN_QUOTED)
        return false;
    size_t longest = SPELLING_GROWTH * parser->scope->longest_name;
    for (size_t size = 1; size <= longest && start[size - 1]; size++) {
        bool is_alone = false;
        *name = (struct span){start, size};
        if (!byte_is_space(start[size - 1]) && ends_phrase(start + size, phrase, &is_alone) &&
            parser->scope->knows(parser, *name))
            return is_alone || !could_be_expression(parser);
    }
    return false;
}

struct node *parse_phrase(struct parser *parser, enum phrase phrase)
{
    struct span name;
    parser->phrase = parser->token.text.data;
    if (!parser_sees_name(parser, phrase, &name))
        return parse_expression(parser);
    parser->graph->place = name.data;
    parser->token = (struct token){TOKEN_WORD, name};
    parser_advance(parser);
    return parser->scope->resolve(parser, name);
}
