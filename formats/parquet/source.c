/* A Parquet file as a source: what is settled before its readers start. */
#include "formats/source.h"

#include <inttypes.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/parquet/page.h"
#include "formats/parquet/reader.h"

struct parquet_source {
    struct source source;
    const struct read_options *options;
    struct parquet_file file;
    const char **types;
    struct calendar *calendar;
    struct parquet_scan scan;
};

static const struct parquet_source *parquet_of(const struct source *source)
{
    return CONTAINER_OF(source, const struct parquet_source, source);
}

/* Comparing numbers and dates with --null texts means printing each of them, so that is only done
 * where some text is like one. */
static struct names nulls_for(const struct parquet_field *field, struct names nulls)
{
    for (size_t i = 0; i < nulls.count; i++) {
        const char *text = nulls.items[i];
        bool is_like = field->meaning == MEANING_BOOLEAN
                           ? !strcmp(text, "true") || !strcmp(text, "false")
                           : strspn(text + (*text == '-'), "0123456789i");
        if (is_like || parquet_field_is_text(field) || field->meaning >= MEANING_UUID)
            return nulls;
    }
    return (struct names){};
}

static bool add_rule(struct parquet_source *parquet, size_t index)
{
    const struct parquet_field *field = &parquet->file.schema.fields[index];
    const struct read_options *options = parquet->options;
    struct parquet_scan *scan = &parquet->scan;
    if (field->meaning == MEANING_NESTED)
        return parquet_refuse(&parquet->file, field,
                              "is a list, map or struct, which groupx cannot read; name the "
                              "other columns in the query or with --select");
    if (field->is_utc && options->zone && !parquet->calendar) {
        parquet->calendar = calendar_new(options->zone, nullptr);
        if (!parquet->calendar)
            return false;
    }
    scan->slots[index] = scan->rule_count;
    scan->rules[scan->rule_count++] = (struct parquet_rule){
        .field = field,
        .nulls = nulls_for(field, options->nulls),
        .calendar = field->is_utc ? parquet->calendar : nullptr,
        .notation = !options->decimal         ? NOTATION_UNSHOWN
                    : options->decimal == ',' ? NOTATION_COMMA
                                              : NOTATION_POINT,
    };
    return true;
}

/* Goes by the first row group. It borrows `slots`, and leaves anything there. */
static bool find_unreadable(struct parquet_source *parquet, size_t *slots)
{
    const struct parquet_schema *schema = &parquet->file.schema;
    bool *marks = arena_alloc(&parquet->file.arena, schema->count * sizeof *marks);
    if (!marks)
        return false;
    parquet->source.is_unreadable = marks;
    for (size_t i = 0; i < schema->count; i++)
        slots[i] = schema->fields[i].meaning == MEANING_NESTED ? SIZE_MAX : i;
    struct parquet_walk walk;
    bool ok = parquet_walk_init(&walk, &parquet->file, slots, schema->count) &&
              parquet_walk_to_rows(&walk);
    for (size_t i = 0; ok && i < schema->count; i++)
        marks[i] = slots[i] == SIZE_MAX || walk.chunks[i].obstacle ||
                   !parquet_codec_is_supported(walk.chunks[i].codec);
    parquet_walk_release(&walk);
    return ok;
}

static bool source_bind(struct source *source, const struct demand *demand, const size_t *columns,
                        uint64_t input)
{
    struct parquet_source *parquet = CONTAINER_OF(source, struct parquet_source, source);
    struct parquet_scan *scan = &parquet->scan;
    struct arena *arena = &parquet->file.arena;
    size_t count = demand->columns.count;
    scan->demand = demand;
    scan->columns = columns;
    scan->input = input;
    scan->slots = arena_alloc(arena, source->header.count * sizeof *scan->slots);
    scan->rules = arena_alloc(arena, count * sizeof *scan->rules);
    scan->ranges = arena_alloc(arena, demand->may_match ? count * sizeof *scan->ranges : 0);
    if (!scan->slots || !scan->rules || !scan->ranges ||
        (demand->is_survey && !find_unreadable(parquet, scan->slots)))
        return false;
    for (size_t i = 0; i < source->header.count; i++)
        scan->slots[i] = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        bool is_new = columns[i] != COLUMN_ABSENT && scan->slots[columns[i]] == SIZE_MAX;
        if (is_new && demand->is_survey && source->is_unreadable[columns[i]])
            continue;
        if (is_new && !add_rule(parquet, columns[i]))
            return false;
    }
    size_t footprint;
    if (!parquet_scan_sample(scan, parquet->options->decimal, &footprint))
        return false;
    source->reader_footprint = size_max(source->reader_footprint, footprint);
    return parquet_walk_init(&scan->walk, &parquet->file, scan->slots, scan->rule_count);
}

static struct cursor *source_reader(struct source *source)
{
    return parquet_reader_new(&CONTAINER_OF(source, struct parquet_source, source)->scan);
}

static uint64_t source_piece_count(const struct source *source)
{
    return parquet_of(source)->scan.piece_count;
}

static size_t count_skipped(const struct parquet_scan *scan)
{
    struct parquet_walk walk;
    size_t skipped = 0;
    bool ok = parquet_walk_init(&walk, scan->file, scan->slots, scan->rule_count);
    while (ok && walk.taken < scan->file->row_group_count) {
        ok = parquet_walk_step(&walk);
        skipped += ok && walk.rows && !parquet_scan_may_match(scan, &walk);
    }
    parquet_walk_release(&walk);
    return skipped;
}

static void source_describe(const struct source *source, struct buffer *out)
{
    const struct parquet_source *parquet = parquet_of(source);
    const struct parquet_file *file = &parquet->file;
    buffer_printf(out, "format: Parquet\n");
    if (file->created_by)
        buffer_printf(out, "written by: %s\n", excerpt(span_of(file->created_by)).text);
    buffer_printf(out, "row groups: %zu, with %" PRIu64 " rows\n", file->row_group_count,
                  file->rows);
    if (parquet->scan.walk.chunks && parquet->scan.demand->may_match)
        buffer_printf(out, "row groups skipped: %zu\n", count_skipped(&parquet->scan));
}

static const char *source_column_type(const struct source *source, size_t column)
{
    return parquet_of(source)->types[column];
}

static void source_free(struct source *source)
{
    struct parquet_source *parquet = CONTAINER_OF(source, struct parquet_source, source);
    parquet_walk_release(&parquet->scan.walk);
    pthread_mutex_destroy(&parquet->scan.lock);
    if (parquet->calendar)
        calendar_free(parquet->calendar);
    parquet_file_release(&parquet->file);
    memory_free(parquet);
}

static bool list_columns(struct parquet_source *parquet)
{
    const struct parquet_schema *schema = &parquet->file.schema;
    struct arena *arena = &parquet->file.arena;
    const char **names = arena_alloc(arena, schema->count * sizeof *names);
    parquet->types = arena_alloc(arena, schema->count * sizeof *parquet->types);
    if (!names || !parquet->types)
        return false;
    for (size_t i = 0; i < schema->count; i++) {
        names[i] = schema->fields[i].name;
        parquet->types[i] = parquet_field_type(&schema->fields[i], arena);
        if (!parquet->types[i])
            return false;
    }
    parquet->source.header = (struct names){schema->count, names};
    parquet->source.is_empty = !schema->count;
    return true;
}

struct source *parquet_open(struct stream *stream, const struct source_request *request)
{
    uint64_t size;
    int descriptor = stream_spool(stream, &size);
    struct parquet_source *parquet = descriptor < 0 ? nullptr : memory_zeroed(1, sizeof *parquet);
    if (!parquet)
        return nullptr;
    parquet->source = (struct source){
        .bind = source_bind,
        .reader = source_reader,
        .piece_count = source_piece_count,
        .describe = source_describe,
        .column_type = source_column_type,
        .free = source_free,
    };
    parquet->options = request->options;
    parquet->scan = (struct parquet_scan){
        .file = &parquet->file,
        .reader_memory = request->reader_memory,
        .counts_progress = stream_is_plain_file(stream),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (parquet_file_init(&parquet->file, stream_name(stream), descriptor, size) &&
        list_columns(parquet))
        return &parquet->source;
    source_free(&parquet->source);
    return nullptr;
}
