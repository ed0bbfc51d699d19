#include "formats/parquet/page.h"

#include <isa-l/crc.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"

enum {
    HEADER_WINDOW = 256, /* most headers take a single read */
    COMPLAINT_SIZE = 256,
};

void parquet_loader_release(struct parquet_loader *loader)
{
    parquet_codecs_release(&loader->codecs);
    buffer_release(&loader->stored);
}

bool parquet_refuse(const struct parquet_file *file, const struct parquet_field *field,
                    const char *format, ...)
{
    char complaint[COMPLAINT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(complaint, sizeof complaint, format, arguments);
    va_end(arguments);
    return fail(STATUS_DATA, "%s: column '%s' %s", file->name, excerpt(span_of(field->name)).text,
                complaint);
}

static uint32_t checked(struct thrift *thrift, int64_t number)
{
    if (number < 0 || number > INT32_MAX)
        reader_damage(&thrift->in);
    return (uint32_t)number;
}

static void read_header(struct parquet_page *page, struct thrift *thrift)
{
    int64_t outer[HEADER_DATA] = {
        [HEADER_TYPE] = -1,
        [HEADER_SIZE] = -1,
        [HEADER_STORED_SIZE] = -1,
        [HEADER_CHECKSUM] = INT64_MAX,
    };
    int64_t inner[DATA_V2_IS_COMPRESSED + 1] = {[DATA_V2_IS_COMPRESSED] = true};
    for (struct thrift_field field = {}; thrift_next(thrift, &field);) {
        if (field.id == HEADER_DATA || field.id == HEADER_DICTIONARY || field.id == HEADER_DATA_V2)
            thrift_numbers(thrift, field.type, inner, COUNT_OF(inner));
        else
            thrift_collect(thrift, field, outer, COUNT_OF(outer));
    }
    bool is_v2 = outer[HEADER_TYPE] == PAGE_DATA_V2;
    *page = (struct parquet_page){
        .has_hybrid_levels = is_v2 || inner[DATA_LEVEL_ENCODING] == ENCODING_RLE,
        .is_compressed = !is_v2 || inner[DATA_V2_IS_COMPRESSED],
        .has_checksum = outer[HEADER_CHECKSUM] != INT64_MAX,
        .checksum = (uint32_t)outer[HEADER_CHECKSUM],
        .offset = thrift_offset(thrift),
    };
    page->type = (int)checked(thrift, outer[HEADER_TYPE]);
    page->encoding = checked(thrift, inner[is_v2 ? DATA_V2_ENCODING : DATA_ENCODING]);
    page->count = checked(thrift, inner[DATA_VALUES]);
    page->size = checked(thrift, outer[HEADER_SIZE]);
    page->stored_size = checked(thrift, outer[HEADER_STORED_SIZE]);
    if (is_v2) {
        page->levels_start = checked(thrift, inner[DATA_V2_REPETITIONS_SIZE]);
        page->levels_end = page->levels_start + checked(thrift, inner[DATA_V2_LEVELS_SIZE]);
    }
}

bool parquet_page_find(struct parquet_page *page, const struct parquet_file *file,
                       const struct parquet_field *field, uint64_t offset, uint64_t limit)
{
    char window[HEADER_WINDOW];
    struct thrift thrift = {
        .descriptor = file->descriptor,
        .file = file->name,
        .window = window,
        .capacity = sizeof window,
        .limit = limit,
    };
    thrift_seek(&thrift, offset);
    read_header(page, &thrift);
    if (thrift.in.damaged || page->stored_size > limit - page->offset ||
        page->levels_end > size_min(page->size, page->stored_size))
        return parquet_refuse(file, field, "is damaged: a page header is wrong or missing");
    return true;
}

/* Empties the buffer and gives it room for `size` bytes, and little more. */
static bool make_room(struct buffer *buffer, size_t size, const struct parquet_file *file,
                      const struct parquet_field *field)
{
    buffer->size = 0;
    if (size < buffer->capacity)
        return true;
    buffer_release(buffer);
    if (size > memory_available())
        return parquet_refuse(file, field, "has a page of %zu bytes; raise --memory", size);
    /* The pages of a column are alike, and the margin saves growing again for each of them. */
    return buffer_reserve(buffer, size + size / 32);
}

static bool read_stored(const struct parquet_page *page, const struct parquet_file *file,
                        const struct parquet_field *field, struct buffer *out)
{
    if (!make_room(out, page->stored_size, file, field))
        return false;
    out->size = page->stored_size;
    ssize_t count = file_read_at(file->descriptor, out->data, out->size, page->offset, file->name);
    if (count != (ssize_t)out->size)
        return fail(STATUS_DATA, "%s: the file was truncated while it was read", file->name);
    if (page->has_checksum && crc32_gzip_refl(0, (uint8_t *)out->data, out->size) != page->checksum)
        return parquet_refuse(file, field, "is damaged: a page's checksum is wrong");
    return true;
}

bool parquet_page_load(const struct parquet_page *page, struct parquet_loader *loader,
                       const struct parquet_field *field, enum page_codec codec, struct buffer *out)
{
    const struct parquet_file *file = loader->file;
    if (codec == CODEC_NONE || !page->is_compressed)
        return read_stored(page, file, field, out);
    if (!read_stored(page, file, field, &loader->stored))
        return false;
    size_t levels = page->levels_end;
    size_t size = page->size - levels;
    struct span stored = {loader->stored.data + levels, loader->stored.size - levels};
    if (parquet_codec_may_give(codec, stored, size)) {
        if (!make_room(out, page->size, file, field))
            return false;
        out->size = page->size;
        memcpy(out->data, loader->stored.data, levels);
        if (!size || parquet_decompress(&loader->codecs, codec, stored, out->data + levels, size))
            return true;
    }
    return parquet_refuse(file, field, "is damaged: a page is not valid %s",
                          parquet_codec_name(codec));
}
