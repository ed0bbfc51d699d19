#include "formats/parquet/chunk_writer.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <isa-l/crc.h>
#include <zstd.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/parquet/packing.h"

/* A page ends once its values take this much. Higher compresses a little better; lower stays in
 * cache, and lets a reader hold a page of each of many columns. */
#define PAGE_SIZE (128 * KIB)

enum {
    ZSTD_LEVEL = 1,
    HEADER_ROOM = 64,

    /* Values shorter than this gain mostly from the coding of their bytes. Seeking fewer matches
     * among them is a third quicker, and costs little room. */
    SHORT_VALUE_SIZE = 24,
    SHORT_VALUE_LEVEL = -4,

    /* Negative levels must be told to code bytes. zstd's name for this differs between releases. */
    CODES_LITERALS = 1,
};

bool chunk_writer_init(struct chunk_writer *writer, const struct parquet_staging *staging,
                       size_t rows)
{
    writer->feed.staging = staging;
    writer->levels = memory_alloc(rows * sizeof *writer->levels);
    writer->codes = memory_alloc(rows * sizeof *writer->codes);
    size_t zstd_size = ZSTD_estimateCCtxSize(ZSTD_LEVEL);
    writer->zstd = memory_alloc(zstd_size);
    return writer->levels && writer->codes && writer->zstd &&
           ZSTD_initStaticCCtx(writer->zstd, zstd_size) && parquet_coder_init(&writer->coder, rows);
}

void chunk_writer_release(struct chunk_writer *writer)
{
    buffer_release(&writer->out);
    parquet_coder_release(&writer->coder);
    memory_free(writer->levels);
    memory_free(writer->codes);
    buffer_release(&writer->values);
    buffer_release(&writer->page);
    memory_free(writer->zstd);
    parquet_feed_release(&writer->feed);
}

static void put_header(struct chunk_writer *writer, enum page_type type, size_t count, size_t size,
                       struct span stored)
{
    struct thrift_writer header = {.out = &writer->out};
    thrift_put_i32(&header, HEADER_TYPE, (int32_t)type);
    thrift_put_i32(&header, HEADER_SIZE, (int32_t)size);
    thrift_put_i32(&header, HEADER_STORED_SIZE, (int32_t)stored.size);
    thrift_put_i32(&header, HEADER_CHECKSUM,
                   (int32_t)crc32_gzip_refl(0, (const uint8_t *)stored.data, stored.size));
    bool is_data = type == PAGE_DATA;
    struct thrift_writer inner =
        thrift_put_struct(&header, is_data ? HEADER_DATA : HEADER_DICTIONARY);
    thrift_put_i32(&inner, DATA_VALUES, (int32_t)count);
    thrift_put_i32(&inner, DATA_ENCODING,
                   is_data ? (int32_t)writer->summary->encoding : ENCODING_PLAIN);
    if (is_data) {
        thrift_put_i32(&inner, DATA_LEVEL_ENCODING, ENCODING_RLE);
        thrift_put_i32(&inner, DATA_REPETITION_ENCODING, ENCODING_RLE);
    }
    thrift_put_stop(&inner);
    thrift_put_stop(&header);
}

static size_t compress_page(ZSTD_CCtx *zstd, char *to, size_t room, struct span content,
                            size_t count)
{
    bool are_short = content.size < count * SHORT_VALUE_SIZE;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
                           are_short ? SHORT_VALUE_LEVEL : ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, are_short ? ZSTD_MINMATCH_MAX : 0);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, CODES_LITERALS);
    return ZSTD_compress2(zstd, to, room, content.data, content.size);
}

static bool put_page(struct chunk_writer *writer, enum page_type type, size_t count,
                     struct span content)
{
    size_t room = ZSTD_compressBound(content.size);
    char *to = buffer_reserve(&writer->out, HEADER_ROOM + room);
    if (!to || failed())
        return false;
    /* The header comes first, but holds the size and checksum of what follows it. */
    to += HEADER_ROOM;
    size_t size = compress_page(writer->zstd, to, room, content, count);
    if (ZSTD_isError(size))
        return fail(STATUS_SYSTEM, "cannot compress a Parquet page: %s", ZSTD_getErrorName(size));
    size_t start = writer->out.size;
    put_header(writer, type, count, content.size, (struct span){to, size});
    size_t header_size = writer->out.size - start;
    memmove(writer->out.data + writer->out.size, to, size);
    writer->out.size += size;
    writer->summary->size += header_size + content.size;
    writer->summary->stored_size += header_size + size;
    return !failed() && writer->page_added(writer);
}

static void start_data_page(struct chunk_writer *writer)
{
    struct buffer *page = &writer->page;
    page->size = 0;
    if (!buffer_reserve(page, PARQUET_LENGTH_SIZE))
        return;
    page->size = PARQUET_LENGTH_SIZE;
    hybrid_write(writer->levels, writer->page_rows, 1, page);
    store32(page->data, (uint32_t)(page->size - PARQUET_LENGTH_SIZE));
}

static bool end_data_page(struct chunk_writer *writer, struct span content)
{
    size_t rows = writer->page_rows;
    writer->page_rows = 0;
    writer->values.size = 0;
    return put_page(writer, PAGE_DATA, rows, content);
}

static void rewind_feed(struct chunk_writer *writer, struct staged_row start)
{
    writer->feed.place = start;
    writer->feed.rows_left = writer->summary->rows;
    writer->page_rows = 0;
}

/* False if the chunk is better without a dictionary, or on failure. */
static bool find_codes(struct chunk_writer *writer)
{
    parquet_coder_start(&writer->coder, writer->summary->field);
    while (writer->feed.rows_left) {
        size_t count;
        const struct value *cells = parquet_feed_next(&writer->feed, &count);
        if (!cells || !parquet_coder_add(&writer->coder, cells, count, writer->codes))
            return false;
        uint16_t *levels = writer->levels + writer->page_rows;
        for (size_t i = 0; i < count; i++)
            levels[i] = cells[i].kind != KIND_MISSING;
        writer->page_rows += count;
    }
    return writer->coder.count;
}

static bool write_coded(struct chunk_writer *writer)
{
    struct chunk_summary *summary = writer->summary;
    const struct parquet_coder *coder = &writer->coder;
    for (size_t code = 0; code < coder->count; code++) {
        struct value entry = parquet_coder_entry(coder, code);
        parquet_bounds_add(&summary->bounds, summary->field, &entry, 1);
    }
    summary->encoding = ENCODING_DICTIONARY;
    summary->nulls = summary->rows - coder->coded;
    if (!put_page(writer, PAGE_DICTIONARY, coder->count, buffer_span(&coder->plain)))
        return false;
    summary->dictionary_size = summary->stored_size;
    unsigned width = 1;
    while ((coder->count - 1) >> width)
        width++;
    start_data_page(writer);
    buffer_byte(&writer->page, (int)width);
    hybrid_write(writer->codes, coder->coded, width, &writer->page);
    return end_data_page(writer, buffer_span(&writer->page));
}

/* The levels are put before the values in place, since one value may be an eighth of memory. */
static bool end_plain_page(struct chunk_writer *writer)
{
    struct buffer *values = &writer->values;
    struct span levels = buffer_span(&writer->page);
    if (!levels.data || !buffer_reserve(values, levels.size))
        return false;
    memmove(values->data + levels.size, values->data, values->size);
    memcpy(values->data, levels.data, levels.size);
    return end_data_page(writer, (struct span){values->data, levels.size + values->size});
}

static bool flush_values(struct chunk_writer *writer)
{
    const int64_t *words = (const void *)writer->values.data;
    size_t count = writer->values.size / sizeof *words;
    start_data_page(writer);
    switch (writer->summary->field->physical) {
    case PHYSICAL_BOOLEAN:
        for (size_t i = 0; i < count; i++)
            writer->codes[i] = (uint16_t)words[i];
        packed_write(writer->codes, count, 1, &writer->page);
        break;
    case PHYSICAL_INT32:
    case PHYSICAL_INT64:
        delta_write(words, count, &writer->page);
        break;
    default:
        return end_plain_page(writer);
    }
    return end_data_page(writer, buffer_span(&writer->page));
}

/* Adds cells to the page until it is full. Returns how many it took, or zero on failure. */
ALWAYS_INLINE size_t fill_page(struct chunk_writer *writer, const struct value *cells, size_t count,
                               bool has_spans)
{
    size_t prefix = writer->summary->field->physical == PHYSICAL_BYTES ? PARQUET_LENGTH_SIZE : 0;
    struct buffer values = writer->values;
    uint16_t *levels = writer->levels + writer->page_rows;
    size_t nulls = 0;
    size_t i = 0;
    for (; i < count && values.size < PAGE_SIZE; i++) {
        struct value cell = cells[i];
        levels[i] = cell.kind != KIND_MISSING;
        if (cell.kind == KIND_MISSING) {
            nulls++;
            continue;
        }
        size_t size = has_spans ? prefix + cell.length : sizeof cell.units;
        char *to = buffer_reserve(&values, size);
        if (!to)
            break;
        store64(to, has_spans ? cell.length : (uint64_t)cell.units);
        if (has_spans)
            copy_loosely(to + prefix, cell.text, cell.length);
        values.size += size;
    }
    writer->values = values;
    writer->summary->nulls += nulls;
    writer->page_rows += i;
    return i;
}

static bool write_cells(struct chunk_writer *writer, const struct value *cells, size_t count)
{
    const struct parquet_field *field = writer->summary->field;
    parquet_bounds_add(&writer->summary->bounds, field, cells, count);
    while (count) {
        size_t taken = parquet_field_has_spans(field) ? fill_page(writer, cells, count, true)
                                                      : fill_page(writer, cells, count, false);
        if (!taken || (writer->values.size >= PAGE_SIZE && !flush_values(writer)))
            return false;
        cells += taken;
        count -= taken;
    }
    return true;
}

static bool write_uncoded(struct chunk_writer *writer)
{
    enum physical_type physical = writer->summary->field->physical;
    bool is_integer = physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64;
    writer->summary->encoding = is_integer ? ENCODING_DELTA : ENCODING_PLAIN;
    while (writer->feed.rows_left) {
        size_t count;
        const struct value *cells = parquet_feed_next(&writer->feed, &count);
        if (!cells || !write_cells(writer, cells, count))
            return false;
    }
    return !writer->page_rows || flush_values(writer);
}

bool chunk_writer_write(struct chunk_writer *writer, size_t column, struct staged_row start,
                        struct chunk_summary *summary)
{
    writer->summary = summary;
    writer->feed.field = summary->field;
    writer->feed.column = column;
    rewind_feed(writer, start);
    if (summary->field->physical != PHYSICAL_BOOLEAN && find_codes(writer))
        return write_coded(writer);
    rewind_feed(writer, start);
    return !failed() && write_uncoded(writer);
}

void chunk_summary_write(const struct chunk_summary *summary, uint64_t offset, struct buffer *out)
{
    struct thrift_writer chunk = {.out = out};
    thrift_put_i64(&chunk, CHUNK_OFFSET, 0);
    struct thrift_writer details = thrift_put_struct(&chunk, CHUNK_DETAILS);
    thrift_put_i32(&details, DETAILS_TYPE, (int32_t)summary->field->physical);
    enum page_encoding encodings[] = {ENCODING_RLE, summary->encoding, ENCODING_PLAIN};
    size_t encoding_count = COUNT_OF(encodings) - !summary->dictionary_size;
    thrift_put_list(&details, DETAILS_ENCODINGS, THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++)
        buffer_varint(out, zigzag(encodings[i]));
    thrift_put_list(&details, DETAILS_PATH, THRIFT_BINARY, 1);
    buffer_sized(out, span_of(summary->field->name));
    thrift_put_i32(&details, DETAILS_CODEC, CODEC_ZSTD);
    thrift_put_i64(&details, DETAILS_VALUES, (int64_t)summary->rows);
    thrift_put_i64(&details, DETAILS_SIZE, (int64_t)summary->size);
    thrift_put_i64(&details, DETAILS_STORED_SIZE, (int64_t)summary->stored_size);
    thrift_put_i64(&details, DETAILS_DATA_OFFSET, (int64_t)(offset + summary->dictionary_size));
    if (summary->dictionary_size)
        thrift_put_i64(&details, DETAILS_DICTIONARY_OFFSET, (int64_t)offset);
    struct thrift_writer statistics = thrift_put_struct(&details, DETAILS_STATISTICS);
    thrift_put_i64(&statistics, STATISTICS_NULLS, (int64_t)summary->nulls);
    parquet_bounds_write(&summary->bounds, summary->field, &statistics);
    thrift_put_stop(&statistics);
    thrift_put_stop(&details);
    thrift_put_stop(&chunk);
}
