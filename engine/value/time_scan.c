/* The parts that dates and times are made of. */
#include "engine/value/time_scan.h"

#include "engine/value/decimal.h"

enum {
    SHORT_NAME = 3,
};

static const char *const month_names[] = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december",
};

static const char *const weekday_names[] = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
};

bool scan_spaces(struct span *rest)
{
    size_t before = rest->size;
    while (scan_byte(rest, ' ') || scan_byte(rest, '\t'))
        continue;
    return rest->size < before;
}

/* How many bytes at the start of `text` are those of a lower-case word, in either case. */
static size_t matching_size(struct span text, const char *word)
{
    size_t size = 0;
    while (size < text.size && word[size] &&
           (text.data[size] | (is_letter(word[size]) ? ' ' : 0)) == word[size])
        size++;
    return size;
}

static bool scan_word(struct span *rest, const char *word)
{
    size_t size = matching_size(*rest, word);
    if (word[size])
        return false;
    *rest = (struct span){rest->data + size, rest->size - size};
    return true;
}

/* A name may be cut anywhere after its third letter: Sep, Sept, Thurs. */
static bool scan_name(struct span *rest, const char *const *names, size_t count, unsigned *number)
{
    if (rest->size < SHORT_NAME || !is_letter(*rest->data))
        return false;
    const char start[sizeof(uint32_t)] = {(char)(rest->data[0] | ' '), (char)(rest->data[1] | ' '),
                                          (char)(rest->data[2] | ' ')};
    unsigned found = 0;
    for (unsigned i = 0; i < count; i++)
        found += ((load32(names[i]) & 0xffffff) == load32(start)) * (i + 1);
    size_t size = found ? matching_size(*rest, names[found - 1]) : 0;
    if (!size || (size < rest->size && is_letter(rest->data[size])))
        return false;
    *rest = (struct span){rest->data + size, rest->size - size};
    *number = found;
    return true;
}

bool scan_month_name(struct span *rest, unsigned *month)
{
    return scan_name(rest, month_names, COUNT_OF(month_names), month);
}

bool scan_weekday_name(struct span *rest)
{
    unsigned weekday;
    return scan_name(rest, weekday_names, COUNT_OF(weekday_names), &weekday);
}

bool scan_fraction(struct span *rest, uint32_t *nanoseconds)
{
    size_t before = rest->size;
    unsigned digits;
    if (!scan_digits(rest, 1, FRACTION_DIGITS, &digits))
        return false;
    *nanoseconds = digits * (uint32_t)decimal_powers[FRACTION_DIGITS - (before - rest->size)];
    scan_digits(rest, 0, SIZE_MAX, &digits);
    return true;
}

bool scan_half_day(struct span *rest, unsigned *hours)
{
    bool is_late = scan_word(rest, "pm") || scan_word(rest, "p.m.");
    if (!is_late && !scan_word(rest, "am") && !scan_word(rest, "a.m."))
        return false;
    *hours = is_late ? 12 : 0;
    return true;
}

static bool scan_signed_offset(struct span *rest, int *offset)
{
    struct span after = *rest;
    bool is_west = scan_byte(&after, '-');
    unsigned hours;
    unsigned minutes = 0;
    if (!(is_west || scan_byte(&after, '+')) || !scan_digits(&after, 2, 2, &hours))
        return false;
    bool has_colon = scan_byte(&after, ':');
    if ((!scan_digits(&after, 2, 2, &minutes) && has_colon) || hours > 23 || minutes > 59)
        return false;
    *offset = (int)(hours * CIVIL_HOUR_SECONDS + minutes * 60) * (is_west ? -1 : 1);
    *rest = after;
    return true;
}

bool scan_offset(struct span *rest, struct written_time *time)
{
    bool found = scan_signed_offset(rest, &time->offset) || scan_word(rest, "z");
    if (!found && (scan_word(rest, "utc") || scan_word(rest, "gmt"))) {
        scan_signed_offset(rest, &time->offset);
        found = true;
    }
    time->has_offset |= found;
    return found;
}

/* After a numeric offset, a zone's name adds nothing: "+0100 CET", "GMT+0100 (Central ...)". */
static bool is_zone_remark(struct span rest)
{
    if (rest.size > 2 && rest.data[0] == '(' && rest.data[rest.size - 1] == ')')
        return true;
    for (size_t i = 0; i < rest.size; i++)
        if (rest.data[i] < 'A' || rest.data[i] > 'Z')
            return false;
    return rest.size > 2;
}

/* Hours, then minutes and seconds after colons, or without them as in 130709. */
static bool scan_clock_digits(struct span *rest, struct written_time *time)
{
    if (!scan_digits(rest, 1, 2, &time->hour))
        return false;
    bool has_seconds = false;
    if (scan_byte(rest, ':')) {
        if (!scan_digits(rest, 2, 2, &time->minute))
            return false;
        has_seconds = scan_byte(rest, ':');
        if (has_seconds && !scan_digits(rest, 2, 2, &time->second))
            return false;
    } else if (scan_digits(rest, 2, 2, &time->minute)) {
        has_seconds = scan_digits(rest, 2, 2, &time->second);
    }
    if (has_seconds && (scan_byte(rest, '.') || scan_byte(rest, ',')))
        return scan_fraction(rest, &time->nanoseconds);
    return true;
}

bool scan_clock_to_end(struct span rest, struct written_time *time)
{
    if (!rest.size)
        return true;
    bool is_iso = scan_word(&rest, "t");
    if (!is_iso && !scan_byte(&rest, ':')) {
        scan_byte(&rest, ',');
        if (!scan_spaces(&rest))
            return false;
        scan_word(&rest, "at ");
    }
    bool has_colon = memchr(rest.data, ':', size_min(rest.size, 3));
    if (!scan_clock_digits(&rest, time))
        return false;
    time->unit = TIME_SECOND;
    if (!scan_spaces(&rest))
        scan_word(&rest, "\u202f");
    unsigned half_day;
    if (scan_half_day(&rest, &half_day)) {
        if (time->hour > 12)
            return false;
        time->hour = time->hour % 12 + half_day;
        scan_spaces(&rest);
    } else if (!is_iso && !has_colon) {
        return false;
    }
    return !rest.size || (scan_offset(&rest, time) &&
                          (!rest.size || (scan_spaces(&rest) && is_zone_remark(rest))));
}

enum reading written_time_finish(const struct written_time *written, struct value *time)
{
    bool is_day_end =
        written->hour == 24 && !written->minute && !written->second && !written->nanoseconds;
    if (!civil_is_valid(written->date) || (written->hour > 23 && !is_day_end) ||
        written->minute > 59 || written->second > 60)
        return READING_IMPOSSIBLE;
    /* A leap second stays in its minute. */
    unsigned second = written->second == 60 ? 59 : written->second;
    unsigned of_day = written->hour * CIVIL_HOUR_SECONDS + written->minute * 60 + second;
    int64_t seconds = civil_to_days(written->date) * TIME_DAY_SECONDS + of_day;
    *time = value_time(seconds, written->nanoseconds, written->unit);
    if (written->has_offset && written->unit == TIME_SECOND) {
        time->units -= written->offset;
        time->flags = VALUE_INSTANT;
    }
    return READING_TIME;
}
