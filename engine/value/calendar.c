/* What a cell means as a time, under --tz and --date-format. */
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/number.h"
#include "engine/value/numeral.h"
#include "engine/value/time_scan.h"
#include "engine/value/wide.h"
#include "engine/value/zone.h"

#define KNOWN_DIRECTIVES "%Y %y %m %b %d %j %a %H %I %p %M %S %f %z %s %F %T"

enum {
    NANOSECOND_SCALE = 9,
    SKIPPED_SECOND_STEPS = 32768, /* a whole day of them fits above the real nanoseconds */
};

struct calendar {
    struct zone *zone; /* null for UTC */
    char *date_format;
};

struct calendar *calendar_new(const char *zone, const char *date_format)
{
    if (date_format && (!strchr(date_format, '%') || !time_pattern_is_known(date_format))) {
        fail(STATUS_USAGE, "--date-format '%s' is not a format such as %%d/%%m/%%Y; use %s",
             excerpt(span_of(date_format)).text, KNOWN_DIRECTIVES);
        return nullptr;
    }
    struct calendar *calendar = memory_zeroed(1, sizeof *calendar);
    if (!calendar)
        return nullptr;
    calendar->zone = zone ? zone_new(zone) : nullptr;
    calendar->date_format = date_format ? memory_string(span_of(date_format)) : nullptr;
    if (!zone == !calendar->zone && !date_format == !calendar->date_format)
        return calendar;
    calendar_free(calendar);
    return nullptr;
}

void calendar_free(struct calendar *calendar)
{
    if (!calendar)
        return;
    zone_free(calendar->zone);
    memory_free(calendar->date_format);
    memory_free(calendar);
}

int calendar_offset(const struct calendar *calendar, struct value time)
{
    struct zone *zone = calendar ? calendar->zone : nullptr;
    int earlier = zone_offset(zone, time.units - TIME_DAY_SECONDS);
    int later = zone_offset(zone, time.units + TIME_DAY_SECONDS);
    bool is_later = zone_offset(zone, time.units - earlier) != earlier &&
                    zone_offset(zone, time.units - later) == later;
    return is_later ? later : earlier;
}

/* `instant` was found with an `offset` that had ended by then. */
static struct value squeeze_before_jump(struct value instant, int offset, struct zone *zone)
{
    int64_t before = instant.units - TIME_DAY_SECONDS;
    int64_t after = instant.units;
    while (after - before > 1) {
        int64_t middle = before + (after - before) / 2;
        if (zone_offset(zone, middle) == offset)
            before = middle;
        else
            after = middle;
    }
    uint64_t nanoseconds = (uint64_t)(instant.units - after) * TIME_NANOSECONDS + instant.length;
    uint64_t steps = nanoseconds * SKIPPED_SECOND_STEPS / TIME_NANOSECONDS;
    return value_time(before, (uint32_t)(TIME_NANOSECONDS + steps), TIME_SECOND);
}

struct value time_for_ordering(struct value time, const struct calendar *calendar)
{
    if (!calendar || !calendar->zone || (time.flags & VALUE_INSTANT))
        return time;
    int offset = calendar_offset(calendar, time);
    time.units -= offset;
    return zone_offset(calendar->zone, time.units) == offset
               ? time
               : squeeze_before_jump(time, offset, calendar->zone);
}

ALWAYS_INLINE struct value on_wall_clock(struct value time, const struct calendar *calendar)
{
    if (calendar && calendar->zone && time.flags & VALUE_INSTANT)
        time.units += zone_offset(calendar->zone, time.units);
    time.shape &= ~value_shape(KIND_MISSING, 0, 0, VALUE_INSTANT);
    return time;
}

NEVER_INLINE static struct value unreadable(struct value cell, enum reading reading,
                                            bool has_format, struct arena *arena)
{
    if (text_is_marker(span_trim_spaces(value_span(cell))))
        return value_missing();
    if (reading == READING_IMPOSSIBLE)
        return value_error(cell, "is not a date or time that exists",
                           "if its parts are in another order, use --date-format", arena);
    if (has_format)
        return value_error(cell, "does not fit --date-format", nullptr, arena);
    if (reading == READING_AMBIGUOUS)
        return value_error(cell, "is an ambiguous date",
                           "give its order with --date-format, such as %d/%m/%Y or %m/%d/%y",
                           arena);
    if (value_is_number(number_if_written(cell, arena)))
        return value_error(cell, "is not a date",
                           "use from_unix(x) for seconds since 1970, from_unix((x - 25569) * "
                           "86400) for a spreadsheet's day number, or --date-format",
                           arena);
    return value_error(cell, "is not a date", "give its form with --date-format", arena);
}

/* Other columns may be in a form that needs no format, so those are read too. */
static struct value time_from_text(struct value cell, const struct calendar *calendar,
                                   struct arena *arena)
{
    const char *format = calendar ? calendar->date_format : nullptr;
    struct span text = span_trim_spaces(value_span(cell));
    struct value time;
    enum reading reading = format ? time_read_pattern(text, format, &time) : READING_NONE;
    if (reading == READING_NONE)
        reading = time_from_iso(text, &time) ? READING_TIME : time_read_written(text, &time);
    return reading == READING_TIME ? on_wall_clock(time, calendar)
                                   : unreadable(cell, reading, format, arena);
}

struct value time_from_value(struct value value, const struct calendar *calendar,
                             struct arena *arena)
{
    if (value.kind == KIND_TIME)
        return on_wall_clock(value, calendar);
    value = value_to_text(value, arena);
    return value.kind == KIND_TEXT ? time_from_text(value, calendar, arena) : value;
}

static unsigned read_one_by_one(const struct value *cells, size_t count, struct value *results,
                                const struct calendar *calendar, struct arena *arena)
{
    bool has_format = calendar && calendar->date_format;
    unsigned kinds = 0;
    for (size_t i = 0; i < count; i++) {
        struct value time = cells[i];
        if (LIKELY(time.kind == KIND_TIME ||
                   (time.kind == KIND_TEXT && !has_format && scan_iso(value_span(time), &time))))
            time = on_wall_clock(time, calendar);
        else
            time = time_from_value(cells[i], calendar, arena);
        results[i] = time;
        kinds |= KIND_BIT(time.kind);
    }
    return kinds;
}

unsigned time_from_values(const struct value *cells, size_t count, struct value *results,
                          const struct calendar *calendar, struct arena *arena)
{
    if (calendar && calendar->date_format)
        return read_one_by_one(cells, count, results, calendar, arena);
    unsigned kinds = 0;
    for (size_t done = 0; done < count;) {
        size_t run = KERNEL_PICK(time_read_iso_run)(cells + done, count - done, results + done);
        kinds |= run ? KIND_BIT(KIND_TIME) : 0;
        for (size_t i = done; i < done + run && results[i].flags; i++)
            results[i] = on_wall_clock(results[i], calendar);
        done += run;
        size_t size = size_min(count - done, CELLS_BETWEEN_RUNS);
        kinds |= read_one_by_one(cells + done, size, results + done, calendar, arena);
        done += size;
    }
    return kinds;
}

struct value time_from_format(struct value text, const char *format,
                              const struct calendar *calendar, struct arena *arena)
{
    if (text.kind == KIND_TIME)
        return on_wall_clock(text, calendar);
    text = value_to_text(text, arena);
    if (text.kind != KIND_TEXT)
        return text;
    struct span bare = span_trim_spaces(value_span(text));
    struct value time;
    if (time_read_pattern(bare, format, &time) == READING_TIME)
        return on_wall_clock(time, calendar);
    if (text_is_marker(bare))
        return value_missing();
    return value_error(
        text, "is not a time in the format given to parse_time()",
        time_pattern_is_known(format) ? nullptr : "a format may use " KNOWN_DIRECTIVES, arena);
}

struct value time_from_unix(struct value seconds, const struct calendar *calendar,
                            struct arena *arena)
{
    if (!value_is_number(seconds))
        return seconds;
    struct value whole = decimal_round(seconds, 0, ROUND_FLOOR, arena);
    if (whole.kind != KIND_NUMBER || whole.units < TIME_EARLIEST || whole.units > TIME_LATEST)
        return value_error(seconds, "is outside the years 0 to 9999 as seconds since 1970",
                           "for milliseconds, use from_unix(x * 0.001)", arena);
    struct value time = value_time(whole.units, 0, TIME_SECOND);
    struct value fraction = seconds.scale ? decimal_subtract(seconds, whole, arena) : whole;
    if (seconds.scale && value_is_number(fraction))
        time.length = (uint32_t)decimal_round(fraction, NANOSECOND_SCALE, ROUND_FLOOR, arena).units;
    time.flags = VALUE_INSTANT;
    return on_wall_clock(time, calendar);
}
