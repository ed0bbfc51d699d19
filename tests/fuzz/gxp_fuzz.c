/* Merges damaged partial results whose checksums hold. The first byte picks a query and a mode:
 *
 *     edit     the rest is changes to the entries of a real partial of that query
 *     entries  the rest is a block of entries
 *     header   the rest is a header, followed by the real entries
 *     file     the rest is the whole file
 *
 * It is merged after a sound partial, so its states are shifted, absorbed and finished. Damage may
 * give any result or error, but no crash, leak or hang. */
#include <stdlib.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/decimal.h"
#include "spill/partial/load.h"
#include "spill/partial/save.h"

enum mode {
    MODE_EDIT,
    MODE_ENTRIES,
    MODE_HEADER,
    MODE_FILE,
    MODE_COUNT,
};

enum {
    ROWS = 6,
    EDIT_SIZE = 3, /* two bytes of place, and the new byte */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const queries[] = {
    "count(), sum(v), avg(v), min(v), max(t), any(v > 1), all(v > 1)",
    "product(v), var(v), corr(v, v * v), covar(v, 2 - v)",
    "first(t), last(v), arg_min(t, v), arg_max(v, t)",
    "median(v), p90(v)",
    "mode(t), most_common(t, 2), count(distinct t)",
    "sum(distinct v), avg(distinct v), list(distinct t)",
    "list(t), fold(0, acc -> acc + v, (l, r) -> l + r)",
    "top(v, 2), bottom(t, 2)",
    "approx_distinct(t), approx_quantile(v, 0.5)",
    nullptr, /* --top */
};

static const char *const column_names[] = {"k", "t", "v"};
static const char *const keys[] = {"k"};
static const char table[ROWS][COUNT_OF(column_names)][32 + READ_SLACK] = {
    {"a", "x", "1.5"}, {"a", "y", "-2"}, {"7", "x", "123456789012345678901234"},
    {"", "", ""},      {"a", "x", "0"},  {"7", "z", "1e-9"},
};

struct table_cursor {
    struct cursor cursor;
    const struct plan *plan;
    bool is_read;
};

static bool next_batch(struct cursor *cursor, struct batch *batch)
{
    struct table_cursor *self = CONTAINER_OF(cursor, struct table_cursor, cursor);
    *batch = (struct batch){.count = ROWS, .file = "table", .ends_piece = true};
    bool is_first = !self->is_read;
    self->is_read = true;
    return is_first;
}

static void read_column(struct cursor *cursor, size_t column, const uint16_t *rows, size_t count,
                        struct vector *out)
{
    const char *name =
        CONTAINER_OF(cursor, struct table_cursor, cursor)->plan->columns.items[column];
    size_t place = 0;
    while (place + 1 < COUNT_OF(column_names) && strcmp(column_names[place], name) != 0)
        place++;
    for (size_t i = 0; i < count; i++) {
        const char *text = table[rows ? rows[i] : i][place];
        out->cells[i] = value_text(text, strlen(text));
    }
    *out = (struct vector){out->cells, KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_MISSING), true, 0, 0};
}

static void keep_cursor(struct cursor *)
{
}

static struct cursor *lend_cursor(void *cursor)
{
    return cursor;
}

/* A file in memory: a sink of plain bytes or of rows, and a reader of the bytes. */
struct store_file {
    struct sink sink;
    struct part_opener files;
    struct sink_opener opener;
    struct gxp_reader reader;
    struct buffer bytes;
    size_t read;
};

static void encode_rows(struct sink *, const struct rows *rows, struct buffer *out)
{
    for (size_t i = 0; i < rows->count * rows->width; i++)
        value_format(rows->columns[i % rows->width].cells[i / rows->width], out);
    buffer_byte(out, '\n');
}

static bool write_bytes(struct sink *sink, struct span stretch)
{
    buffer_append(&CONTAINER_OF(sink, struct store_file, sink)->bytes, stretch.data, stretch.size);
    return !failed();
}

static bool finish_sink(struct sink *sink)
{
    return sink != nullptr;
}

static void keep_sink(struct sink *)
{
}

static struct sink *open_part(struct part_opener *files, size_t)
{
    return &CONTAINER_OF(files, struct store_file, files)->sink;
}

static struct sink *open_result(struct sink_opener *opener, const struct result_columns *)
{
    return &CONTAINER_OF(opener, struct store_file, opener)->sink;
}

static long read_bytes(struct gxp_reader *reader, char *to, size_t size)
{
    struct store_file *file = CONTAINER_OF(reader, struct store_file, reader);
    size = size_min(size, file->bytes.size - file->read);
    if (size)
        memcpy(to, file->bytes.data + file->read, size);
    file->read += size;
    return (long)size;
}

static struct store_file new_file()
{
    return (struct store_file){
        .sink = {encode_rows, nullptr, write_bytes, finish_sink, keep_sink},
        .files = {open_part},
        .opener = {open_result},
        .reader = {.source.name = "fuzzed", .read = read_bytes},
    };
}

static struct gxp_reader *open_stream(void *files, size_t index)
{
    return &((struct store_file *)files)[index].reader;
}

static void close_stream(void *, struct gxp_reader *reader)
{
    gxp_reader_release(reader);
}

static const struct spill_options resources = {
    .threads = 1, .memory = 16 * MIB, .temp_directory = "/tmp"};

static void save_table(const struct plan *plan, const struct partial_header *header,
                       struct store_file *file)
{
    struct table_cursor cursor = {{next_batch, read_column, nullptr, keep_cursor}, plan, false};
    struct groupby *groupby = groupby_new(plan, &resources);
    if (!groupby || !groupby_read(groupby, (struct cursor_maker){lend_cursor, &cursor}, nullptr) ||
        !partial_save(groupby, &resources, header, &file->files))
        abort();
    groupby_free(groupby);
}

static void copy_entries(struct store_file file, struct buffer *entries)
{
    struct arena arena = {};
    struct partial_header header;
    struct span block;
    if (!gxp_begin(&file.reader, &header, &arena) ||
        !file.reader.source.next(&file.reader.source, &block))
        abort();
    buffer_append(entries, block.data, block.size);
    gxp_reader_release(&file.reader);
    arena_release(&arena);
}

static void forge(enum mode mode, struct span input, struct partial_header header,
                  struct store_file files[2])
{
    struct arena arena = {};
    struct buffer entries = {};
    struct buffer frame = {};
    struct block_codec codec = {};
    struct holding other = {{1, 1}, {0, UINT64_MAX}, {0, UINT64_MAX}};
    header.holdings = &other;
    copy_entries(files[0], &entries);
    for (size_t i = 0; mode == MODE_EDIT && i + EDIT_SIZE <= input.size; i += EDIT_SIZE) {
        size_t place = (size_t)(uint8_t)input.data[i] << 8 | (uint8_t)input.data[i + 1];
        entries.data[place % entries.size] = input.data[i + 2];
    }
    struct sink *sink = mode != MODE_HEADER || partial_header_decode(&header, input, &arena)
                            ? gxp_sink_new(&files[1].sink, &header)
                            : nullptr;
    if (sink && gxp_frame(&codec, mode == MODE_ENTRIES ? input : buffer_span(&entries), &frame) &&
        sink->write(sink, buffer_span(&frame)))
        sink->finish(sink);
    if (sink)
        sink->free(sink);
    block_codec_release(&codec);
    buffer_release(&frame);
    buffer_release(&entries);
    arena_release(&arena);
}

static void merge_files(const struct plan *plan, const struct partial_header *header,
                        struct store_file files[2], bool saves)
{
    struct partial_streams streams = {2, open_stream, close_stream, files, nullptr, nullptr};
    struct store_file result = new_file();
    struct ledger ledger = {};
    struct groupby *groupby = groupby_new(plan, &resources);
    bool is_loaded = groupby && partials_load(groupby, 1, &streams, &ledger);
    if (is_loaded && saves)
        partial_save_parts(groupby, &resources, header, 2, &result.files);
    else if (is_loaded)
        groupby_write(groupby, &result.opener);
    groupby_free(groupby);
    ledger_release(&ledger);
    buffer_release(&result.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    error_locate((struct position){});
    error_clear();
    memory_set_limit(256 * MIB, 4 * MIB);
    decimal_start();
    const char *const *items = &queries[data[0] % COUNT_OF(queries)];
    size_t choice = data[0] / COUNT_OF(queries);
    struct query query = {
        .form = *items ? QUERY_AGGREGATE : QUERY_TOP,
        .groups = {1, keys},
        .aggregates = {*items != nullptr, items},
        .by = *items ? nullptr : "v",
        .best_count = *items ? 0 : 2,
        .limit = NO_LIMIT,
    };
    struct plan *plan =
        plan_new(&query, (struct names){COUNT_OF(column_names), column_names}, false);
    if (!plan)
        abort();
    struct holding holding = {{0, 0}, {0, UINT64_MAX}, {0, UINT64_MAX}};
    struct partial_header header = {
        query, plan->columns, 1, ROWS, ROWS, 0, 1, &holding, plan->key_count, plan->key_notations};
    struct store_file files[] = {new_file(), new_file()};
    struct span input = {(const char *)data + 1, size - 1};
    save_table(plan, &header, &files[0]);
    if (choice % MODE_COUNT == MODE_FILE)
        write_bytes(&files[1].sink, input);
    else
        forge((enum mode)(choice % MODE_COUNT), input, header, files);
    merge_files(plan, &header, files, choice / MODE_COUNT % 2);
    buffer_release(&files[0].bytes);
    buffer_release(&files[1].bytes);
    plan_free(plan);
    return 0;
}
