/* Dates: the forms that are read, and the calendar and zones against the C library. */
#include "tests/unit/cells.h"

#include <stdlib.h>
#include <time.h>

#include "engine/aggregate/stamp.h"
#include "engine/base/cpu.h"
#include "engine/value/datetime.h"

#define ASK "!--date-format"
#define NEVER "!exists"

static void assert_reads(const char *zone, const char *format, const char *text, const char *wanted)
{
    struct calendar *calendar = calendar_new(zone, format);
    assert_non_null(calendar);
    struct value cell = cell_of(text);
    assert_shows(time_from_value(cell, calendar, &scratch), wanted);
    time_from_values(&cell, 1, &cell, calendar, &scratch);
    assert_shows(cell, wanted);
    calendar_free(calendar);
}

static void assert_same_time(struct value found, struct value wanted)
{
    assert_int_equal(found.shape, wanted.shape);
    assert_true(wanted.kind != KIND_TIME || found.units == wanted.units);
}

/* Any day and hour, real or nearly, in the form of `usual`, and now and then with a wrong byte. */
static struct value random_iso_cell(uint64_t *seed, const char *usual)
{
    char text[64];
    size_t length = strlen(usual);
    int end = snprintf(
        text, sizeof text, "%04d-%02d-%02d%c%02d:%02d:%02d", (int)seeded_below(seed, 10000),
        (int)seeded_below(seed, 14), (int)seeded_below(seed, 33), " T"[seeded_below(seed, 2)],
        (int)seeded_below(seed, 25), (int)seeded_below(seed, 61), (int)seeded_below(seed, 62));
    for (size_t at = (size_t)end; at < length; at++)
        text[at] = (char)(usual[at] == '7' ? '0' + seeded_below(seed, 10) : (size_t)usual[at]);
    if (!seeded_below(seed, 3))
        text[seeded_below(seed, length)] = "-:/,; 09TZ+\xb0"[seeded_below(seed, 12)];
    return value_copy(value_text(text, length), &scratch);
}

static void runs_of_times_read_as_single_ones(void **)
{
    static const char *const forms[] = {
        "2026-01-31",
        "1999-12-31 23:59:59",
        "2026-07-01T10:00:00Z",
        "2026-07-01 10:00:00.7",
        "2026-07-01T10:00:00.777Z",
        "2026-07-01 10:00:00.777777+00",
        "2026-07-01T10:00:00-07:30",
        "2026-07-01T10:00:00.77777777Z",
        "2026-07-01T10:00:00.777777777+01:00",
        "2026-07-01T10:00:00.77777777777",
    };
    struct calendar *calendars[] = {nullptr, calendar_new("Europe/Paris", nullptr)};
    uint64_t seed = 7;
    for (size_t round = 0; round < 60000; round++) {
        assert_true(cpu_choose(targets[round % COUNT_OF(targets)]));
        const char *usual = forms[seeded_below(&seed, COUNT_OF(forms))];
        const struct calendar *calendar = calendars[seeded_below(&seed, 2)];
        struct value cells[5];
        struct value results[COUNT_OF(cells)];
        struct value stamps[COUNT_OF(cells)];
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            cells[i] = cell_of(usual);
        cells[seeded_below(&seed, COUNT_OF(cells))] = random_iso_cell(&seed, usual);
        time_from_values(cells, COUNT_OF(cells), results, calendar, &scratch);
        stamps_of(cells, COUNT_OF(cells), stamps);
        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            assert_same_time(results[i], time_from_value(cells[i], calendar, &scratch));
            assert_same_time(stamps[i], stamp_of(cells[i]));
        }
        arena_reset(&scratch);
    }
    calendar_free(calendars[1]);
}

static void reads_the_usual_dates(void **)
{
    static const char *const dates[] = {
        "2026-01-31",   "2026/01/31",   "2026/1/31",    "2026.01.31",
        "20260131",     "31.01.2026",   "31.1.2026",    "31. 1. 2026",
        "31 Jan 2026",  "31-JAN-2026",  "31JAN2026",    "31st January 2026",
        "Jan 31, 2026", "Jan. 31 2026", "2026-Jan-31",  "2026-W05-6",
        "2026W056",     "2026-031",     " 2026-01-31 ", "Saturday, January 31st, 2026",
    };
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        assert_reads(nullptr, nullptr, dates[i], "2026-01-31");
}

static void reads_the_usual_times(void **)
{
    static const char *const times[] = {
        "2026-01-31 13:07:09",
        "2026-01-31t13:07:09z",
        "2026-01-31T14:07:09.000+01:00",
        "2026-01-31 07:37:09-0530",
        "2026-02-01 01:07:09+12",
        "20260131T130709Z",
        "2026-01-31 13:07:09 UTC",
        "2026-01-31 14:07:09 +0100 CET",
        "31.01.2026, 13:07:09",
        "Jan 31, 2026 at 1:07:09\u202fPM",
        "[31/Jan/2026:14:07:09 +0100]",
        "Sat, 31 Jan 2026 13:07:09 GMT",
        "Sat Jan 31 13:07:09 2026",
        "Sat Jan 31 14:07:09 +0100 2026",
        "Sat Jan 31 2026 14:07:09 GMT+0100 (Central European Standard Time)",
    };
    for (size_t i = 0; i < COUNT_OF(times); i++)
        assert_reads(nullptr, nullptr, times[i], "2026-01-31 13:07:09");
}

static void edges_and_refusals(void **)
{
    static const char *const cases[][2] = {
        {"2026-01-31 24:00", "2026-02-01 00:00:00"},
        {"2016-12-31 23:59:60Z", "2016-12-31 23:59:59"},
        {"2026-01-31 12:05 am", "2026-01-31 00:05:00"},
        {"2026-01-31T00:00:00,1234567891", "2026-01-31 00:00:00.123456789"},
        {"2000-02-29", "2000-02-29"},
        {"2026-01", "2026-01"},
        {"2026-Q2", "2026-Q2"},
        {"2026-W53", "2026-W53"},
        {"null", ""},
        {"1900-02-29", NEVER},
        {"2026-02-31", NEVER},
        {"2026-13-01", NEVER},
        {"2026-01-00", NEVER},
        {"2026-01-31 24:00:01", NEVER},
        {"2026-01-31 10:60:00", NEVER},
        {"2025-W53", NEVER},
        {"2026-366", NEVER},
        {"01/02/2026", ASK},
        {"31/01/2026", ASK},
        {"01-02-2026", ASK},
        {"31.01.26", ASK},
        {"31-Jan-26", ASK},
        {"2026-01-31 13:07:09 EST", ASK},
        {"2026-01-31 13:07 PM", ASK},
        {"2026-01-31x", ASK},
        {"2026", ASK},
        {"1769864829", "!from_unix"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reads(nullptr, nullptr, cases[i][0], cases[i][1]);
}

static void reads_by_a_format(void **)
{
    static const char *const cases[][3] = {
        {"%d/%m/%Y", "1/02/2026", "2026-02-01"},
        {"%d/%m/%Y", "01/02/2026 9:05", "2026-02-01 09:05:00"},
        {"%d/%m/%Y", "2026-01-31", "2026-01-31"},
        {"%d/%m/%Y", "01/02/26", ASK},
        {"%m.%d.%Y", "31.01.2026", NEVER},
        {"%Y-%d-%m", "2026-01-02", "2026-02-01"},
        {"%D %I:%M %p", "01/02/69 12:30 AM", "1969-01-02 00:30:00"},
        {"%FT%T.%f%:z", "2026-01-31T13:07:09.25+01:00", "2026-01-31 12:07:09.25"},
        {"%-d %B %y", "5 march 26", "2026-03-05"},
        {"%Y%j", "2024366", "2024-12-31"},
        {"%s", "-1", "1969-12-31 23:59:59"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_reads(nullptr, cases[i][0], cases[i][1], cases[i][2]);
    assert_shows(time_from_format(cell_of("2026-01-31"), "%d/%m/%Y", nullptr, &scratch), "!format");
}

static void refuses_bad_settings(void **)
{
    static const char *const cases[][2] = {
        {"Mars/Olympus", nullptr}, {"Europe", nullptr}, {"", nullptr}, {"localtime", nullptr},
        {nullptr, "dd/mm/yyyy"},   {nullptr, "%d%"},    {"UTC", "%Q"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(calendar_new(cases[i][0], cases[i][1]));
        assert_int_equal(error_status(), STATUS_USAGE);
        error_clear();
    }
}

static void assert_period(struct value time, enum time_unit unit, const char *label)
{
    struct value start = time_truncate(time, unit);
    assert_shows(start, label);
    assert_true(time_compare(start, time) <= 0);
    if (unit != TIME_YEAR)
        assert_int_equal(time_from_value(cell_of(label), nullptr, &scratch).units, start.units);
}

static void calendar_matches_the_library(void **)
{
    const int64_t year_1001 = -30578688000;
    uint64_t seed = 4;
    for (int round = 0; round < 20000; round++) {
        time_t seconds = year_1001 + (time_t)seeded_below(&seed, TIME_LATEST - year_1001);
        struct tm parts;
        char text[TIME_TEXT_MAX];
        assert_non_null(gmtime_r(&seconds, &parts));
        strftime(text, sizeof text, "%F %T", &parts);
        struct value time = time_from_value(cell_of(text), nullptr, &scratch);
        assert_int_equal(time.units, seconds);
        assert_shows(time, text);
        assert_period(time, TIME_MINUTE, arena_printf(&scratch, "%.16s", text));
        assert_period(time, TIME_HOUR, arena_printf(&scratch, "%.13s:00", text));
        assert_period(time, TIME_DAY, arena_printf(&scratch, "%.10s", text));
        assert_period(time, TIME_MONTH, arena_printf(&scratch, "%.7s", text));
        assert_period(time, TIME_QUARTER,
                      arena_printf(&scratch, "%.4s-Q%d", text, parts.tm_mon / 3 + 1));
        assert_period(time, TIME_YEAR, arena_printf(&scratch, "%.4s", text));
        strftime(text, sizeof text, "%G-W%V", &parts);
        assert_period(time, TIME_WEEK, text);
        arena_reset(&scratch);
    }
}

static void zones_match_the_library(void **)
{
    static const char *const zones[] = {"Europe/Oslo", "Australia/Lord_Howe", "America/St_Johns"};
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        struct calendar *calendar = calendar_new(zones[i], nullptr);
        assert_non_null(calendar);
        for (int round = 0; round < 10000; round++) {
            time_t seconds = (time_t)seeded_below(&seed, (size_t)1 << 33) - ((time_t)1 << 32);
            struct tm parts;
            assert_non_null(localtime_r(&seconds, &parts));
            assert_int_equal(time_from_unix(value_number(seconds, 0), calendar, &scratch).units,
                             timegm(&parts));
        }
        calendar_free(calendar);
    }
}

static void offsets_move_to_the_zone(void **)
{
    assert_int_equal(setenv("TZ", "Asia/Tokyo", 1), 0);
    assert_reads(nullptr, nullptr, "2026-03-01T00:30:00+02:00", "2026-02-28 22:30:00");
    assert_reads("-03:30", nullptr, "2026-03-01T00:00:00Z", "2026-02-28 20:30:00");
    assert_reads("Europe/Oslo", nullptr, "2026-03-29T00:59:59Z", "2026-03-29 01:59:59");
    assert_reads("Europe/Oslo", nullptr, "2026-03-29T01:00:00Z", "2026-03-29 03:00:00");
    assert_reads("Europe/Oslo", nullptr, "2026-03-29 02:30:00", "2026-03-29 02:30:00");
}

static void unix_times_and_strftime(void **)
{
    assert_shows(time_from_unix(value_number(-25, 2), nullptr, &scratch), "1969-12-31 23:59:59.75");
    assert_shows(time_from_unix(value_number(1769864829000, 0), nullptr, &scratch),
                 "!milliseconds");
    struct calendar *calendar = calendar_new("Europe/Oslo", nullptr);
    struct value time = time_from_unix(value_number(17828640005, 1), calendar, &scratch);
    struct buffer text = {};
    time_format_as(time, "%a %-d %b %j %T.%f %z %s 5%% %", calendar, &text);
    assert_shows(value_text(text.data, text.size),
                 "Wed 1 Jul 182 02:00:00.500000 +0200 1782864000 5% %");
    buffer_release(&text);
    calendar_free(calendar);
}

int main()
{
    const struct CMUnitTest tests[] = {
        VALUE_TEST(runs_of_times_read_as_single_ones),
        VALUE_TEST(reads_the_usual_dates),
        VALUE_TEST(reads_the_usual_times),
        VALUE_TEST(edges_and_refusals),
        VALUE_TEST(reads_by_a_format),
        VALUE_TEST(refuses_bad_settings),
        VALUE_TEST(calendar_matches_the_library),
        VALUE_TEST(zones_match_the_library),
        VALUE_TEST(offsets_move_to_the_zone),
        VALUE_TEST(unix_times_and_strftime),
    };
    decimal_start();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
