/* What the readers of dates share. A function that takes `rest` passes what it reads, and leaves it
 * as it was if it returns false. None reads past the end. */
#pragma once

#include "engine/base/cpu.h"
#include "engine/value/civil.h"
#include "engine/value/digits.h"

enum {
    YEAR_DIGITS = 4,
    FRACTION_DIGITS = 9,
    ISO_DATE_SIZE = sizeof "YYYY-MM-DD" - 1,
    ISO_TIME_SIZE = sizeof "YYYY-MM-DD HH:MM:SS" - 1,
};

/* A time as written, not yet checked. */
struct written_time {
    struct civil date;
    unsigned hour;
    unsigned minute;
    unsigned second;
    uint32_t nanoseconds;
    int offset; /* seconds east of UTC */
    bool has_offset;
    enum time_unit unit;
};

enum reading {
    READING_NONE,       /* it has no form of a date */
    READING_TIME,       /* it was read */
    READING_IMPOSSIBLE, /* it has the form, but no such day or hour exists */
    READING_AMBIGUOUS,  /* day, month and year could be in more than one order */
};

static inline bool scan_byte(struct span *rest, char byte)
{
    if (!rest->size || *rest->data != byte)
        return false;
    *rest = (struct span){rest->data + 1, rest->size - 1};
    return true;
}

/* Reads from `least` to `most` digits. */
static inline bool scan_digits(struct span *rest, size_t least, size_t most, unsigned *number)
{
    size_t count = 0;
    unsigned sum = 0;
    for (; count < size_min(most, rest->size) && is_digit(rest->data[count]); count++)
        sum = sum * 10 + (unsigned)(rest->data[count] - '0');
    if (count < least)
        return false;
    *rest = (struct span){rest->data + count, rest->size - count};
    *number = sum;
    return true;
}

bool scan_spaces(struct span *rest);
bool scan_month_name(struct span *rest, unsigned *month);
bool scan_weekday_name(struct span *rest);

/* The digits after a second's decimal mark; those past the ninth are dropped. */
bool scan_fraction(struct span *rest, uint32_t *nanoseconds);

/* AM or PM, as the hours to add to an hour that is taken modulo 12. */
bool scan_half_day(struct span *rest, unsigned *hours);

/* Z, UTC, GMT, +01, +0100 or +01:00. */
bool scan_offset(struct span *rest, struct written_time *time);

/* Whether `rest` is empty, or is a time of day in any usual form with its separator. */
bool scan_clock_to_end(struct span rest, struct written_time *time);

/* Checks the time and makes the value, in UTC and flagged VALUE_INSTANT if it has an offset. */
enum reading written_time_finish(const struct written_time *written, struct value *time);

/* Reads any of the forms that need no format. */
enum reading time_read_written(struct span text, struct value *time);

/* Reads by a strptime() format. */
enum reading time_read_pattern(struct span text, const char *format, struct value *time);

/* YYYY-MM-DD, alone or with [ T]HH:MM:SS. Returns the bytes read, or zero. */
ALWAYS_INLINE size_t scan_iso_start(struct span text, int64_t *seconds)
{
    if (text.size != ISO_DATE_SIZE && text.size < ISO_TIME_SIZE)
        return 0;
    /* Digits become their values, and the separators zero. */
    uint64_t front = load64(text.data) ^ load64("0000-00-");
    uint64_t back = load64(text.data + 2) ^ load64("00-00-00");
    uint64_t clock = 0;
    if (text.size >= ISO_TIME_SIZE) {
        if (text.data[ISO_DATE_SIZE] != ' ' && text.data[ISO_DATE_SIZE] != 'T')
            return 0;
        clock = load64(text.data + ISO_DATE_SIZE + 1) ^ load64("00:00:00");
    }
    uint64_t flaws = word_bytes_above(front, 9) | word_bytes_above(back, 9) |
                     word_bytes_above(clock, 9) | ((back | clock) & 0x0000ff0000ff0000);
    front = word_pairs(front);
    clock = word_pairs(clock);
    struct civil date = {(uint8_t)front * 100 + (uint8_t)(front >> 16), (uint8_t)(front >> 40),
                         (uint8_t)(word_pairs(back) >> 48)};
    /* The sum sets the top bit of an hour above 23, or a minute or second above 59. */
    flaws |= (clock + 0x0044000044000068) & 0x0080000080000080;
    if (flaws || !civil_is_valid(date))
        return 0;
    int of_day =
        (uint8_t)clock * CIVIL_HOUR_SECONDS + (uint8_t)(clock >> 24) * 60 + (uint8_t)(clock >> 48);
    *seconds = civil_to_days(date) * TIME_DAY_SECONDS + of_day;
    return size_min(text.size, ISO_TIME_SIZE);
}

/* What may follow the seconds in RFC 3339. */
ALWAYS_INLINE bool scan_iso_end(struct span rest, struct value *time)
{
    uint32_t nanoseconds = 0;
    struct written_time written = {};
    if (scan_byte(&rest, '.') && !scan_fraction(&rest, &nanoseconds))
        return false;
    bool is_instant = scan_byte(&rest, 'Z') || (rest.size && scan_offset(&rest, &written));
    time->units -= written.offset;
    time->shape = value_shape(KIND_TIME, nanoseconds, TIME_SECOND, is_instant ? VALUE_INSTANT : 0);
    return !rest.size;
}

/* The fast lane: YYYY-MM-DD[[ T]HH:MM:SS[.f][offset]]. */
ALWAYS_INLINE bool scan_iso(struct span text, struct value *time)
{
    int64_t seconds;
    size_t size = scan_iso_start(text, &seconds);
    if (!size)
        return false;
    *time = value_time(seconds, 0, size == ISO_DATE_SIZE ? TIME_DAY : TIME_SECOND);
    return size == text.size ||
           scan_iso_end((struct span){text.data + size, text.size - size}, time);
}

/* The same for a run of texts that differ from the first only in the digits of their date and time.
 * Returns how many cells it read before it came near another form, or 29 February. `results` may be
 * `cells`. */
KERNEL_DECLARE(size_t, time_read_iso_run,
               (const struct value *cells, size_t count, struct value *results));

/* Read one by one before that kernel is tried again. */
#define CELLS_BETWEEN_RUNS 32
