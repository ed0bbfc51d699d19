/* A number's key is a three-byte head that holds its sign and exponent, then its digits in groups
 * of RANK_DIGITS: each as eight bytes and a byte that says whether another follows. The groups of a
 * negative number are complemented. Other keys start with one of the tags below; after TAG_DIGITS
 * comes a place on the calendar, which sets times among the texts. High bytes come first
 * throughout. */
#include "engine/aggregate/rank.h"

#include <stdlib.h>

#include "engine/value/civil.h"
#include "engine/value/compare.h"
#include "engine/value/digits.h"
#include "engine/value/key.h"
#include "engine/value/wide.h"

enum tag {
    TAG_LOW_TEXT = 0x80, /* starts with a byte below the digits */
    TAG_DIGITS,          /* a time, or text that starts with a digit */
    TAG_TEXT,
};

/* Where a rank stands relative to the second that its place names. */
enum side {
    SIDE_BEFORE,
    SIDE_WITHIN,
    SIDE_AFTER,
    SIDE_COUNT,
};

enum {
    HEAD_SIZE = 3,
    GROUP_SIZE = 9,
    PLACE_SIZE = 7,
    SECONDS_SIZE = 5,
};

#define SMALLEST_GROUP UINT64_C(1'000'000'000'000'000'000)
#define GROUP_BASE (10 * SMALLEST_GROUP)

/* The digits of a KIND_BIG, without its trailing zeros; `first` gets all but its digits. */
static struct span big_digits(struct value number, struct scientific *first, struct arena *scratch)
{
    mpz_t units;
    mpz_init(units);
    decimal_to_mpz(number, units);
    *first = (struct scientific){.is_negative = mpz_sgn(units) < 0};
    mpz_abs(units, units);
    char *text = arena_alloc(scratch, mpz_sizeinbase(units, 10) + 2);
    struct span digits = span_of(text ? mpz_get_str(text, 10, units) : "");
    mpz_clear(units);
    first->exponent = (int)digits.size - number.scale;
    while (digits.size && digits.data[digits.size - 1] == '0')
        digits.size--;
    return digits;
}

static uint64_t group_at(struct span digits, size_t start)
{
    uint64_t group = 0;
    for (size_t i = start; i < start + RANK_DIGITS; i++)
        group = 10 * group + (i < digits.size ? (uint64_t)(digits.data[i] - '0') : 0);
    return group;
}

struct scientific scientific_of_big(struct value number, struct arena *scratch)
{
    struct scientific first;
    struct span digits = big_digits(number, &first, scratch);
    first.digits = group_at(digits, 0);
    return first;
}

/* units * 10^exponent. Spoils `units`. */
static struct value shifted_value(mpz_t units, int exponent, struct arena *arena)
{
    if (exponent > 0)
        big_shift(units, (unsigned)exponent);
    unsigned scale = exponent < 0 ? big_trim(units, (unsigned)-exponent) : 0;
    return decimal_from_mpz(units, scale, arena);
}

struct value scientific_value(struct scientific number, struct arena *arena)
{
    if (!number.digits)
        return value_number(0, 0);
    uint64_t magnitude = number.digits;
    int exponent = number.exponent - RANK_DIGITS;
    for (int zeros = 16; zeros; zeros /= 2) {
        uint64_t power = (uint64_t)decimal_powers[zeros];
        if (exponent + zeros <= 0 && magnitude % power == 0) {
            magnitude /= power;
            exponent += zeros;
        }
    }
    int128 units = number.is_negative ? -(int128)magnitude : (int128)magnitude;
    if (exponent <= 0)
        return decimal_from_int128(units, (unsigned)-exponent, arena);
    mpz_t big;
    mpz_init_set_ui(big, magnitude);
    if (number.is_negative)
        mpz_neg(big, big);
    struct value value = shifted_value(big, exponent, arena);
    mpz_clear(big);
    return value;
}

struct value rank_of(struct value cell, const struct calendar *calendar, struct arena *scratch)
{
    if (cell.kind == KIND_TEXT) {
        struct value time;
        bool is_time = cell.length && is_digit(*cell.text) && ordered_time(cell, &time);
        return is_time ? time_for_ordering(time, calendar) : cell;
    }
    if (cell.kind == KIND_TIME)
        return time_for_ordering(cell, calendar);
    return value_is_number(cell) ? cell : value_to_text(cell, scratch);
}

static enum tag tag_of(struct value rank)
{
    if (rank.kind == KIND_TIME || (rank.length && is_digit(*rank.text)))
        return TAG_DIGITS;
    return rank.length && (uint8_t)rank.text[0] < '0' ? TAG_LOW_TEXT : TAG_TEXT;
}

/* The digits of a time as it prints, read as one number. A year before 0 comes first of all. */
static uint64_t place_of_time(struct value time)
{
    int64_t day = civil_day_of(time.units);
    struct civil date = civil_from_days(day);
    uint64_t second = (uint64_t)(time.units - day * TIME_DAY_SECONDS);
    uint64_t clock = second / CIVIL_HOUR_SECONDS * 10000 + second / 60 % 60 * 100 + second % 60;
    uint64_t digits =
        (((uint64_t)date.year * 100 + date.month) * 100 + date.day) * 1'000'000 + clock;
    return (date.year < 0 ? 0 : digits * SIDE_COUNT) + SIDE_WITHIN;
}

/* Follows the printed form of a time as far as the text does. The byte that departs from it puts
 * the text before or after all the times that start that way. */
static uint64_t place_of_text(struct span text)
{
    static const char form[] = "0000-00-00 00:00:00";
    uint64_t digits = 0;
    size_t at = 0;
    for (; form[at] && at < text.size; at++) {
        if (form[at] == '0' && is_digit(text.data[at]))
            digits = 10 * digits + (uint64_t)(text.data[at] - '0');
        else if (text.data[at] != form[at])
            break;
    }
    bool is_after = at < text.size && (uint8_t)text.data[at] >= (uint8_t)form[at];
    for (; form[at]; at++)
        if (form[at] == '0')
            digits = 10 * digits + (is_after ? 9 : 0);
    return digits * SIDE_COUNT + (is_after ? SIDE_AFTER : SIDE_BEFORE);
}

static uint64_t place_of(struct value rank)
{
    return rank.kind == KIND_TIME ? place_of_time(rank) : place_of_text(value_span(rank));
}

int rank_compare_words(struct value left, struct value right)
{
    if (left.kind != KIND_TIME && right.kind != KIND_TIME)
        return span_compare(value_span(left), value_span(right));
    if (left.kind == right.kind)
        return time_compare(left, right);
    if (tag_of(left) != tag_of(right))
        return (int)tag_of(left) - (int)tag_of(right);
    return place_of(left) < place_of(right) ? -1 : 1;
}

static void append_high_first(struct buffer *out, uint64_t word, size_t size)
{
    uint64_t swapped = __builtin_bswap64(word << (64 - 8 * size));
    buffer_append(out, &swapped, size);
}

static void encode_big(struct value number, struct buffer *out, struct arena *scratch)
{
    struct scientific first;
    struct span digits = big_digits(number, &first, scratch);
    first.digits = group_at(digits, 0);
    append_high_first(out, scientific_prefix(first) >> RANK_HEAD_SHIFT, HEAD_SIZE);
    uint64_t complement = -(uint64_t)first.is_negative;
    for (size_t start = 0; start < digits.size; start += RANK_DIGITS) {
        append_high_first(out, group_at(digits, start) ^ complement, sizeof(uint64_t));
        append_high_first(out, (start + RANK_DIGITS < digits.size) ^ complement, 1);
    }
}

static void encode_word(struct value rank, struct buffer *out, struct arena *scratch)
{
    enum tag tag = tag_of(rank);
    buffer_byte(out, (int)tag);
    if (tag == TAG_DIGITS)
        append_high_first(out, place_of(rank), PLACE_SIZE);
    if (rank.kind == KIND_TIME) {
        append_high_first(out, (uint64_t)(rank.units + CIVIL_DAY_BIAS * TIME_DAY_SECONDS),
                          SECONDS_SIZE);
        append_high_first(out, rank.length, sizeof rank.length);
    } else {
        key_encode(rank, KEY_BYTES, out, scratch);
    }
}

void rank_encode(struct value rank, struct buffer *out, struct arena *scratch)
{
    if (rank.kind == KIND_NUMBER) {
        char *key = buffer_reserve(out, RANK_NUMBER_SIZE);
        if (!key)
            return;
        scientific_store_key(key, scientific_of(rank));
        out->size += RANK_NUMBER_SIZE;
    } else if (rank.kind == KIND_BIG) {
        encode_big(rank, out, scratch);
    } else {
        encode_word(rank, out, scratch);
    }
}

/* Reads a group into number->digits and says whether another follows. */
static bool read_group(struct reader *in, struct scientific *number)
{
    struct span group = reader_bytes(in, GROUP_SIZE);
    if (!group.size)
        return false;
    uint64_t complement = -(uint64_t)number->is_negative;
    number->digits = __builtin_bswap64(load64(group.data)) ^ complement;
    if (number->digits >= GROUP_BASE)
        reader_damage(in);
    return (uint8_t)(group.data[GROUP_SIZE - 1] ^ (char)complement);
}

static struct value decode_big(struct reader *in, struct scientific number, struct arena *arena)
{
    mpz_t units;
    mpz_init_set_ui(units, number.digits);
    int exponent = number.exponent - RANK_DIGITS;
    for (bool has_more = true; has_more; exponent -= RANK_DIGITS) {
        if (exponent < number.exponent - DECIMAL_MAX_COMPUTED)
            reader_damage(in);
        has_more = read_group(in, &number);
        mpz_mul_ui(units, units, GROUP_BASE);
        mpz_add_ui(units, units, number.digits);
    }
    if (number.is_negative)
        mpz_neg(units, units);
    struct value value = shifted_value(units, exponent, arena);
    mpz_clear(units);
    return value;
}

struct value rank_decode_number(struct reader *in, struct arena *arena)
{
    int head = 0;
    for (size_t i = 0; i < HEAD_SIZE; i++)
        head = head << 8 | reader_byte(in);
    struct scientific number = {.is_negative = head < RANK_HEAD_ZERO};
    number.exponent =
        number.is_negative ? RANK_HEAD_NEGATIVE - 1 - head : head - RANK_HEAD_POSITIVE;
    bool has_more = read_group(in, &number);
    if (head != RANK_HEAD_ZERO &&
        (abs(number.exponent) > DECIMAL_MAX_COMPUTED || number.digits < SMALLEST_GROUP))
        reader_damage(in);
    if (in->damaged || head == RANK_HEAD_ZERO)
        return value_number(0, 0);
    return has_more ? decode_big(in, number, arena) : scientific_value(number, arena);
}

struct value rank_unpadded(struct value value, struct arena *arena)
{
    if (!value_is_number(value) || !(value.flags & VALUE_FLOAT))
        return value;
    return decimal_trim(value, arena);
}
