#include "engine/value/compare.h"

#include "engine/batch.h"
#include "engine/value/decimal.h"
#include "engine/value/number_kernel.h"
#include "engine/value/numeral.h"
#include "engine/value/time_scan.h"

enum {
    SHORTEST_HASH = 32,
    LONGEST_SUSPECT = 80, /* longer text is no date and no price */
};

static bool has_digit_at(struct span text, size_t index)
{
    return index < text.size && is_digit(text.data[index]);
}

/* Dates sort by their bytes if the year leads, every part is padded, and no offset or AM follows.
 */
static bool sorts_as_written(struct span text, struct value time)
{
    if (text.size < YEAR_DIGITS || word_bytes_above(load32(text.data) ^ load32("0000"), 9))
        return false;
    if (time.scale > TIME_DAY || is_digit(text.data[YEAR_DIGITS]) ||
        text.data[YEAR_DIGITS] == 'W' || text.data[YEAR_DIGITS + 1] == 'W')
        return true;
    if (!has_digit_at(text, 5) || !has_digit_at(text, 6))
        return false;
    if (has_digit_at(text, 7))
        return true;
    return has_digit_at(text, ISO_DATE_SIZE - 1) &&
           (time.scale == TIME_DAY || (has_digit_at(text, ISO_DATE_SIZE + 2) && !time.flags &&
                                       is_digit(text.data[text.size - 1])));
}

/* Such text as 1.2.10 or 20.10.21 is more often a version than a date with a short year. A column
 * of such dates soon shows itself by a padded day or month. */
static bool is_likely_version(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.data[i]) && text.data[i] != '.')
            return false;
    return text.size != sizeof "DD.MM.YY" - 1 || (text.data[0] != '0' && text.data[3] != '0');
}

static bool is_unsortable_date(struct span text)
{
    struct value time;
    enum reading reading = time_read_written(text, &time);
    if (reading == READING_AMBIGUOUS)
        return !is_likely_version(text);
    return reading == READING_TIME && !sorts_as_written(text, time);
}

/* 9:05 sorts after 10:05, and 01:00 PM before 11:00 AM. */
static bool is_unsortable_clock(struct span text)
{
    unsigned part;
    struct span rest = text;
    if (!scan_digits(&rest, 1, 2, &part) || !scan_byte(&rest, ':') ||
        !scan_digits(&rest, 2, 2, &part) || part > 59 ||
        (scan_byte(&rest, ':') && !scan_digits(&rest, 2, 2, &part)))
        return false;
    if (!rest.size)
        return text.data[1] == ':';
    scan_spaces(&rest);
    return scan_half_day(&rest, &part) && !rest.size;
}

/* Prices and dates have a digit within their first 8 bytes or their last 8; most words have none.
 */
static bool has_digit_near_edge(struct span text)
{
    size_t unused = 8 - size_min(text.size, 8);
    uint64_t front = word_bytes_above(load64(text.data) ^ EACH_BYTE('0'), 9) ^ EACH_BYTE(0x80);
    uint64_t back =
        word_bytes_above(load64(text.data + text.size + unused - 8) ^ EACH_BYTE('0'), 9) ^
        EACH_BYTE(0x80);
    return (front | back) << 8 * unused;
}

/* Text that starts with a word can only be a price or a date if that is a currency, a month or a
 * weekday. The only currency of under three letters that is written right before a digit is kr. */
static bool starts_as_a_name(struct span text)
{
    size_t letters = 0;
    while (letters < size_min(text.size, CURRENCY_LETTERS + 1) && is_letter(text.data[letters]))
        letters++;
    unsigned month;
    if (letters > CURRENCY_LETTERS)
        return !scan_month_name(&text, &month) && !scan_weekday_name(&text);
    return letters && letters < CURRENCY_LETTERS && has_digit_at(text, letters) &&
           *text.data != 'k';
}

/* Eight hexadecimal digits with a letter that is no exponent, as hashes and UUIDs start. Of the
 * months only Feb and Dec could hide there, before a year, in text shorter than this. */
static bool starts_as_a_hash(struct span text)
{
    uint64_t word = load64(text.data);
    uint64_t lower = word | EACH_BYTE(' ');
    uint64_t letters = word_bytes_above(lower, 'a' - 1) & ~word_bytes_above(lower, 'f');
    return text.size >= SHORTEST_HASH && word_bytes_above(word ^ EACH_BYTE('0'), 9) == letters &&
           letters & word_bytes_above(lower ^ EACH_BYTE('e'), 0);
}

NEVER_INLINE static struct value ordered_from_suspect(struct value cell, struct arena *arena)
{
    struct value number = number_if_written(cell, arena);
    struct span text = value_span(cell);
    if (number.kind != KIND_TEXT || text.size > LONGEST_SUSPECT)
        return number;
    if (is_unsortable_date(text))
        return value_error(cell, "is a date that would sort wrong as text",
                           "compare date(x), or text(x) for the order of its bytes", arena);
    if (is_unsortable_clock(text))
        return value_error(cell, "is a time that would sort wrong as text",
                           "compare parse_time(x, format), or text(x) for the order of its bytes",
                           arena);
    return cell;
}

struct value ordered_from_value(struct value value, struct arena *arena)
{
    if (value.kind != KIND_TEXT)
        return value;
    struct span text = value_span(value);
    struct value time;
    if (!has_digit_near_edge(text) || starts_as_a_hash(text) || starts_as_a_name(text) ||
        (text.size >= ISO_DATE_SIZE && text.data[YEAR_DIGITS] == '-' && time_from_iso(text, &time)))
        return value;
    return ordered_from_suspect(value, arena);
}

unsigned ordered_from_values(const struct value *cells, size_t count, struct value *results,
                             struct arena *arena)
{
    /* ISO dates stay as they are, so only their count matters. */
    struct value times[BATCH_ROWS];
    size_t dates = KERNEL_PICK(time_read_iso_run)(cells, size_min(count, BATCH_ROWS), times);
    memmove(results, cells, dates * sizeof *cells);
    return (dates ? KIND_BIT(KIND_TEXT) : 0) |
           number_read_cells(cells + dates, count - dates, results + dates, arena,
                             ordered_from_value);
}

bool ordered_time(struct value value, struct value *time)
{
    *time = value;
    if (value.kind == KIND_TIME)
        return value.scale <= TIME_DAY;
    return value.kind == KIND_TEXT && value.length >= ISO_DATE_SIZE && is_digit(*value.text) &&
           time_from_iso(value_span(value), time);
}

/* A time stands among other text where its UTC form would, which keeps the order transitive. */
static struct span ordered_bytes(struct value value, char room[TIME_TEXT_MAX])
{
    struct value time;
    if (ordered_time(value, &time))
        value = value_time(time.units, time.length, TIME_SECOND);
    if (value.kind == KIND_TIME)
        return (struct span){room, (size_t)(time_print(value, room) - room)};
    if (value.kind == KIND_BOOL)
        return span_of(value.units ? "true" : "false");
    return value.kind == KIND_TEXT || value.kind == KIND_LIST ? value_span(value) : span_of("");
}

int ordered_compare(struct value left, struct value right)
{
    if (value_is_number(left) && value_is_number(right))
        return decimal_compare(left, right);
    if (value_is_number(left) || value_is_number(right))
        return value_is_number(left) ? -1 : 1;
    struct value first;
    struct value second;
    bool left_is_time = ordered_time(left, &first);
    bool right_is_time = ordered_time(right, &second);
    /* Outside the years of four digits, times do not print in their order. */
    if (left_is_time && right_is_time && first.units >= TIME_EARLIEST &&
        first.units <= TIME_LATEST && second.units >= TIME_EARLIEST && second.units <= TIME_LATEST)
        return time_compare(first, second);
    if (!left_is_time && !right_is_time && left.kind == KIND_TEXT && right.kind == KIND_TEXT)
        return span_compare(value_span(left), value_span(right));
    char left_room[TIME_TEXT_MAX];
    char right_room[TIME_TEXT_MAX];
    return span_compare(ordered_bytes(left, left_room), ordered_bytes(right, right_room));
}

/* As 007 has, which may be a code; 0 and 0.5 have none. */
static bool has_leading_zero(struct value value)
{
    if (value.kind != KIND_TEXT)
        return false;
    size_t first = *value.text == '-' || *value.text == '+';
    return has_digit_at(value_span(value), first + 1) && value.text[first] == '0';
}

static struct value as_plain_number(struct value value, struct arena *arena)
{
    bool may_be_number = value.kind == KIND_TEXT && (uint8_t)*value.text <= '9';
    return may_be_number && !has_leading_zero(value) ? number_if_written(value, arena) : value;
}

bool cells_equal(struct value left, struct value right, struct arena *arena)
{
    if (!value_is_number(left))
        left = value_to_text(left, arena);
    if (!value_is_number(right))
        right = value_to_text(right, arena);
    if (left.kind == KIND_TEXT && right.kind == KIND_TEXT &&
        span_equal(value_span(left), value_span(right)))
        return true;
    struct value first = as_plain_number(left, arena);
    struct value second = value_is_number(first) ? as_plain_number(right, arena) : right;
    if (value_is_number(first) && value_is_number(second))
        return !decimal_compare(first, second);
    if (left.kind == right.kind)
        return false;
    left = value_to_text(left, arena);
    right = value_to_text(right, arena);
    return left.kind == KIND_TEXT && right.kind == KIND_TEXT &&
           span_equal(value_span(left), value_span(right));
}
