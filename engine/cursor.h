/* One thread's view of the input, whatever its format.
 *
 * The input is cut into pieces (a chunk of CSV, a row group), which the cursors of one job take
 * in turn. A cursor yields each of its pieces as one or more batches, in rising position. Columns
 * are read on demand, so a filter runs before the others are touched. */
#pragma once

#include "engine/batch.h"

struct batch {
    size_t count;             /* may be zero */
    struct position position; /* row i is at position.offset + i */
    const char *file;
    uint64_t piece;  /* when read in order: 0, 1, 2, ... across all inputs */
    bool ends_piece; /* every piece has such a batch, unless reading fails */
};

/* Where a row came from, for a message or --rejects. */
struct row_origin {
    struct position position;
    const char *file;
    uint64_t line;   /* from 1; the row's number in a binary file */
    struct span raw; /* as it stands in the file, without its line end; empty in a binary file */
};

/* Decides about a bad row, from any thread. True means: leave it out and go on. Otherwise the
 * failure is recorded at the row's position; the rows before it must still be delivered, since one
 * of them may be bad too. */
struct row_judge {
    bool (*reject)(struct row_judge *judge, const struct row_origin *origin, const char *reason);
};

struct cursor {
    /* False at the end of the input, or after a failure. Ends the life of the last batch's cells.
     */
    bool (*next)(struct cursor *cursor, struct batch *batch);

    /* Fills `out`, whose `cells` the caller provides, with one of the bound columns at the `count`
     * rising indexes in `rows`, or at 0..count-1 if `rows` is null. A column may be read again.
     * Cells are trimmed and unquoted but not normalised; --null texts are missing. */
    void (*read)(struct cursor *cursor, size_t column, const uint16_t *rows, size_t count,
                 struct vector *out);

    void (*locate)(struct cursor *cursor, size_t row, struct row_origin *origin);
    void (*free)(struct cursor *cursor);
};

/* What a format's statistics say about one column in a stretch of rows. */
struct column_range {
    struct value low; /* both are missing where they are not known */
    struct value high;
    bool may_be_missing;
    bool may_be_present;
};

/* What a job needs from its inputs. It outlives the cursors. */
struct demand {
    struct names columns;
    size_t batch_rows; /* at most BATCH_ROWS; fewer for very wide queries */
    struct row_judge *judge;
    bool takes_whole_rows; /* so an input with further columns would lose them */
    bool is_survey;        /* so a column that a format cannot read is no failure, but missing */

    /* False only if the filter surely keeps none of these rows; one range for each of `columns`.
     * null where there is no filter. */
    bool (*may_match)(const void *filter, const struct column_range *ranges);
    const void *filter;
};

/* Tells a header from a title line: whether the query finds all its columns among these names. */
struct header_test {
    bool (*fits)(const void *context, struct names header);
    const void *context;
};
