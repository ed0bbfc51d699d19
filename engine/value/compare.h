/* Comparing values whose kinds the query does not fix. */
#pragma once

#include "engine/value/datetime.h"

/* Prepares a cell for min, max and their like. Text that is a number becomes one; markers and other
 * text stay text; text that would silently sort wrong ($9.00, 31.01.2026) becomes an error. */
struct value ordered_from_value(struct value value, struct arena *arena);

/* ordered_from_value() on `count` cells. Returns the KIND_BITs of the results. */
unsigned ordered_from_values(const struct value *cells, size_t count, struct value *results,
                             struct arena *arena);

/* Orders two prepared values that are not missing: numbers by value, times and ISO dates by time,
 * other text by bytes. Numbers come before everything else. Two spellings of one number or
 * time tie. */
int ordered_compare(struct value left, struct value right);

/* Whether a value is ordered as a time, and as which. Labels such as 2026-Q1 are ordered as text.
 */
bool ordered_time(struct value value, struct value *time);

/* Whether two cells have the same text, or are the same number without leading zeros. */
bool cells_equal(struct value left, struct value right, struct arena *arena);
