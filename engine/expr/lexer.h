/* The words and signs of the query language. */
#pragma once

#include "engine/base/arena.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD, /* a name or a keyword */
    TOKEN_NUMBER,
    TOKEN_TEXT,      /* 'text' */
    TOKEN_QUOTED,    /* "name" */
    TOKEN_PARAMETER, /* :name */
    TOKEN_SIGN,      /* an operator, or any other character */
    TOKEN_UNCLOSED,  /* a quote without its partner */
};

struct token {
    enum token_kind kind;
    struct span text; /* as typed */
};

bool byte_is_space(char byte);

/* The first token at or after `text`, which ends with a NUL. */
struct token token_read(const char *text);

static inline const char *token_end(struct token token)
{
    return token.text.data + token.text.size;
}

/* Whether it is this sign, or this keyword in any case. */
bool token_is(struct token token, const char *spelling);
bool token_is_keyword(struct token token);

/* A NUL-terminated copy without the quotes; its `data` is null after a failure. */
struct span token_content(struct token token, struct arena *arena);
