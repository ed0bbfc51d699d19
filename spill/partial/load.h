/* Loading saved partial results into a group-by. Each is checked to its end and copied into the
 * job's own tables or runs, so any number of them needs few descriptors, and pipes will do. */
#pragma once

#include "spill/groupby.h"
#include "spill/partial/container.h"
#include "spill/partial/ledger.h"

/* The streams of partials to merge, in input order. */
struct partial_streams {
    size_t count;

    /* From any thread. null on failure. */
    struct gxp_reader *(*open)(void *context, size_t index);

    /* May fail, as when the worker behind the stream did. */
    void (*close)(void *context, struct gxp_reader *reader);
    void *context;

    /* Optional: the first stream, opened already, and the header read from it. partials_load()
     * closes it in any case. */
    struct gxp_reader *first;
    const struct partial_header *first_header;
};

/* The plan of a saved query, which borrows the header. One that is no good is bad data in `name`.
 */
struct plan *partial_plan(const struct partial_header *header, const char *name);

/* Refuses a partial whose states are not those of the group-by's plan. */
bool partials_load(struct groupby *groupby, size_t threads, const struct partial_streams *streams,
                   struct ledger *ledger);
