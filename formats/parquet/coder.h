/* Gives the distinct values of a chunk their dictionary codes, as long as that pays. Whether it
 * does depends on the values alone, never on how they are batched. */
#pragma once

#include "engine/value/value.h"
#include "formats/parquet/schema.h"

struct parquet_coder {
    const struct parquet_field *field;
    uint16_t *slots; /* a code plus one, or zero */
    unsigned slot_bits;
    struct coder_entry *entries;
    size_t count;
    size_t coded;        /* values so far */
    struct buffer plain; /* the entries, as a dictionary page holds them */
};

/* For chunks of at most `rows`. Release it even after a failure. */
bool parquet_coder_init(struct parquet_coder *coder, size_t rows);
void parquet_coder_release(struct parquet_coder *coder);

void parquet_coder_start(struct parquet_coder *coder, const struct parquet_field *field);

/* Puts the codes of the cells that are not missing at codes[coded] and onwards. The cells are as
 * parquet_cast() leaves them. False once the dictionary is too large, or on failure. */
bool parquet_coder_add(struct parquet_coder *coder, const struct value *cells, size_t count,
                       uint16_t *codes);

/* The entry with this code, as the cell that it came from. */
struct value parquet_coder_entry(const struct parquet_coder *coder, size_t code);
