/* The stamp of a text has its spelling above the unit in `scale`, and the text's own flags. */
#include "engine/aggregate/stamp.h"

#include "engine/value/time_scan.h"

enum {
    UNIT_MASK = 0x0f,
    IS_TEXT = 0x10,
    HAS_T = 0x20,
    HAS_Z = 0x40,
    DECIMALS_SHIFT = 8,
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
    if (text.size == ISO_DATE_SIZE)
        return IS_TEXT | TIME_DAY;
    bool has_t = at[ISO_DATE_SIZE] == 'T';
    bool has_z = at[text.size - 1] == 'Z';
    size_t end = text.size - has_z;
    if (end < ISO_TIME_SIZE || (!has_t && at[ISO_DATE_SIZE] != ' ') ||
        !has_plain_clock(at + ISO_DATE_SIZE + 1))
        return 0;
    size_t decimals = 0;
    while (ISO_TIME_SIZE + 1 + decimals < end && is_digit(at[ISO_TIME_SIZE + 1 + decimals]))
        decimals++;
    if (end > ISO_TIME_SIZE && (at[ISO_TIME_SIZE] != '.' || ISO_TIME_SIZE + 1 + decimals != end ||
                                !decimals || decimals > FRACTION_DIGITS))
        return 0;
    return IS_TEXT | TIME_SECOND | (has_t ? HAS_T : 0) | (has_z ? HAS_Z : 0) |
           (unsigned)decimals << DECIMALS_SHIFT;
}

struct value stamp_of(struct value cell)
{
    if (cell.kind == KIND_TIME)
        return cell;
    struct value time;
    if (cell.kind != KIND_TEXT || cell.length < ISO_DATE_SIZE || cell.text[4] != '-' ||
        cell.text[7] != '-' || !time_from_iso(value_span(cell), &time))
        return value_missing();
    unsigned spelling = spelling_of(value_span(cell));
    uint64_t shape = value_shape(KIND_TIME, time.length, spelling, cell.flags);
    return (struct value){.units = time.units, .shape = spelling ? shape : 0};
}

void stamps_of(const struct value *cells, size_t count, struct value *stamps)
{
    for (size_t done = 0; done < count;) {
        uint32_t form = stamp_of(cells[done]).shape_halves[1];
        size_t end =
            done + KERNEL_PICK(time_read_iso_run)(cells + done, count - done, stamps + done);
        for (; done < end; done++)
            stamps[done].shape = form ? stamps[done].length | (uint64_t)form << 32 : 0;
        for (end = size_min(done + CELLS_BETWEEN_RUNS, count); done < end; done++)
            stamps[done] = stamp_of(cells[done]);
    }
}

struct value stamp_cell(struct value stamp, char room[STAMP_ROOM])
{
    unsigned spelling = stamp.scale;
    if (!(spelling & IS_TEXT))
        return stamp;
    char *to = time_print(value_time(stamp.units, 0, spelling & UNIT_MASK), room);
    if (spelling & HAS_T)
        room[ISO_DATE_SIZE] = 'T';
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

void stamp_encode(struct value stamp, struct buffer *out)
{
    char *to = buffer_reserve(out, 1 + 3 * VARINT_MAX);
    if (!to)
        return;
    *to++ = (char)(STAMP_KIND | stamp.flags << VALUE_FLAGS_SHIFT);
    to = varint_write(varint_write(varint_write(to, stamp.scale), zigzag(stamp.units)),
                      stamp.length);
    out->size = (size_t)(to - out->data);
}

struct value stamp_decode(struct reader *in)
{
    unsigned flags = reader_byte(in) >> VALUE_FLAGS_SHIFT;
    uint64_t spelling = reader_varint(in);
    int64_t seconds = unzigzag(reader_varint(in));
    uint64_t nanoseconds = reader_varint(in);
    uint64_t unit = spelling & IS_TEXT ? spelling & UNIT_MASK : spelling;
    if (unit > TIME_YEAR || spelling >> DECIMALS_SHIFT > FRACTION_DIGITS ||
        nanoseconds >= TIME_NANOSECONDS) {
        reader_damage(in);
        spelling = nanoseconds = 0;
    }
    return (struct value){
        .units = seconds,
        .shape = value_shape(KIND_TIME, (uint32_t)nanoseconds, (unsigned)spelling, flags)};
}
