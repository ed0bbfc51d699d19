#include "engine/value/numeral.h"

#include <utf8proc.h>

#include "engine/value/decimal.h"
#include "engine/value/digits.h"

enum {
    GROUP_DIGITS = 3,
    INDIAN_GROUP_DIGITS = 2,
    EXPONENT_CAP = 100000, /* far past the limit, and far from overflow */
};

#define MINUS_SIGN "\u2212"

/* Up to three bytes, so that one comparison tells whether a text has it. A list ends with "". */
typedef char token[sizeof(uint32_t)];

/* These are never a decimal mark, so they may group digits under either convention. */
static const token group_marks[] = {" ", "\u00a0", "\u202f", "\u2009", "'", "\u2019", ""};
static const token spaces[] = {" ", "\t", "\u00a0", "\u202f", "\u2009", ""};

/* Currencies that are written in letters. Any three capitals would also take in part numbers. */
static const token currency_words[] = {
    "USD", "EUR", "GBP", "JPY", "CHF",     "CAD",     "AUD", "NZD",    "CNY",    "HKD", "SGD",
    "INR", "KRW", "SEK", "NOK", "DKK",     "PLN",     "CZK", "HUF",    "BRL",    "MXN", "ZAR",
    "kr.", "kr",  "Fr.", "Rs.", "z\u0142", "K\u010d", "Ft",  "\u5186", "\u5143", "",
};

enum side {
    FRONT,
    BACK,
};

/* The outer `size` bytes on one side. */
ALWAYS_INLINE const char *edge(struct span text, enum side side, size_t size)
{
    return side == FRONT ? text.data : text.data + text.size - size;
}

ALWAYS_INLINE void drop(struct span *text, enum side side, size_t size)
{
    text->data += side == FRONT ? size : 0;
    text->size -= size;
}

ALWAYS_INLINE bool take(struct span *text, enum side side, const char *word)
{
    size_t size = strlen(word);
    if (size > text->size || memcmp(edge(*text, side, size), word, size) != 0)
        return false;
    drop(text, side, size);
    return true;
}

ALWAYS_INLINE bool take_any(struct span *text, enum side side, const token *tokens)
{
    for (; **tokens; tokens++) {
        size_t size = (*tokens)[2] ? 3 : (*tokens)[1] ? 2 : 1;
        if (size <= text->size &&
            (load32(edge(*text, side, size)) ^ load32(*tokens)) << (32 - 8 * size) == 0) {
            drop(text, side, size);
            return true;
        }
    }
    return false;
}

ALWAYS_INLINE bool take_space(struct span *text, enum side side)
{
    /* As a signed byte, every part of every space is at most ' '. */
    return text->size && (int8_t)*edge(*text, side, 1) <= ' ' && take_any(text, side, spaces);
}

struct span span_trim_spaces(struct span text)
{
    while (take_space(&text, FRONT) || take_space(&text, BACK))
        continue;
    return text;
}

/* Adds the digits at the start of `rest` to the numeral, passes them and returns their number. */
ALWAYS_INLINE size_t take_digits(struct span *rest, struct numeral *numeral)
{
    size_t total = 0;
    size_t count;
    do {
        uint64_t word = load64(rest->data) ^ EACH_BYTE('0');
        uint64_t others = word_bytes_above(word, 9);
        count = size_min(others ? (size_t)__builtin_ctzll(others) / 8 : 8, rest->size);
        /* NOLINTNEXTLINE(*BitwiseShift): the count is at most eight */
        uint64_t digits = word << (32 - 4 * count) << (32 - 4 * count);
        uint128 units = (uint128)numeral->units * (uint64_t)decimal_powers[count];
        numeral->overflows |= units > INT64_MAX;
        numeral->units = (uint64_t)units + word_as_number(digits);
        drop(rest, FRONT, count);
        total += count;
    } while (count == 8);
    numeral->digits += total;
    return total;
}

ALWAYS_INLINE bool take_byte(struct span *rest, char byte)
{
    bool found = (rest->size != 0) & (*rest->data == byte);
    drop(rest, FRONT, found);
    return found;
}

/* The bytes of the group mark that `rest` starts with, if any. */
ALWAYS_INLINE size_t group_mark_size(struct span rest, char mark)
{
    if (*rest.data == (mark == '.' ? ',' : '.'))
        return 1;
    struct span after = rest;
    return (int8_t)*rest.data <= '\'' && take_any(&after, FRONT, group_marks)
               ? rest.size - after.size
               : 0;
}

/* Groups are threes; in India, twos before the last three. One mark is used throughout. */
ALWAYS_INLINE bool take_groups(struct span *rest, char mark, struct numeral *numeral)
{
    size_t lead = numeral->digits;
    size_t size = group_mark_size(*rest, mark);
    if (!size || !lead || lead > GROUP_DIGITS || *numeral->mantissa.data == '0')
        return false;
    uint32_t mask = UINT32_MAX >> (32 - 8 * size);
    uint32_t separator = load32(rest->data) & mask;
    size_t twos = 0;
    size_t threes = 0;
    while (rest->size > size && (load32(rest->data) & mask) == separator) {
        drop(rest, FRONT, size);
        size_t count = take_digits(rest, numeral);
        if (count == GROUP_DIGITS)
            threes++;
        else if (count == INDIAN_GROUP_DIGITS && !threes)
            twos++;
        else
            return false;
    }
    numeral->has_groups = true;
    return twos ? threes == 1 && separator == ',' && lead <= INDIAN_GROUP_DIGITS : threes > 0;
}

ALWAYS_INLINE bool scan_exponent(struct span rest, int *exponent)
{
    if ((*rest.data | ' ') != 'e')
        return false;
    drop(&rest, FRONT, 1);
    bool is_negative = *rest.data == '-';
    take_byte(&rest, is_negative ? '-' : '+');
    int magnitude = 0;
    for (size_t i = 0; i < rest.size; i++) {
        if (!is_digit(rest.data[i]))
            return false;
        magnitude = magnitude < EXPONENT_CAP ? magnitude * 10 + (rest.data[i] - '0') : magnitude;
    }
    *exponent = is_negative ? -magnitude : magnitude;
    return rest.size > 0;
}

bool numeral_scan(struct span text, char mark, struct numeral *restrict numeral)
{
    *numeral = (struct numeral){.is_negative = *text.data == '-'};
    take_byte(&text, numeral->is_negative ? '-' : '+');
    numeral->mantissa.data = text.data;
    take_digits(&text, numeral);
    if (text.size && *text.data != mark && (*text.data | ' ') != 'e' &&
        !take_groups(&text, mark, numeral))
        return false;
    if (take_byte(&text, mark))
        numeral->decimals = take_digits(&text, numeral);
    numeral->mantissa.size = (size_t)(text.data - numeral->mantissa.data);
    numeral->overflows |= numeral->units > INT64_MAX;
    return numeral->digits &&
           (!text.size || (!numeral->has_groups && scan_exponent(text, &numeral->exponent)));
}

static bool take_currency_symbol(struct span *text, enum side side)
{
    if (!text->size || (uint8_t)*edge(*text, side, 1) < 0x80)
        return take(text, side, "$");
    for (size_t size = 2; size <= size_min(text->size, 3); size++) {
        int32_t character;
        if (utf8proc_iterate((const uint8_t *)edge(*text, side, size), (utf8proc_ssize_t)size,
                             &character) == (utf8proc_ssize_t)size &&
            utf8proc_category(character) == UTF8PROC_CATEGORY_SC) {
            drop(text, side, size);
            return true;
        }
    }
    return false;
}

static void take_capitals(struct span *text, enum side side)
{
    for (int i = 0; i < CURRENCY_LETTERS && text->size; i++) {
        char letter = *edge(*text, side, 1);
        drop(text, side, letter >= 'A' && letter <= 'Z');
    }
}

/* A symbol may follow a country's capitals, as in US$ and R$. */
static bool take_currency(struct span *text, enum side side)
{
    if (!text->size || is_digit(*edge(*text, side, 1)))
        return false;
    struct span rest = *text;
    if (side == FRONT)
        take_capitals(&rest, side);
    if (take_currency_symbol(&rest, side)) {
        if (side == BACK)
            take_capitals(&rest, side);
        *text = rest;
        return true;
    }
    /* Letters that touch a whole number, as in EUR2026, are more often a name. */
    rest = *text;
    if (!take_any(&rest, side, currency_words))
        return false;
    bool stands_apart = span_trim_spaces(rest).size < rest.size;
    if (!stands_apart && (uint8_t)*edge(*text, side, 1) < 0x80 &&
        !memchr(rest.data, '.', rest.size) && !memchr(rest.data, ',', rest.size))
        return false;
    *text = rest;
    return true;
}

static bool take_sign(struct undressed *number)
{
    struct span *text = &number->digits;
    if (text->size > 2 && *text->data == '(' && take(text, BACK, ")"))
        number->is_negative = take(text, FRONT, "(");
    else
        number->is_negative = take(text, FRONT, "-") || take(text, FRONT, MINUS_SIGN) ||
                              take(text, BACK, "-") || take(text, BACK, MINUS_SIGN);
    return number->is_negative || take(text, FRONT, "+");
}

static bool take_unit(struct undressed *number)
{
    number->is_percentage = take(&number->digits, BACK, "%");
    return number->is_percentage || take_currency(&number->digits, FRONT) ||
           take_currency(&number->digits, BACK);
}

struct undressed numeral_undress(struct span text)
{
    struct undressed number = {span_trim_spaces(text), false, false};
    bool has_sign = take_sign(&number);
    number.digits = span_trim_spaces(number.digits);
    take_unit(&number);
    number.digits = span_trim_spaces(number.digits);
    if (!has_sign)
        take_sign(&number);
    number.digits = span_trim_spaces(number.digits);
    /* A second sign must not pass as the numeral's own. */
    if (take(&number.digits, FRONT, "-") || take(&number.digits, FRONT, "+"))
        number.digits.size = 0;
    return number;
}

bool numeral_is_address(struct span text)
{
    for (int part = 0; part < 4; part++) {
        struct numeral octet = {};
        if (part && !take_byte(&text, '.'))
            return false;
        size_t count = take_digits(&text, &octet);
        if (!count || count > GROUP_DIGITS || octet.units > UINT8_MAX)
            return false;
    }
    return !text.size;
}
