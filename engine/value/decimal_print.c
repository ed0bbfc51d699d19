/* Numbers as text: always a point, never an exponent. */
#include "engine/value/wide.h"

#define ZEROS 0x3030303030303030
#define BLOCK 100'000'000 /* eight digits, one word of text */

/* The eight digits of a number below BLOCK, the first in the lowest byte. Each step divides all
 * lanes at once, by multiplying with a reciprocal, and splits them in two. */
static inline uint64_t eight_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | (number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return (tens | (twos - tens * 10) << 8) + ZEROS;
}

/* Writes `count` digits, which is enough for all of `number`, and scribbles on up to 7 bytes. */
ALWAYS_INLINE char *print_digits(char *to, uint64_t number, unsigned count)
{
    for (; UNLIKELY(count > 24); count--)
        *to++ = '0';
    if (UNLIKELY(count > 16)) {
        store64(to, eight_digits(number / BLOCK / BLOCK) >> 8 * (24 - count));
        number %= (uint64_t)BLOCK * BLOCK;
        to += count - 16;
        count = 16;
    }
    if (count > 8) {
        store64(to, eight_digits(number / BLOCK) >> 8 * (16 - count));
        number %= BLOCK;
        to += count - 8;
        count = 8;
    }
    store64(to, eight_digits(number) >> 8 * (8 - count));
    return to + count;
}

/* Fewer than eight decimals and no more than eight digits. */
ALWAYS_INLINE char *print_short(char *to, uint64_t magnitude, unsigned scale)
{
    uint64_t digits = eight_digits(magnitude);
    uint64_t ones_place = (uint64_t)1 << 8 * (7 - scale);
    unsigned padding = (unsigned)__builtin_ctzll((digits ^ ZEROS) | ones_place) / 8;
    store64(to, digits >> 8 * padding);
    to += 8 - padding - scale;
    store64(to, (digits >> 8 * (7 - scale) & ~(uint64_t)0xff) | '.');
    return to + scale + (scale != 0);
}

NEVER_INLINE static char *print_any(struct value number, char *to)
{
    if (UNLIKELY(number.flags & VALUE_FLOAT))
        number = small_trim(number);
    uint64_t magnitude = magnitude_of(number.units);
    unsigned scale = number.scale;
    *to = '-';
    to += number.units < 0;
    if (magnitude < BLOCK && scale < 8)
        return print_short(to, magnitude, scale);
    if (!scale)
        return print_digits(to, magnitude, small_digits(magnitude));
    uint64_t whole = scale < DECIMAL_POWERS ? magnitude / (uint64_t)decimal_powers[scale] : 0;
    to = print_digits(to, whole, small_digits(whole | 1));
    *to++ = '.';
    return print_digits(to, magnitude - whole * (uint64_t)wide_powers[scale % WIDE_POWERS], scale);
}

char *decimal_print(struct value number, char *to)
{
    /* The shape of a plain number is its scale above a fixed part. */
    uint64_t scale = (number.shape - value_number(0, 0).shape) >> 32;
    if (!scale && (uint64_t)number.units < 10) {
        *to = (char)('0' + number.units);
        return to + 1;
    }
    uint64_t magnitude = magnitude_of(number.units);
    if (UNLIKELY(magnitude >= BLOCK || scale >= 8))
        return print_any(number, to);
    *to = '-';
    return print_short(to + (number.units < 0), magnitude, (unsigned)scale);
}

/* Puts the point into the `count` digits at `to`, with zeros before them if need be. */
static char *insert_point(char *to, size_t count, size_t scale)
{
    size_t whole = count > scale ? count - scale : 1;
    size_t moved = size_min(count, scale);
    char *end = to + whole + 1 + scale;
    memmove(end - moved, to + count - moved, moved);
    if (count <= scale)
        memset(to, '0', (size_t)(end - moved - to));
    to[whole] = '.';
    return end;
}

NEVER_INLINE static void format_long(struct value number, struct buffer *out)
{
    mpz_t units;
    mpz_init(units);
    decimal_to_mpz(number, units);
    unsigned scale = number.flags & VALUE_FLOAT ? big_trim(units, number.scale) : number.scale;
    char *to = buffer_reserve(out, mpz_sizeinbase(units, 10) + scale + sizeof "-0.");
    if (to) {
        mpz_get_str(to, 10, units);
        to += *to == '-';
        size_t count = strlen(to);
        char *end = scale ? insert_point(to, count, scale) : to + count;
        out->size = (size_t)(end - out->data);
    }
    mpz_clear(units);
}

void decimal_format(struct value number, struct buffer *out)
{
    if (UNLIKELY(number.kind != KIND_NUMBER || number.scale > DECIMAL_PRINT_SCALE)) {
        format_long(number, out);
        return;
    }
    char *to = buffer_reserve(out, DECIMAL_TEXT_MAX);
    if (to)
        out->size = (size_t)(decimal_print(number, to) - out->data);
}
