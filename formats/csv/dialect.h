/* The rules of one delimited file, and what they make of single lines and cells.
 *
 * LF, CRLF and a lone CR each end a line. A record is a line, or several where a quoted cell holds
 * line ends. Functions that take `text` never look before it, and it must be a line's start. */
#pragma once

#include "engine/base/arena.h"
#include "formats/read_options.h"

/* Stands for a delimiter or quote that a file does not have: no line can hold it. */
#define NO_MARK '\n'

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum quote_rule {
    QUOTES_SPAN,       /* RFC 4180: they may hold delimiters and line ends */
    QUOTES_WHOLE_CELL, /* as in TSV: they only count around all of a cell */
    QUOTES_LITERAL,
};

struct dialect {
    char delimiter;
    char quote;
    enum quote_rule quotes;
    bool trims;
    struct span comment; /* empty if no line is a comment */
};

struct dialect dialect_of(const struct read_options *options, char delimiter);

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static inline bool is_space_or_tab(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline bool dialect_separates(const struct dialect *dialect, char byte)
{
    return byte == dialect->delimiter || is_line_end(byte);
}

/* Whether `byte` is trimmed from the ends of a cell. */
static inline bool dialect_pads(const struct dialect *dialect, char byte)
{
    return dialect->trims && is_space_or_tab(byte) && byte != dialect->delimiter;
}

/* Whether only padding lies between `at` and the separator before it. */
static inline bool dialect_starts_cell(const struct dialect *dialect, const char *text,
                                       const char *at)
{
    while (at > text && dialect_pads(dialect, at[-1]))
        at--;
    return at == text || dialect_separates(dialect, at[-1]);
}

/* These two look at the first line of `text` only. */
bool dialect_is_comment(const struct dialect *dialect, struct span text);
bool dialect_is_blank(const struct dialect *dialect, struct span text);

/* A well-formed cell without its padding and quotes. It borrows `cell` or lives in `arena`. */
struct span dialect_decode(const struct dialect *dialect, struct span cell, struct arena *arena);

struct span without_padding(struct span text);
struct span without_byte_order_mark(struct span text);

/* The first line end at or after `at`, or `end`. */
const char *line_end(const char *at, const char *end);

/* The start of the line after the one that ends at `at`. */
const char *line_after(const char *at, const char *end);

/* Just after the last line end before `at`, or `text`. */
const char *line_start(const char *text, const char *at);

/* The start of the line before the one that starts at `at`, which is after `text`. */
const char *line_before(const char *text, const char *at);

/* `text` is followed by READ_SLACK. */
uint64_t line_count(struct span text);
