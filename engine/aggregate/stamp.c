/* The stamp of a text has its spelling above the unit in `scale`, and the text's own flags. */
#include "engine/aggregate/stamp.h"

#include "engine/value/digits.h"

enum {
    UNIT_MASK = 0x0f,
    IS_TEXT = 0x10,
    HAS_T = 0x20,
    HAS_Z = 0x40,
    DECIMALS_SHIFT = 8,
    MOST_DECIMALS = 9,
    DATE_SIZE = sizeof "2026-01-05" - 1,
    CLOCK_END = sizeof "2026-01-05 13:07:09" - 1,
};

/* Hour 24 and second 60 would print as the next day and minute. */
static bool has_plain_clock(const char *clock)
{
    return clock[2] == ':' && clock[5] == ':' && clock[6] < '6' && memcmp(clock, "24", 2) != 0;
}

/* For text that is an ISO time. Zero if it could not be written again. */
static unsigned spelling_of(struct span text)
{
    const char *at = text.data;
    if (text.size == DATE_SIZE)
        return IS_TEXT | TIME_DAY;
    bool has_t = at[DATE_SIZE] == 'T';
    bool has_z = at[text.size - 1] == 'Z';
    size_t end = text.size - has_z;
    if (end < CLOCK_END || (!has_t && at[DATE_SIZE] != ' ') || !has_plain_clock(at + DATE_SIZE + 1))
        return 0;
    size_t decimals = 0;
    while (CLOCK_END + 1 + decimals < end && is_digit(at[CLOCK_END + 1 + decimals]))
        decimals++;
    if (end > CLOCK_END && (at[CLOCK_END] != '.' || CLOCK_END + 1 + decimals != end || !decimals ||
                            decimals > MOST_DECIMALS))
        return 0;
    return IS_TEXT | TIME_SECOND | (has_t ? HAS_T : 0) | (has_z ? HAS_Z : 0) |
           (unsigned)decimals << DECIMALS_SHIFT;
}

struct value stamp_of(struct value cell)
{
    if (cell.kind == KIND_TIME)
        return cell;
    struct value time;
    if (cell.kind != KIND_TEXT || cell.length < DATE_SIZE || cell.text[4] != '-' ||
        cell.text[7] != '-' || !time_from_iso(value_span(cell), &time))
        return value_missing();
    unsigned spelling = spelling_of(value_span(cell));
    uint64_t shape = value_shape(KIND_TIME, time.length, spelling, cell.flags);
    return (struct value){.units = time.units, .shape = spelling ? shape : 0};
}

struct value stamp_cell(struct value stamp, char room[STAMP_ROOM])
{
    unsigned spelling = stamp.scale;
    if (!(spelling & IS_TEXT))
        return stamp;
    char *to = time_print(value_time(stamp.units, 0, spelling & UNIT_MASK), room);
    if (spelling & HAS_T)
        room[DATE_SIZE] = 'T';
    unsigned decimals = spelling >> DECIMALS_SHIFT;
    if (decimals)
        *to++ = '.';
    for (uint32_t place = TIME_NANOSECONDS / 10; decimals; decimals--, place /= 10)
        *to++ = (char)('0' + stamp.length / place % 10);
    if (spelling & HAS_Z)
        *to++ = 'Z';
    uint64_t shape = value_shape(KIND_TEXT, (uint32_t)(to - room), 0, stamp.flags);
    return (struct value){.text = room, .shape = shape};
}
