/* A Parquet file's top-level columns, and what their stored values mean. */
#pragma once

#include "engine/base/arena.h"
#include "formats/parquet/format.h"
#include "formats/parquet/thrift.h"

enum meaning {
    MEANING_NESTED, /* a list, map or struct, which has no cells */
    MEANING_BYTES,
    MEANING_STRING,
    MEANING_BOOLEAN,
    MEANING_INTEGER,
    MEANING_UNSIGNED,
    MEANING_DECIMAL,
    MEANING_FLOAT,
    MEANING_DATE,
    MEANING_TIME_OF_DAY,
    MEANING_TIMESTAMP,
    MEANING_UUID,
    MEANING_INTERVAL,
};

struct parquet_field {
    const char *name;
    enum meaning meaning;
    enum physical_type physical;
    uint32_t width;  /* of a plain value in bytes; zero for booleans and byte arrays */
    uint32_t leaves; /* the chunks that it has in each row group */
    uint32_t ticks;  /* in a second, for times */
    uint16_t scale;
    uint16_t precision;
    bool is_optional;
    bool is_utc;
    bool is_trimmed;     /* see PARQUET_TRIMMED_KEY */
    bool has_type_order; /* its statistics are ordered as its meaning is */
};

struct parquet_schema {
    struct parquet_field *fields;
    size_t count;
};

/* Whether values are handled as spans of bytes rather than as words of 4 or 8 bytes. */
static inline bool parquet_field_has_spans(const struct parquet_field *field)
{
    return field->physical == PHYSICAL_INT96 || field->physical >= PHYSICAL_BYTES;
}

/* Reads the footer's list of schema elements. Damage is left in `thrift` for the caller to report;
 * false is any other failure. */
bool parquet_schema_read(struct parquet_schema *schema, struct thrift *thrift,
                         enum thrift_type type, struct arena *arena);

/* Appends that list for optional flat columns. */
void parquet_schema_write(const struct parquet_schema *schema, struct thrift_writer *footer);

/* Such as "decimal(9,2)". null on failure. */
const char *parquet_field_type(const struct parquet_field *field, struct arena *arena);
