/* Reading by a format in the manner of strptime(). The C library's own knows no fractions, drops
 * zones, accepts 31 February, reads %s through TZ, and is several times slower. */
#include "engine/value/time_scan.h"

enum {
    CENTURY_PIVOT = 69, /* two-digit years from here up are in the 1900s, as POSIX has it */
    UNIX_DIGITS = 12,
};

#define DIRECTIVES "YymdejbBhaAHkIlMSfpPzZsFTDRnt%"
#define PADDING_FLAGS "-_0^:"

struct match {
    struct span rest;
    struct written_time written;
    unsigned day_of_year;
    unsigned half_day;
    bool has_day_of_year;
    bool has_half_day;
};

/* The letter of the directive whose % `*format` is at; it is left at that letter. */
static char next_directive(const char **format)
{
    ++*format;
    while (**format && !is_letter(**format) && strchr(PADDING_FLAGS, **format))
        ++*format;
    return **format;
}

bool time_pattern_is_known(const char *format)
{
    for (; (format = strchr(format, '%')); format++)
        if (!next_directive(&format) || !strchr(DIRECTIVES, *format))
            return false;
    return true;
}

static const char *expansion(char directive)
{
    switch (directive) {
    case 'F':
        return "%Y-%m-%d";
    case 'T':
        return "%H:%M:%S";
    case 'D':
        return "%m/%d/%y";
    case 'R':
        return "%H:%M";
    case 'n':
    case 't':
        return " ";
    default:
        return nullptr;
    }
}

/* Notes that the format is at least this precise. */
static void refine(struct match *match, enum time_unit unit)
{
    match->written.unit = unit < match->written.unit ? unit : match->written.unit;
}

static bool match_field(struct match *match, unsigned *field, enum time_unit unit)
{
    refine(match, unit);
    scan_byte(&match->rest, ' ');
    return scan_digits(&match->rest, 1, 2, field);
}

static bool match_year(struct match *match, size_t digits)
{
    unsigned year;
    if (!scan_digits(&match->rest, digits, digits, &year))
        return false;
    match->written.date.year = (int)year + (digits > 2 ? 0 : year < CENTURY_PIVOT ? 2000 : 1900);
    return true;
}

static bool match_unix_time(struct match *match)
{
    bool is_negative = scan_byte(&match->rest, '-');
    int64_t seconds = 0;
    size_t count = 0;
    for (unsigned digit; count < UNIX_DIGITS && scan_digits(&match->rest, 1, 1, &digit); count++)
        seconds = seconds * 10 + digit;
    seconds = is_negative ? -seconds : seconds;
    if (!count || seconds < TIME_EARLIEST || seconds > TIME_LATEST)
        return false;
    int64_t days = civil_day_of(seconds);
    unsigned of_day = (unsigned)(seconds - days * TIME_DAY_SECONDS);
    match->written = (struct written_time){.date = civil_from_days(days),
                                           .hour = of_day / CIVIL_HOUR_SECONDS,
                                           .minute = of_day / 60 % 60,
                                           .second = of_day % 60,
                                           .has_offset = true};
    return true;
}

static bool match_clock_directive(struct match *match, char directive)
{
    struct written_time *written = &match->written;
    switch (directive) {
    case 'H':
    case 'k':
    case 'I':
    case 'l':
        return match_field(match, &written->hour, TIME_SECOND);
    case 'M':
        return match_field(match, &written->minute, TIME_SECOND);
    case 'S':
        return match_field(match, &written->second, TIME_SECOND);
    case 'f':
        return scan_fraction(&match->rest, &written->nanoseconds);
    case 'p':
    case 'P':
        match->has_half_day = true;
        return scan_half_day(&match->rest, &match->half_day);
    case 'z':
    case 'Z':
        return scan_offset(&match->rest, written);
    case 's':
        return match_unix_time(match);
    default:
        return directive == '%' && scan_byte(&match->rest, '%');
    }
}

static bool match_directive(struct match *match, char directive)
{
    struct civil *date = &match->written.date;
    switch (directive) {
    case 'Y':
        return match_year(match, 4);
    case 'y':
        return match_year(match, 2);
    case 'm':
        return match_field(match, &date->month, TIME_MONTH);
    case 'b':
    case 'B':
    case 'h':
        refine(match, TIME_MONTH);
        return scan_month_name(&match->rest, &date->month);
    case 'd':
    case 'e':
        return match_field(match, &date->day, TIME_DAY);
    case 'j':
        refine(match, TIME_DAY);
        match->has_day_of_year = true;
        return scan_digits(&match->rest, 1, 3, &match->day_of_year);
    case 'a':
    case 'A':
        return scan_weekday_name(&match->rest);
    default:
        return match_clock_directive(match, directive);
    }
}

/* Matches the character or plain directive at `*format`, which is left at its last byte. */
static bool match_item(struct match *match, const char **format)
{
    if (**format == '%')
        return match_directive(match, next_directive(format));
    if (**format != ' ')
        return scan_byte(&match->rest, **format);
    scan_spaces(&match->rest);
    return true;
}

static bool match_format(struct match *match, const char *format)
{
    for (; *format; format++) {
        const char *letter = format;
        const char *items = *format == '%' ? expansion(next_directive(&letter)) : nullptr;
        if (!items && !match_item(match, &format))
            return false;
        format = items ? letter : format;
        for (; items && *items; items++)
            if (!match_item(match, &items))
                return false;
    }
    return true;
}

enum reading time_read_pattern(struct span text, const char *format, struct value *time)
{
    struct match match = {.rest = text, .written = {.date = {1970, 1, 1}, .unit = TIME_YEAR}};
    struct written_time *written = &match.written;
    if (!match_format(&match, format))
        return READING_NONE;
    /* A format for the date alone also serves cells that go on with a time of day. */
    if (match.rest.size && (written->unit != TIME_DAY || !scan_clock_to_end(match.rest, written)))
        return READING_NONE;
    if (match.has_half_day && written->hour > 12)
        return READING_IMPOSSIBLE;
    if (match.has_half_day)
        written->hour = written->hour % 12 + match.half_day;
    if (match.has_day_of_year) {
        int year = written->date.year;
        int64_t first = civil_to_days((struct civil){year, 1, 1});
        written->date = civil_from_days(first + match.day_of_year - 1);
        if (written->date.year != year)
            return READING_IMPOSSIBLE;
    }
    written->unit = written->unit > TIME_DAY ? TIME_DAY : written->unit;
    return written_time_finish(written, time);
}
