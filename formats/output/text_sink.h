/* What the text formats share: a head, rows that are encoded on their own, a tail, and compression.
 * A format embeds a text_sink as its first member and supplies encode(). */
#pragma once

#include "formats/output/writer.h"

struct text_sink {
    struct sink sink;
    struct target *target;
    const struct result_columns *columns;
    const struct write_options *options;
    struct buffer head; /* the format fills it; it is written just before the first row */
    const char *joint;  /* encode() puts it before every row, and it is dropped from the first */
    const char *tail;
    bool has_started;
    struct compressor compressor;
};

/* A zeroed block of `size` bytes that starts with a working text_sink; null on failure. */
void *text_sink_new(size_t size, struct target *target, const struct result_columns *columns,
                    const struct write_options *options);
void text_sink_free(struct sink *sink);

/* Ends an open function: the sink, or null after freeing it if anything has failed. */
struct sink *text_sink_ready(struct text_sink *text);

/* For a format with its own write() and finish(): it emits its bytes, and flushes after the last.
 */
bool text_sink_emit(struct text_sink *text, struct span bytes);
bool text_sink_flush(struct text_sink *text);

/* The text that a result shows for `cell`. It may live in `scratch`, until that is used again. */
static inline struct span cell_text(struct value cell, struct buffer *scratch)
{
    if (cell.kind == KIND_TEXT)
        return value_span(cell);
    scratch->size = 0;
    value_format(cell, scratch);
    return scratch->size ? buffer_span(scratch) : span_of("");
}
