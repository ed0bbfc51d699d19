/* The one table of commands. Adding one is one file, one row and its bit in option_table.h. */
#pragma once

#include "cli/option_table.h"

struct options;

struct command {
    const char *name;  /* its word on the command line; "" for the one that needs none */
    const char *title; /* as in "groupx merge" */
    enum command_bit bit;
    const char *summary;
    const char *examples; /* indented lines */

    /* Runs with the memory limit already set. */
    bool (*run)(const struct options *options);
};

/* The first row is the command that needs no word; the last has no name. */
extern const struct command command_table[];

/* null if no command has this word. */
const struct command *command_named(const char *word);

/* The command word that `word` may be a slip for, or null. */
const char *command_nearest(const char *word);

bool group_run(const struct options *options);
bool merge_run(const struct options *options);
bool partition_run(const struct options *options);
bool cat_run(const struct options *options);
bool describe_run(const struct options *options);
