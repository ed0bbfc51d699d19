/* The Gregorian calendar, extended backward, without tables or branches.
 *
 * Years are counted from March, which puts the leap day last and gives the months lengths that
 * repeat every five. Counting starts 400 years before year 0, so that nothing is negative. */
#pragma once

#include "engine/value/datetime.h"

enum {
    CIVIL_YEAR_BIAS = 400,
    CIVIL_DAYS_IN_400_YEARS = 146097,
    CIVIL_DAYS_IN_4_YEARS = 1461,
    CIVIL_DAY_BIAS = 719468 + CIVIL_DAYS_IN_400_YEARS, /* from that start to 1970 */
    CIVIL_HOUR_SECONDS = 3600,
    CIVIL_LONG_MONTHS = 0x3bbeecc, /* two bits for each month: how far it passes 28 days */
};

struct civil {
    int year;
    unsigned month; /* from 1 */
    unsigned day;   /* from 1 */
};

/* Days since 1970. */
static inline int64_t civil_to_days(struct civil date)
{
    unsigned is_early = date.month < 3;
    unsigned year = (unsigned)(date.year + CIVIL_YEAR_BIAS) - is_early;
    unsigned month = date.month + 12 * is_early - 3;
    unsigned days = year * CIVIL_DAYS_IN_4_YEARS / 4 - year / 100 + year / 400 +
                    (979 * month + 18) / 32 + date.day - 1;
    return (int64_t)days - CIVIL_DAY_BIAS;
}

static inline struct civil civil_from_days(int64_t days)
{
    unsigned quarters = 4 * (unsigned)(days + CIVIL_DAY_BIAS) + 3;
    unsigned century = quarters / CIVIL_DAYS_IN_400_YEARS;
    quarters = quarters % CIVIL_DAYS_IN_400_YEARS | 3;
    unsigned year = 100 * century + quarters / CIVIL_DAYS_IN_4_YEARS;
    unsigned day = quarters % CIVIL_DAYS_IN_4_YEARS / 4;
    unsigned month = (5 * day + 2) / 153;
    unsigned is_early = month >= 10;
    return (struct civil){(int)(year + is_early) - CIVIL_YEAR_BIAS, month + 3 - 12 * is_early,
                          day - (979 * month + 18) / 32 + 1};
}

static inline bool civil_is_valid(struct civil date)
{
    if (date.month - 1 >= 12)
        return false;
    if (LIKELY(date.day - 1 < 28 + (CIVIL_LONG_MONTHS >> 2 * date.month & 3u)))
        return true;
    return date.month == 2 && date.day == 29 && date.year % 4 == 0 &&
           (date.year % 100 || date.year % 400 == 0);
}

static inline int64_t floor_to(int64_t seconds, int64_t period)
{
    int64_t rest = seconds % period;
    return seconds - rest - (rest < 0 ? period : 0);
}

/* The day that holds this second. */
static inline int64_t civil_day_of(int64_t seconds)
{
    uint64_t biased = (uint64_t)seconds + CIVIL_DAY_BIAS * TIME_DAY_SECONDS;
    return (int64_t)(biased / TIME_DAY_SECONDS) - CIVIL_DAY_BIAS;
}

/* Monday is 0. */
static inline unsigned civil_weekday(int64_t days)
{
    return (unsigned)(days + CIVIL_DAY_BIAS + 2) % 7;
}

/* The Monday of an ISO year's first week, which is the week of 4 January. */
static inline int64_t civil_first_monday(int year)
{
    int64_t fourth = civil_to_days((struct civil){year, 1, 4});
    return fourth - civil_weekday(fourth);
}
