/* The arguments, checked and given their types. It borrows them and owns nothing. */
#pragma once

#include "cli/arguments.h"
#include "engine/plan/query.h"
#include "formats/read_options.h"

struct options {
    const struct arguments *arguments;
    struct names paths;

    /* The value of each option: null if it was not given, "" for a flag, the last of several. */
    const char *given[OPTION_COUNT];

    struct query query;
    struct read_options read;
    const char *temp_directory;

    bool skips_bad_rows;
    uint64_t max_errors; /* NO_LIMIT if not given */

    size_t memory;  /* these two have their defaults filled in */
    size_t threads; /* a job may use fewer */

    uint64_t buffer_rows; /* these four are zero if not given */
    uint64_t workers;
    uint64_t parts;
    uint64_t partitions;
};

/* Refuses, with STATUS_USAGE, a bad value and options that contradict each other or would have no
 * effect. */
bool options_interpret(struct options *options, struct arguments *arguments);

/* Splits at commas and trims spaces. False, without a failure of its own, if an item is empty. */
bool options_split(const char *list, struct names *names, struct arena *arena);
