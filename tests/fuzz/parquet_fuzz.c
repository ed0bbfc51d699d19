/* Reads the input as a Parquet file: every flat column, in full and through selections, with some
 * batches passed over. Damage must be reported as such, and a selection must give the same cells as
 * the full reading. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "formats/source.h"

enum {
    MOST_COLUMNS = 64,
    MOST_BATCHES = 40, /* a few bytes can stand for billions of rows */
    ROWS = 50,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool formats_ranges(const void *filter, const struct column_range *ranges)
{
    struct buffer text = {};
    for (size_t i = 0; i < *(const size_t *)filter; i++) {
        value_format(ranges[i].low, &text);
        value_format(ranges[i].high, &text);
    }
    buffer_release(&text);
    return true;
}

/* Appends the text of every `step`th cell. */
static void transcribe(struct cursor *cursor, size_t column, const uint16_t *rows, size_t count,
                       size_t step, struct buffer *out)
{
    struct value cells[ROWS];
    struct vector vector = {.cells = cells};
    cursor->read(cursor, column, rows, count, &vector);
    vector_flatten(&vector, count);
    for (size_t i = 0; i < count; i += step) {
        if (!(vector.kinds & KIND_BIT(cells[i].kind)))
            abort();
        value_format(cells[i], out);
        buffer_byte(out, '\n');
    }
}

static void check_column(struct cursor *cursor, size_t column, size_t count)
{
    uint16_t even_rows[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        even_rows[i] = (uint16_t)(2 * i);
    struct buffer whole = {};
    struct buffer selected = {};
    transcribe(cursor, column, nullptr, count, 2, &whole);
    transcribe(cursor, column, even_rows, (count + 1) / 2, 1, &selected);
    if (!failed() && !span_equal(buffer_span(&whole), buffer_span(&selected)))
        abort();
    buffer_release(&whole);
    buffer_release(&selected);
}

static void read_source(struct source *source)
{
    size_t columns[MOST_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < source->header.count && count < MOST_COLUMNS; i++) {
        if (strcmp(source->column_type(source, i), "nested") != 0)
            columns[count++] = i;
    }
    struct demand demand = {
        .columns = {count, source->header.items},
        .batch_rows = ROWS,
        .may_match = formats_ranges,
        .filter = &count,
    };
    struct cursor *cursor =
        source->bind(source, &demand, columns, 0) ? source->reader(source) : nullptr;
    if (!cursor)
        return;
    struct batch batch;
    for (size_t round = 0; round < MOST_BATCHES && cursor->next(cursor, &batch); round++) {
        for (size_t i = 0; i < count && round % 3 != 1; i++)
            check_column(cursor, i, batch.count);
    }
    cursor->free(cursor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const nulls[] = {"7"};
    error_locate((struct position){});
    error_clear();
    memory_set_limit(256 * MIB, 32 * MIB);
    char path[sizeof "/proc/self/fd/2147483647"];
    int descriptor = memfd_create("parquet", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (!file_write(descriptor, (struct span){(const char *)data, size}, path))
        abort();
    struct read_options options = {.nulls = {size % 2, nulls}, .temp_directory = "/tmp"};
    struct source_request request = {.options = &options, .reader_memory = size % 3 ? MIB : 1};
    struct stream *stream = stream_open(path, &options);
    struct source *source = stream ? parquet_open(stream, &request) : nullptr;
    if (source) {
        read_source(source);
        source->free(source);
    }
    stream_free(stream);
    close(descriptor);
    if (error_status() == STATUS_USAGE)
        abort();
    return 0;
}
