/* Turns whole records into batches of rows, and passes over the lines that are not rows.
 *
 * A batch ends before any record that is not plainly fine. When such a record comes first, libcsv
 * has the last word on it. Nothing here reports anything, so a stretch can be split twice. */
#pragma once

#include "formats/csv/layout.h"
#include "formats/csv/record.h"
#include "formats/csv/scan.h"

/* Up to eight bytes, to be compared with a word of text. */
struct pattern {
    uint64_t bytes;
    uint64_t mask;
};

/* What follows the last cell of a row: a line end, perhaps after more separators. */
struct row_ending {
    struct pattern pattern; /* of its last bytes */
    size_t size;
    size_t line_ends;
};

struct csv_rows {
    /* The last batch. */
    struct separators separators;
    uint32_t *firsts; /* for each row, the index of its start among the separators */
    size_t count;
    struct csv_record record; /* the last one that libcsv saw */

    const struct csv_layout *layout;
    size_t widest; /* cells beyond this must be empty */
    size_t most_rows;
    size_t capacity; /* of separators */
    size_t limit;    /* for the next scan */
    struct row_ending ending;
    struct pattern header_starts[2]; /* without and with a quote */
    bool starts_oddly[256];          /* by a line's first byte: it may not be a row */
};

enum stretch {
    STRETCH_ROWS, /* `count` of them, perhaps none */
    STRETCH_HEADER,
    STRETCH_BAD, /* one record; `record` says why */
    STRETCH_FAILED,
};

/* `rows` starts zeroed, and must be released even on failure. Its tables stay within `memory` bytes
 * if the width allows. */
bool csv_rows_init(struct csv_rows *rows, const struct csv_layout *layout, size_t most_rows,
                   size_t memory);
void csv_rows_release(struct csv_rows *rows);

/* Takes at least one record off the start of `text`, which ends with a line end. */
enum stretch csv_rows_split(struct csv_rows *rows, struct span *text, struct census census);

/* Reads a column of the last batch, with --null texts as missing. Returns the cells' KIND_BITs. */
unsigned csv_rows_read(const struct csv_rows *rows, struct column_request *request,
                       struct value *cells);
