/* Finding where records start and end, exactly, without splitting them into cells.
 *
 * Only runs of an odd number of quotes matter, since "" is an empty cell or an escape and leaves
 * the state as it was. Inside quotes an odd run closes them. Outside, it opens them if it starts a
 * cell and is otherwise literal. So after an odd run in the middle of a cell, such as nearly every
 * closing quote and every inch mark, the text is outside quotes whatever came before. The state at
 * any place is therefore found by looking back, and seldom far.
 *
 * Text after a closing quote is a fault, but moves no boundary: the cell goes on unquoted. */
#pragma once

#include "formats/csv/dialect.h"

/* Whether a stretch ends inside quotes, by whether it starts inside them. */
struct quote_effect {
    bool from[2];
};

#define NO_QUOTE_EFFECT ((struct quote_effect){{false, true}})

/* `text` starts a line. */
struct quote_effect boundary_effect(const struct dialect *dialect, const char *text,
                                    const char *end);

/* In the rest, `text` starts a record. A comment line counts as one. */

/* The line end that ends the first record, or `end`. */
const char *boundary_record_end(const struct dialect *dialect, const char *text, const char *end);

/* The start of the record that holds the line that starts at `line`. */
const char *boundary_record_start(const struct dialect *dialect, const char *text,
                                  const char *line);

/* The start of the record before the one that starts at `record`, which is after `text`. */
const char *boundary_record_before(const struct dialect *dialect, const char *text,
                                   const char *record);
