/* Fixed-width binary records (--record). A piece is a chunk of whole records, so threads need
 * nothing from each other, and a column is read by striding through the chunk. */
#include <inttypes.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/decimal.h"
#include "engine/value/number.h"
#include "formats/record_layout.h"
#include "formats/source.h"

struct records {
    struct source source;
    struct stream *stream;
    const struct read_options *options;
    struct record_layout layout;
    size_t chunk_size;
    uint64_t start; /* of the first record in the file */

    const struct demand *demand;
    const size_t *columns;
    uint64_t input;
    uint64_t pieces; /* set by the reader of the last */
};

struct record_cursor {
    struct cursor cursor;
    struct records *records;
    struct arena arena;
    struct chunk chunk;
    bool is_in_piece;
    bool has_failed;
    size_t first; /* the batch's first record in the chunk */
    size_t count;
    uint64_t gathered[BATCH_ROWS];
    char data[];
};

/* One field of some rows of a batch. */
struct stride {
    const char *start;
    size_t step;
    const uint16_t *rows;
    size_t count;
};

static struct records *records_of(const struct source *source)
{
    return CONTAINER_OF(source, struct records, source);
}

static struct record_cursor *self_of(struct cursor *cursor)
{
    return CONTAINER_OF(cursor, struct record_cursor, cursor);
}

static inline const char *stride_at(struct stride stride, size_t index)
{
    return stride.start + (stride.rows ? stride.rows[index] : index) * stride.step;
}

/* Loads a whole word, which READ_SLACK allows, and leaves the field in its top bytes. */
ALWAYS_INLINE uint64_t load_high(const char *field, unsigned spare_bits, bool is_big_endian)
{
    uint64_t word = load64(field);
    return is_big_endian ? __builtin_bswap64(word) : word << spare_bits;
}

ALWAYS_INLINE void load_integers(struct stride stride, unsigned spare_bits, bool is_big_endian,
                                 bool is_signed, struct value *cells)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < stride.count; i++) {
        uint64_t high = load_high(stride_at(stride, i), spare_bits, is_big_endian);
        int64_t units = is_signed ? (int64_t)high >> spare_bits : (int64_t)(high >> spare_bits);
        cells[i] = value_number(units, 0);
    }
}

ALWAYS_INLINE unsigned read_integers(struct record_cursor *self, const struct field *field,
                                     struct stride stride, struct value *cells)
{
    unsigned spare_bits = (unsigned)(8 * (sizeof(uint64_t) - field->size));
    bool is_signed = field->type == FIELD_SIGNED;
    if (self->records->options->big_endian)
        load_integers(stride, spare_bits, true, is_signed, cells);
    else if (is_signed)
        load_integers(stride, spare_bits, false, true, cells);
    else
        load_integers(stride, spare_bits, false, false, cells);

    unsigned kinds = KIND_BIT(KIND_NUMBER);
    for (size_t i = 0; !is_signed && !spare_bits && i < stride.count; i++) {
        if (cells[i].units >= 0)
            continue;
        cells[i] = decimal_from_int128((uint64_t)cells[i].units, 0, &self->arena);
        kinds |= KIND_BIT(cells[i].kind);
    }
    return kinds;
}

ALWAYS_INLINE void load_floats(struct stride stride, size_t size, bool is_big_endian, char *to)
{
    unsigned spare_bits = (unsigned)(8 * (sizeof(uint64_t) - size));
#pragma GCC unroll 4
    for (size_t i = 0; i < stride.count; i++, to += size)
        store64(to, load_high(stride_at(stride, i), spare_bits, is_big_endian) >> spare_bits);
}

ALWAYS_INLINE unsigned read_floats(struct record_cursor *self, const struct field *field,
                                   struct stride stride, struct value *cells)
{
    if (self->records->options->big_endian)
        load_floats(stride, field->size, true, (char *)self->gathered);
    else
        load_floats(stride, field->size, false, (char *)self->gathered);
    if (field->size == sizeof(float))
        return number_from_floats(self->gathered, stride.count, cells, &self->arena);
    return number_from_doubles(self->gathered, stride.count, cells, &self->arena);
}

/* The length without trailing NULs. Adds the text's bytes to `seen`, a word at a time. */
static inline size_t text_size(const char *text, size_t size, uint64_t *seen)
{
    size_t length = 0;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = load64(text + at);
        if (size - at < sizeof word)
            word &= ((uint64_t)1 << 8 * (size - at)) - 1;
        size_t end = at + sizeof word - (size_t)__builtin_clzll(word | 1) / 8;
        length = word ? end : length;
        *seen |= word;
    }
    return length;
}

static void read_texts(const struct records *records, const struct field *field,
                       struct stride stride, struct vector *out)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < stride.count; i++) {
        const char *text = stride_at(stride, i);
        out->cells[i] = value_text(text, text_size(text, field->size, &seen));
    }
    struct names nulls = records->options->nulls;
    for (size_t null = 0; null < nulls.count; null++) {
        struct span marker = span_of(nulls.items[null]);
        for (size_t i = 0; i < stride.count; i++) {
            if (span_equal(value_span(out->cells[i]), marker))
                out->cells[i] = value_missing();
        }
    }
    out->kinds = KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_MISSING);
    out->is_ascii = !(seen & 0x8080808080808080);
}

ALWAYS_INLINE unsigned read_numbers(struct record_cursor *self, const struct field *field,
                                    struct stride stride, struct value *cells)
{
    return field->type == FIELD_FLOAT ? read_floats(self, field, stride, cells)
                                      : read_integers(self, field, stride, cells);
}

static void cursor_read(struct cursor *cursor, size_t column, const uint16_t *rows, size_t count,
                        struct vector *out)
{
    struct record_cursor *self = self_of(cursor);
    const struct records *records = self->records;
    *out = (struct vector){.cells = out->cells, .kinds = KIND_BIT(KIND_MISSING), .is_ascii = true};
    if (records->columns[column] == COLUMN_ABSENT) {
        memset(out->cells, 0, count * sizeof *out->cells);
        return;
    }
    const struct field *field = &records->layout.fields[records->columns[column]];
    size_t step = records->layout.size;
    struct stride stride = {self->data + self->first * step + field->offset, step, rows, count};
    if (field->type == FIELD_TEXT)
        read_texts(records, field, stride, out);
    else if (rows)
        out->kinds = read_numbers(self, field, stride, out->cells);
    else /* a copy of the loops that has no selection to follow */
        out->kinds = read_numbers(self, field, (struct stride){stride.start, step, nullptr, count},
                                  out->cells);
}

static void locate_in_chunk(const struct record_cursor *self, size_t record,
                            struct row_origin *origin)
{
    const struct records *records = self->records;
    *origin = (struct row_origin){
        .position = {records->input, self->chunk.offset + record},
        .file = stream_name(records->stream),
        .line = (self->chunk.offset - records->start) / records->layout.size + record + 1,
    };
}

static void cursor_locate(struct cursor *cursor, size_t row, struct row_origin *origin)
{
    locate_in_chunk(self_of(cursor), self_of(cursor)->first + row, origin);
}

/* Not a bad row that could be skipped: a wrong layout shows in no other way. */
static void fail_cut_record(const struct record_cursor *self)
{
    size_t size = self->records->layout.size;
    struct row_origin origin;
    locate_in_chunk(self, self->chunk.size / size, &origin);
    error_locate(origin.position);
    fail(STATUS_DATA,
         "%s:%" PRIu64 ": the last record is truncated, with %zu of its %zu bytes; check --record "
         "and --skip",
         origin.file, origin.line, self->chunk.size % size, size);
}

/* A chunk that cannot be read is still a piece, so that nobody waits for it. */
static bool take_piece(struct record_cursor *self)
{
    struct records *records = self->records;
    if (self->has_failed)
        return false;
    enum claim claim = stream_claim(records->stream, self->data, records->chunk_size, &self->chunk);
    if (claim == CLAIM_END)
        return false;
    self->has_failed = claim == CLAIM_FAILED;
    if (self->has_failed)
        self->chunk.size = 0;
    else if (self->chunk.is_last)
        records->pieces = self->chunk.index + 1;
    if (self->chunk.size % records->layout.size)
        fail_cut_record(self);
    self->first = 0;
    return true;
}

static bool cursor_next(struct cursor *cursor, struct batch *batch)
{
    struct record_cursor *self = self_of(cursor);
    const struct records *records = self->records;
    arena_reset(&self->arena);
    self->first += self->count;
    if (!self->is_in_piece && !take_piece(self))
        return false;
    size_t left = self->chunk.size / records->layout.size - self->first;
    self->count = size_min(left, records->demand->batch_rows);
    self->is_in_piece = self->count < left;
    *batch = (struct batch){
        .count = self->count,
        .position = {records->input, self->chunk.offset + self->first},
        .file = stream_name(records->stream),
        .piece = self->chunk.index,
        .ends_piece = !self->is_in_piece,
    };
    return true;
}

static void cursor_free(struct cursor *cursor)
{
    arena_release(&self_of(cursor)->arena);
    memory_free(self_of(cursor));
}

static struct cursor *records_reader(struct source *source)
{
    struct records *records = records_of(source);
    struct record_cursor *self = memory_zeroed(1, sizeof *self + records->chunk_size);
    if (!self)
        return nullptr;
    self->cursor = (struct cursor){cursor_next, cursor_read, cursor_locate, cursor_free};
    self->records = records;
    return &self->cursor;
}

static bool records_bind(struct source *source, const struct demand *demand, const size_t *columns,
                         uint64_t input)
{
    struct records *records = records_of(source);
    const struct read_options *options = records->options;
    records->demand = demand;
    records->columns = columns;
    records->input = input;
    if (!options->has_range)
        return true;
    return stream_stop_at(records->stream, options->range_end) &&
           stream_skip(records->stream,
                       options->range_start - size_min(options->range_start, records->start));
}

static uint64_t records_piece_count(const struct source *source)
{
    return records_of(source)->pieces;
}

static uint64_t whole_records(const struct records *records)
{
    return (stream_size(records->stream) - records->start) / records->layout.size;
}

static bool records_cut(struct source *source, size_t parts, struct source_cut *cuts)
{
    const struct records *records = records_of(source);
    for (size_t i = 0; i <= parts; i++) {
        uint64_t before = (uint64_t)((uint128)whole_records(records) * i / parts);
        cuts[i] = (struct source_cut){records->start + before * records->layout.size, before};
    }
    cuts[parts].offset = stream_size(records->stream);
    return true;
}

static void records_describe(const struct source *source, struct buffer *out)
{
    const struct records *records = records_of(source);
    buffer_printf(out, "format: records\nrecord size: %zu bytes\nbyte order: %s-endian\n",
                  records->layout.size, records->options->big_endian ? "big" : "little");
    if (stream_is_plain_file(records->stream))
        buffer_printf(out, "rows: %" PRIu64 "\n", whole_records(records));
}

static const char *records_column_type(const struct source *source, size_t column)
{
    return records_of(source)->layout.fields[column].type_name;
}

static void records_free(struct source *source)
{
    arena_release(&records_of(source)->layout.arena);
    memory_free(records_of(source));
}

/* Passes the bytes of --skip. An input that is shorter than those was cut, unless it is empty. */
static bool find_start(struct records *records)
{
    struct stream *stream = records->stream;
    struct span head;
    if (!stream_peek(stream, 1, &head) || !stream_skip(stream, records->options->skip))
        return false;
    records->start = stream_offset(stream);
    return !head.size || records->start == records->options->skip ||
           fail(STATUS_DATA, "%s: it is truncated before its first record; check --skip",
                stream_name(stream));
}

struct source *records_open(struct stream *stream, const struct source_request *request)
{
    struct records *records = memory_zeroed(1, sizeof *records);
    if (!records)
        return nullptr;
    records->stream = stream;
    records->options = request->options;
    records->source = (struct source){
        .bind = records_bind,
        .reader = records_reader,
        .piece_count = records_piece_count,
        .cut = stream_is_plain_file(stream) ? records_cut : nullptr,
        .describe = records_describe,
        .column_type = records_column_type,
        .free = records_free,
    };
    if (!record_layout_parse(&records->layout, request->options->record) || !find_start(records)) {
        records_free(&records->source);
        return nullptr;
    }
    records->source.header = records->layout.names;
    size_t size = records->layout.size;
    size_t room = size_min(CHUNK_SIZE, request->reader_memory / 2);
    if (stream_is_plain_file(stream))
        room = size_min(room, stream_size(stream));
    records->chunk_size = size_max(room / size, 1) * size;
    return &records->source;
}
