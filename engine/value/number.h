/* Reading numbers from text and from binary floats. */
#pragma once

#include "engine/value/value.h"

#define LONGEST_MARKER 4

/* NA, null, \N and their like: missing where a number or date is needed, text elsewhere. */
bool text_is_marker(struct span text);

/* Any value as a number. Text is read in the notation that its flags give; a marker becomes
 * missing, and what is not a number becomes an error. */
struct value number_from_value(struct value value, struct arena *arena);

/* number_from_value() on `count` cells, at vector speed. Returns the KIND_BITs of the results. */
unsigned number_from_values(const struct value *cells, size_t count, struct value *results,
                            struct arena *arena);

/* Also reads a currency sign, (1.50), 1.50- and U+2212. */
struct value number_from_accounting(struct value value, struct arena *arena);

/* NOTATION_POINT or NOTATION_COMMA if this cell proves one, else NOTATION_UNSHOWN. */
enum notation number_notation_shown(struct span cell);

/* The shortest decimals that read back as the same floats, flagged VALUE_FLOAT and perhaps padded
 * with zeros to a common scale. NaN is missing; the infinities are the texts inf and -inf. The
 * floats need no alignment, and are followed by READ_SLACK. Returns the KIND_BITs of the results.
 */
unsigned number_from_doubles(const void *doubles, size_t count, struct value *results,
                             struct arena *arena);
unsigned number_from_floats(const void *floats, size_t count, struct value *results,
                            struct arena *arena);
