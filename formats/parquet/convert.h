/* From a column's stored values to the cells that the same rows would give as CSV. */
#pragma once

#include "engine/cursor.h"
#include "engine/value/datetime.h"
#include "formats/parquet/footer.h"

/* How one column is read. Threads share it. */
struct parquet_rule {
    const struct parquet_field *field;
    struct names nulls;              /* none where no --null text could match */
    const struct calendar *calendar; /* for timestamps in UTC, if --tz was given */
    enum notation notation;
};

static inline bool parquet_field_is_text(const struct parquet_field *field)
{
    return field->meaning == MEANING_BYTES || field->meaning == MEANING_STRING;
}

/* `values` are in decoder.h's form. Returns the KIND_BITs of the cells; with KIND_ERROR, a value
 * was beyond the limits on numbers. */
unsigned parquet_convert(const struct parquet_rule *rule, const void *values, size_t count,
                         struct value *cells, struct arena *arena);

/* What a chunk's statistics promise about its cells. */
struct column_range parquet_range(const struct parquet_rule *rule,
                                  const struct parquet_chunk *chunk, struct arena *arena);
