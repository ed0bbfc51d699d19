#include "formats/parquet/convert.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "engine/value/decimal.h"
#include "engine/value/number.h"

enum {
    JULIAN_DAY_OF_1970 = 2440588,
    LONGEST_DECIMAL = 416, /* bytes that DECIMAL_MAX_DIGITS take */
    TM_FIRST_YEAR = 1900,
    UUID_TEXT_SIZE = 36,
};

static const unsigned ANY_NUMBER = KIND_BIT(KIND_NUMBER) | KIND_BIT(KIND_BIG);

static inline int64_t integer_at(const char *values, size_t width, size_t i)
{
    return width == sizeof(int64_t) ? (int64_t)load64(values + i * sizeof(int64_t))
                                    : (int32_t)load32(values + i * sizeof(int32_t));
}

/* The bytes of the ith value, for a field that has spans. */
static struct span span_at(const void *values, size_t i)
{
    return value_span(((const struct value *)values)[i]);
}

ALWAYS_INLINE void widen(const char *values, size_t width, size_t count, uint64_t shape,
                         struct value *cells)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        cells[i] = (struct value){.units = integer_at(values, width, i), .shape = shape};
}

static unsigned from_integers(const struct parquet_field *field, const char *values, size_t count,
                              struct value *cells)
{
    uint64_t shape = value_shape(KIND_NUMBER, 0, field->scale, 0);
    if (field->width == sizeof(int64_t))
        widen(values, sizeof(int64_t), count, shape, cells);
    else
        widen(values, sizeof(int32_t), count, shape, cells);
    return KIND_BIT(KIND_NUMBER);
}

static unsigned from_unsigned(const struct parquet_field *field, const char *values, size_t count,
                              struct value *cells, struct arena *arena)
{
    uint64_t mask = field->width == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX;
    unsigned kinds = KIND_BIT(KIND_NUMBER);
    for (size_t i = 0; i < count; i++) {
        uint64_t number = (uint64_t)integer_at(values, field->width, i) & mask;
        cells[i] = value_number((int64_t)number, 0);
        if (number > INT64_MAX) {
            cells[i] = decimal_from_int128(number, 0, arena);
            kinds = ANY_NUMBER;
        }
    }
    return kinds;
}

NEVER_INLINE static struct value from_long_decimal(struct span bytes, unsigned scale,
                                                   struct arena *arena)
{
    if (bytes.size > LONGEST_DECIMAL)
        return value_error(value_missing(), "has too many digits", nullptr, arena);
    mpz_t units;
    mpz_t modulus;
    mpz_inits(units, modulus, nullptr);
    mpz_import(units, bytes.size, 1, 1, 1, 0, bytes.data);
    if (bytes.data[0] & 0x80)
        mpz_setbit(modulus, bytes.size * 8);
    mpz_sub(units, units, modulus);
    struct value number = decimal_from_mpz(units, scale, arena);
    mpz_clears(units, modulus, nullptr);
    return number;
}

/* The units are big-endian, in two's complement, of any length. */
static struct value from_decimal(struct span bytes, unsigned scale, struct arena *arena)
{
    if (UNLIKELY(!bytes.size || bytes.size > sizeof(int128)))
        return bytes.size ? from_long_decimal(bytes, scale, arena) : value_number(0, scale);
    uint128 high = __builtin_bswap64(load64(bytes.data));
    uint128 bits = high << 64 | __builtin_bswap64(load64(bytes.data + sizeof(uint64_t)));
    int128 units = (int128)bits >> (sizeof(int128) - bytes.size) * 8;
    return units == (int64_t)units ? value_number((int64_t)units, scale)
                                   : decimal_from_int128(units, scale, arena);
}

static unsigned from_decimals(const struct parquet_field *field, const void *values, size_t count,
                              struct value *cells, struct arena *arena)
{
    unsigned kinds = 0;
    if (parquet_field_has_spans(field)) {
        for (size_t i = 0; i < count; i++) {
            cells[i] = from_decimal(span_at(values, i), field->scale, arena);
            kinds |= KIND_BIT(cells[i].kind);
        }
    } else {
        kinds = from_integers(field, values, count, cells);
    }
    if (!field->is_trimmed || kinds & ~ANY_NUMBER)
        return kinds;
    for (size_t i = 0; i < count; i++)
        cells[i] = decimal_trim(cells[i], arena);
    return kinds | KIND_BIT(KIND_NUMBER);
}

/* A sign, five bits of exponent and ten of fraction. */
static float from_half(uint32_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1f);
    uint32_t fraction = bits & 0x3ff;
    float magnitude =
        exponent ? ldexpf((float)(fraction | 0x400), exponent - 25) : ldexpf((float)fraction, -24);
    if (exponent == 0x1f)
        magnitude = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

static unsigned from_floats(const struct parquet_field *field, const void *values, size_t count,
                            struct value *cells, struct arena *arena)
{
    if (field->physical == PHYSICAL_DOUBLE)
        return number_from_doubles(values, count, cells, arena);
    if (field->physical == PHYSICAL_FLOAT)
        return number_from_floats(values, count, cells, arena);
    float floats[BATCH_ROWS + READ_SLACK / sizeof(float)] = {};
    for (size_t i = 0; i < count; i++)
        floats[i] = from_half(load32(span_at(values, i).data));
    return number_from_floats(floats, count, cells, arena);
}

ALWAYS_INLINE struct value from_ticks(int64_t ticks, int64_t per_second)
{
    int64_t rest = ticks % per_second;
    int64_t borrow = rest < 0;
    uint32_t nanoseconds = (uint32_t)((rest + borrow * per_second) * (PARQUET_NANOS / per_second));
    return value_time(ticks / per_second - borrow, nanoseconds, TIME_SECOND);
}

/* Each branch divides by a constant, which is far faster than by a variable. */
static inline struct value time_at(const struct parquet_field *field, const char *values, size_t i)
{
    int64_t ticks = integer_at(values, field->width, i);
    if (field->ticks == PARQUET_MICROS)
        return from_ticks(ticks, PARQUET_MICROS);
    return field->ticks == PARQUET_NANOS ? from_ticks(ticks, PARQUET_NANOS)
                                         : from_ticks(ticks, PARQUET_MILLIS);
}

/* Nanoseconds into the day, then the Julian day. */
static struct value from_int96(const char *bytes)
{
    struct value time = from_ticks((int64_t)load64(bytes), PARQUET_NANOS);
    int64_t day = (int32_t)load32(bytes + sizeof(int64_t));
    time.units += (day - JULIAN_DAY_OF_1970) * TIME_DAY_SECONDS;
    return time;
}

/* Appends a fraction of a second as dates print it, without trailing zeros. Returns the end. */
static char *print_fraction(char *to, uint32_t nanoseconds)
{
    if (nanoseconds)
        *to++ = '.';
    for (uint32_t place = PARQUET_NANOS / 10; nanoseconds; place /= 10) {
        *to++ = (char)('0' + nanoseconds / place);
        nanoseconds %= place;
    }
    return to;
}

static struct value text_or_missing(const char *text)
{
    return text ? value_text(text, strlen(text)) : value_missing();
}

/* A year outside 0 to 9999 is text, as it would be in CSV. DuckDB stores an infinite date or
 * timestamp as the farthest value of its type. */
NEVER_INLINE static struct value from_distant_time(struct value time, bool is_infinite,
                                                   struct arena *arena)
{
    struct tm parts;
    if (is_infinite || !gmtime_r(&(time_t){time.units}, &parts))
        return text_or_missing(arena_printf(arena, "%sinfinity", time.units < 0 ? "-" : ""));
    char text[2 * TIME_TEXT_MAX];
    size_t size =
        strftime(text, TIME_TEXT_MAX, time.scale == TIME_DAY ? "-%m-%d" : "-%m-%d %T", &parts);
    *print_fraction(text + size, time.length) = '\0';
    return text_or_missing(
        arena_printf(arena, "%04" PRId64 "%s", (int64_t)parts.tm_year + TM_FIRST_YEAR, text));
}

/* Returns how many leading timestamps lie from 1970 to the latest time, as nearly all do. */
ALWAYS_INLINE size_t from_usual_ticks(const char *values, size_t count, int64_t per_second,
                                      uint64_t flags, struct value *cells)
{
    uint64_t limit = size_min(TIME_LATEST, INT64_MAX / per_second) * (uint64_t)per_second;
    size_t i = 0;
    for (uint64_t ticks; i < count && (ticks = load64(values + i * sizeof ticks)) < limit; i++) {
        uint64_t nanoseconds =
            ticks % (uint64_t)per_second * (uint64_t)(PARQUET_NANOS / per_second);
        cells[i] = (struct value){
            .units = (int64_t)(ticks / (uint64_t)per_second),
            .shape = value_shape(KIND_TIME, (uint32_t)nanoseconds, TIME_SECOND, 0) | flags};
    }
    return i;
}

static size_t from_usual_times(const struct parquet_rule *rule, const char *values, size_t count,
                               uint64_t flags, struct value *cells)
{
    const struct parquet_field *field = rule->field;
    if (rule->calendar || field->physical != PHYSICAL_INT64 || field->meaning != MEANING_TIMESTAMP)
        return 0;
    if (field->ticks == PARQUET_MICROS)
        return from_usual_ticks(values, count, PARQUET_MICROS, flags, cells);
    return field->ticks == PARQUET_NANOS
               ? from_usual_ticks(values, count, PARQUET_NANOS, flags, cells)
               : from_usual_ticks(values, count, PARQUET_MILLIS, flags, cells);
}

static unsigned from_times(const struct parquet_rule *rule, const void *values, size_t count,
                           struct value *cells, struct arena *arena)
{
    const struct parquet_field *field = rule->field;
    uint64_t flags = value_shape(KIND_MISSING, 0, 0, field->is_utc ? VALUE_INSTANT : 0);
    int64_t infinity = field->width == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    unsigned kinds = KIND_BIT(KIND_TIME);
    for (size_t i = from_usual_times(rule, values, count, flags, cells); i < count; i++) {
        bool is_int96 = field->physical == PHYSICAL_INT96;
        int64_t stored = is_int96 ? 0 : integer_at(values, field->width, i);
        struct value time = is_int96 ? from_int96(span_at(values, i).data)
                            : field->meaning == MEANING_DATE
                                ? value_time(stored * TIME_DAY_SECONDS, 0, TIME_DAY)
                                : time_at(field, values, i);
        time.shape |= flags;
        bool is_infinite = stored == infinity || stored == -infinity;
        if (UNLIKELY(is_infinite || time.units < TIME_EARLIEST || time.units > TIME_LATEST)) {
            time = from_distant_time(time, is_infinite, arena);
            kinds |= KIND_BIT(time.kind);
        } else if (rule->calendar) {
            time = time_from_value(time, rule->calendar, arena);
        }
        cells[i] = time;
    }
    return kinds;
}

static struct value from_time_of_day(struct value time, struct arena *arena)
{
    if (time.units < 0 || time.units > TIME_DAY_SECONDS)
        return value_error(value_missing(), "is not a time of day", nullptr, arena);
    char *text = arena_alloc(arena, sizeof "00:00:00.000000000");
    if (!text)
        return value_missing();
    int64_t parts[] = {time.units / 3600, time.units / 60 % 60, time.units % 60};
    char *to = text;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        *to++ = (char)('0' + parts[i] / 10);
        *to++ = (char)('0' + parts[i] % 10);
        *to++ = ':';
    }
    return value_text(text, (size_t)(print_fraction(to - 1, time.length) - text));
}

static struct value from_uuid(struct span bytes, struct arena *arena)
{
    static const char digits[] = "0123456789abcdef";
    char *text = arena_alloc(arena, UUID_TEXT_SIZE);
    if (!text)
        return value_missing();
    char *to = text;
    for (size_t i = 0; i < bytes.size; i++) {
        if (i >= 4 && i <= 10 && i % 2 == 0)
            *to++ = '-';
        *to++ = digits[(uint8_t)bytes.data[i] >> 4];
        *to++ = digits[bytes.data[i] & 0xf];
    }
    return value_text(text, UUID_TEXT_SIZE);
}

/* Months, days and milliseconds, as an ISO 8601 duration. */
static struct value from_interval(const char *bytes, struct arena *arena)
{
    uint32_t millis = load32(bytes + 2 * sizeof(uint32_t));
    char fraction[sizeof ".000"];
    *print_fraction(fraction, millis % PARQUET_MILLIS * PARQUET_MICROS) = '\0';
    const char *text =
        arena_printf(arena, "P%" PRIu32 "M%" PRIu32 "DT%" PRIu32 "%sS", load32(bytes),
                     load32(bytes + sizeof(uint32_t)), millis / PARQUET_MILLIS, fraction);
    return text_or_missing(text);
}

static struct value convert_one(const struct parquet_field *field, const char *values, size_t i,
                                struct arena *arena)
{
    switch (field->meaning) {
    case MEANING_BOOLEAN:
        return value_bool(integer_at(values, sizeof(int32_t), i));
    case MEANING_TIME_OF_DAY:
        return from_time_of_day(time_at(field, values, i), arena);
    case MEANING_UUID:
        return from_uuid(span_at(values, i), arena);
    default:
        return from_interval(span_at(values, i).data, arena);
    }
}

static unsigned from_texts(const struct value *texts, size_t count, enum notation notation,
                           struct value *cells)
{
    uint64_t flags = value_shape(KIND_MISSING, 0, 0, notation);
    uint64_t every_shape = UINT64_MAX;
    memcpy(cells, texts, count * sizeof *cells);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        every_shape &= texts[i].shape;
    for (size_t i = 0; flags && i < count; i++)
        cells[i].shape |= cells[i].length ? flags : 0;
    bool has_empty = (struct value){.shape = every_shape}.kind == KIND_MISSING;
    return KIND_BIT(KIND_TEXT) | (has_empty ? KIND_BIT(KIND_MISSING) : 0);
}

static unsigned convert_all(const struct parquet_rule *rule, const void *values, size_t count,
                            struct value *cells, struct arena *arena)
{
    const struct parquet_field *field = rule->field;
    unsigned kinds = 0;
    switch (field->meaning) {
    case MEANING_BYTES:
    case MEANING_STRING:
        return from_texts(values, count, rule->notation, cells);
    case MEANING_INTEGER:
        return from_integers(field, values, count, cells);
    case MEANING_UNSIGNED:
        return from_unsigned(field, values, count, cells, arena);
    case MEANING_DECIMAL:
        return from_decimals(field, values, count, cells, arena);
    case MEANING_FLOAT:
        return from_floats(field, values, count, cells, arena);
    case MEANING_DATE:
    case MEANING_TIMESTAMP:
        return from_times(rule, values, count, cells, arena);
    default:
        for (size_t i = 0; i < count; i++) {
            cells[i] = convert_one(field, values, i, arena);
            kinds |= KIND_BIT(cells[i].kind);
        }
        return kinds;
    }
}

static bool is_null_text(struct value cell, struct names nulls, struct arena *arena)
{
    struct span text = value_span(cell.kind == KIND_TEXT ? cell : value_to_text(cell, arena));
    for (size_t i = 0; text.size && i < nulls.count; i++) {
        if (text.data[0] == nulls.items[i][0] && span_equal(text, span_of(nulls.items[i])))
            return true;
    }
    return false;
}

unsigned parquet_convert(const struct parquet_rule *rule, const void *values, size_t count,
                         struct value *cells, struct arena *arena)
{
    unsigned kinds = convert_all(rule, values, count, cells, arena);
    if (!rule->nulls.count || kinds & KIND_BIT(KIND_ERROR))
        return kinds;
    for (size_t i = 0; i < count; i++) {
        if (is_null_text(cells[i], rule->nulls, arena)) {
            cells[i] = value_missing();
            kinds |= KIND_BIT(KIND_MISSING);
        }
    }
    return kinds;
}

/* Missing where the bound is absent, malformed, not a number (NaN) or infinite. */
static struct value convert_bound(const struct parquet_field *field, struct span bound,
                                  struct arena *arena)
{
    struct parquet_rule bare = {.field = field};
    struct value as_span = value_text(bound.data, bound.size);
    struct value cell = value_missing();
    if (!bound.data || (field->width && bound.size != field->width) || !bound.size)
        return cell;
    convert_all(&bare, parquet_field_has_spans(field) ? (const void *)&as_span : bound.data, 1,
                &cell, arena);
    bool is_usable =
        cell.kind == KIND_TEXT ? parquet_field_is_text(field) : cell.kind != KIND_ERROR;
    return is_usable ? cell : value_missing();
}

struct column_range parquet_range(const struct parquet_rule *rule,
                                  const struct parquet_chunk *chunk, struct arena *arena)
{
    const struct parquet_field *field = rule->field;
    struct column_range range = {.may_be_present = chunk->nulls != chunk->values};
    struct value low = value_missing();
    struct value high = value_missing();
    if (field->physical != PHYSICAL_INT96 && field->physical != PHYSICAL_BOOLEAN) {
        low = convert_bound(field, chunk->low, arena);
        high = convert_bound(field, chunk->high, arena);
    }
    bool may_be_empty = parquet_field_is_text(field) && low.kind == KIND_MISSING;
    if (may_be_empty) {
        static const char least_text[1 + READ_SLACK];
        low = value_text(least_text, 1);
    }
    if (low.kind != KIND_MISSING && high.kind != KIND_MISSING) {
        range.low = low;
        range.high = high;
    }
    if (rule->calendar && range.low.kind == KIND_TIME) {
        /* A clock that is put back does not keep the order of instants, but it stays near UTC. */
        range.low = value_time(low.units - TIME_DAY_SECONDS, 0, TIME_SECOND);
        range.high = value_time(high.units + TIME_DAY_SECONDS, 0, TIME_SECOND);
    }
    /* NaN, the empty string and --null texts are missing too, but are not counted as nulls. */
    range.may_be_missing = (field->is_optional && chunk->nulls) || rule->nulls.count ||
                           field->meaning == MEANING_FLOAT || may_be_empty;
    return range;
}
