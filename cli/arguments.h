/* What the user typed, as data: a list of settings and a list of paths. It can be saved and built
 * again with arguments_add(), so no option ever passes through a shell. options.h interprets it.
 *
 * Call order: zero it and set `command`, then parse or add, then release. */
#pragma once

#include "cli/commands.h"
#include "engine/batch.h"

struct setting {
    enum option_id option;
    bool is_default;   /* from a query file: the command line overrides it */
    const char *value; /* "" for a flag */
};

struct arguments {
    const struct command *command;
    struct buffer settings; /* of struct setting, in the order typed */
    struct buffer paths;    /* of const char * */
    struct arena arena;     /* text read from files, and whatever options.h derives */
    bool is_task; /* of a cluster job, whose options were checked against each other already */
};

/* Reads a command line whose first word is passed over, and the files that --query-file and
 * --files-from name. Those two leave their contents, not themselves. Borrows the words. */
bool arguments_parse(struct arguments *arguments, int count, char **words);

/* Checks that the command takes the option and that it does not contradict an earlier value. Both
 * borrow their strings. */
bool arguments_add(struct arguments *arguments, struct setting setting);
bool arguments_add_path(struct arguments *arguments, const char *path);

const struct setting *arguments_settings(const struct arguments *arguments, size_t *count);
struct names arguments_paths(const struct arguments *arguments);

/* The text of a file, or of standard input for "-"; null on failure. */
char *arguments_read_text(const char *path, struct arena *arena);

void arguments_release(struct arguments *arguments);
