#include "formats/parquet/typing.h"

#include <math.h>

#include "engine/value/number.h"
#include "engine/value/text.h"
#include "engine/value/time_scan.h"
#include "engine/value/wide.h"
#include "formats/parquet/typing_kernel.h"

enum seen {
    SEEN_TEXT = 1 << 0,
    SEEN_BINARY = 1 << 1,
    SEEN_WRITTEN = 1 << 2, /* a number that came as text, and must keep its decimals */
    SEEN_COMPUTED = 1 << 3,
    SEEN_BIG = 1 << 4,
    SEEN_TRAILING_ZERO = 1 << 5,
    SEEN_FLOAT = 1 << 6,
    SEEN_INFINITY = 1 << 7,
    SEEN_BOOLEAN = 1 << 8,
    SEEN_DATE = 1 << 9,
    SEEN_CLOCK = 1 << 10,
    SEEN_INSTANT = 1 << 11,
    SEEN_NANOS = 1 << 12,
    SEEN_FAR = 1 << 13, /* a time that 64 bits of nanoseconds cannot reach */
};

enum {
    NARROW_DIGITS = 18, /* of a decimal in 64 bits */
    WIDE_DIGITS = 38,   /* in 128, which is the most that other programs read */
    NANOS_IN_MICRO = PARQUET_NANOS / PARQUET_MICROS,
    CELLS_SEEN_SINGLY = 16, /* before the kernel is tried again */
};

#define FARTHEST_NANO_SECONDS (INT64_MAX / PARQUET_NANOS - 1)

static const char *read_digits(const char *at, const char *end, uint64_t *units)
{
    for (; at < end && is_digit(*at); at++)
        *units = *units * 10 + (uint64_t)(*at - '0');
    return at;
}

/* Missing unless the text is a number just as one is printed. */
static struct value read_number(struct value cell, struct arena *arena)
{
    const char *end = cell.text + cell.length;
    bool is_negative = cell.text[0] == '-';
    const char *start = cell.text + is_negative;
    uint64_t units = 0;
    const char *point = read_digits(start, end, &units);
    const char *stop =
        point + 1 < end && *point == '.' ? read_digits(point + 1, end, &units) : point;
    size_t whole = (size_t)(point - start);
    size_t scale = stop == point ? 0 : (size_t)(stop - point - 1);
    if (stop != end || !whole || (whole > 1 && *start == '0') || whole + scale > WIDE_DIGITS + 1)
        return value_missing();
    /* In some files a point may group digits, and only the full reading knows. */
    bool is_doubtful = scale && value_point_may_group(cell);
    if (whole + scale <= NARROW_DIGITS && !is_doubtful) {
        int64_t magnitude = (int64_t)units;
        return is_negative && !units ? value_missing()
                                     : value_number(is_negative ? -magnitude : magnitude, scale);
    }
    struct value number = number_from_value(cell, arena);
    bool is_same =
        value_is_number(number) && number.scale == scale && (!is_negative || decimal_sign(number));
    return is_same ? number : value_missing();
}

static struct value read_time(struct span text)
{
    struct value time;
    char printed[TIME_TEXT_MAX];
    if (!time_from_iso(text, &time) || time.flags & VALUE_INSTANT)
        return value_missing();
    time.scale = text.size == ISO_DATE_SIZE ? TIME_DAY : TIME_SECOND;
    struct span again = {printed, (size_t)(time_print(time, printed) - printed)};
    return span_equal(again, text) ? time : value_missing();
}

static bool is_infinity(struct span text)
{
    return span_equal(text, span_of("inf")) || span_equal(text, span_of("-inf"));
}

static uint8_t at_least(uint8_t known, size_t found)
{
    return (uint8_t)size_min(size_max(known, found), UINT8_MAX);
}

static void see_size(struct parquet_profile *profile, uint128 magnitude, unsigned scale)
{
    unsigned digits = wide_digits(magnitude);
    profile->whole_digits = at_least(profile->whole_digits, digits > scale ? digits - scale : 0);
    profile->scale = at_least(profile->scale, scale);
}

static unsigned see_number(struct parquet_profile *profile, struct value number)
{
    int128 units = number.units;
    unsigned seen = 0;
    if (number.kind == KIND_BIG) {
        if (!decimal_to_int128(number, &units))
            return SEEN_TEXT;
        seen = SEEN_BIG;
    }
    see_size(profile, wide_magnitude(units), number.scale);
    bool ends_in_zero = number.scale && (seen ? units % 10 == 0 : number.units % 10 == 0);
    return seen | (ends_in_zero ? SEEN_TRAILING_ZERO : 0);
}

static unsigned see_written(struct parquet_profile *profile, unsigned scale)
{
    if (profile->seen & SEEN_WRITTEN && profile->written_scale != scale)
        return SEEN_TEXT;
    profile->written_scale = (uint8_t)scale;
    return SEEN_WRITTEN;
}

static unsigned see_time(struct value time)
{
    if (time.scale != TIME_SECOND)
        return time.scale == TIME_DAY ? SEEN_DATE : SEEN_TEXT;
    return (time.flags & VALUE_INSTANT ? SEEN_INSTANT : SEEN_CLOCK) |
           (time.length % NANOS_IN_MICRO ? SEEN_NANOS : 0) |
           (magnitude_of(time.units) > FARTHEST_NANO_SECONDS ? SEEN_FAR : 0);
}

static unsigned see_text(struct parquet_profile *profile, struct value *cell, struct arena *arena)
{
    struct span text = value_span(*cell);
    bool is_dated = text.size >= ISO_DATE_SIZE && text.data[4] == '-';
    struct value value = is_dated ? read_time(text) : read_number(*cell, arena);
    if (value.kind == KIND_MISSING)
        return is_infinity(text) ? SEEN_INFINITY : SEEN_TEXT;
    *cell = value;
    return is_dated ? see_time(value)
                    : see_number(profile, value) | see_written(profile, value.scale);
}

static unsigned see(struct parquet_profile *profile, struct value *cell, struct arena *arena)
{
    switch (cell->kind) {
    case KIND_MISSING:
        return 0;
    case KIND_TEXT:
        return see_text(profile, cell, arena);
    case KIND_NUMBER:
    case KIND_BIG:
        if (!(cell->flags & VALUE_FLOAT))
            return see_number(profile, *cell) | SEEN_COMPUTED;
        return cell->kind == KIND_BIG && isinf(decimal_to_double(*cell)) ? SEEN_TEXT : SEEN_FLOAT;
    case KIND_BOOL:
        return SEEN_BOOLEAN;
    case KIND_TIME:
        return see_time(*cell);
    default:
        return SEEN_TEXT;
    }
}

bool parquet_recognize(const struct value *cells, size_t count, struct value *values,
                       struct parquet_profile *profile, struct arena *arena)
{
    int64_t largest_short = -1;
    for (size_t i = 0; i < count;) {
        i += KERNEL_PICK(parquet_read_short_integers)(cells + i, count - i, values + i,
                                                      &largest_short);
        for (size_t end = size_min(i + CELLS_SEEN_SINGLY, count); i < end; i++) {
            values[i] = cells[i];
            profile->seen |= see(profile, &values[i], arena);
            if (profile->seen & SEEN_TEXT)
                return false;
        }
    }
    if (largest_short >= 0) {
        see_size(profile, (uint128)largest_short, 0);
        profile->seen |= see_written(profile, 0);
    }
    return !(profile->seen & SEEN_TEXT);
}

void parquet_profile_check_texts(struct parquet_profile *profile, const struct value *texts,
                                 size_t count)
{
    for (size_t i = 0; i < count && !(profile->seen & SEEN_BINARY); i++) {
        if (texts[i].length && !text_is_valid(value_span(texts[i])))
            profile->seen |= SEEN_BINARY;
    }
}

void parquet_profile_merge(struct parquet_profile *into, struct parquet_profile other)
{
    if (other.seen & SEEN_WRITTEN)
        other.seen |= see_written(into, other.written_scale);
    into->seen |= other.seen;
    into->whole_digits = at_least(into->whole_digits, other.whole_digits);
    into->scale = at_least(into->scale, other.scale);
}

static bool has_only(struct parquet_profile profile, unsigned required, unsigned allowed)
{
    return profile.seen & required && !(profile.seen & ~(required | allowed));
}

static void set_type(struct parquet_field *field, enum meaning meaning, enum physical_type physical,
                     uint32_t width)
{
    field->meaning = meaning;
    field->physical = physical;
    field->width = width;
}

static void choose_number(struct parquet_field *field, struct parquet_profile profile)
{
    unsigned digits = (unsigned)profile.whole_digits + profile.scale;
    bool would_pad = profile.seen & SEEN_WRITTEN && profile.written_scale != profile.scale;
    if (would_pad || digits > WIDE_DIGITS)
        return;
    if (!profile.scale && !(profile.seen & SEEN_BIG)) {
        set_type(field, MEANING_INTEGER, PHYSICAL_INT64, sizeof(int64_t));
        return;
    }
    if (digits <= NARROW_DIGITS)
        set_type(field, MEANING_DECIMAL, PHYSICAL_INT64, sizeof(int64_t));
    else
        set_type(field, MEANING_DECIMAL, PHYSICAL_FIXED, sizeof(int128));
    field->precision = digits <= NARROW_DIGITS ? NARROW_DIGITS : WIDE_DIGITS;
    field->scale = profile.scale;
    field->is_trimmed = profile.scale && !(profile.seen & (SEEN_WRITTEN | SEEN_TRAILING_ZERO));
}

struct parquet_field parquet_profile_field(struct parquet_profile profile, const char *name)
{
    struct parquet_field field = {.name = name, .leaves = 1, .is_optional = true};
    set_type(&field, profile.seen & SEEN_BINARY ? MEANING_BYTES : MEANING_STRING, PHYSICAL_BYTES,
             0);
    bool fits_double = profile.whole_digits + profile.scale <= DECIMAL_SIGNIFICANT;
    unsigned time_detail = profile.seen & SEEN_NANOS ? SEEN_NANOS : SEEN_FAR;
    if (has_only(profile, SEEN_WRITTEN | SEEN_COMPUTED, SEEN_BIG | SEEN_TRAILING_ZERO)) {
        choose_number(&field, profile);
    } else if (has_only(profile, SEEN_FLOAT, SEEN_INFINITY | SEEN_COMPUTED) && fits_double) {
        set_type(&field, MEANING_FLOAT, PHYSICAL_DOUBLE, sizeof(double));
    } else if (profile.seen == SEEN_BOOLEAN) {
        set_type(&field, MEANING_BOOLEAN, PHYSICAL_BOOLEAN, 0);
    } else if (profile.seen == SEEN_DATE) {
        set_type(&field, MEANING_DATE, PHYSICAL_INT32, sizeof(int32_t));
    } else if (has_only(profile, SEEN_CLOCK, time_detail) ||
               has_only(profile, SEEN_INSTANT, time_detail)) {
        set_type(&field, MEANING_TIMESTAMP, PHYSICAL_INT64, sizeof(int64_t));
        field.ticks = profile.seen & SEEN_NANOS ? PARQUET_NANOS : PARQUET_MICROS;
        field.is_utc = profile.seen & SEEN_INSTANT;
    }
    return field;
}

static struct value cast_wide_decimal(struct value number, unsigned scale, struct arena *arena)
{
    int128 units = 0;
    char *bytes = arena_alloc(arena, sizeof units);
    if (!bytes || !decimal_to_int128(number, &units))
        return value_missing();
    uint128 bits = (uint128)units * wide_powers[scale - number.scale];
    store64(bytes, __builtin_bswap64((uint64_t)(bits >> 64)));
    store64(bytes + sizeof(uint64_t), __builtin_bswap64((uint64_t)bits));
    return value_text(bytes, sizeof units);
}

static int64_t cast_double(struct value cell)
{
    double infinity = cell.kind == KIND_TEXT && cell.text[0] == '-' ? -INFINITY : INFINITY;
    double number = cell.kind == KIND_TEXT ? infinity : decimal_to_double(cell);
    return (int64_t)load64(&number);
}

static inline struct value cast(const struct parquet_field *field, struct value cell,
                                struct arena *arena)
{
    switch (field->meaning) {
    case MEANING_DECIMAL:
        if (field->physical == PHYSICAL_FIXED)
            return cast_wide_decimal(cell, field->scale, arena);
        return value_number(cell.units * decimal_powers[field->scale - cell.scale], 0);
    case MEANING_FLOAT:
        return value_number(cast_double(cell), 0);
    case MEANING_DATE:
        return value_number(cell.units / TIME_DAY_SECONDS, 0);
    case MEANING_TIMESTAMP:
        if (field->ticks == PARQUET_NANOS)
            return value_number(cell.units * PARQUET_NANOS + cell.length, 0);
        return value_number(cell.units * PARQUET_MICROS + cell.length / NANOS_IN_MICRO, 0);
    default:
        return value_to_text(cell, arena);
    }
}

void parquet_cast(const struct parquet_field *field, struct value *cells, size_t count,
                  struct arena *arena)
{
    if (field->meaning == MEANING_INTEGER || field->meaning == MEANING_BOOLEAN)
        return;
    unsigned ready =
        KIND_BIT(KIND_MISSING) | (field->physical == PHYSICAL_BYTES ? KIND_BIT(KIND_TEXT) : 0);
    for (size_t i = 0; i < count; i++) {
        if (!(ready & KIND_BIT(cells[i].kind)))
            cells[i] = cast(field, cells[i], arena);
    }
}
