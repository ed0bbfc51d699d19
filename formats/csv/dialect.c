#include "formats/csv/dialect.h"

#include "formats/csv/scan.h"

/* Line ends are sought this many bytes at a time, so that the search for a kind which the file does
 * not use stops soon. */
#define SEARCH_WINDOW 256

struct dialect dialect_of(const struct read_options *options, char delimiter)
{
    struct dialect dialect = {.delimiter = delimiter, .quote = '"', .trims = !options->raw};
    if (options->comment)
        dialect.comment = span_of(options->comment);
    if (options->quoting == QUOTING_GIVEN)
        dialect.quote = options->quote;
    else if (delimiter == '\t')
        dialect.quotes = QUOTES_WHOLE_CELL;
    if (options->quoting == QUOTING_NONE || dialect.quote == delimiter) {
        dialect.quotes = QUOTES_LITERAL;
        dialect.quote = NO_MARK;
    }
    return dialect;
}

static bool starts_with(struct span text, struct span prefix)
{
    return text.size >= prefix.size && !memcmp(text.data, prefix.data, prefix.size);
}

bool dialect_is_comment(const struct dialect *dialect, struct span text)
{
    return dialect->comment.size && starts_with(text, dialect->comment);
}

bool dialect_is_blank(const struct dialect *dialect, struct span text)
{
    for (size_t i = 0; i < text.size && !is_line_end(text.data[i]); i++) {
        char byte = text.data[i];
        if (byte == dialect->delimiter ? !dialect->trims : !is_space_or_tab(byte))
            return false;
    }
    return true;
}

struct span without_padding(struct span text)
{
    while (text.size && is_space_or_tab(text.data[text.size - 1]))
        text.size--;
    while (text.size && is_space_or_tab(text.data[0]))
        text = (struct span){text.data + 1, text.size - 1};
    return text;
}

struct span without_byte_order_mark(struct span text)
{
    struct span mark = span_of(BYTE_ORDER_MARK);
    return starts_with(text, mark) ? span_between(text.data + mark.size, text.data + text.size)
                                   : text;
}

struct span dialect_decode(const struct dialect *dialect, struct span cell, struct arena *arena)
{
    char quote = dialect->quote;
    if (dialect->trims)
        cell = without_padding(cell);
    if (cell.size < 2 || cell.data[0] != quote || cell.data[cell.size - 1] != quote)
        return cell;
    struct span inner = {cell.data + 1, cell.size - 2};
    if (!memchr(inner.data, quote, inner.size))
        return inner;
    char *copy = arena_alloc(arena, inner.size);
    if (!copy)
        return cell;
    size_t size = 0;
    for (size_t i = 0; i < inner.size; i++) {
        copy[size++] = inner.data[i];
        if (inner.data[i] != quote)
            continue;
        i++;
        if (i == inner.size || inner.data[i] != quote)
            return cell; /* "this" and "that" is not one quotation */
    }
    return (struct span){copy, size};
}

const char *line_end(const char *at, const char *end)
{
    while (at < end) {
        size_t size = size_min((size_t)(end - at), SEARCH_WINDOW);
        const char *feed = memchr(at, '\n', size);
        const char *carriage = memchr(at, '\r', feed ? (size_t)(feed - at) : size);
        if (carriage || feed)
            return carriage ? carriage : feed;
        at += size;
    }
    return end;
}

const char *line_after(const char *at, const char *end)
{
    if (at == end)
        return end;
    return at + (end - at > 1 && at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

const char *line_start(const char *text, const char *at)
{
    while (at > text) {
        const char *from = at - size_min((size_t)(at - text), SEARCH_WINDOW);
        const char *feed = memrchr(from, '\n', (size_t)(at - from));
        const char *rest = feed ? feed : from;
        const char *carriage = memrchr(rest, '\r', (size_t)(at - rest));
        if (carriage || feed)
            return (carriage ? carriage : feed) + 1;
        at = from;
    }
    return text;
}

const char *line_before(const char *text, const char *at)
{
    bool is_pair = at - text > 1 && at[-2] == '\r' && at[-1] == '\n';
    return line_start(text, at - (is_pair ? 2 : 1));
}

uint64_t line_count(struct span text)
{
    static const struct dialect lines_only = {.delimiter = NO_MARK, .quote = NO_MARK};
    return KERNEL_PICK(csv_census)(text, &lines_only).lines;
}
