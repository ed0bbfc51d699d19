/* The work of one task on a cluster, as data. It is stored as hexadecimal digits, so nothing that
 * the user typed ever meets a shell or an engine's own syntax. */
#pragma once

#include "cli/arguments.h"
#include "cli/shares.h"
#include "spill/partial/header.h"

/* A task is started as `groupx ERRAND_WORD VERSION DIGITS`, where "-" for the digits means that
 * they are on standard input. This form never changes, so that any release can say which it is. */
#define ERRAND_WORD "--errand"
#define ERRAND_WORDS 4

struct errand {
    const struct command *command; /* grouping or merging; either way it makes a partial result */
    struct names options;          /* long names, */
    struct names values;           /* and the value of each */
    struct names paths;

    /* The rest is for tasks that share a file system with the job. Without a directory, the paths
     * are patterns, and the task plans the query from the files that it finds. */
    const char *directory;
    struct share share;
    struct names columns;
    struct holding holding;
};

/* Copies those of the user's settings that concern a task of the errand's command. */
bool errand_inherit(struct errand *errand, const struct arguments *arguments, struct arena *arena);

/* Adds a setting, after errand_inherit(). Borrows `value`, and does nothing if that is null. */
void errand_add(struct errand *errand, enum option_id option, const char *value);

/* Appends the digits, and leaves a NUL after them. */
bool errand_encode(const struct errand *errand, struct buffer *out);

/* The errand owns nothing outside `arena`. */
bool errand_decode(struct errand *errand, struct span digits, struct arena *arena);
