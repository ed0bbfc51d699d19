/* Result formats. Adding one is one file and one row in writer.c. */
#pragma once

#include "engine/sink.h"
#include "formats/output/compress.h"
#include "formats/output/target.h"

struct write_options {
    const struct output_format *format;
    enum compression compression;
    bool no_header;
    bool chart;
    bool colour;
    bool copies_rows; /* they are data, so even a row of missing cells must read back as a row */
    bool uses_semicolons; /* in CSV */
    const char *temp_directory;
    size_t threads;
    size_t memory; /* what the writer should stay within, if the data allows */
};

enum format_trait {
    FORMAT_BINARY = 1,      /* it compresses itself, and is not for a terminal */
    FORMAT_NEEDS_NAMES = 2, /* its column names cannot be left out */
    FORMAT_HOLDS_ROWS = 4,  /* it uses `memory` */
    FORMAT_READS_BACK = 8,  /* it is an input format too */
};

struct output_format {
    const char *name;   /* for --to */
    const char *ending; /* of its files, without the dot; null if they have none */

    /* The sink borrows all three; finishing it does not commit the target. null on failure. */
    struct sink *(*open)(struct target *target, const struct result_columns *columns,
                         const struct write_options *options);
    unsigned traits;
};

/* The last row has no name. */
extern const struct output_format output_formats[];

/* Sets the format and compression from --to (or null) and the file's ending (or null), and refuses
 * the options already set that this format cannot honour. */
bool writer_choose(struct write_options *options, const char *name, const char *path,
                   bool is_terminal);

/* Such as "csv.gz", for a file in the chosen format. */
const char *writer_ending(const struct write_options *options, struct arena *arena);

/* Memory that the chosen writer may take, beside the stretches that it is handed. */
size_t writer_footprint(const struct write_options *options);

/* The format's sink, compressed as the options say. */
struct sink *writer_open(struct target *target, const struct result_columns *columns,
                         const struct write_options *options);

struct sink *parquet_sink_open(struct target *target, const struct result_columns *columns,
                               const struct write_options *options);
struct sink *csv_sink_open(struct target *target, const struct result_columns *columns,
                           const struct write_options *options);
struct sink *tsv_sink_open(struct target *target, const struct result_columns *columns,
                           const struct write_options *options);
struct sink *json_sink_open(struct target *target, const struct result_columns *columns,
                            const struct write_options *options);
struct sink *jsonl_sink_open(struct target *target, const struct result_columns *columns,
                             const struct write_options *options);
struct sink *markdown_sink_open(struct target *target, const struct result_columns *columns,
                                const struct write_options *options);
struct sink *table_sink_open(struct target *target, const struct result_columns *columns,
                             const struct write_options *options);
struct sink *xlsx_sink_open(struct target *target, const struct result_columns *columns,
                            const struct write_options *options);
