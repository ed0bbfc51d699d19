/* What a task writes to its standard output:
 *
 *     a greeting, "groupx VERSION answers\n"
 *     its partial result, unless it has none or leaves it in files
 *     its report, the report's size in four bytes, and an end mark
 *
 * Anything else there, such as a login message, shows at one end or the other. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/stats.h"
#include "engine/batch.h"

struct report {
    enum status status;
    const char *message;
    uint64_t counters[STAT_COUNT];
    bool has_plan;                /* false on a host whose files are all empty */
    const char *first_bad_row;    /* null if none was skipped */
    struct names unmatched;       /* patterns that found no file */
    struct names lacking_columns; /* that none of its files has */
    struct names notes;           /* a topic and a message in turn */
};

bool answer_greet(int descriptor);
bool answer_report(int descriptor, const struct report *report);

struct answer {
    const char *name; /* of the host or task */
    const char *path; /* null until the answer has come */
    bool has_greeted;
    bool is_whole; /* if not, the task never ran or did not reach its end */
    uint64_t partial_start;
    uint64_t partial_size;
    struct report report;
};

/* Reads the file at `answer->path`, and fails with the task's own failure if it had one. An answer
 * that is not whole is left for the caller to explain. */
bool answer_read(struct answer *answer, struct arena *arena);
