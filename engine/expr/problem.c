#include "engine/expr/problem.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/base/error.h"
#include "engine/value/text.h"

enum {
    SENTENCE_SIZE = 2048,
    SHOWN_BYTES = 60, /* on each side of the caret */
};

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Control characters become spaces, which keeps the caret in line. */
static void append_flat(struct buffer *out, const char *from, const char *to)
{
    for (; from < to; from++)
        buffer_byte(out, (unsigned char)*from < ' ' ? ' ' : *from);
}

static void append_caret(struct problem *problem, const char *place)
{
    struct buffer *out = &problem->message;
    const char *from = place - size_min((size_t)(place - problem->text), SHOWN_BYTES);
    const char *to = place + strnlen(place, SHOWN_BYTES);
    while (from < place && is_continuation(*from))
        from++;
    while (to > place && is_continuation(*to))
        to--;

    buffer_byte(out, '\n');
    size_t line = out->size;
    buffer_printf(out, "  %s %s", problem->option, from > problem->text ? "..." : "");
    append_flat(out, from, place);
    size_t width = out->data ? text_width((struct span){out->data + line, out->size - line}) : 0;
    append_flat(out, place, to);
    buffer_printf(out, "%s\n%*s^", *to ? "..." : "", (int)width, "");
}

void *problem_at(struct problem *problem, const char *place, const char *format, ...)
{
    if (problem->is_found)
        return nullptr;
    problem->is_found = true;
    char sentence[SENTENCE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    buffer_string(&problem->message, sentence);
    if (place)
        append_caret(problem, place);
    return nullptr;
}

void problem_raise(const struct problem *problem)
{
    if (problem->message.size)
        fail(STATUS_USAGE, "%.*s", (int)problem->message.size, problem->message.data);
}

void problem_release(struct problem *problem)
{
    buffer_release(&problem->message);
}
