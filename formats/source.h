/* One opened input of one format. Adding a format is one source and one row in source.c.
 *
 * Call order: open, bind, then a reader for each thread that takes part. */
#pragma once

#include "engine/cursor.h"
#include "formats/stream/stream.h"

#define COLUMN_ABSENT SIZE_MAX

/* What a format needs to open an input. It outlives the source. */
struct source_request {
    const struct read_options *options;
    struct header_test header_test; /* `fits` is null where any header will do */
    size_t reader_memory;           /* what one reader should stay within, if the data allows */
    bool guesses_title; /* with no `fits`, passes over what seems a title instead of failing */
};

/* Where a plain file can be cut between rows. */
struct source_cut {
    uint64_t offset;
    uint64_t lines; /* before it */
};

/* A cursor over one source. Its batches number pieces 0, 1, 2, ... within that source. Before the
 * first next(), and after a batch that ends a piece, the caller may free it instead of going on. */
struct source {
    struct names header; /* if the input is empty, only what the options name */
    bool is_empty;       /* not even a header */

    /* `columns` gives, for each demanded column, its index in the header or COLUMN_ABSENT, which
     * reads as missing. It outlives the source. `input` goes into positions. */
    bool (*bind)(struct source *source, const struct demand *demand, const size_t *columns,
                 uint64_t input);

    /* From any thread. The cursor's next() is false when no piece is left to take. */
    struct cursor *(*reader)(struct source *source);

    /* After the last reader has ended: how many pieces there were. */
    uint64_t (*piece_count)(const struct source *source);

    /* Optional, before bind: fills cuts[0..parts] so as to share a plain file about evenly. */
    bool (*cut)(struct source *source, size_t parts, struct source_cut *cuts);

    /* Appends "name: value" lines on the format and dialect; once bound, also on what is skipped.
     */
    void (*describe)(const struct source *source, struct buffer *out);

    /* Optional: a column's stored type, for `describe`. */
    const char *(*column_type)(const struct source *source, size_t column);

    /* Optional, once bound for a survey: for each column, whether it cannot be read. */
    const bool *is_unreadable;

    void (*free)(struct source *source);

    /* Set by source_open() and source_match(); formats leave these alone. */
    struct stream *stream;
    size_t reader_footprint; /* but bind() may raise this, where the data demands more */
    size_t *places;
};

/* Opens `path` in the format that its content and the options call for. null on failure. */
struct source *source_open(const char *path, const struct source_request *request);
void source_close(struct source *source);

/* The same for a stream at its start, which it owns even if it fails. null is a failure. */
struct source *source_over(struct stream *stream, const struct source_request *request);

/* The memory that one reader takes for an input that starts with `head`. */
size_t source_reader_footprint(struct span head, const struct source_request *request);

/* The same request for an input after the first, whose header is the line that has the demanded
 * columns. It borrows `demand`. */
struct source_request source_later_request(const struct source_request *first,
                                           const struct demand *demand);

/* Matches the demanded columns with the header of a source that is not empty, and binds it. A
 * column that it lacks is a failure, or with --allow-missing-columns is COLUMN_ABSENT in `places`.
 */
bool source_match(struct source *source, const struct demand *demand,
                  const struct read_options *options, uint64_t input);

/* Each borrows the stream, which is at its start and outlives the source. null on failure. */
struct source *csv_open(struct stream *stream, const struct source_request *request);
struct source *parquet_open(struct stream *stream, const struct source_request *request);
struct source *records_open(struct stream *stream, const struct source_request *request);
