/* What a column holds, judged from a sample of its cells by the readers that queries use. */
#pragma once

#include "engine/value/datetime.h"

/* Up to CONTENT_MARKER, from the most to the least usable. */
enum content {
    CONTENT_INTEGER,
    CONTENT_DECIMAL,
    CONTENT_FLOAT,
    CONTENT_AMOUNT, /* a number only to number(x) */
    CONTENT_UNCLEAR_NUMBER,
    CONTENT_DATE,
    CONTENT_TIME,
    CONTENT_UNCLEAR_DATE,
    CONTENT_BOOLEAN,
    CONTENT_TEXT,
    CONTENT_UNREADABLE,
    CONTENT_MARKER,
    CONTENT_MISSING,
    CONTENT_COUNT,
};

#define EXAMPLE_SIZE 40

/* Zeroed, it has seen no cell. */
struct column_profile {
    uint32_t counts[CONTENT_COUNT];
    uint8_t notation;        /* that its decimals are read in */
    uint8_t example_content; /* the least usable, since such a cell is what stops a query */
    uint8_t example_size;
    char example[EXAMPLE_SIZE + sizeof "..."];
};

void column_profile_add(struct column_profile *profile, const struct value *cells, size_t count,
                        const struct calendar *calendar, struct arena *scratch);

/* Appends a phrase such as "decimal (comma)" or "integer: 98, text: 2". */
void column_profile_format(const struct column_profile *profile, struct buffer *out);
