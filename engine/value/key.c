/* A key starts with a tag:
 *
 *     01      missing, in byte order
 *     10..7f  a negative number; more integer digits give a lower tag
 *     80..ef  zero or a positive number; 80 + its integer digits
 *     f0      text: its bytes, with 00 and 01 escaped as 01 01 and 01 02, then 00
 *     fe      missing
 *     ff      (all)
 *
 * After a number's tag come, for the outermost tags, its count of integer digits in four bytes; its
 * digits without the point, leading zeros or trailing decimal zeros; and an end byte. A negative
 * number has the count and digits complemented. The end byte says whether the text is the shortest
 * spelling of that value or sorts before or after it; if it is not, the text and 00 follow.
 *
 * A dense key has its first 18 digits, padded with zeros, as two binary numbers of nine digits and
 * four bytes each. Most numbers need only the first, and their keys end after it. Its two low bits,
 * valued like an end byte, say whether the key is such a short one or sorts before or after that.
 *
 * A descending key has every byte complemented, unless it is missing or (all). */
#include "engine/value/key.h"

#include "engine/base/byte_test.h"
#include "engine/value/decimal.h"
#include "engine/value/digits.h"
#include "engine/value/key_tag.h"
#include "engine/value/text.h"
#include "engine/value/wide.h"

enum {
    DENSE_DIGITS = 18,
    DENSE_BASE = 1'000'000'000,
    DENSE_SHORT_SIZE = 5, /* with the tag */
    DENSE_SIZE = 10,      /* and the end byte */
};

/* A plain number, -?digits[.digits], without its needless zeros. */
struct plain_number {
    bool is_negative;
    struct span whole;
    struct span fraction;
    int end;
};

static size_t count_digits(const char *at, const char *end)
{
    const char *start = at;
    while (at < end && is_digit(*at))
        at++;
    return (size_t)(at - start);
}

static bool split_number(struct span text, struct plain_number *number)
{
    const char *end = text.data + text.size;
    bool has_sign = text.data[0] == '-';
    struct span whole = {text.data + has_sign, count_digits(text.data + has_sign, end)};
    const char *point = whole.data + whole.size;
    struct span fraction = {point + 1, 0};
    if (point < end && *point == '.')
        fraction.size = count_digits(point + 1, end);
    if (!whole.size || point + (fraction.size ? fraction.size + 1 : 0) != end)
        return false;

    size_t leading = 0;
    while (leading < whole.size && whole.data[leading] == '0')
        leading++;
    number->whole = (struct span){whole.data + leading, whole.size - leading};
    number->fraction = fraction;
    while (number->fraction.size && fraction.data[number->fraction.size - 1] == '0')
        number->fraction.size--;
    number->is_negative = has_sign && (number->whole.size || number->fraction.size);

    if (has_sign != number->is_negative || (leading && number->whole.size))
        number->end = END_BEFORE;
    else if (leading > 1 || number->fraction.size < fraction.size)
        number->end = END_AFTER;
    else
        number->end = END_SHORTEST;
    return true;
}

static char *copy_digits(char *to, struct span digits, bool complement)
{
    for (size_t i = 0; i < digits.size; i++)
        to[i] = (char)(complement ? '0' + '9' - digits.data[i] : digits.data[i]);
    return to + digits.size;
}

/* `digits` are complemented if the number is negative. */
static inline uint64_t dense_bytes(uint64_t digits, int end)
{
    return __builtin_bswap64((digits / DENSE_BASE << 2 | (uint64_t)end) << 32 |
                             digits % DENSE_BASE);
}

/* How a number sorts against itself without some last digits. */
static inline int end_of_longer(bool is_negative)
{
    return is_negative ? END_BEFORE : END_AFTER;
}

static char *write_ending(char *to, const struct plain_number *number, struct span text)
{
    *to++ = (char)(number->end + (number->is_negative ? END_NEGATIVE : 0));
    if (number->end == END_SHORTEST)
        return to;
    memcpy(to, text.data, text.size);
    to[text.size] = '\0';
    return to + text.size + 1;
}

/* Packs the digits that have been written, and ends the key. */
static char *end_densely(char *digits, const char *end, const struct plain_number *number,
                         struct span text)
{
    uint64_t first = 0;
    const char *rest = digits;
    for (size_t i = 0; i < DENSE_DIGITS; i++)
        first = 10 * first + (uint64_t)(rest < end ? *rest++ - '0' : 9 * number->is_negative);
    uint64_t only_padding = number->is_negative ? DENSE_BASE - 1 : 0;
    bool is_longer = rest < end || first % DENSE_BASE != only_padding;
    int place = is_longer ? end_of_longer(number->is_negative) : number->end;
    store64(digits, dense_bytes(first, place));
    if (place == END_SHORTEST)
        return digits + sizeof(uint32_t);
    char *to = (char *)memmove(digits + sizeof first, rest, (size_t)(end - rest)) + (end - rest);
    return write_ending(to, number, text);
}

static char *write_number(char *to, const struct plain_number *number, struct span text,
                          unsigned style)
{
    size_t digits = size_min(number->whole.size, TAG_DIGITS);
    *to++ = (char)(number->is_negative ? TAG_NEGATIVE - digits : TAG_POSITIVE + digits);
    if (digits == TAG_DIGITS) {
        uint32_t count = (uint32_t)number->whole.size;
        store32(to, __builtin_bswap32(number->is_negative ? ~count : count));
        to += sizeof count;
    }
    char *end = copy_digits(to, number->whole, number->is_negative);
    end = copy_digits(end, number->fraction, number->is_negative);
    return style & KEY_DENSE ? end_densely(to, end, number, text) : write_ending(end, number, text);
}

static char *write_escaped(char *to, struct span text)
{
    *to++ = (char)TAG_TEXT;
    for (size_t i = 0; i < text.size; i++) {
        bool is_escaped = (uint8_t)text.data[i] <= ESCAPE;
        if (is_escaped)
            *to++ = ESCAPE;
        *to++ = (char)(text.data[i] + is_escaped);
    }
    *to++ = '\0';
    return to;
}

static inline sixteen_bytes needs_escape(sixteen_bytes bytes)
{
    return (bytes & ~ESCAPE) == 0;
}

static inline sixteen_bytes needs_escape_or_is_not_ascii(sixteen_bytes bytes)
{
    return bytes <= ESCAPE;
}

static inline sixteen_bytes is_not_digit(sixteen_bytes bytes)
{
    return (bytes < '0') | (bytes > '9');
}

static inline sixteen_bytes is_neither_digit_nor_point(sixteen_bytes bytes)
{
    return is_not_digit(bytes) & (bytes != '.');
}

/* The buffer has room. */
ALWAYS_INLINE void append_verbatim(struct buffer *out, size_t tag, struct span text, int end)
{
    char *to = out->data + out->size;
    out->size += text.size + 2;
    to[0] = (char)tag;
    copy_loosely(to + 1, text.data, text.size);
    to[text.size + 1] = (char)end;
}

/* The fast lane, for ASCII text and for whole numbers. */
ALWAYS_INLINE bool append_usual(struct span text, unsigned style, struct buffer *out)
{
    if (!buffer_has_room(out, text.size + 2))
        return false;
    uint8_t first = (uint8_t)text.data[0];
    bool may_be_number = first <= '9' && !(style & KEY_BYTES);
    if (may_be_number && !any_byte(text, is_not_digit)) {
        if (first == '0' || text.size >= TAG_DIGITS || (style & KEY_DENSE))
            return false;
        append_verbatim(out, TAG_POSITIVE + text.size, text, END_SHORTEST);
        return true;
    }
    struct span rest = {text.data + 1, text.size - 1};
    if ((may_be_number && !any_byte(rest, is_neither_digit_nor_point)) ||
        any_byte(text, needs_escape_or_is_not_ascii))
        return false;
    append_verbatim(out, TAG_TEXT, text, '\0');
    return true;
}

static void append_text(struct span text, unsigned style, struct buffer *out)
{
    struct plain_number number = {};
    bool is_number = !(style & KEY_BYTES) && split_number(text, &number);
    bool is_verbatim = !is_number && !any_byte(text, needs_escape);
    char *to = buffer_reserve(out, is_verbatim ? text.size + 2 : 2 * text.size + 8 + DENSE_SIZE);
    if (to && is_verbatim)
        append_verbatim(out, TAG_TEXT, text, '\0');
    else if (to)
        out->size += (size_t)((is_number ? write_number(to, &number, text, style)
                                         : write_escaped(to, text)) -
                              to);
}

/* For a number above zero. It is printed in place: reading its digits back would stall. */
static void append_whole(struct value number, struct buffer *out)
{
    char *tag = buffer_reserve(out, DECIMAL_TEXT_MAX + 2);
    if (!tag)
        return;
    char *end = decimal_print(number, tag + 1);
    *tag = (char)(TAG_POSITIVE + (end - tag - 1));
    *end = END_SHORTEST;
    out->size += (size_t)(end + 1 - tag);
}

/* False for missing and (all), which keep their places in a descending order. */
ALWAYS_INLINE bool append_ascending(struct value value, unsigned style, struct buffer *out,
                                    struct arena *scratch)
{
    char digits[DECIMAL_TEXT_MAX + READ_SLACK];
    if ((style & KEY_BY_VALUE) && value_is_number(value) && value.scale)
        value = decimal_trim(value, scratch);
    if (value.kind == KIND_NUMBER && !value.scale && value.units > 0 &&
        !(style & (KEY_BYTES | KEY_DENSE))) {
        append_whole(value, out);
        return true;
    }
    if (value.kind == KIND_NUMBER && value.scale <= DECIMAL_PRINT_SCALE)
        value = value_text(digits, (size_t)(decimal_print(value, digits) - digits));
    else if (value.kind == KIND_TEXT && (style & KEY_NORMALIZE))
        value = text_normalize(value, scratch);
    else if (value.kind != KIND_ALL)
        value = value_to_text(value, scratch);

    if (value.kind != KIND_TEXT) {
        bool is_first = (style & KEY_BYTES) && !(style & KEY_DESCENDING);
        int missing = is_first ? TAG_MISSING_FIRST : TAG_MISSING;
        buffer_byte(out, value.kind == KIND_ALL ? TAG_ALL : missing);
        return false;
    }
    if (!append_usual(value_span(value), style, out))
        append_text(value_span(value), style, out);
    return true;
}

NEVER_INLINE static void append_any(struct value value, unsigned style, struct buffer *out,
                                    struct arena *scratch)
{
    size_t start = out->size;
    if (!append_ascending(value, style, out, scratch) || !(style & KEY_DESCENDING))
        return;
    /* Whole words, of which the last ends in the buffer's slack. */
    for (size_t i = start; i < out->size; i += sizeof(uint64_t))
        store64(out->data + i, ~load64(out->data + i));
}

/* The fast lane for a KIND_NUMBER by value, which it need not print. */
ALWAYS_INLINE bool append_dense(struct value number, unsigned style, struct buffer *out)
{
    uint64_t magnitude = magnitude_of(number.units);
    unsigned digits = (unsigned)size_max(small_digits(magnitude), number.scale);
    if (digits > DENSE_DIGITS || !buffer_has_room(out, DENSE_SIZE))
        return false;
    uint64_t is_negative = -(uint64_t)(number.units < 0);
    uint64_t reversal = -(uint64_t)((style & KEY_DESCENDING) != 0);
    uint64_t padded = magnitude * (uint64_t)decimal_powers[DENSE_DIGITS - digits];
    bool is_longer = padded % DENSE_BASE;
    padded = (padded ^ is_negative) + ((uint64_t)decimal_powers[DENSE_DIGITS] & is_negative);
    char *to = out->data + out->size;
    out->size += is_longer ? DENSE_SIZE : DENSE_SHORT_SIZE;
    to[0] = (char)((TAG_POSITIVE + digits - number.scale) ^ is_negative ^ reversal);
    store64(to + 1,
            dense_bytes(padded, is_longer ? end_of_longer(is_negative) : END_SHORTEST) ^ reversal);
    to[DENSE_SIZE - 1] = (char)((END_SHORTEST + (END_NEGATIVE & is_negative)) ^ reversal);
    return true;
}

void key_encode(struct value value, unsigned style, struct buffer *out, struct arena *scratch)
{
    if (value.kind == KIND_NUMBER && (style & KEY_DENSE) && append_dense(value, style, out))
        return;
    if (UNLIKELY(value.kind != KIND_TEXT || (style & KEY_DESCENDING) ||
                 !append_usual(value_span(value), style, out)))
        append_any(value, style, out, scratch);
}

/* The bytes before the first one below `bound`, which is left unread. */
ALWAYS_INLINE struct span read_until_below(struct reader *in, uint8_t bound)
{
    size_t left = reader_left(in);
    for (size_t at = 0; at < left; at += 8) {
        uint64_t word = load64(in->at + at);
        uint64_t below = (word - EACH_BYTE(bound)) & ~word & EACH_BYTE(0x80);
        if (below)
            return reader_bytes(in, at + (size_t)__builtin_ctzll(below) / 8);
    }
    return reader_bytes(in, left);
}

static struct value unescape(struct span bytes, struct arena *arena)
{
    char *text = arena_alloc(arena, bytes.size);
    size_t size = 0;
    for (size_t i = 0; text && i < bytes.size; i++) {
        bool is_escaped = bytes.data[i] == ESCAPE && i + 1 < bytes.size;
        i += is_escaped;
        text[size++] = (char)(bytes.data[i] - is_escaped);
    }
    return value_text(text, size);
}

/* `start` is the text up to its first escape, which has been read too. */
NEVER_INLINE static struct value read_escaped(struct reader *in, struct span start,
                                              struct arena *arena)
{
    start.size += 1 + read_until_below(in, 1).size;
    reader_byte(in);
    return unescape(start, arena);
}

ALWAYS_INLINE struct value read_text(struct reader *in, struct arena *arena)
{
    /* A short text that ends the key needs no search. */
    struct span rest = {in->at, reader_left(in) - 1};
    if (rest.size - 1 < sizeof(sixteen_bytes) && !rest.data[rest.size] &&
        !any_byte(rest, needs_escape)) {
        in->at = in->end;
        return (struct value){.text = rest.data,
                              .shape = value_shape(KIND_TEXT, (uint32_t)rest.size, 0, 0)};
    }
    struct reader ahead = *in;
    struct span text = read_until_below(&ahead, ESCAPE + 1);
    bool is_whole = !reader_byte(&ahead);
    in->at = ahead.at;
    in->damaged = ahead.damaged;
    return LIKELY(is_whole) ? value_text(text.data, text.size) : read_escaped(in, text, arena);
}

static struct value spell_number(struct span digits, size_t whole, bool is_negative,
                                 struct arena *arena)
{
    char *text = arena_alloc(arena, digits.size + sizeof "-0.");
    if (!text)
        return value_missing();
    char *to = text;
    if (is_negative)
        *to++ = '-';
    if (!whole)
        *to++ = '0';
    to = copy_digits(to, (struct span){digits.data, whole}, is_negative);
    if (digits.size > whole)
        *to++ = '.';
    to = copy_digits(to, (struct span){digits.data + whole, digits.size - whole}, is_negative);
    return value_text(text, (size_t)(to - text));
}

NEVER_INLINE static struct value read_number(struct reader *in, unsigned tag, struct arena *arena)
{
    bool is_negative = tag <= TAG_NEGATIVE;
    size_t whole = is_negative ? TAG_NEGATIVE - tag : tag - TAG_POSITIVE;
    if (whole == TAG_DIGITS) {
        uint32_t count = __builtin_bswap32(load32(reader_bytes(in, sizeof count).data));
        whole = is_negative ? ~count : count;
    }
    struct span digits = reader_bytes(in, count_digits(in->at, in->end));
    if (digits.size < whole)
        reader_damage(in);
    if (reader_byte(in) % END_NEGATIVE != END_SHORTEST)
        return read_text(in, arena);
    return spell_number(digits, whole, is_negative, arena);
}

ALWAYS_INLINE struct value read_ascending(struct reader *in, struct arena *arena)
{
    unsigned tag = reader_byte(in);
    if (tag == TAG_TEXT)
        return read_text(in, arena);
    size_t whole = tag - TAG_POSITIVE;
    if (whole - 1 < TAG_DIGITS - 1 && whole < reader_left(in) && in->at[whole] == END_SHORTEST)
        return value_text(reader_bytes(in, whole + 1).data, whole);
    if (tag == TAG_ALL)
        return (struct value){.shape = value_shape(KIND_ALL, 0, 0, 0)};
    if (tag < TAG_NEGATIVE - TAG_DIGITS || tag > TAG_TEXT)
        return value_missing();
    return read_number(in, tag, arena);
}

NEVER_INLINE static struct value read_descending(struct reader *in, struct arena *arena)
{
    size_t size = reader_left(in);
    if (!size || (uint8_t)*in->at >= TAG_MISSING)
        return read_ascending(in, arena);
    char *bytes = arena_alloc(arena, size);
    if (!bytes) {
        reader_bytes(in, size);
        return value_missing();
    }
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)~in->at[i];
    struct reader ascending = reader_of((struct span){bytes, size});
    struct value value = read_ascending(&ascending, arena);
    reader_bytes(in, size - reader_left(&ascending) + ascending.damaged);
    return value;
}

struct value key_decode(struct reader *in, unsigned style, struct arena *arena)
{
    return UNLIKELY(style & KEY_DESCENDING) ? read_descending(in, arena)
                                            : read_ascending(in, arena);
}

unsigned key_decode_column(struct reader *keys, size_t count, struct value *cells,
                           struct arena *arena)
{
    return value_read_column(keys, count, cells, arena, read_ascending);
}

void key_skip(struct reader *in, unsigned style)
{
    struct arena scratch = {};
    key_decode(in, style, &scratch);
    arena_release(&scratch);
}
