/* ISO dates and times, one in each lane. The steps are those of scan_iso_start(). */
#include "engine/value/time_scan.h"

#include "engine/value/lanes.h"

/* What may follow the seconds: .123456789+01:00 */
#define TAIL_SIZE 16

/* What the cells of a run have in common with its first. */
struct spelling {
    int64_t time_shape;
    int64_t bias; /* that of days_of(), and the offset from UTC */
    char separator;
    char tail[TAIL_SIZE];      /* with zeros for the digits of a fraction */
    uint8_t digits[TAIL_SIZE]; /* a mask of those */
    uint8_t fixed[TAIL_SIZE];  /* and of its other bytes */
};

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

ALWAYS_INLINE lanes read_clocks(struct lane_pair text, char separator, lanes *flaws)
{
    lanes clock = (over(text.first, 8) | (lanes)((unsigned_lanes)text.second << 56)) ^
                  (int64_t)load64("00:00:00");
    lanes hour = pair_at(clock, 0);
    lanes minute = pair_at(clock, 3);
    lanes second = pair_at(clock, 6);
    *flaws |= (text.first & 0xff) ^ separator;
    *flaws |= bytes_above_nine(clock) | (clock & 0x0000ff0000ff0000);
    *flaws |= ((23 - hour) | (59 - minute) | (59 - second)) & INT64_MIN;
    return times(hour, CIVIL_HOUR_SECONDS) + times(minute, 60) + second;
}

/* Returns nanoseconds. */
ALWAYS_INLINE lanes read_tails(struct lane_pair text, const struct spelling *spelling, lanes *flaws)
{
    lanes first = text.first ^ (int64_t)load64(spelling->tail);
    lanes second = text.second ^ (int64_t)load64(spelling->tail + 8);
    *flaws |= (first & (int64_t)load64(spelling->fixed)) |
              (second & (int64_t)load64(spelling->fixed + 8));
    lanes eight = (over(first, 8) | (lanes)((unsigned_lanes)second << 56)) &
                  (int64_t)load64(spelling->digits + 1);
    lanes ninth = over(second, 8) & spelling->digits[FRACTION_DIGITS];
    *flaws |= bytes_above_nine(eight) | bytes_above_nine(ninth);
    return times(bytes_as_number(eight), 10) + ninth;
}

ALWAYS_INLINE size_t read_run(const struct value *cells, size_t count, struct value *results,
                              const struct spelling *spelling, size_t size)
{
    const int64_t shape = (int64_t)cells->shape;
    size_t i = 0;
    for (; i + LANES <= count && !lanes_any(lanes_load_cells(cells + i).second ^ shape);
         i += LANES) {
        lanes flaws = {};
        lanes seconds = read_dates(lanes_load_from(cells + i, 0), &flaws);
        lanes shapes = each_lane(spelling->time_shape);
        if (size >= ISO_TIME_SIZE)
            seconds +=
                read_clocks(lanes_load_from(cells + i, ISO_DATE_SIZE), spelling->separator, &flaws);
        if (size > ISO_TIME_SIZE)
            shapes |= read_tails(lanes_load_from(cells + i, ISO_TIME_SIZE), spelling, &flaws);
        if (lanes_any(flaws))
            break;
        lanes_store_cells(results + i, seconds - spelling->bias, shapes);
    }
    return i;
}

static void note_tail(struct spelling *spelling, struct span tail)
{
    memcpy(spelling->tail, tail.data, tail.size);
    memset(spelling->fixed, UINT8_MAX, tail.size);
    for (size_t at = 1;
         *tail.data == '.' && at <= FRACTION_DIGITS && at < tail.size && is_digit(tail.data[at]);
         at++) {
        spelling->tail[at] = '0';
        spelling->fixed[at] = 0;
        spelling->digits[at] = UINT8_MAX;
    }
}

size_t KERNEL(time_read_iso_run)(const struct value *cells, size_t count, struct value *results)
{
    struct value time;
    int64_t seconds;
    if (!LANES_ARE_NATIVE || count < LANES || cells->kind != KIND_TEXT)
        return 0;
    struct span text = value_span(*cells);
    if (text.size > ISO_TIME_SIZE + TAIL_SIZE || !scan_iso_start(text, &seconds) ||
        !scan_iso(text, &time))
        return 0;
    struct spelling spelling = {
        .time_shape = (int64_t)(time.shape - time.length),
        .bias = CIVIL_DAY_BIAS * TIME_DAY_SECONDS + seconds - time.units,
        .separator = text.data[ISO_DATE_SIZE],
    };
    if (text.size == ISO_DATE_SIZE)
        return read_run(cells, count, results, &spelling, ISO_DATE_SIZE);
    if (text.size == ISO_TIME_SIZE)
        return read_run(cells, count, results, &spelling, ISO_TIME_SIZE);
    note_tail(&spelling, (struct span){text.data + ISO_TIME_SIZE, text.size - ISO_TIME_SIZE});
    return read_run(cells, count, results, &spelling, ISO_TIME_SIZE + TAIL_SIZE);
}
