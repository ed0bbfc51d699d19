/* One thread's cursor over a delimited file. */
#pragma once

#include "formats/csv/chain.h"
#include "formats/csv/rows.h"

/* What the readers of one file share. */
struct csv_binding {
    struct stream *stream;
    struct csv_chain chain;
    const struct demand *demand;
    const size_t *columns;
    uint8_t *notations; /* an enum notation for each of them */
    size_t table_memory;
    atomic_bool noted_header;
};

/* Sets up `rows` as every reader of this file does. */
bool csv_binding_init_rows(const struct csv_binding *binding, struct csv_rows *rows);

struct cursor *csv_reader_new(struct csv_binding *binding);
