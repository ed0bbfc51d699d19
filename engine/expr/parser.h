/* Reads expressions straight into the graph. What names mean, and aggregates, are left to a scope.
 * Functions that return a node return null after a problem or a failure. */
#pragma once

#include "engine/expr/graph.h"
#include "engine/expr/lexer.h"

#define MOST_LEVELS 200

struct parser;

struct scope {
    size_t longest_name; /* in bytes */
    bool (*knows)(const struct parser *parser, struct span name);

    /* Reports an unknown name at the graph's place. */
    struct node *(*resolve)(struct parser *parser, struct span name);

    /* For a name that is no function; the parser is past the opening parenthesis. */
    struct node *(*call)(struct parser *parser, struct span name);
};

struct parser {
    struct graph *graph;
    struct scope *scope;
    struct names parameters; /* NAME=VALUE */
    struct token token;      /* the next one */
    const char *last_end;    /* of the one before it */
    size_t depth;
    const char *phrase; /* where the innermost item or argument starts */
};

/* Turns to the argument of another option. */
void parser_start(struct parser *parser, const char *option, const char *text);

void parser_advance(struct parser *parser);
bool parser_accept(struct parser *parser, const char *spelling);
bool parser_expect(struct parser *parser, const char *spelling);

/* Reports that the next token is not what is `wanted`, and returns null. */
void *parser_unexpected(struct parser *parser, const char *wanted);

/* What was read since `start`. */
struct span parser_since(const struct parser *parser, const char *start);

struct node *parse_expression(struct parser *parser);

enum phrase {
    PHRASE_ITEM,           /* of a list; `as`, `asc` or `desc` may follow */
    PHRASE_FIRST_ARGUMENT, /* and so perhaps the only one */
    PHRASE_LATER_ARGUMENT,
};

/* Whether the phrase that comes next is, as a whole, a name that the scope knows. */
bool parser_sees_name(const struct parser *parser, enum phrase phrase, struct span *name);

/* Such a name, whatever characters it holds, or else an expression. */
struct node *parse_phrase(struct parser *parser, enum phrase phrase);

/* For the parser's own files. */
struct node *parse_operand(struct parser *parser);
bool parser_descend(struct parser *parser);
