/* Choosing the Parquet type of a result column, which takes having seen all its cells.
 *
 * Text counts as a number, date or timestamp only if that value prints as the very same text, so
 * such a cell can be held as a value and turned back should its column end up as text. */
#pragma once

#include "engine/value/value.h"
#include "formats/parquet/schema.h"

/* What a stretch of one column holds. Zeroed, it has seen nothing. */
struct parquet_profile {
    uint16_t seen; /* enum seen, which is private */
    uint8_t whole_digits;
    uint8_t scale;
    uint8_t written_scale; /* of the numbers that came as text */
};

/* Fills `values` with what the cells stand for, and returns true; or finds that the column can only
 * be text. Either way `profile`, which starts zeroed, says so. */
bool parquet_recognize(const struct value *cells, size_t count, struct value *values,
                       struct parquet_profile *profile, struct arena *arena);

/* Takes note of texts that are not UTF-8. */
void parquet_profile_check_texts(struct parquet_profile *profile, const struct value *texts,
                                 size_t count);

void parquet_profile_merge(struct parquet_profile *into, struct parquet_profile other);
struct parquet_field parquet_profile_field(struct parquet_profile profile, const char *name);

/* Changes recognised values or texts into what the field stores: text for a field that has spans,
 * else bits in `units`. Missing cells stay missing. */
void parquet_cast(const struct parquet_field *field, struct value *cells, size_t count,
                  struct arena *arena);
