/* What a saved partial result says about itself. docs/gxp.md has the bytes. */
#pragma once

#include <stdatomic.h>

#include "engine/plan/query.h"

/* From `low` to `high`, both included; empty if `low` is the greater. */
struct interval {
    uint64_t low;
    uint64_t high;
};

/* Some or all of one job's result. Two holdings that overlap would count rows twice. */
struct holding {
    uint64_t job[2];        /* random */
    struct interval hashes; /* of the keys: less than all in a part */
    struct interval runs;   /* less than all in a kept run */
};

struct partial_header {
    struct query query; /* its --having and --sort count only for the states that they add */
    struct names columns;
    uint64_t input_count; /* every position's input is below it */
    uint64_t rows_read;
    uint64_t rows_kept;
    uint64_t rows_skipped;
    size_t holding_count;
    const struct holding *holdings;

    /* To write, the plan's own, so that a kept run tells of all that was read before it. */
    size_t key_count;
    const atomic_uchar *key_notations;
};

/* All of a new job. */
bool holding_new(struct holding *holding);

void partial_header_encode(const struct partial_header *header, struct buffer *out);

/* Only the query and its columns, which are the same in partials of one command. */
void partial_query_encode(const struct partial_header *header, struct buffer *out);

/* The header owns nothing outside `arena`. False if the bytes are damaged or memory failed. */
bool partial_header_decode(struct partial_header *header, struct span bytes, struct arena *arena);
