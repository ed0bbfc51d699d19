/* The values of one page, in any encoding, a batch at a time. Nulls are not among them.
 *
 * They come out as an unaligned array of one of three forms: uint32_t for dictionary codes,
 * booleans and the 4-byte types; uint64_t for the 8-byte types; and for the rest, struct value
 * holding the bytes as text. */
#pragma once

#include "engine/value/value.h"
#include "formats/parquet/packing.h"
#include "formats/parquet/schema.h"

/* Zeroed is ready to start. */
struct parquet_decoder {
    const struct parquet_field *field;
    enum page_encoding encoding;
    struct reader in;
    bool is_ascii;         /* known of the last batch */
    uint32_t largest_code; /* of the last batch */
    union {
        struct hybrid_reader hybrid;
        struct {
            struct delta_reader numbers; /* or lengths */
            struct delta_reader prefixes;
        };
        size_t stream_index;
    };
    struct buffer bytes; /* values that had to be put together */
    size_t last_length;  /* of the last of those */
};

static inline bool parquet_encoding_has_codes(enum page_encoding encoding)
{
    return encoding == ENCODING_DICTIONARY || encoding == ENCODING_PLAIN_DICTIONARY;
}

/* The bytes that one value takes in the array, unless it is a code. */
size_t parquet_decoded_size(const struct parquet_field *field);

/* Borrows `page`. False if this encoding is unknown, or not one for the field's type. */
bool parquet_decoder_start(struct parquet_decoder *decoder, const struct parquet_field *field,
                           enum page_encoding encoding, struct span page);

/* The next `count` values, at most BATCH_ROWS: in the page itself where it has that form, else in
 * `scratch`, which has room for as many struct value. They live until the next call. null on
 * damage, which the caller reports, or for lack of memory. */
const void *parquet_decoder_read(struct parquet_decoder *decoder, size_t count, void *scratch);

void parquet_decoder_release(struct parquet_decoder *decoder);
