/* What is wrong with a query. It is kept apart from error.h, since a query is also tried against
 * lines that turn out not to be the header. Only the first problem is kept. */
#pragma once

#include "engine/base/buffer.h"

struct problem {
    const char *option; /* that is being read, such as "-a" */
    const char *text;   /* its argument */
    bool is_found;
    bool is_unknown_column;
    struct buffer message;
};

/* Shows the text with a caret under `place`, which points into it or is null. Returns null. */
PRINTF_LIKE(3)
void *problem_at(struct problem *problem, const char *place, const char *format, ...);

/* Turns the problem, if there is one, into the process's failure. */
void problem_raise(const struct problem *problem);
void problem_release(struct problem *problem);
