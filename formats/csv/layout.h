/* How one delimited file is laid out: its dialect, its columns and where its rows start. */
#pragma once

#include "formats/csv/dialect.h"
#include "formats/source.h"

/* The start of a file, from which its dialect and number notations are taken. */
#define SAMPLE_SIZE (64 * KIB)

struct csv_layout {
    const char *file;
    const struct read_options *options;
    struct dialect dialect;
    struct names columns;   /* none if the file is empty */
    struct span header;     /* as typed; empty if there is none */
    size_t unnamed_columns; /* after `columns`: the header's trailing separators */
    bool has_byte_order_mark;
    bool is_announced; /* by a line such as `sep=;` */
    uint64_t header_line;
    uint64_t offset; /* of the first row */
    uint64_t lines;  /* before it */
    struct arena arena;
};

/* Leaves the stream at the first row. Release the layout, which starts zeroed, even on failure. */
bool csv_layout_read(struct csv_layout *layout, struct stream *stream,
                     const struct source_request *request);
void csv_layout_release(struct csv_layout *layout);

/* Whether `text` starts with such a line again, as where files were joined. */
bool csv_layout_is_announced_again(const struct csv_layout *layout, struct span text);

/* Fails for a record at the start of `text` that is longer than the limit. */
bool csv_layout_refuse_record(const struct csv_layout *layout, struct span text, uint64_t line);
