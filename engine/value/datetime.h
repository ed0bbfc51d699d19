/* Dates and times: reading, calendar arithmetic and printing. Neither TZ nor the locale matters. */
#pragma once

#include "engine/value/value.h"

/* What a KIND_TIME value stands for, and so how it prints. */
enum time_unit {
    TIME_SECOND,  /* 2026-01-05 13:07:09, with a fraction where it has one */
    TIME_MINUTE,  /* 2026-01-05 13:07 */
    TIME_HOUR,    /* 2026-01-05 13:00 */
    TIME_DAY,     /* 2026-01-05: a date alone */
    TIME_WEEK,    /* 2026-W02 */
    TIME_MONTH,   /* 2026-01 */
    TIME_QUARTER, /* 2026-Q1 */
    TIME_YEAR,    /* 2026 */
};

/* Times lie in the years 0 to 9999, give or take the day that an offset can move them. */
#define TIME_DAY_SECONDS ((int64_t)86400)
#define TIME_EARLIEST ((int64_t)-62167219200)
#define TIME_LATEST ((int64_t)253402300799)
#define TIME_NANOSECONDS 1'000'000'000

enum {
    TIME_TEXT_MAX = 48, /* room for time_print() */
};

static inline struct value value_time(int64_t seconds, uint32_t nanoseconds, enum time_unit unit)
{
    return (struct value){.units = seconds, .shape = value_shape(KIND_TIME, nanoseconds, unit, 0)};
}

/* --tz and --date-format. Threads may share one. */
struct calendar;

/* Either may be null. An unknown zone fails with STATUS_USAGE. */
struct calendar *calendar_new(const char *zone, const char *date_format);
void calendar_free(struct calendar *calendar);

/* Seconds east of UTC at a time on the calendar's wall clock; of two that fit, the earlier. */
int calendar_offset(const struct calendar *calendar, struct value time);

/* A time in UTC, to be ordered by. Ordering on the wall clock instead would shuffle the hour that
 * autumn repeats. Times that the wall clock skips keep their order, to 1/32768 of a second, as
 * nanoseconds beyond TIME_NANOSECONDS in the second before the jump. */
struct value time_for_ordering(struct value time, const struct calendar *calendar);

/* Any value as a time on the calendar's wall clock. A marker becomes missing, and what is not a
 * date becomes an error. */
struct value time_from_value(struct value value, const struct calendar *calendar,
                             struct arena *arena);

/* time_from_value() on `count` cells. Returns the KIND_BITs of the results. */
unsigned time_from_values(const struct value *cells, size_t count, struct value *results,
                          const struct calendar *calendar, struct arena *arena);

/* Reads only an ISO 8601 date or time; false if `text` is anything else. One with an offset comes
 * back in UTC, flagged VALUE_INSTANT. */
bool time_from_iso(struct span text, struct value *time);

/* Whether time_from_format() knows every directive of the format. */
bool time_pattern_is_known(const char *format);

/* Reads text by a strptime() format. */
struct value time_from_format(struct value text, const char *format,
                              const struct calendar *calendar, struct arena *arena);

/* Seconds since 1970 in UTC, as a number, on the calendar's wall clock. Other kinds of value come
 * back as they are. */
struct value time_from_unix(struct value seconds, const struct calendar *calendar,
                            struct arena *arena);

/* The start of the period that holds `time`, printing as that period. */
struct value time_truncate(struct value time, enum time_unit unit);
int time_compare(struct value left, struct value right);

/* Prints a time and returns the end. */
char *time_print(struct value time, char *to);
void time_format(struct value time, struct buffer *out);

/* Appends `time` by a strftime() format, in which %f is the microseconds. */
void time_format_as(struct value time, const char *format, const struct calendar *calendar,
                    struct buffer *out);
