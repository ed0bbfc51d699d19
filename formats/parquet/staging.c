#include "formats/parquet/staging.h"

#include "engine/base/error.h"
#include "engine/value/text.h"

/* The first byte of a segment. */
enum form {
    FORM_TEXTS,  /* a width, the lengths in that many bytes each, and the bytes */
    FORM_UNITS,  /* a width, the shape of all the cells, a base, and how far above it each one is;
                    zero is missing */
    FORM_VALUES, /* each by value_encode() */
};

/* Every entry repeats what holds for its block, so a column needs to read no other. */
struct entry {
    uint64_t block_size;
    uint64_t offset; /* of the segment in the block */
    uint64_t size;
    uint64_t text_size;
    uint16_t rows;
    struct parquet_profile profile;
};

static size_t bytes_needed(uint64_t largest)
{
    return sizeof largest - (size_t)__builtin_clzll(largest | 1) / 8;
}

static uint64_t mask_of(size_t width)
{
    return UINT64_MAX >> (sizeof(uint64_t) - width) * 8;
}

static void put_texts(const struct value *texts, size_t count, struct parquet_profile *profile,
                      struct buffer *out)
{
    size_t total = 0;
    uint32_t all_lengths = 0;
    for (size_t i = 0; i < count; i++) {
        total += texts[i].length;
        all_lengths |= texts[i].length;
    }
    size_t width = bytes_needed(all_lengths);
    char *to = buffer_reserve(out, 2 + count * width + total);
    if (!to)
        return;
    *to++ = FORM_TEXTS;
    *to++ = (char)width;
    for (size_t i = 0; i < count; i++, to += width)
        store32(to, texts[i].length);
    struct span bytes = {to, total};
    for (size_t i = 0; i < count; i++) {
        /* A missing cell points nowhere, and a branch on that would be hard to predict. */
        static const char nothing[READ_SLACK];
        copy_loosely(to, texts[i].length ? texts[i].text : nothing, texts[i].length);
        to += texts[i].length;
    }
    out->size = (size_t)(to - out->data);
    if (!text_is_ascii(bytes))
        parquet_profile_check_texts(profile, texts, count);
}

/* False if the values differ in more than their units. */
static bool put_units(const struct value *values, size_t count, struct buffer *out)
{
    uint64_t any_shape = 0;
    uint64_t every_shape = UINT64_MAX;
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        struct value value = values[i];
        if (value.kind == KIND_MISSING)
            continue;
        any_shape |= value.shape;
        every_shape &= value.shape;
        low = value.units < low ? value.units : low;
        high = value.units > high ? value.units : high;
    }
    enum kind kind = (struct value){.shape = any_shape}.kind;
    if (any_shape != every_shape || kind == KIND_TEXT || kind == KIND_BIG || low == INT64_MIN)
        return false;
    uint64_t base = (uint64_t)low - 1;
    size_t width = bytes_needed((uint64_t)high - base);
    buffer_byte(out, FORM_UNITS);
    buffer_byte(out, (int)width);
    buffer_append(out, (uint64_t[]){any_shape, base}, 2 * sizeof base);
    char *to = buffer_reserve(out, count * width);
    for (size_t i = 0; to && i < count; i++)
        store64(to + i * width, values[i].kind ? (uint64_t)values[i].units - base : 0);
    out->size += to ? count * width : 0;
    return true;
}

static size_t text_size_of(const struct value *cells, size_t count)
{
    size_t size = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        size += cells[i].length & -(uint32_t)(cells[i].kind == KIND_TEXT);
    return size;
}

static const struct value *as_texts(const struct value *cells, size_t count, struct value *texts,
                                    struct arena *arena)
{
    for (size_t i = 0; i < count; i++)
        texts[i] = value_to_text(cells[i], arena);
    return texts;
}

static void put_segment(const struct value *cells, bool is_text, struct entry *entry,
                        struct buffer *out, struct arena *arena)
{
    struct value values[BATCH_ROWS];
    size_t count = entry->rows;
    entry->text_size = text_size_of(cells, count);
    if (!parquet_recognize(cells, count, values, &entry->profile, arena)) {
        put_texts(is_text ? cells : as_texts(cells, count, values, arena), count, &entry->profile,
                  out);
    } else if (!put_units(values, count, out)) {
        buffer_byte(out, FORM_VALUES);
        for (size_t i = 0; i < count; i++)
            value_encode(values[i], out);
    }
}

static void put_block(const struct rows *rows, size_t first, size_t count, struct buffer *out)
{
    size_t start = out->size;
    if (!buffer_reserve(out, rows->width * sizeof(struct entry)))
        return;
    out->size += rows->width * sizeof(struct entry);
    struct arena arena = {};
    for (size_t i = 0; i < rows->width; i++) {
        struct entry entry = {.offset = out->size - start, .rows = (uint16_t)count};
        const struct vector *column = &rows->columns[i];
        bool is_text = !(column->kinds & ~(KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_MISSING)));
        put_segment(column->cells + first, is_text, &entry, out, &arena);
        entry.size = out->size - start - entry.offset;
        memcpy(out->data + start + i * sizeof entry, &entry, sizeof entry);
        arena_reset(&arena);
    }
    arena_release(&arena);
    for (size_t i = 0; i < rows->width; i++)
        store64(out->data + start + i * sizeof(struct entry), out->size - start);
}

void parquet_stage(const struct rows *rows, struct buffer *out)
{
    for (size_t first = 0; first < rows->count; first += BATCH_ROWS)
        put_block(rows, first, size_min(BATCH_ROWS, rows->count - first), out);
}

bool parquet_staging_add(struct parquet_staging *staging, struct span blocks)
{
    if (failed())
        return false;
    struct entry entry = {};
    for (size_t start = 0; start < blocks.size; start += entry.block_size) {
        for (size_t i = 0; i < staging->width; i++) {
            memcpy(&entry, blocks.data + start + i * sizeof entry, sizeof entry);
            parquet_profile_merge(&staging->profiles[i], entry.profile);
            staging->text_size += entry.text_size;
            staging->largest_segment = size_max(staging->largest_segment, entry.size);
        }
        staging->rows += entry.rows;
    }
    return parquet_spool_append(&staging->spool, blocks);
}

static bool read_entry(const struct parquet_staging *staging, uint64_t block, size_t column,
                       struct entry *entry, struct buffer *scratch)
{
    const char *bytes =
        parquet_spool_view(&staging->spool, block + column * sizeof *entry, sizeof *entry, scratch);
    if (bytes)
        memcpy(entry, bytes, sizeof *entry);
    return bytes;
}

bool parquet_staging_advance(const struct parquet_staging *staging, struct staged_row *place,
                             uint64_t rows)
{
    struct buffer scratch = {};
    struct entry entry;
    bool ok = read_entry(staging, place->block, 0, &entry, &scratch);
    for (place->skipped += rows; ok && place->skipped >= entry.rows;) {
        place->skipped -= entry.rows;
        place->block += entry.block_size;
        ok = read_entry(staging, place->block, 0, &entry, &scratch);
    }
    buffer_release(&scratch);
    return ok;
}

static void get_texts(const char *from, size_t count, struct value *cells)
{
    size_t width = (uint8_t)*from++;
    uint64_t mask = mask_of(width);
    const char *text = from + count * width;
    for (size_t i = 0; i < count; i++) {
        size_t length = load32(from + i * width) & mask;
        cells[i] = value_text(text, length);
        text += length;
    }
}

static void get_units(const char *from, size_t count, struct value *cells)
{
    size_t width = (uint8_t)*from++;
    uint64_t mask = mask_of(width);
    uint64_t shape = load64(from);
    uint64_t base = load64(from + sizeof shape);
    from += sizeof shape + sizeof base;
    for (size_t i = 0; i < count; i++) {
        uint64_t excess = load64(from + i * width) & mask;
        cells[i] = (struct value){.units = (int64_t)(base + excess), .shape = excess ? shape : 0};
    }
}

static void get_segment(struct span segment, size_t count, struct value *cells, struct arena *arena)
{
    struct reader in = reader_of(segment);
    enum form form = reader_byte(&in);
    if (form == FORM_TEXTS) {
        get_texts(in.at, count, cells);
    } else if (form == FORM_UNITS) {
        get_units(in.at, count, cells);
    } else {
        for (size_t i = 0; i < count; i++)
            cells[i] = value_decode(&in, arena);
    }
}

const struct value *parquet_feed_next(struct parquet_feed *feed, size_t *count)
{
    struct staged_row place = feed->place;
    struct entry entry;
    if (!read_entry(feed->staging, place.block, feed->column, &entry, &feed->scratch))
        return nullptr;
    const char *segment = parquet_spool_view(&feed->staging->spool, place.block + entry.offset,
                                             entry.size, &feed->scratch);
    if (!segment)
        return nullptr;
    arena_reset(&feed->arena);
    get_segment((struct span){segment, entry.size}, entry.rows, feed->cells, &feed->arena);
    *count = size_min(entry.rows - place.skipped, feed->rows_left);
    feed->rows_left -= *count;
    feed->place = (struct staged_row){.block = place.block + entry.block_size};
    parquet_cast(feed->field, feed->cells + place.skipped, *count, &feed->arena);
    return failed() ? nullptr : feed->cells + place.skipped;
}

void parquet_feed_release(struct parquet_feed *feed)
{
    buffer_release(&feed->scratch);
    arena_release(&feed->arena);
}
