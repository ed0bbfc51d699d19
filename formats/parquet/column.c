#include "formats/parquet/column.h"

#include <stdatomic.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"

#define NO_PLACE UINT32_MAX

static _Atomic uint64_t dictionaries_made;

static bool refuse(const struct parquet_column *column, const char *complaint)
{
    return parquet_refuse(column->workspace->loader.file, column->rule->field, "%s", complaint);
}

static bool load(struct parquet_column *column, const struct parquet_page *page, struct buffer *out)
{
    return parquet_page_load(page, &column->workspace->loader, column->rule->field, column->codec,
                             out);
}

static size_t longest_of(const struct value *texts, size_t count)
{
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = size_max(longest, texts[i].length);
    return longest;
}

static bool check_length(const struct parquet_column *column, size_t length)
{
    return length <= memory_record_limit() ||
           refuse(column, "has a cell of more than an eighth of --memory; raise --memory");
}

static bool check_kinds(const struct parquet_column *column, unsigned kinds)
{
    return !(kinds & KIND_BIT(KIND_ERROR)) ||
           refuse(column, "has a value beyond the limits of its type");
}

static bool convert_entries(struct parquet_column *column, struct value *cells, size_t count)
{
    const struct parquet_field *field = column->rule->field;
    struct parquet_decoder decoder = {};
    parquet_decoder_start(&decoder, field, ENCODING_PLAIN, buffer_span(&column->dictionary_bytes));
    column->dictionary_kinds = 0;
    column->is_dictionary_ascii = true;
    arena_reset(&column->dictionary_arena);
    for (size_t done = 0; done < count; done += BATCH_ROWS) {
        size_t step = size_min(BATCH_ROWS, count - done);
        const void *values = parquet_decoder_read(&decoder, step, column->workspace->picked);
        if (!values)
            return refuse(column, "is damaged: its dictionary is cut short");
        if (parquet_field_is_text(field)) {
            column->longest_entry = size_max(column->longest_entry, longest_of(values, step));
            column->is_dictionary_ascii &= decoder.is_ascii;
        }
        column->dictionary_kinds |=
            parquet_convert(column->rule, values, step, cells + done, &column->dictionary_arena);
    }
    cells[count] = value_missing();
    return check_length(column, column->longest_entry) &&
           check_kinds(column, column->dictionary_kinds);
}

/* Entries become cells, with one more for null, unless they are words and there are too many. */
static bool has_dictionary_cells(const struct parquet_column *column)
{
    const struct parquet_field *field = column->rule->field;
    return !field->width || parquet_field_has_spans(field) ||
           column->dictionary_page.count <
               column->workspace->dictionary_memory / sizeof(struct value);
}

static size_t scratch_size(const struct parquet_column *column)
{
    return column->workspace->batch_rows * (sizeof(struct value) + sizeof *column->places);
}

static bool load_dictionary(struct parquet_column *column)
{
    const struct parquet_field *field = column->rule->field;
    const struct parquet_page *page = &column->dictionary_page;
    if (column->has_dictionary_loaded)
        return true;
    if (!page->offset)
        return refuse(column, "is damaged: its dictionary is missing");
    if (!load(column, page, &column->dictionary_bytes))
        return false;
    size_t least = field->physical == PHYSICAL_BYTES ? PARQUET_LENGTH_SIZE : field->width;
    if (page->count * size_max(least * 8, 1) > column->dictionary_bytes.size * 8 ||
        (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_PLAIN_DICTIONARY))
        return refuse(column, "is damaged: its dictionary is not as its header says");
    column->dictionary = (struct dictionary){++dictionaries_made, (size_t)page->count + 1, nullptr};
    if (has_dictionary_cells(column)) {
        size_t size = column->dictionary.count * sizeof(struct value);
        struct value *cells = (void *)buffer_reserve(&column->dictionary_cells, size);
        if (!cells || !convert_entries(column, cells, page->count))
            return false;
        column->dictionary.cells = cells;
    }
    column->has_dictionary_loaded = true;
    return true;
}

void parquet_column_start(struct parquet_column *column, const struct parquet_chunk *chunk)
{
    column->codec = chunk->codec;
    column->chunk_rows = (uint64_t)chunk->values;
    column->chunk_end = chunk->end;
    column->next_header = chunk->start;
    column->dictionary_page.offset = 0;
    column->has_dictionary_loaded = false;
    column->longest_entry = 0;
    column->page_end = 0;
}

bool parquet_column_seek(struct parquet_column *column, uint64_t row)
{
    const struct parquet_field *field = column->rule->field;
    struct parquet_page *page = &column->page;
    if (row < column->page_end)
        return true;
    while (row >= column->page_end) {
        if (!parquet_page_find(page, column->workspace->loader.file, field, column->next_header,
                               column->chunk_end))
            return false;
        column->next_header = page->offset + page->stored_size;
        if (page->type == PAGE_DICTIONARY && column->dictionary_page.offset)
            return refuse(column, "is damaged: it has two dictionaries");
        if (page->type == PAGE_DICTIONARY)
            column->dictionary_page = *page;
        else if (page->type == PAGE_DATA || page->type == PAGE_DATA_V2)
            column->page_end += page->count;
    }
    if (column->page_end > column->chunk_rows)
        return refuse(column, "is damaged: its pages have more rows than their row group");
    column->has_page_loaded = false;
    column->decoded_end = column->page_end - page->count;
    /* Only the dictionary can tell how much text the codes stand for. */
    return !parquet_encoding_has_codes(page->encoding) || !parquet_field_is_text(field) ||
           load_dictionary(column);
}

size_t parquet_column_row_size(const struct parquet_column *column)
{
    if (parquet_encoding_has_codes(column->page.encoding))
        return column->longest_entry;
    return column->page.size / column->page.count;
}

size_t parquet_column_footprint(const struct parquet_column *column)
{
    const struct parquet_page *dictionary = &column->dictionary_page;
    size_t cells_size = has_dictionary_cells(column) ? dictionary->count * sizeof(struct value) : 0;
    /* A writer whose dictionary grows too large goes on with plain pages of about its size. */
    size_t page_size = size_max(column->page.size, dictionary->size);
    return sizeof *column + scratch_size(column) + page_size + dictionary->size + cells_size;
}

/* Cuts the levels, which say which rows are null, from the front of the page. */
static bool start_levels(struct parquet_column *column, struct reader *in)
{
    const struct parquet_page *page = &column->page;
    reader_bytes(in, page->levels_start);
    size_t size = page->levels_end - page->levels_start;
    if (page->type == PAGE_DATA && column->rule->field->is_optional) {
        if (!page->has_hybrid_levels)
            return refuse(column, "marks its nulls in an encoding that groupx cannot read");
        struct span length = reader_bytes(in, PARQUET_LENGTH_SIZE);
        size = length.size ? load32(length.data) : 0;
    }
    hybrid_init(&column->levels, reader_bytes(in, size), 1);
    return !in->damaged || refuse(column, "is damaged: a page is cut short");
}

static bool load_page(struct parquet_column *column)
{
    const struct parquet_page *page = &column->page;
    size_t batch_rows = column->workspace->batch_rows;
    if (!column->scratch) {
        column->scratch = memory_alloc(scratch_size(column));
        if (!column->scratch)
            return false;
        column->places = (void *)((struct value *)column->scratch + batch_rows);
    }
    if ((parquet_encoding_has_codes(page->encoding) && !load_dictionary(column)) ||
        !load(column, page, &column->page_bytes))
        return false;
    struct reader in = reader_of(buffer_span(&column->page_bytes));
    if (!start_levels(column, &in))
        return false;
    if (!parquet_decoder_start(&column->decoder, column->rule->field, page->encoding,
                               reader_bytes(&in, reader_left(&in))))
        return refuse(column, "has an encoding that groupx cannot read");
    column->has_page_loaded = true;
    return true;
}

/* Returns how many of the next `count` rows are not null. */
static size_t decode_levels(struct parquet_column *column, size_t count)
{
    column->has_nulls = false;
    if (!column->rule->field->is_optional || hybrid_take_run(&column->levels, 1, count))
        return count;
    uint32_t *places = column->places;
    if (hybrid_read(&column->levels, places, count) > 1)
        reader_damage(&column->levels.in);
    uint32_t present = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t level = places[i] & 1;
        places[i] = present | (level - 1);
        present += level;
    }
    column->has_nulls = present < count;
    return present;
}

static bool decode(struct parquet_column *column, size_t count)
{
    struct parquet_decoder *decoder = &column->decoder;
    size_t present = decode_levels(column, count);
    column->values = parquet_decoder_read(decoder, present, column->scratch);
    column->value_count = present;
    column->decoded_end += count;
    if (!column->values || column->levels.in.damaged)
        return refuse(column, "is damaged: a page does not hold the values that it should");
    if (parquet_encoding_has_codes(decoder->encoding))
        return !present || decoder->largest_code < column->dictionary_page.count ||
               refuse(column, "is damaged: a page refers past the end of its dictionary");
    bool may_be_long = column->page_bytes.size > memory_record_limit() &&
                       parquet_field_has_spans(column->rule->field);
    return !may_be_long || check_length(column, longest_of(column->values, present));
}

static bool decode_batch(struct parquet_column *column)
{
    if (!column->has_page_loaded && !load_page(column))
        return false;
    while (column->decoded_end < column->batch_start) {
        size_t gap = column->batch_start - column->decoded_end;
        if (!decode(column, size_min(gap, column->workspace->batch_rows)))
            return false;
    }
    return column->decoded_end > column->batch_start || decode(column, column->batch_size);
}

static inline uint32_t place_of(const struct parquet_column *column, const uint16_t *rows, size_t i)
{
    uint32_t row = rows ? rows[i] : (uint32_t)i;
    return column->has_nulls ? column->places[row] : row;
}

static bool read_codes(struct parquet_column *column, const uint16_t *rows, size_t count,
                       struct vector *out)
{
    const uint32_t *codes = column->values;
    out->dictionary = &column->dictionary;
    out->codes = codes;
    out->kinds = column->dictionary_kinds | (column->has_nulls ? KIND_BIT(KIND_MISSING) : 0);
    out->is_ascii = column->is_dictionary_ascii;
    if (!rows && !column->has_nulls)
        return true;
    uint32_t *chosen = arena_alloc(&column->workspace->arena, count * sizeof *chosen);
    if (!chosen)
        return false;
    uint32_t null = column->dictionary_page.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t place = place_of(column, rows, i);
        uint32_t absent = -(uint32_t)(place == NO_PLACE);
        chosen[i] = (codes[place & ~absent] & ~absent) | (null & absent);
    }
    out->codes = chosen;
    return true;
}

ALWAYS_INLINE void copy_at(const char *from, const uint32_t *indexes, size_t count, size_t size,
                           char *to)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, from + indexes[i] * size, size);
}

static void gather(const char *from, const uint32_t *indexes, size_t count, size_t size, char *to)
{
    if (size == sizeof(uint32_t))
        copy_at(from, indexes, count, sizeof(uint32_t), to);
    else if (size == sizeof(uint64_t))
        copy_at(from, indexes, count, sizeof(uint64_t), to);
    else
        copy_at(from, indexes, count, sizeof(struct value), to);
}

/* Brings the values of the chosen rows that are not null side by side. Returns how many. */
static size_t pick(const struct parquet_column *column, const uint16_t *rows, size_t count)
{
    uint32_t indexes[BATCH_ROWS];
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t place = place_of(column, rows, i);
        indexes[present] = place;
        present += place != NO_PLACE;
    }
    const char *from = column->values;
    if (parquet_encoding_has_codes(column->page.encoding)) {
        for (size_t i = 0; i < present; i++)
            indexes[i] = load32(from + indexes[i] * sizeof(uint32_t));
        from = column->dictionary_bytes.data;
    }
    gather(from, indexes, present, parquet_decoded_size(column->rule->field),
           (char *)column->workspace->picked);
    return present;
}

/* Moves the first `present` cells to their rows, last first, and makes the others missing. */
static void spread(const struct parquet_column *column, const uint16_t *rows, size_t count,
                   size_t present, struct value *cells)
{
    for (size_t i = count; i-- > present;) {
        uint64_t kept = -(uint64_t)(place_of(column, rows, i) != NO_PLACE);
        present += kept;
        struct value cell = cells[present];
        cells[i] = (struct value){.units = cell.units & (int64_t)kept, .shape = cell.shape & kept};
    }
}

bool parquet_column_read(struct parquet_column *column, const uint16_t *rows, size_t count,
                         struct vector *out)
{
    if (!decode_batch(column))
        return false;
    bool has_codes = parquet_encoding_has_codes(column->page.encoding);
    if (has_codes && column->dictionary.cells)
        return read_codes(column, rows, count, out);
    struct parquet_workspace *workspace = column->workspace;
    bool is_dense = !rows && !has_codes;
    size_t present = is_dense ? column->value_count : pick(column, rows, count);
    const void *values = is_dense ? column->values : workspace->picked;
    out->dictionary = nullptr;
    out->is_ascii = !parquet_field_is_text(column->rule->field) || column->decoder.is_ascii;
    out->kinds = parquet_convert(column->rule, values, present, out->cells, &workspace->arena);
    if (present < count) {
        spread(column, rows, count, present, out->cells);
        out->kinds |= KIND_BIT(KIND_MISSING);
    }
    return check_kinds(column, out->kinds);
}

void parquet_column_release(struct parquet_column *column)
{
    buffer_release(&column->dictionary_bytes);
    buffer_release(&column->dictionary_cells);
    arena_release(&column->dictionary_arena);
    buffer_release(&column->page_bytes);
    parquet_decoder_release(&column->decoder);
    memory_free(column->scratch);
    *column = (struct parquet_column){};
}
