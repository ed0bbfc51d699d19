/* Operators, from the loosest to the tightest. A chain of one level is a loop, not a recursion. */
#include "engine/expr/parser.h"

#include "engine/base/error.h"
#include "engine/expr/comparison.h"

enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT, /* and the comparisons */
    LEVEL_CONCATENATE,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
};

static const struct {
    const char *spelling;
    enum level level;
    const struct operation *operation;
} infixes[] = {
    {"or", LEVEL_OR, &operation_or},
    {"and", LEVEL_AND, &operation_and},
    {"||", LEVEL_CONCATENATE, &operation_concatenate},
    {"+", LEVEL_SUM, &operation_add},
    {"-", LEVEL_SUM, &operation_subtract},
    {"*", LEVEL_PRODUCT, &operation_multiply},
    {"/", LEVEL_PRODUCT, &operation_divide},
    {"%", LEVEL_PRODUCT, &operation_remainder},
};

static const struct {
    const char *spelling;
    unsigned orders;
} comparators[] = {
    {"=", ORDER_EQUAL},    {"==", ORDER_EQUAL},
    {"!=", ORDER_UNEQUAL}, {"<>", ORDER_UNEQUAL},
    {"<", ORDER_LESS},     {"<=", ORDER_LESS | ORDER_EQUAL},
    {">", ORDER_GREATER},  {">=", ORDER_GREATER | ORDER_EQUAL},
};

static struct node *parse_level(struct parser *parser, enum level level);

void parser_start(struct parser *parser, const char *option, const char *text)
{
    parser->graph->problem.option = option;
    parser->graph->problem.text = text;
    parser->token = token_read(text);
    parser->graph->place = parser->token.text.data;
    parser->last_end = text;
    parser->phrase = nullptr;
    parser->depth = 0;
}

void parser_advance(struct parser *parser)
{
    parser->last_end = token_end(parser->token);
    parser->token = token_read(parser->last_end);
}

bool parser_accept(struct parser *parser, const char *spelling)
{
    if (!token_is(parser->token, spelling))
        return false;
    parser_advance(parser);
    return true;
}

void *parser_unexpected(struct parser *parser, const char *wanted)
{
    struct problem *problem = &parser->graph->problem;
    struct token token = parser->token;
    if (token.kind == TOKEN_UNCLOSED)
        return problem_at(problem, token.text.data, "this quote is never closed");
    if (token.kind == TOKEN_END)
        return problem_at(problem, token.text.data, "expected %s, but the text ends", wanted);
    const char *quote = token.kind == TOKEN_TEXT || token.kind == TOKEN_QUOTED ? "" : "'";
    return problem_at(problem, token.text.data, "expected %s, not %s%s%s", wanted, quote,
                      excerpt(token.text).text, quote);
}

bool parser_expect(struct parser *parser, const char *spelling)
{
    if (parser_accept(parser, spelling))
        return true;
    const char *wanted = arena_printf(&parser->graph->arena, "'%s'", spelling);
    return wanted && parser_unexpected(parser, wanted);
}

struct span parser_since(const struct parser *parser, const char *start)
{
    return (struct span){start, (size_t)(parser->last_end - start)};
}

bool parser_descend(struct parser *parser)
{
    if (++parser->depth <= MOST_LEVELS)
        return true;
    return problem_at(&parser->graph->problem, parser->token.text.data,
                      "the expression is nested beyond the limit of %d levels", MOST_LEVELS);
}

/* The operand of a comparison. A constant that does not suit it is reported at its start. */
static struct node *parse_side(struct parser *parser)
{
    const char *start = parser->token.text.data;
    struct node *side = parse_level(parser, LEVEL_CONCATENATE);
    parser->graph->place = start;
    return side;
}

static struct node *parse_in(struct parser *parser, struct node *subject)
{
    if (!parser_expect(parser, "("))
        return nullptr;
    const char *start = parser->token.text.data;
    size_t entry = sizeof(struct node *);
    struct buffer items = {};
    struct node *item = nullptr;
    do {
        item = buffer_reserve(&items, entry) ? parse_side(parser) : nullptr;
        buffer_append(&items, &item, item ? entry : 0);
    } while (item && parser_accept(parser, ","));
    struct node *test = nullptr;
    parser->graph->place = start;
    if (item && parser_expect(parser, ")"))
        test = graph_in(parser->graph, subject, (void *)items.data, items.size / entry);
    buffer_release(&items);
    return test;
}

static struct node *parse_between(struct parser *parser, struct node *subject)
{
    struct graph *graph = parser->graph;
    struct node *low =
        graph_compare(graph, ORDER_GREATER | ORDER_EQUAL, subject, parse_side(parser));
    if (!low || !parser_expect(parser, "and"))
        return nullptr;
    struct node *high = graph_compare(graph, ORDER_LESS | ORDER_EQUAL, subject, parse_side(parser));
    return graph_binary(graph, &operation_and, low, high);
}

static struct node *parse_like(struct parser *parser, struct node *subject, bool ignores_case)
{
    struct graph *graph = parser->graph;
    struct node *operands[MOST_OPERANDS] = {subject, parse_side(parser)};
    if (!operands[1])
        return nullptr;
    operands[2] = parser_accept(parser, "escape") ? parse_side(parser) : graph_null(graph);
    for (size_t i = 0; ignores_case && i < MOST_OPERANDS; i++)
        operands[i] = graph_unary(graph, function_find(span_of("lower")), operands[i]);
    return graph_apply(graph, &operation_like, operands);
}

static struct node *negate_if(struct parser *parser, bool is_negated, struct node *test)
{
    return is_negated ? graph_unary(parser->graph, &operation_not, test) : test;
}

static struct node *parse_is(struct parser *parser, struct node *subject)
{
    bool is_negated = parser_accept(parser, "not");
    if (!parser_expect(parser, "null"))
        return nullptr;
    return negate_if(parser, is_negated, graph_unary(parser->graph, &operation_is_null, subject));
}

static struct node *parse_comparison(struct parser *parser)
{
    struct node *left = parse_level(parser, LEVEL_CONCATENATE);
    if (!left)
        return nullptr;
    for (size_t i = 0; i < COUNT_OF(comparators); i++)
        if (parser_accept(parser, comparators[i].spelling))
            return graph_compare(parser->graph, comparators[i].orders, left, parse_side(parser));
    if (parser_accept(parser, "is"))
        return parse_is(parser, left);
    bool is_negated = parser_accept(parser, "not");
    if (parser_accept(parser, "in")) {
        struct node *test = parser_descend(parser) ? parse_in(parser, left) : nullptr;
        parser->depth--;
        return negate_if(parser, is_negated, test);
    }
    if (parser_accept(parser, "between"))
        return negate_if(parser, is_negated, parse_between(parser, left));
    if (parser_accept(parser, "like"))
        return negate_if(parser, is_negated, parse_like(parser, left, false));
    if (parser_accept(parser, "ilike"))
        return negate_if(parser, is_negated, parse_like(parser, left, true));
    return is_negated ? parser_unexpected(parser, "'in', 'between' or 'like'") : left;
}

/* After a prefix operator. */
static struct node *parse_prefixed(struct parser *parser, enum level level,
                                   const struct operation *operation)
{
    struct node *operand = parser_descend(parser) ? parse_level(parser, level) : nullptr;
    parser->depth--;
    return graph_unary(parser->graph, operation, operand);
}

static const struct operation *accept_infix(struct parser *parser, enum level level)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (infixes[i].level == level && parser_accept(parser, infixes[i].spelling))
            return infixes[i].operation;
    return nullptr;
}

static struct node *parse_level(struct parser *parser, enum level level)
{
    if (level == LEVEL_NOT)
        return parser_accept(parser, "not") ? parse_prefixed(parser, level, &operation_not)
                                            : parse_comparison(parser);
    if (level == LEVEL_SIGN) {
        if (parser_accept(parser, "-"))
            return parse_prefixed(parser, level, &operation_negate);
        if (parser_accept(parser, "+"))
            return parse_prefixed(parser, level, &operation_to_number);
        return parse_operand(parser);
    }
    struct node *left = parse_level(parser, level + 1);
    const struct operation *operation = nullptr;
    while (left && (operation = accept_infix(parser, level))) {
        /* Converted here only so that a constant which does not suit is shown at its own place. */
        if (!graph_convert(parser->graph, left, operation->takes[0]))
            return nullptr;
        left = graph_binary(parser->graph, operation, left, parse_level(parser, level + 1));
    }
    return left;
}

struct node *parse_expression(struct parser *parser)
{
    return parse_level(parser, LEVEL_OR);
}
