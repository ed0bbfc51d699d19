/* Splits one record into cells with libcsv: headers, samples, and whatever the scanner stops at. */
#pragma once

#include <csv.h>

#include "engine/base/buffer.h"
#include "formats/csv/dialect.h"

#define COLUMN_LIMIT 65536

enum quote_fault {
    QUOTE_FINE,
    QUOTE_UNCLOSED,
    QUOTE_THEN_TEXT,
};

/* A zeroed record is ready. What a parse finds lives until the next one. */
struct csv_record {
    size_t count;  /* of cells; after a fault, of those before the faulty one */
    size_t filled; /* up to the last one that is not empty */
    enum quote_fault fault;
    uint64_t lines; /* line ends within those cells */

    struct csv_parser parser;
    const struct dialect *dialect;
    size_t keep;
    struct buffer cells;
    struct arena arena;
};

/* `text` lacks its line end. Only the first `keep` cells are stored. False if memory fails. */
bool csv_record_parse(struct csv_record *record, const struct dialect *dialect, struct span text,
                      size_t keep);
void csv_record_release(struct csv_record *record);

/* A stored cell, NUL-terminated. */
static inline struct span csv_record_cell(const struct csv_record *record, size_t index)
{
    return ((const struct span *)(const void *)record->cells.data)[index];
}

/* Whether it has `width` cells, or more that are all empty. */
static inline bool csv_record_fits(const struct csv_record *record, size_t width)
{
    return !record->fault && record->count >= width && record->filled <= width;
}

/* What is wrong, and the option that mends it. */
const char *quote_fault_text(enum quote_fault fault);
