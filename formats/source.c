#include "formats/source.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/names.h"
#include "formats/stream/magic.h"

/* Text and records are read a chunk at a time, so more memory than this is of no use to them. */
#define CHUNK_READER_MEMORY (2 * MIB)

struct format {
    bool (*fits)(struct span head, const struct read_options *options);
    struct source *(*open)(struct stream *stream, const struct source_request *request);
    size_t most_reader_memory;
};

static bool is_parquet(struct span head, const struct read_options *options)
{
    return magic_is_parquet(head, options->record != nullptr);
}

static bool is_records(struct span, const struct read_options *options)
{
    return options->record != nullptr;
}

static bool is_partial(struct span head, const struct read_options *)
{
    return magic_is_partial(head);
}

static struct source *refuse_partial(struct stream *stream, const struct source_request *)
{
    fail(STATUS_DATA, "%s: it is a partial result, not rows; finish it with `groupx merge`",
         stream_name(stream));
    return nullptr;
}

static const struct format *format_of(struct span head, const struct read_options *options)
{
    static const struct format formats[] = {
        {is_parquet, parquet_open, SIZE_MAX},
        {is_partial, refuse_partial, 0},
        {is_records, records_open, CHUNK_READER_MEMORY},
        {nullptr, csv_open, CHUNK_READER_MEMORY},
    };
    const struct format *format = formats;
    while (format->fits && !format->fits(head, options))
        format++;
    return format;
}

size_t source_reader_footprint(struct span head, const struct source_request *request)
{
    return size_min(request->reader_memory, format_of(head, request->options)->most_reader_memory);
}

struct source *source_open(const char *path, const struct source_request *request)
{
    return source_over(stream_open(path, request->options), request);
}

struct source *source_over(struct stream *stream, const struct source_request *request)
{
    struct span head;
    struct source *source = nullptr;
    size_t footprint = 0;
    if (stream && stream_peek(stream, MAGIC_SIZE, &head)) {
        footprint = source_reader_footprint(head, request);
        source = format_of(head, request->options)->open(stream, request);
    }
    if (!source) {
        stream_free(stream);
        return nullptr;
    }
    source->is_empty |= !head.size;
    source->stream = stream;
    source->reader_footprint = footprint;
    source->places = nullptr;
    return source;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    struct stream *stream = source->stream;
    size_t *places = source->places;
    source->free(source);
    memory_free(places);
    stream_free(stream);
}

/* Such a header is matched by place, which is the only way where names repeat or are blank. */
static bool is_same_header(struct names header, struct names columns)
{
    bool is_same = header.count == columns.count;
    for (size_t i = 0; is_same && i < header.count; i++)
        is_same = strcmp(header.items[i], columns.items[i]) == 0;
    return is_same;
}

static bool has_demanded_columns(const void *context, struct names header)
{
    const struct demand *demand = context;
    struct name_index index = {};
    bool has_all = name_index_init(&index, header);
    for (size_t i = 0, place; has_all && i < demand->columns.count; i++)
        has_all =
            name_index_find(&index, span_of(demand->columns.items[i]), &place) != NAME_UNKNOWN;
    name_index_release(&index);
    return has_all;
}

struct source_request source_later_request(const struct source_request *first,
                                           const struct demand *demand)
{
    struct source_request request = *first;
    request.header_test = (struct header_test){has_demanded_columns, demand};
    return request;
}

static bool fail_lacking(const struct source *source, struct span name)
{
    const char *file = stream_name(source->stream);
    const char *remedy = "--allow-missing-columns reads it as missing";
    const char *nearest = names_nearest(source->header, name);
    if (!nearest)
        return fail(STATUS_DATA, "%s: it has no column '%s'; %s", file, excerpt(name).text, remedy);
    return fail(STATUS_DATA, "%s: it has no column '%s' (the nearest is '%s'); %s", file,
                excerpt(name).text, excerpt(span_of(nearest)).text, remedy);
}

static bool find_places(struct source *source, struct names columns, bool allows_missing)
{
    struct name_index index = {};
    bool is_matched = name_index_init(&index, source->header);
    for (size_t i = 0; is_matched && i < columns.count; i++) {
        struct span name = span_of(columns.items[i]);
        enum name_match match = name_index_find(&index, name, &source->places[i]);
        if (match == NAME_DUPLICATED) {
            is_matched = fail(STATUS_DATA, "%s: it has several columns called '%s'; see --names",
                              stream_name(source->stream), excerpt(name).text);
        } else if (match == NAME_UNKNOWN) {
            source->places[i] = COLUMN_ABSENT;
            is_matched = allows_missing || fail_lacking(source, name);
        }
    }
    name_index_release(&index);
    return is_matched;
}

static bool check_none_is_lost(const struct source *source, size_t demanded)
{
    bool *is_taken = memory_zeroed(source->header.count, sizeof *is_taken);
    if (!is_taken)
        return false;
    for (size_t i = 0; i < demanded; i++) {
        if (source->places[i] != COLUMN_ABSENT)
            is_taken[source->places[i]] = true;
    }
    size_t lost = 0;
    while (lost < source->header.count && is_taken[lost])
        lost++;
    memory_free(is_taken);
    return lost == source->header.count ||
           fail(STATUS_DATA,
                "%s: its column '%s' is not in the first input and would be lost; name the columns "
                "to keep with --select",
                stream_name(source->stream), excerpt(span_of(source->header.items[lost])).text);
}

static bool match_columns(struct source *source, const struct demand *demand, bool allows_missing)
{
    if (!is_same_header(source->header, demand->columns))
        return find_places(source, demand->columns, allows_missing) &&
               (!demand->takes_whole_rows || check_none_is_lost(source, demand->columns.count));
    for (size_t i = 0; i < demand->columns.count; i++)
        source->places[i] = i;
    return true;
}

bool source_match(struct source *source, const struct demand *demand,
                  const struct read_options *options, uint64_t input)
{
    source->places = memory_zeroed(demand->columns.count, sizeof *source->places);
    return source->places && match_columns(source, demand, options->allow_missing_columns) &&
           source->bind(source, demand, source->places, input);
}
