/* A query checked against a header and ready to run. Threads share it.
 *
 *     input columns -> scan.h -> keys and states -> calls -> projection.h -> result columns */
#pragma once

#include <stdatomic.h>

#include "engine/aggregate/aggregate.h"
#include "engine/cursor.h"
#include "engine/plan/query.h"
#include "engine/sink.h"

struct plan_key {
    size_t input;   /* index into struct scanned's vectors */
    unsigned style; /* for key_encode(), which also normalises a bare column: once a group */
};

struct plan_order {
    size_t column; /* of the projection; past the result columns if it is only sorted by */
    bool descending;
};

struct plan {
    const struct query *query;
    struct names columns; /* that are read, as the header spells them */
    size_t batch_rows;

    /* In the order of -g, except that a --pivot key is moved to the end. */
    size_t key_count;
    const struct plan_key *keys;
    atomic_uchar *key_notations; /* these grow as rows are read; see key_notation.h */

    size_t state_count;
    const struct state *states;
    size_t state_size; /* of all a group's states; their offsets start at zero */

    size_t call_count;
    const struct call *calls;
    size_t finishing_size; /* state_size and all the calls' work areas */

    /* QUERY_ROWS: for each result column, its index into struct scanned's vectors. */
    const size_t *selected;

    /* The keys in the order of `keys`, then the -a items; or the selected cells. With --pivot these
     * are the columns before they are spread. */
    struct result_columns results;
    size_t projection_width; /* the result columns and those only sorted by */

    /* Empty with --pivot, whose columns are not known yet: see plan_order_pivot(). */
    size_t order_count;
    const struct plan_order *order;

    bool is_mergeable; /* false with a fold that declares no merge */

    /* The same text for plans whose partial results can be merged, however they were spelt. */
    const char *signature;

    struct plan_programs *programs; /* the expressions; private to this folder */
};

/* Fails with STATUS_USAGE. With `allow_missing`, a plain name that `header` lacks is taken as a
 * column of other inputs. Planning again with plan->columns as the header gives the same plan. */
struct plan *plan_new(const struct query *query, struct names header, bool allow_missing);
void plan_free(struct plan *plan);

/* A header_test whose context is the query. */
bool query_fits(const void *query, struct names header);

struct demand plan_demand(const struct plan *plan, struct row_judge *judge);

/* Resolves --sort against the spread columns of a pivot; null on failure. */
const struct plan_order *plan_order_pivot(const struct plan *plan, struct names columns,
                                          size_t *count, struct arena *arena);

/* Appends the query's part of --explain. */
void plan_explain(const struct plan *plan, struct buffer *out);
