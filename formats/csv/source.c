/* A delimited text file as a source. docs/csv.md gives the rules; the parts are:
 *
 *     layout, sniff     the dialect, the header and where the rows start
 *     chain, footer     chunks of bytes into pieces of whole records, on all threads
 *     rows, scan        pieces into batches, and batches into columns
 *     outline           a shortcut to batches, for short rows without quotes
 *     reader            the cursor, and the reports of bad rows */
#include "formats/source.h"

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "formats/csv/notation.h"
#include "formats/csv/sniff.h"

/* A file is cut at the edges of chunks, so each part gets at least this many. */
#define CHUNKS_PER_PART 16

struct csv_source {
    struct source source;
    struct csv_layout layout;
    struct csv_binding binding;
    size_t reader_memory;
    bool is_bound;
};

static struct csv_source *source_behind(const struct source *source)
{
    return CONTAINER_OF(source, struct csv_source, source);
}

/* Moves the stream, which is at the first row, to the range that this process reads. */
static bool enter_range(struct csv_source *csv, struct source_cut *start)
{
    const struct read_options *options = csv->layout.options;
    struct stream *stream = csv->binding.stream;
    uint64_t size;
    if (stream_spool(stream, &size) < 0)
        return false;
    if (options->range_start > start->offset) {
        if (!stream_skip(stream, options->range_start - start->offset))
            return false;
        *start = (struct source_cut){options->range_start, options->range_line};
    }
    csv->binding.chain.ends_file = options->range_end >= size;
    return stream_stop_at(stream, size_max(options->range_end, start->offset));
}

static bool source_bind(struct source *source, const struct demand *demand, const size_t *columns,
                        uint64_t input)
{
    struct csv_source *csv = source_behind(source);
    struct csv_binding *binding = &csv->binding;
    struct span sample;
    if (!stream_peek(binding->stream, SAMPLE_SIZE, &sample))
        return false;
    bool is_all = sample.size < SAMPLE_SIZE;
    size_t wanted = is_all ? sample.size + 1 : CHUNK_SIZE;
    binding->chain = (struct csv_chain){
        .layout = &csv->layout,
        .input = input,
        .chunk_size = size_min(wanted, size_max(csv->reader_memory / 2, 1)),
        .ends_file = true,
    };
    binding->table_memory = size_min(csv->reader_memory / 4, wanted * sizeof(uint32_t));
    binding->demand = demand;
    binding->columns = columns;
    binding->notations = arena_alloc(&csv->layout.arena, demand->columns.count + 1);
    struct source_cut start = {csv->layout.offset, csv->layout.lines};
    if (!binding->notations || !notation_detect(binding, sample, is_all) ||
        (csv->layout.options->has_range && sample.size && !enter_range(csv, &start)))
        return false;
    csv_chain_init(&binding->chain, start);
    csv->is_bound = true;
    return true;
}

static struct cursor *source_reader(struct source *source)
{
    return csv_reader_new(&source_behind(source)->binding);
}

static uint64_t source_piece_count(const struct source *source)
{
    return source_behind(source)->binding.chain.pieces;
}

/* Follows the chain through the file without splitting any row. Where a piece starts, a part can.
 */
static bool find_cuts(struct csv_chain *chain, int descriptor, size_t parts,
                      struct source_cut *cuts)
{
    struct csv_piece piece = {};
    struct chunk chunk = {.offset = cuts[0].offset};
    uint64_t share = (cuts[parts].offset - cuts[0].offset) / parts;
    size_t next = 1;
    while (next < parts) {
        char *room = csv_piece_room(chain, &piece);
        ssize_t size = room ? file_read_at(descriptor, room, chain->chunk_size, chunk.offset,
                                           chain->layout->file)
                            : -1;
        chunk.size = (size_t)size;
        if (size < 0 || !csv_chain_link(chain, &piece, &chunk) || failed())
            break;
        for (; next < parts && (!size || chain->start.offset >= cuts[0].offset + next * share);
             next++)
            cuts[next] = chain->start;
        chunk.index++;
        chunk.offset += chunk.size;
    }
    csv_piece_release(chain, &piece);
    return next == parts;
}

/* The lines before the end of the file are not counted, as no range starts there. */
static bool source_cut(struct source *source, size_t parts, struct source_cut *cuts)
{
    struct csv_source *csv = source_behind(source);
    uint64_t size;
    int descriptor = stream_spool(csv->binding.stream, &size);
    if (descriptor < 0)
        return false;
    cuts[0] = (struct source_cut){csv->layout.offset, csv->layout.lines};
    cuts[parts] = (struct source_cut){.offset = size};
    struct csv_chain chain = {
        .layout = &csv->layout,
        .chunk_size = size_min(CHUNK_SIZE, size / parts / CHUNKS_PER_PART + 1),
    };
    csv_chain_init(&chain, cuts[0]);
    bool found = find_cuts(&chain, descriptor, parts, cuts);
    csv_chain_release(&chain);
    return found;
}

static void source_describe(const struct source *source, struct buffer *out)
{
    const struct csv_layout *layout = &source_behind(source)->layout;
    const struct dialect *dialect = &layout->dialect;
    buffer_printf(out, "format: CSV\ndelimiter: %s\n", delimiter_name(dialect->delimiter).text);
    if (dialect->quotes == QUOTES_LITERAL)
        buffer_printf(out, "quote: none\n");
    else
        buffer_printf(out, "quote: %s%s\n", excerpt((struct span){&dialect->quote, 1}).text,
                      dialect->quotes == QUOTES_WHOLE_CELL ? " around whole cells only" : "");
    if (layout->has_byte_order_mark)
        buffer_printf(out, "byte-order mark: yes\n");
    if (layout->header.size)
        buffer_printf(out, "header: line %llu\n", (unsigned long long)layout->header_line);
    else
        buffer_printf(out, "header: none\n");
}

static void source_free(struct source *source)
{
    struct csv_source *csv = source_behind(source);
    if (csv->is_bound)
        csv_chain_release(&csv->binding.chain);
    csv_layout_release(&csv->layout);
    memory_free(csv);
}

struct source *csv_open(struct stream *stream, const struct source_request *request)
{
    struct csv_source *csv = memory_zeroed(1, sizeof *csv);
    if (!csv)
        return nullptr;
    csv->binding.stream = stream;
    csv->reader_memory = request->reader_memory ? request->reader_memory : SIZE_MAX;
    if (!csv_layout_read(&csv->layout, stream, request)) {
        source_free(&csv->source);
        return nullptr;
    }
    csv->source = (struct source){
        .header = csv->layout.columns,
        .is_empty = !csv->layout.columns.count,
        .bind = source_bind,
        .reader = source_reader,
        .piece_count = source_piece_count,
        .cut = stream_is_plain_file(stream) ? source_cut : nullptr,
        .describe = source_describe,
        .free = source_free,
    };
    return &csv->source;
}
