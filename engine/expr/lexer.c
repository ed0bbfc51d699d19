#include "engine/expr/lexer.h"

#include <strings.h>

#include "engine/value/digits.h"

static bool starts_word(char byte)
{
    return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' || (byte & 0x80);
}

bool byte_is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static const char *skip_word(const char *at)
{
    while (starts_word(*at) || is_digit(*at) || *at == '.')
        at++;
    return at;
}

static const char *skip_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

static const char *skip_number(const char *at)
{
    at = skip_digits(at);
    if (*at == '.')
        at = skip_digits(at + 1);
    if (*at != 'e' && *at != 'E')
        return at;
    const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
    return is_digit(*exponent) ? skip_digits(exponent) : at;
}

/* Past the closing quote, or null. A doubled quote stands for one. */
static const char *skip_quoted(const char *at)
{
    char quote = *at;
    do {
        at = strchr(at + 1, quote);
    } while (at && *++at == quote);
    return at;
}

static struct token token_of(enum token_kind kind, const char *start, const char *end)
{
    return (struct token){kind, {start, (size_t)(end - start)}};
}

struct token token_read(const char *text)
{
    static const char *const pairs[] = {"<=", ">=", "<>", "!=", "==", "||", "->"};
    while (byte_is_space(*text))
        text++;
    if (!*text)
        return token_of(TOKEN_END, text, text);
    if (starts_word(*text))
        return token_of(TOKEN_WORD, text, skip_word(text));
    if (is_digit(*text) || (*text == '.' && is_digit(text[1]))) {
        const char *end = skip_number(text);
        return starts_word(*end) ? token_of(TOKEN_WORD, text, skip_word(text))
                                 : token_of(TOKEN_NUMBER, text, end);
    }
    if (*text == '\'' || *text == '"') {
        const char *end = skip_quoted(text);
        if (!end)
            return token_of(TOKEN_UNCLOSED, text, text + strlen(text));
        return token_of(*text == '"' ? TOKEN_QUOTED : TOKEN_TEXT, text, end);
    }
    if (*text == ':' && skip_word(text + 1) > text + 1)
        return token_of(TOKEN_PARAMETER, text, skip_word(text + 1));
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (!strncmp(text, pairs[i], 2))
            return token_of(TOKEN_SIGN, text, text + 2);
    return token_of(TOKEN_SIGN, text, text + 1);
}

bool token_is(struct token token, const char *spelling)
{
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_SIGN) &&
           !strncasecmp(token.text.data, spelling, token.text.size) && !spelling[token.text.size];
}

bool token_is_keyword(struct token token)
{
    static const char *const keywords[] = {"and",  "or",   "not",  "in",      "between", "like",
                                           "is",   "null", "true", "false",   "case",    "when",
                                           "then", "else", "as",   "distinct"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (token_is(token, keywords[i]))
            return true;
    return false;
}

struct span token_content(struct token token, struct arena *arena)
{
    char *copy = arena_string(arena, token.text);
    if (!copy || (token.kind != TOKEN_TEXT && token.kind != TOKEN_QUOTED))
        return (struct span){copy, copy ? token.text.size : 0};
    size_t size = 0;
    for (size_t i = 1; i + 1 < token.text.size; i++) {
        copy[size++] = token.text.data[i];
        i += token.text.data[i] == token.text.data[0];
    }
    copy[size] = '\0';
    return (struct span){copy, size};
}
