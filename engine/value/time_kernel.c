/* ISO dates and times, one in each lane. The steps are those of scan_iso_start(). */
#include "engine/value/time_scan.h"

#include "engine/value/lanes.h"

ALWAYS_INLINE lanes times(lanes numbers, int64_t factor)
{
    return lanes_multiply(numbers, each_lane(factor));
}

ALWAYS_INLINE lanes over(lanes numbers, int bits)
{
    return (lanes)((unsigned_lanes)numbers >> bits);
}

/* The two-digit number that starts at byte `index`. */
ALWAYS_INLINE lanes pair_at(lanes digits, int index)
{
    unsigned_lanes words = (unsigned_lanes)digits;
    return over((lanes)(words * 10 + (words >> 8)), 8 * index) & 0xff;
}

/* As civil_to_days(), but with its bias. A product and a shift stand for the division by 100. */
ALWAYS_INLINE lanes days_of(lanes year, lanes month, lanes day)
{
    lanes is_early = month < 3;
    year += CIVIL_YEAR_BIAS + is_early;
    month += (is_early & 12) - 3;
    lanes centuries = over(times(year, 5243), 19);
    return over(times(year, CIVIL_DAYS_IN_4_YEARS), 2) - centuries + over(centuries, 2) +
           over(times(month, 979) + 18, 5) + day - 1;
}

/* These two return seconds, and set bits of `flaws` where they cannot. */
ALWAYS_INLINE lanes read_dates(struct lane_pair text, lanes *flaws)
{
    lanes front = text.first ^ (int64_t)load64("0000-00-");
    lanes back = (text.second ^ ALL_BYTES('0')) & 0xffff;
    lanes month = pair_at(front, 5);
    lanes day = pair_at(back, 0);
    lanes last_day = 28 + (lanes_right(each_lane(CIVIL_LONG_MONTHS), month + month) & 3);
    *flaws |=
        bytes_above_nine(front) | bytes_above_nine(back) | (front & (int64_t)0xff0000ff00000000);
    *flaws |= ((month - 1) | (12 - month) | (day - 1) | (last_day - day)) & INT64_MIN;
    lanes year = times(pair_at(front, 0), 100) + pair_at(front, 2);
    return times(days_of(year, month, day) & UINT32_MAX, TIME_DAY_SECONDS);
}

ALWAYS_INLINE lanes read_clocks(struct lane_pair text, lanes *flaws)
{
    lanes separator = text.first & 0xff;
    lanes clock = (over(text.first, 8) | (lanes)((unsigned_lanes)text.second << 56)) ^
                  (int64_t)load64("00:00:00");
    lanes hour = pair_at(clock, 0);
    lanes minute = pair_at(clock, 3);
    lanes second = pair_at(clock, 6);
    *flaws |= ~((separator == ' ') | (separator == 'T'));
    *flaws |= bytes_above_nine(clock) | (clock & 0x0000ff0000ff0000);
    *flaws |= ((23 - hour) | (59 - minute) | (59 - second)) & INT64_MIN;
    return times(hour, CIVIL_HOUR_SECONDS) + times(minute, 60) + second;
}

ALWAYS_INLINE size_t read_run(const struct value *cells, size_t count, struct value *results,
                              bool has_clock)
{
    const int64_t shape = KIND_FIELD(KIND_TEXT) | (has_clock ? ISO_TIME_SIZE : ISO_DATE_SIZE);
    const int64_t time_shape = (int64_t)value_time(0, 0, has_clock ? TIME_SECOND : TIME_DAY).shape;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        if (lanes_any((lanes_load_cells(cells + i).second ^ shape) &
                      (KIND_FIELD(UINT8_MAX) | UINT32_MAX)))
            break;
        lanes flaws = {0};
        lanes seconds = read_dates(lanes_load_from(cells + i, 0), &flaws);
        if (has_clock)
            seconds += read_clocks(lanes_load_from(cells + i, ISO_DATE_SIZE), &flaws);
        if (lanes_any(flaws))
            break;
        lanes_store_cells(results + i, seconds - CIVIL_DAY_BIAS * TIME_DAY_SECONDS,
                          each_lane(time_shape));
    }
    return i;
}

size_t KERNEL(time_read_iso_run)(const struct value *cells, size_t count, struct value *results)
{
    if (!LANES_ARE_NATIVE || !count)
        return 0;
    return cells->length == ISO_DATE_SIZE ? read_run(cells, count, results, false)
                                          : read_run(cells, count, results, true);
}
