#include "formats/output/writer.h"

#include <strings.h>

#include "engine/base/error.h"

/* A table's first rows, or the buffers of libxlsxwriter. */
#define WRITER_BUFFERS (1536 * KIB)

const struct output_format output_formats[] = {
    {"csv", "csv", csv_sink_open, FORMAT_READS_BACK},
    {"tsv", "tsv", tsv_sink_open, FORMAT_READS_BACK},
    {"json", "json", json_sink_open, FORMAT_NEEDS_NAMES},
    {"jsonl", "jsonl", jsonl_sink_open, FORMAT_NEEDS_NAMES},
    {"markdown", "md", markdown_sink_open, 0},
    {"table", nullptr, table_sink_open, 0},
    {"parquet", "parquet", parquet_sink_open,
     FORMAT_BINARY | FORMAT_NEEDS_NAMES | FORMAT_HOLDS_ROWS | FORMAT_READS_BACK},
    {"xlsx", "xlsx", xlsx_sink_open, FORMAT_BINARY},
    {},
};

static const char *const compression_endings[] = {[COMPRESSION_GZIP] = "gz",
                                                  [COMPRESSION_ZSTD] = "zst"};

/* Other names that people give to the files of a format. */
static const struct {
    const char *ending;
    const char *format;
} aliases[] = {{"ndjson", "jsonl"}, {"tab", "tsv"}, {"pq", "parquet"}, {"markdown", "markdown"}};

/* Files with these endings would not hold what their names promise. */
static const char *const foreign_endings[] = {"xz", "bz2", "zip", "lz4", "xls", "ods"};

/* Cuts the ending off `path`, if it has it. */
static bool take_ending(struct span *path, const char *ending)
{
    size_t size = strlen(ending);
    if (path->size <= size || path->data[path->size - size - 1] != '.' ||
        strncasecmp(path->data + path->size - size, ending, size) != 0)
        return false;
    path->size -= size + 1;
    return true;
}

static enum compression take_compression(struct span *path)
{
    for (enum compression kind = COMPRESSION_GZIP; kind <= COMPRESSION_ZSTD; kind++) {
        if (take_ending(path, compression_endings[kind]))
            return kind;
    }
    return COMPRESSION_NONE;
}

static const struct output_format *format_named(struct span name)
{
    for (const struct output_format *format = output_formats; format->name; format++) {
        if (span_equal(name, span_of(format->name)))
            return format;
    }
    return nullptr;
}

static const struct output_format *format_of_path(struct span path)
{
    for (const struct output_format *format = output_formats; format->name; format++) {
        if (format->ending && take_ending(&path, format->ending))
            return format;
    }
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (take_ending(&path, aliases[i].ending))
            return format_named(span_of(aliases[i].format));
    }
    return nullptr;
}

/* --to may carry a compression, as in csv.gz, for output that has no file name. */
static bool choose_by_name(struct write_options *options, const char *given)
{
    struct span name = span_of(given);
    enum compression compression = take_compression(&name);
    if (compression && options->compression && compression != options->compression)
        return fail(STATUS_USAGE, "--to %s contradicts the ending of --output", given);
    options->compression = compression ? compression : options->compression;
    options->format = format_named(name);
    if (options->format)
        return true;
    char known[KIB];
    char *end = known;
    for (const struct output_format *format = output_formats; format->name; format++)
        end = stpcpy(stpcpy(end, end == known ? "" : "|"), format->name);
    return fail(STATUS_USAGE, "--to takes %s, not '%s'", known, excerpt(span_of(given)).text);
}

static bool check_ending(struct span path)
{
    for (size_t i = 0; i < COUNT_OF(foreign_endings); i++) {
        if (take_ending(&path, foreign_endings[i]))
            return fail(STATUS_USAGE,
                        "cannot write .%s files; use .gz, .zst or .xlsx, or choose with --to",
                        foreign_endings[i]);
    }
    return true;
}

static bool check_choice(const struct write_options *options, bool is_terminal)
{
    const struct output_format *format = options->format;
    bool is_binary = format->traits & FORMAT_BINARY;
    if (options->chart && format->open != table_sink_open)
        return fail(STATUS_USAGE, "--chart needs --to table, not %s", format->name);
    if (options->no_header && (format->traits & FORMAT_NEEDS_NAMES))
        return fail(STATUS_USAGE, "--no-output-header cannot be used with %s", format->name);
    if (options->compression && is_binary)
        return fail(STATUS_USAGE, "%s is compressed already; leave out .%s", format->name,
                    compression_endings[options->compression]);
    if (is_terminal && (is_binary || options->compression))
        return fail(STATUS_USAGE, "binary output is not for a terminal; give --output");
    return true;
}

bool writer_choose(struct write_options *options, const char *name, const char *path,
                   bool is_terminal)
{
    struct span stem = span_of(path ? path : "");
    options->compression = take_compression(&stem);
    options->format = format_of_path(stem);
    if (name ? !choose_by_name(options, name) : !check_ending(stem))
        return false;
    if (!options->format)
        options->format = format_named(span_of(is_terminal || options->chart ? "table" : "csv"));
    return check_choice(options, is_terminal);
}

const char *writer_ending(const struct write_options *options, struct arena *arena)
{
    const char *ending = options->format->ending ? options->format->ending : "txt";
    if (!options->compression)
        return ending;
    return arena_printf(arena, "%s.%s", ending, compression_endings[options->compression]);
}

size_t writer_footprint(const struct write_options *options)
{
    size_t held = options->format->traits & FORMAT_HOLDS_ROWS ? options->memory : WRITER_BUFFERS;
    return held + (options->compression ? options->threads * COMPRESS_FOOTPRINT : 0);
}

struct sink *writer_open(struct target *target, const struct result_columns *columns,
                         const struct write_options *options)
{
    return options->format->open(target, columns, options);
}
