#include "formats/parquet/bounds.h"

#include "engine/base/byte_test.h"

#define SIGN_BIT ((uint64_t)1 << 63)

/* The first 16 bytes as one big-endian number. */
static inline uint128 rank_of_bytes(struct value cell, bool is_signed)
{
    const signed char *mask = first_bytes_mask(size_min(cell.length, sizeof(uint128)));
    uint128 high = __builtin_bswap64(load64(cell.text) & load64(mask)) ^ (is_signed ? SIGN_BIT : 0);
    return high << 64 | __builtin_bswap64(load64(cell.text + 8) & load64(mask + 8));
}

/* A negative double's bits rise as it falls. */
static inline uint128 rank_of_word(struct value cell, bool is_float)
{
    return (uint64_t)cell.units ^ (is_float && cell.units < 0 ? UINT64_MAX : SIGN_BIT);
}

static struct span bound_span(const struct parquet_bound *bound)
{
    return (struct span){bound->bytes, bound->size};
}

static void set_bound(struct parquet_bound *bound, struct span bytes)
{
    bound->size = bytes.size;
    memcpy(bound->bytes, bytes.data, bytes.size);
}

static void widen(struct parquet_bounds *bounds, uint128 rank, struct span bytes)
{
    bytes.size = size_min(bytes.size, sizeof bounds->low.bytes);
    if (!bounds->is_known || rank < bounds->low_rank ||
        (rank == bounds->low_rank && span_compare(bytes, bound_span(&bounds->low)) < 0)) {
        bounds->low_rank = rank;
        set_bound(&bounds->low, bytes);
    }
    if (!bounds->is_known || rank > bounds->high_rank ||
        (rank == bounds->high_rank && span_compare(bytes, bound_span(&bounds->high)) > 0)) {
        bounds->high_rank = rank;
        set_bound(&bounds->high, bytes);
    }
    bounds->is_known = true;
}

static void add_spans(struct parquet_bounds *bounds, const struct value *cells, size_t count,
                      bool is_signed)
{
    for (size_t i = 0; i < count; i++) {
        if (cells[i].kind == KIND_MISSING)
            continue;
        uint128 rank = rank_of_bytes(cells[i], is_signed);
        if (UNLIKELY(rank <= bounds->low_rank || rank >= bounds->high_rank))
            widen(bounds, rank, value_span(cells[i]));
    }
}

static void add_words(struct parquet_bounds *bounds, const struct value *cells, size_t count,
                      const struct parquet_field *field)
{
    bool is_float = field->physical == PHYSICAL_DOUBLE;
    const struct value *extremes[2] = {nullptr, nullptr};
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].kind == KIND_MISSING)
            continue;
        uint64_t rank = (uint64_t)rank_of_word(cells[i], is_float);
        extremes[0] = rank <= low ? &cells[i] : extremes[0];
        extremes[1] = rank >= high ? &cells[i] : extremes[1];
        low = rank <= low ? rank : low;
        high = rank >= high ? rank : high;
    }
    for (size_t i = 0; i < COUNT_OF(extremes) && extremes[i]; i++) {
        struct span plain = {(const char *)&extremes[i]->units, size_max(field->width, 1)};
        widen(bounds, rank_of_word(*extremes[i], is_float), plain);
    }
}

void parquet_bounds_add(struct parquet_bounds *bounds, const struct parquet_field *field,
                        const struct value *cells, size_t count)
{
    if (parquet_field_has_spans(field))
        add_spans(bounds, cells, count, field->meaning == MEANING_DECIMAL);
    else
        add_words(bounds, cells, count, field);
}

/* A text's start is a lower bound, and is an upper bound once its last byte is raised. Ending on
 * ASCII keeps both valid UTF-8. False if there is no such place to end. */
static bool shorten(struct parquet_bound *bound, bool is_upper)
{
    if (bound->size <= BOUND_SIZE)
        return true;
    bound->size = BOUND_SIZE;
    while (bound->size && (uint8_t)bound->bytes[bound->size - 1] >= 0x7f)
        bound->size--;
    if (bound->size && is_upper)
        bound->bytes[bound->size - 1]++;
    return bound->size;
}

void parquet_bounds_write(const struct parquet_bounds *bounds, const struct parquet_field *field,
                          struct thrift_writer *statistics)
{
    struct parquet_bound low = bounds->low;
    struct parquet_bound high = bounds->high;
    if (!bounds->is_known || !shorten(&low, false) || !shorten(&high, true))
        return;
    /* The format asks that a least value of zero be written as -0.0. */
    if (field->physical == PHYSICAL_DOUBLE && !load64(low.bytes))
        store64(low.bytes, SIGN_BIT);
    thrift_put_binary(statistics, STATISTICS_HIGH, bound_span(&high));
    thrift_put_binary(statistics, STATISTICS_LOW, bound_span(&low));
}
