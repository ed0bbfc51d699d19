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

ALWAYS_INLINE bool pattern_matches(struct pattern pattern, uint64_t word)
{
    return (word & pattern.mask) == pattern.bytes;
}

/* What follows the last cell of a row: a line end, perhaps after more separators. */
struct row_ending {
    struct pattern pattern; /* of its last bytes */
    size_t size;
    size_t line_ends;
};

/* Whether to outline the next batch rather than list its separators. Only the speed differs. */
struct outlining {
    size_t most_rows;  /* zero if it cannot pay */
    size_t least_size; /* of a row for which it pays */
    size_t row_size;   /* the mean in the last batch */
    size_t wait;       /* batches until it is tried again */
    size_t penalty;    /* the wait after its next failure */
};

struct csv_rows {
    /* The last batch. */
    struct separators separators;
    uint32_t *firsts;   /* for each row, the index of its start among the separators */
    uint64_t *outlines; /* as in a column_request */
    bool is_outlined;   /* those describe it, and not `firsts` */
    size_t count;
    struct csv_record record; /* the last one that libcsv saw */

    const struct csv_layout *layout;
    size_t widest; /* cells beyond this must be empty */
    size_t most_rows;
    size_t capacity; /* of separators */
    size_t limit;    /* for the next scan */
    struct outlining outlining;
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
 * if the width allows. `demanded` is how many columns will usually be read. */
bool csv_rows_init(struct csv_rows *rows, const struct csv_layout *layout, size_t most_rows,
                   size_t demanded, size_t memory);
void csv_rows_release(struct csv_rows *rows);

/* Takes at least one record off the start of `text`, which ends with a line end. */
enum stretch csv_rows_split(struct csv_rows *rows, struct span *text, struct census census);

/* Where a row of the last batch starts. */
const char *csv_rows_start(const struct csv_rows *rows, size_t row);

/* Reads a column of the last batch, with --null texts as missing. Returns the cells' KIND_BITs. */
unsigned csv_rows_read(const struct csv_rows *rows, struct column_request *request,
                       struct value *cells);

/* Whether the line at a listed start begins like no blank line, comment or header. */
bool csv_rows_starts_plainly(const struct csv_rows *rows, size_t index);

/* Makes a batch of up to `most` rows of the separators' text, which has no quotes. False if it had
 * to end before a line that is long, starts oddly, or lacks the expected cells or ending. */
KERNEL_DECLARE(bool, csv_outline, (struct csv_rows * rows, size_t most));
