/* `groupx describe`: how each input will be read. The first rows go through the same source and
 * cursor as a query's, so the two cannot disagree. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/describe_column.h"
#include "cli/describe_partial.h"
#include "cli/options.h"
#include "cli/statistics.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/output/writer.h"
#include "formats/source.h"
#include "formats/stream/magic.h"

enum {
    SAMPLE_ROWS = 10000,
    SAMPLE_CELLS = 2'000'000, /* so that a very wide file is described as quickly */
    MEMORY_SHARE = 4,         /* for the reader, and for the table */
    REASON_SIZE = 1024,
};

/* The columns of the table. */
enum {
    SHOWN_NAME,
    SHOWN_HOLDS,
    SHOWN_MISSING,
    SHOWN_MARKERS,
    SHOWN_EXAMPLE,
    SHOWN_STORED, /* only where the format has types */
    SHOWN_COUNT,
};

/* What is found out about one input. */
struct sample {
    struct source *source;
    struct column_profile *profiles;
    struct demand demand;
    size_t rows;
    size_t most_rows;
    bool is_whole;

    struct row_judge judge;
    size_t bad_rows;
    char first_reason[REASON_SIZE];
};

static bool count_bad_row(struct row_judge *judge, const struct row_origin *origin,
                          const char *reason)
{
    struct sample *sample = CONTAINER_OF(judge, struct sample, judge);
    if (!sample->bad_rows++)
        snprintf(sample->first_reason, sizeof sample->first_reason, "line %" PRIu64 ": %s",
                 origin->line, reason);
    return true;
}

static void profile_batch(struct sample *sample, struct cursor *cursor, size_t count,
                          const struct calendar *calendar)
{
    struct value cells[BATCH_ROWS];
    struct arena scratch = {};
    for (size_t column = 0; column < sample->demand.columns.count && !failed(); column++) {
        struct vector vector = {.cells = cells};
        cursor->read(cursor, column, nullptr, count, &vector);
        vector_flatten(&vector, count);
        column_profile_add(&sample->profiles[column], cells, count, calendar, &scratch);
        arena_reset(&scratch);
    }
    arena_release(&scratch);
    sample->rows += count;
}

static bool read_sample(struct sample *sample, const struct options *options,
                        const struct calendar *calendar)
{
    struct source *source = sample->source;
    size_t width = source->header.count;
    sample->most_rows = size_min(SAMPLE_ROWS, SAMPLE_CELLS / size_max(width, 1));
    sample->judge.reject = count_bad_row;
    sample->demand = (struct demand){
        .columns = source->header,
        .batch_rows = size_min(BATCH_ROWS, sample->most_rows),
        .judge = &sample->judge,
        .is_survey = true,
    };
    sample->profiles = memory_zeroed(width, sizeof *sample->profiles);
    if (!sample->profiles || !source_match(source, &sample->demand, &options->read, 0))
        return false;
    struct cursor *cursor = source->reader(source);
    if (!cursor)
        return false;
    for (bool is_cut = false; !is_cut && !sample->is_whole && !failed();) {
        struct batch batch = {};
        sample->is_whole = !cursor->next(cursor, &batch);
        size_t count = size_min(batch.count, sample->most_rows - sample->rows);
        if (count)
            profile_batch(sample, cursor, count, calendar);
        is_cut = count < batch.count || sample->bad_rows >= SAMPLE_ROWS;
    }
    cursor->free(cursor);
    return !failed();
}

static void format_stream(const struct stream *stream, struct buffer *out)
{
    buffer_string(out, "file: ");
    buffer_append_safely(out, stream_name(stream));
    buffer_byte(out, '\n');
    if (stream_size(stream) != SIZE_UNKNOWN)
        buffer_printf(out, "size: %s\n", readable_size(stream_size(stream)).text);
    if (*stream_coding(stream))
        buffer_printf(out, "coding: %s\n", excerpt(span_of(stream_coding(stream))).text);
}

static void format_facts(const struct sample *sample, struct buffer *out)
{
    const struct source *source = sample->source;
    if (source->is_empty) {
        buffer_string(out, "format: empty\n");
        return;
    }
    source->describe(source, out);
    buffer_printf(out, "rows sampled: %zu%s\n", sample->rows, sample->is_whole ? " (all)" : "");
    if (sample->bad_rows) {
        buffer_printf(out, "bad rows: %zu, the first at ", sample->bad_rows);
        buffer_append_safely(out, sample->first_reason);
        buffer_byte(out, '\n');
    }
    buffer_byte(out, '\n');
}

/* A copy, for the sake of READ_SLACK. */
static struct value text_cell(struct span text, struct arena *arena)
{
    const char *copy = arena_string(arena, text);
    return value_text(copy, copy ? text.size : 0);
}

static void encode_column(const struct sample *sample, size_t column, struct sink *sink,
                          size_t width, struct buffer *out)
{
    const struct source *source = sample->source;
    const struct column_profile *profile = &sample->profiles[column];
    const char *stored = source->column_type ? source->column_type(source, column) : "";
    struct arena arena = {};
    struct buffer holds = {};
    column_profile_format(profile, &holds);
    struct value cells[SHOWN_COUNT] = {
        [SHOWN_NAME] = text_cell(span_of(source->header.items[column]), &arena),
        [SHOWN_HOLDS] = value_text(holds.data, holds.size),
        [SHOWN_MISSING] = value_number(profile->counts[CONTENT_MISSING], 0),
        [SHOWN_MARKERS] = value_number(profile->counts[CONTENT_MARKER], 0),
        [SHOWN_EXAMPLE] = value_text(profile->example, profile->example_size),
        [SHOWN_STORED] = text_cell(span_of(stored), &arena),
    };
    if (source->is_unreadable && source->is_unreadable[column]) {
        cells[SHOWN_HOLDS] = text_cell(span_of("cannot be read"), &arena);
        cells[SHOWN_MISSING] = cells[SHOWN_MARKERS] = value_missing();
    }
    struct vector vectors[SHOWN_COUNT];
    for (size_t i = 0; i < SHOWN_COUNT; i++)
        vectors[i] = (struct vector){.cells = &cells[i], .kinds = KIND_BIT(cells[i].kind)};
    sink->encode(sink, &(struct rows){1, width, vectors}, out);
    buffer_release(&holds);
    arena_release(&arena);
}

static bool write_columns(const struct sample *sample, struct target *target,
                          const struct options *options)
{
    static const char *const headings[SHOWN_COUNT] = {"column",  "holds",   "missing",
                                                      "markers", "example", "stored as"};
    size_t width = sample->source->column_type ? SHOWN_COUNT : SHOWN_STORED;
    struct result_columns columns = {{width, headings}, 1};
    struct write_options writing = {
        .temp_directory = options->temp_directory,
        .threads = 1,
        .memory = memory_available() / MEMORY_SHARE,
    };
    if (!writer_choose(&writing, "table", nullptr, target_is_terminal(target)))
        return false;
    struct sink *sink = writer_open(target, &columns, &writing);
    if (!sink)
        return false;
    struct buffer row = {};
    bool is_written = true;
    for (size_t i = 0; is_written && i < sample->source->header.count; i++) {
        row.size = 0;
        encode_column(sample, i, sink, width, &row);
        is_written = !failed() && sink->write(sink, buffer_span(&row));
    }
    is_written = is_written && sink->finish(sink);
    sink->free(sink);
    buffer_release(&row);
    return is_written;
}

/* Takes over the stream. */
static bool describe_rows(struct stream *stream, struct buffer *facts, struct target *target,
                          const struct options *options, const struct calendar *calendar)
{
    struct source_request request = {
        .options = &options->read,
        .guesses_title = true,
        .reader_memory = memory_available() / MEMORY_SHARE,
    };
    struct sample sample = {.source = source_over(stream, &request)};
    bool is_done =
        sample.source && (sample.source->is_empty || read_sample(&sample, options, calendar));
    if (is_done) {
        format_facts(&sample, facts);
        is_done = !failed() && target_write(target, buffer_span(facts)) &&
                  (sample.source->is_empty || write_columns(&sample, target, options));
    }
    source_close(sample.source);
    memory_free(sample.profiles);
    return is_done;
}

static bool describe_input(const char *path, bool is_first, struct target *target,
                           const struct options *options, const struct calendar *calendar)
{
    struct stream *stream = stream_open(path, &options->read);
    struct span head;
    if (!stream || !stream_peek(stream, MAGIC_SIZE, &head)) {
        stream_free(stream);
        return false;
    }
    struct buffer facts = {};
    buffer_string(&facts, is_first ? "" : "\n");
    format_stream(stream, &facts);
    bool is_done;
    if (magic_is_partial(head)) {
        is_done = describe_partials(stream, &facts) && target_write(target, buffer_span(&facts));
        stream_free(stream);
    } else {
        is_done = describe_rows(stream, &facts, target, options, calendar);
    }
    buffer_release(&facts);
    return is_done;
}

bool describe_run(const struct options *options)
{
    struct calendar *calendar = calendar_new(options->query.zone, options->query.date_format);
    if (!calendar)
        return false;
    struct target *target = target_open(nullptr);
    bool is_done = target != nullptr;
    struct names paths = options->paths;
    for (size_t i = 0; is_done && i < size_max(paths.count, 1); i++)
        is_done = describe_input(paths.count ? paths.items[i] : "-", !i, target, options, calendar);
    is_done = is_done && target_commit(target);
    target_free(target);
    calendar_free(calendar);
    return is_done;
}
