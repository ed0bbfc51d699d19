/* A plan's expressions, ready to run. Private to this folder. */
#pragma once

#include <stdatomic.h>

#include "engine/expr/program.h"
#include "engine/plan/plan.h"

/* A vector in which a marker, such as NA, counts as text and so deserves a note. */
struct watch {
    uint32_t slot;
    uint32_t column;
    size_t step; /* that uses it; the program's count for a state */
};

/* A point at which rows leave: the filter, or what stands before an `and` in it. */
struct sieve {
    uint32_t slot;
    struct slots carried; /* of the steps up to it, the ones that are used afterwards */
};

/* More would seldom find rows to drop, and each has its list of slots. */
#define MOST_SIEVES 4

/* From input columns to keys and the states' inputs. A column's node has its index as `detail`. */
struct row_program {
    struct program program;
    uint32_t filter; /* its slot, or NO_SLOT. The steps before it compute nothing else */
    size_t sieve_count;
    struct sieve sieves[MOST_SIEVES];
    struct slots outputs;
    struct slots flat; /* the outputs that may not keep a dictionary */
    size_t watch_count;
    const struct watch *watches;
    atomic_bool *is_noted; /* for each column */
};

/* From keys and calls to result columns. A call's node has its index as `detail`. */
struct group_program {
    struct program program;
    size_t kept_count; /* the first steps are the keys, then any selected cells */
    uint32_t having;   /* its slot, or NO_SLOT */
    const uint32_t *columns;
    struct slots outputs; /* the same slots, in order */
};

struct plan_programs {
    struct graph graph;
    struct row_program rows;
    struct group_program groups;
    const char *const *key_names;
};

/* The `may_match` of a demand; `programs` is its filter. */
bool programs_may_match(const void *programs, const struct column_range *ranges);
