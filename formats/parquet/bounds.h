/* The least and the greatest value of a chunk that is being written. */
#pragma once

#include "engine/value/value.h"
#include "formats/parquet/schema.h"

enum {
    BOUND_SIZE = 64, /* longer texts are cut, which keeps the footer small */
};

struct parquet_bound {
    size_t size; /* more than BOUND_SIZE if it was cut */
    char bytes[BOUND_SIZE + 1];
};

/* Zeroed, it has seen nothing. */
struct parquet_bounds {
    bool is_known;
    uint128 low_rank; /* ranks are ordered as their values are, though long texts may tie */
    uint128 high_rank;
    struct parquet_bound low;
    struct parquet_bound high;
};

/* The cells are as parquet_cast() leaves them. */
void parquet_bounds_add(struct parquet_bounds *bounds, const struct parquet_field *field,
                        const struct value *cells, size_t count);

/* Writes the fields of a Statistics struct that follow the count of nulls. */
void parquet_bounds_write(const struct parquet_bounds *bounds, const struct parquet_field *field,
                          struct thrift_writer *statistics);
