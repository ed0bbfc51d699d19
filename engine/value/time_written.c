/* Dates in the forms that need no format: those that can be read in only one way. */
#include "engine/value/time_scan.h"

static bool scan_year(struct span *rest, struct civil *date)
{
    unsigned year;
    if (!scan_digits(rest, YEAR_DIGITS, YEAR_DIGITS, &year))
        return false;
    date->year = (int)year;
    return true;
}

static bool starts_with_digit(struct span text)
{
    return text.size && is_digit(*text.data);
}

/* The separator between the numbers of a date, or NUL. */
static char scan_separator(struct span *rest)
{
    for (const char *separator = "-/."; *separator; separator++)
        if (scan_byte(rest, *separator))
            return *separator;
    return '\0';
}

/* Around a month's name people put anything or nothing: 31-Jan-2026, 31. Jan 2026, 31JAN2026. */
static void scan_gap(struct span *rest)
{
    scan_separator(rest);
    scan_byte(rest, ',');
    scan_spaces(rest);
}

static bool scan_day(struct span *rest, unsigned *day)
{
    if (!scan_digits(rest, 1, 2, day) || starts_with_digit(*rest))
        return false;
    for (const char *ending = "stndrdth"; *ending && rest->size >= 2; ending += 2)
        if (!memcmp(rest->data, ending, 2))
            return scan_byte(rest, ending[0]) && scan_byte(rest, ending[1]);
    return true;
}

static enum reading finish(struct span rest, struct written_time *written, struct value *time)
{
    return scan_clock_to_end(rest, written) ? written_time_finish(written, time) : READING_NONE;
}

/* A date whose year has two digits: its century and its order would be guesses. */
static enum reading short_year(struct span rest, struct written_time *written)
{
    unsigned year;
    bool fits = scan_digits(&rest, 2, 2, &year) && scan_clock_to_end(rest, written);
    return fits ? READING_AMBIGUOUS : READING_NONE;
}

/* 2026-W05-6, or 2026-W05 for the week itself. */
static enum reading read_week(struct span rest, struct written_time *written, struct value *time)
{
    unsigned week;
    unsigned weekday = 1;
    int year = written->date.year;
    if (!scan_digits(&rest, 2, 2, &week))
        return READING_NONE;
    scan_byte(&rest, '-');
    written->unit = scan_digits(&rest, 1, 1, &weekday) ? TIME_DAY : TIME_WEEK;
    int64_t days = civil_first_monday(year) + 7 * ((int64_t)week - 1) + weekday - 1;
    if (!week || weekday - 1 >= 7 || days >= civil_first_monday(year + 1))
        return READING_IMPOSSIBLE;
    written->date = civil_from_days(days);
    return finish(rest, written, time);
}

/* After "2026-": a month, a quarter or a day of the year, and nothing else. */
static enum reading read_period(struct span rest, struct written_time *written, struct value *time)
{
    bool is_quarter = scan_byte(&rest, 'Q');
    size_t digits = rest.size;
    unsigned number;
    if (!scan_digits(&rest, digits, 3, &number) || !digits || is_quarter != (digits == 1))
        return READING_NONE;
    if (digits == 3) {
        int year = written->date.year;
        written->date = civil_from_days(civil_to_days((struct civil){year, 1, 1}) + number - 1);
        return written->date.year == year ? finish(rest, written, time) : READING_IMPOSSIBLE;
    }
    written->date.month = is_quarter ? 3 * number - 2 : number;
    written->date.day = 1;
    written->unit = is_quarter ? TIME_QUARTER : TIME_MONTH;
    return finish(rest, written, time);
}

/* What follows a year: -01-31, /1/31, .01.31, -Jan-31, 0131, or a period. */
static enum reading read_year_first(struct span rest, struct written_time *written,
                                    struct value *time)
{
    struct civil *date = &written->date;
    char separator = scan_separator(&rest);
    if (scan_byte(&rest, 'W'))
        return read_week(rest, written, time);
    if (separator == '-' && rest.size <= 3)
        return read_period(rest, written, time);
    size_t least = separator ? 1 : 2;
    if (!separator && scan_spaces(&rest) && starts_with_digit(rest))
        return READING_NONE;
    if (scan_month_name(&rest, &date->month))
        scan_gap(&rest);
    else if (!scan_digits(&rest, least, 2, &date->month) || scan_separator(&rest) != separator)
        return READING_NONE;
    return scan_digits(&rest, least, 2, &date->day) ? finish(rest, written, time) : READING_NONE;
}

/* The order of 1.2.2026 is the same wherever it is written; that of 1/2/2026 or 1-2-2026 is not. */
static enum reading read_day_first(struct span rest, struct written_time *written,
                                   struct value *time)
{
    struct civil *date = &written->date;
    if (!scan_day(&rest, &date->day))
        return READING_NONE;
    char separator = scan_separator(&rest);
    scan_spaces(&rest);
    if (scan_month_name(&rest, &date->month)) {
        scan_gap(&rest);
        return scan_year(&rest, date) ? finish(rest, written, time) : short_year(rest, written);
    }
    if (!separator || !scan_digits(&rest, 1, 2, &date->month) || !scan_byte(&rest, separator))
        return READING_NONE;
    scan_spaces(&rest);
    bool may_be_date =
        date->day - 1 < 31 && date->month - 1 < 31 && (date->day <= 12 || date->month <= 12);
    if (!scan_year(&rest, date))
        return may_be_date ? short_year(rest, written) : READING_NONE;
    if (separator == '.')
        return finish(rest, written, time);
    return may_be_date && scan_clock_to_end(rest, written) ? READING_AMBIGUOUS : READING_NONE;
}

/* Jan 31, 2026; January 2026; or Jan 31 13:07:09 2026, as C prints it. */
static enum reading read_month_first(struct span rest, struct written_time *written,
                                     struct value *time)
{
    struct civil *date = &written->date;
    if (!scan_month_name(&rest, &date->month))
        return READING_NONE;
    scan_gap(&rest);
    if (rest.size == YEAR_DIGITS && scan_year(&rest, date)) {
        date->day = 1;
        written->unit = TIME_MONTH;
        return finish(rest, written, time);
    }
    if (!scan_day(&rest, &date->day))
        return READING_NONE;
    if (rest.size > YEAR_DIGITS + 1 && rest.data[rest.size - YEAR_DIGITS - 1] == ' ') {
        struct span year = {rest.data + rest.size - YEAR_DIGITS, YEAR_DIGITS};
        struct span clock = {rest.data, rest.size - YEAR_DIGITS - 1};
        if (scan_year(&year, date) && scan_clock_to_end(clock, written))
            return written_time_finish(written, time);
    }
    scan_gap(&rest);
    return scan_year(&rest, date) ? finish(rest, written, time) : short_year(rest, written);
}

enum reading time_read_written(struct span text, struct value *time)
{
    struct written_time written = {.unit = TIME_DAY};
    if (text.size > 2 && text.data[0] == '[' && text.data[text.size - 1] == ']')
        text = (struct span){text.data + 1, text.size - 2};
    if (scan_year(&text, &written.date))
        return read_year_first(text, &written, time);
    if (scan_weekday_name(&text))
        scan_gap(&text);
    if (starts_with_digit(text))
        return read_day_first(text, &written, time);
    return read_month_first(text, &written, time);
}

/* Whether the text starts as ISO 8601 has it: 2026-01-31 and a padded hour, or 20260131T. */
static bool has_iso_form(struct span text)
{
    if (text.size < ISO_DATE_SIZE || !is_digit(text.data[0]))
        return false;
    if (text.data[8] == 'T')
        return !word_bytes_above(load64(text.data) ^ EACH_BYTE('0'), 9);
    int64_t seconds;
    return text.size >= ISO_DATE_SIZE + 3 && is_digit(text.data[ISO_DATE_SIZE + 1]) &&
           is_digit(text.data[ISO_DATE_SIZE + 2]) && (text.data[text.size - 1] | ' ') != 'm' &&
           scan_iso_start((struct span){text.data, ISO_DATE_SIZE}, &seconds);
}

bool time_from_iso(struct span text, struct value *time)
{
    return scan_iso(text, time) ||
           (has_iso_form(text) && time_read_written(text, time) == READING_TIME);
}
