/* Periods, and times as text. */
#include "engine/value/datetime.h"

#include <stdio.h>
#include <time.h>

#include "engine/value/civil.h"

enum {
    THURSDAY = 3,
    DIRECTIVE_BYTES = 8, /* %, flags, a width and a letter */
    FIELD_BYTES = 128,   /* room for what one directive prints */
};

struct value time_truncate(struct value time, enum time_unit unit)
{
    if (unit == TIME_SECOND)
        return value_time(time.units, 0, unit);
    if (unit == TIME_MINUTE)
        return value_time(floor_to(time.units, 60), 0, unit);
    if (unit == TIME_HOUR)
        return value_time(floor_to(time.units, CIVIL_HOUR_SECONDS), 0, unit);
    int64_t days = civil_day_of(time.units);
    if (unit == TIME_WEEK) {
        days -= civil_weekday(days);
    } else if (unit == TIME_MONTH) {
        days -= civil_from_days(days).day - 1;
    } else if (unit != TIME_DAY) {
        struct civil date = civil_from_days(days);
        unsigned month = unit == TIME_YEAR ? 1 : date.month - (date.month - 1) % 3;
        days = civil_to_days((struct civil){date.year, month, 1});
    }
    return value_time(days * TIME_DAY_SECONDS, 0, unit);
}

int time_compare(struct value left, struct value right)
{
    if (left.units != right.units)
        return left.units < right.units ? -1 : 1;
    return (left.length > right.length) - (left.length < right.length);
}

static char *print_pair(char *to, char separator, unsigned number)
{
    to[0] = separator;
    to[1] = (char)('0' + number / 10);
    to[2] = (char)('0' + number % 10);
    return to + 3;
}

static char *print_year(char *to, int year)
{
    if (UNLIKELY(year < 0 || year > 9999))
        return to + snprintf(to, sizeof "-2147483648", "%05d", year);
    print_pair(to + 1, '0', (unsigned)year % 100);
    to[0] = (char)('0' + year / 1000);
    to[1] = (char)('0' + year / 100 % 10);
    return to + 4;
}

/* Without trailing zeros, so equal times print alike however they were stored. */
static char *print_fraction(char *to, uint32_t nanoseconds)
{
    if (nanoseconds)
        *to++ = '.';
    for (uint64_t rest = nanoseconds % TIME_NANOSECONDS; rest; rest %= TIME_NANOSECONDS) {
        rest *= 10;
        *to++ = (char)('0' + rest / TIME_NANOSECONDS);
    }
    return to;
}

/* A week belongs to the year of its Thursday. */
static char *print_week(char *to, int64_t days)
{
    int year = civil_from_days(days - civil_weekday(days) + THURSDAY).year;
    to = print_year(to, year);
    *to++ = '-';
    return print_pair(to, 'W', (unsigned)((days - civil_first_monday(year)) / 7 + 1));
}

char *time_print(struct value time, char *to)
{
    enum time_unit unit = time.scale;
    int64_t days = civil_day_of(time.units);
    if (unit == TIME_WEEK)
        return print_week(to, days);
    struct civil date = civil_from_days(days);
    to = print_year(to, date.year);
    if (unit == TIME_QUARTER) {
        to = mempcpy(to, "-Q", 2);
        *to++ = (char)('0' + (date.month + 2) / 3);
    }
    if (unit <= TIME_MONTH)
        to = print_pair(to, '-', date.month);
    if (unit <= TIME_DAY)
        to = print_pair(to, '-', date.day);
    if (unit >= TIME_DAY)
        return to;
    unsigned of_day = (unsigned)((uint64_t)time.units - (uint64_t)days * TIME_DAY_SECONDS);
    to = print_pair(to, ' ', of_day / CIVIL_HOUR_SECONDS);
    to = print_pair(to, ':', of_day / 60 % 60);
    if (unit != TIME_SECOND)
        return to;
    return print_fraction(print_pair(to, ':', of_day % 60), time.length);
}

void time_format(struct value time, struct buffer *out)
{
    char *to = buffer_reserve(out, TIME_TEXT_MAX);
    if (to)
        out->size = (size_t)(time_print(time, to) - out->data);
}

static struct tm parts_of(struct value time, int offset)
{
    int64_t days = civil_day_of(time.units);
    struct civil date = civil_from_days(days);
    int of_day = (int)(time.units - days * TIME_DAY_SECONDS);
    return (struct tm){
        .tm_year = date.year - 1900,
        .tm_mon = (int)date.month - 1,
        .tm_mday = (int)date.day,
        .tm_hour = of_day / CIVIL_HOUR_SECONDS,
        .tm_min = of_day / 60 % 60,
        .tm_sec = of_day % 60,
        .tm_wday = (int)(civil_weekday(days) + 1) % 7,
        .tm_yday = (int)(days - civil_to_days((struct civil){date.year, 1, 1})),
        .tm_gmtoff = offset,
        .tm_zone = "UTC",
    };
}

/* The C library has no %f, and would take %s and %Z from TZ. */
static void format_directive(char *directive, size_t size, struct value time,
                             const struct tm *parts, struct buffer *out)
{
    char letter = directive[size - 1];
    if (letter == 'f') {
        buffer_printf(out, "%06u", time.length / 1000);
        return;
    }
    if (letter == 's') {
        buffer_printf(out, "%lld", (long long)(time.units - parts->tm_gmtoff));
        return;
    }
    if (letter == 'Z' && parts->tm_gmtoff)
        directive[size - 1] = 'z';
    char *to = buffer_reserve(out, FIELD_BYTES);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (to)
        out->size += strftime(to, FIELD_BYTES, directive, parts);
#pragma GCC diagnostic pop
}

void time_format_as(struct value time, const char *format, const struct calendar *calendar,
                    struct buffer *out)
{
    struct tm parts = parts_of(time, calendar_offset(calendar, time));
    while (*format) {
        size_t size = *format == '%' ? strspn(format + 1, "-_^#EO0123456789") + 2 : 1;
        if (size == 1 || size >= DIRECTIVE_BYTES || !format[size - 1]) {
            buffer_byte(out, *format++);
            continue;
        }
        char directive[DIRECTIVE_BYTES] = "";
        memcpy(directive, format, size);
        format_directive(directive, size, time, &parts, out);
        format += size;
    }
}
