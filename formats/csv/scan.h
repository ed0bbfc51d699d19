/* The vector loops of the CSV reader. All text is followed by READ_SLACK. */
#pragma once

#include "engine/base/cpu.h"
#include "formats/csv/dialect.h"

/* What a stretch of text holds, so that later loops can leave out what it does not need. */
struct census {
    uint64_t lines;
    bool has_quotes;
    bool has_padding;
    bool has_returns;
    bool has_non_ascii;
};

KERNEL_DECLARE(struct census, csv_census, (struct span text, const struct dialect *dialect));

#define QUOTE_REACH 64

/* The size of `text` without some tail in which quotes only come in adjacent pairs. If what is left
 * has a quote, there is one among its last QUOTE_REACH bytes. */
KERNEL_DECLARE(size_t, csv_drop_even_quotes, (struct span text, char quote));

/* Entries of `starts` beyond the limit that a scan may write. */
#define SEPARATOR_SLACK 144

/* The delimiters and line ends outside quotes. Both bytes of a CRLF count. */
struct separators {
    const struct dialect *dialect;
    struct census census; /* of the text or more */
    struct span text;     /* starts a record and ends with a line end */

    /* starts[0] is zero, and starts[n] the offset just after the nth separator. */
    uint32_t *starts;
    size_t count;
    size_t line_ends;
    bool has_escapes; /* a quoted cell may hold quotes */

    /* Kept between scans: a space has stood before an opening quote, so more will. */
    bool has_spaced_quotes;
};

/* Fills in from `starts` on. Stops soon after `limit` separators, and at text after a closing
 * quote. It knows nothing of comments. */
KERNEL_DECLARE(void, csv_separate, (struct separators * found, size_t limit));

/* One column of some rows: cell i starts at starts[firsts[rows[i]] + column].
 *
 * Or the rows have outlines. Then row r starts at starts[r], and bit b of outlines[r] says whether
 * a cell starts at its byte b. Every bit beyond its line end is set. */
struct column_request {
    const struct separators *separators;
    const uint32_t *firsts;
    const uint64_t *outlines; /* or null */
    const uint16_t *rows;     /* null for 0, 1, 2, ... */
    size_t count;
    size_t column;
    enum notation notation;
    struct arena *arena; /* for cells with escapes */
};

/* Returns whether any cell is missing. */
KERNEL_DECLARE(bool, csv_read_column, (const struct column_request *request, struct value *cells));
