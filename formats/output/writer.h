/* Result formats. Adding one is one file and one row in writer.c. */
#pragma once

#include "engine/sink.h"
#include "formats/output/target.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
};

struct write_options {
    const struct output_format *format;
    enum compression compression;
    bool no_header;
    bool chart;
    bool colour;
    const char *temp_directory;
    size_t threads;
    size_t memory; /* what the writer should stay within, if the data allows */
};

struct output_format {
    const char *name;   /* for --to */
    const char *ending; /* of its files, without the dot */

    /* The sink borrows all three; finishing it does not commit the target. NULL on failure. */
    struct sink *(*open)(struct target *target, const struct result_columns *columns,
                         const struct write_options *options);
};

/* Sets the format and compression from --to (or NULL) and the file's ending (or NULL). */
bool writer_choose(struct write_options *options, const char *name, const char *path,
                   bool is_terminal);

/* The format's sink, compressed as the options say. */
struct sink *writer_open(struct target *target, const struct result_columns *columns,
                         const struct write_options *options);

struct sink *parquet_sink_open(struct target *target, const struct result_columns *columns,
                               const struct write_options *options);
