/* A query as the user typed it. The strings belong to the caller and outlive the plan. */
#pragma once

#include "engine/batch.h"

#define NO_LIMIT UINT64_MAX

enum query_form {
    QUERY_AGGREGATE,
    QUERY_DISTINCT,
    QUERY_TOP,
    QUERY_BOTTOM,
    QUERY_ROWS, /* cat and partition: the rows themselves, with their keys */
};

struct query {
    enum query_form form;
    struct names groups; /* one item for each time the option was given */
    struct names aggregates;
    struct names filters;
    struct names parameters; /* NAME=VALUE */
    const char *by;
    const char *select;
    uint64_t best_count; /* N of --top or --bottom */
    const char *pivot;

    const char *zone;
    const char *date_format;
    bool rollup;
    bool byte_order;
    bool raw;             /* no Unicode normalisation */
    bool has_null_option; /* so markers need no note */

    /* These only shape the result, so `merge` may give its own. */
    const char *having;
    const char *sort;
    uint64_t limit;
};
