/* What a cell means as a number, under its column's convention. */
#include "engine/value/number.h"

#include "engine/value/datetime.h"
#include "engine/value/digits.h"
#include "engine/value/number_kernel.h"
#include "engine/value/numeral.h"
#include "engine/value/wide.h"

enum {
    EVIDENCE_BYTES = 128, /* longer cells are not asked about the convention */
};

bool text_is_marker(struct span text)
{
    static const char markers[][LONGEST_MARKER + 1] = {"NA",  "\\N", "N/A",  "n/a",
                                                       "NaN", "nan", "NULL", "null"};
    if (text.size < 2 || text.size > LONGEST_MARKER)
        return false;
    uint32_t word = (uint8_t)text.data[0];
    for (size_t i = 1; i < text.size; i++)
        word |= (uint32_t)(uint8_t)text.data[i] << 8 * i;
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        found |= word == load32(markers[i]);
    return found && text.data[text.size - 1];
}

NEVER_INLINE static struct value long_number(const struct numeral *numeral, int scale,
                                             struct arena *arena)
{
    char digits[DECIMAL_MAX_DIGITS + 1];
    size_t count = 0;
    for (size_t i = 0; i < numeral->mantissa.size; i++)
        if (is_digit(numeral->mantissa.data[i]))
            digits[count++] = numeral->mantissa.data[i];
    digits[count] = '\0';
    if (count < WIDE_POWERS && scale >= 0) {
        int128 wide = 0;
        for (size_t i = 0; i < count; i++)
            wide = wide * 10 + (digits[i] - '0');
        return decimal_from_int128(numeral->is_negative ? -wide : wide, (unsigned)scale, arena);
    }
    mpz_t units;
    mpz_init_set_str(units, digits, 10);
    if (numeral->is_negative)
        mpz_neg(units, units);
    if (scale < 0)
        big_shift(units, magnitude_of(scale));
    struct value number = decimal_from_mpz(units, scale < 0 ? 0 : (unsigned)scale, arena);
    mpz_clear(units);
    return number;
}

ALWAYS_INLINE struct value number_of(const struct numeral *numeral, struct value cell,
                                     struct arena *arena)
{
    if (UNLIKELY(numeral->digits > DECIMAL_MAX_DIGITS))
        return value_error(cell, "is beyond the limit of 1,000 digits", nullptr, arena);
    if (UNLIKELY(magnitude_of(numeral->exponent) > DECIMAL_MAX_DIGITS))
        return value_error(cell, "has an exponent beyond the limit of 1,000", nullptr, arena);
    int scale = (int)numeral->decimals - numeral->exponent;
    if (UNLIKELY(numeral->overflows || scale <= -DECIMAL_POWERS))
        return long_number(numeral, scale, arena);
    int64_t units = (int64_t)numeral->units * (1 - 2 * numeral->is_negative);
    if (scale >= 0)
        return value_number(units, (unsigned)scale);
    return decimal_from_int128((int128)units * decimal_powers[-scale], 0, arena);
}

static char decimal_mark(struct value cell)
{
    return (cell.flags & VALUE_NOTATION) == NOTATION_COMMA ? ',' : '.';
}

static bool is_numeral(struct span text, char mark)
{
    struct numeral numeral;
    return numeral_scan(text, mark, &numeral);
}

/* Whether a numeral read with a point might mean something else, with no convention to say. */
ALWAYS_INLINE bool is_ambiguous(const struct numeral *numeral, struct span text, struct value cell)
{
    enum notation notation = cell.flags & VALUE_NOTATION;
    bool is_doubtful = notation == NOTATION_UNSHOWN_SEMICOLON
                           ? numeral->has_groups || numeral->decimals == 3
                           : notation == NOTATION_UNSHOWN && numeral->has_groups;
    return is_doubtful && is_numeral(text, ',') &&
           (numeral->decimals || memchr(text.data, ',', text.size));
}

NEVER_INLINE static struct value contradiction(struct value cell, struct arena *arena)
{
    const char *problem = decimal_mark(cell) == ',' ? "does not fit the column's decimal comma"
                                                    : "does not fit the column's decimal point";
    return value_error(cell, problem, "use one convention, and name it with --decimal", arena);
}

/* Reads `text`, which is all or part of the cell. Missing if it is a number in no convention. */
ALWAYS_INLINE struct value read_numeral(struct span text, struct value cell, struct arena *arena)
{
    struct numeral numeral;
    char mark = decimal_mark(cell);
    if (!numeral_scan(text, mark, &numeral)) {
        bool fits_other = is_numeral(text, mark == '.' ? ',' : '.') && !numeral_is_address(text);
        return fits_other ? contradiction(cell, arena) : value_missing();
    }
    if (UNLIKELY(is_ambiguous(&numeral, text, cell)))
        return value_error(cell, "may have decimals or digit groups",
                           "name the decimal mark with --decimal . or --decimal ,", arena);
    return number_of(&numeral, cell, arena);
}

static struct value percentage_error(struct value cell, struct arena *arena)
{
    return value_error(cell, "is a percentage, not a number",
                       "read it with number(replace(x, '%', ''))", arena);
}

NEVER_INLINE static struct value read_unusual(struct value cell, struct arena *arena)
{
    struct span text = span_trim_spaces(value_span(cell));
    struct value number =
        text.size < cell.length ? read_numeral(text, cell, arena) : value_missing();
    if (number.kind != KIND_MISSING)
        return number;
    struct undressed bare = numeral_undress(text);
    if (bare.digits.size == text.size ||
        !(is_numeral(bare.digits, '.') || is_numeral(bare.digits, ',')))
        return cell;
    if (bare.is_percentage)
        return percentage_error(cell, arena);
    return value_error(cell, "is not a plain number", "read it with number(x)", arena);
}

struct value number_if_written(struct value cell, struct arena *arena)
{
    struct value number = read_numeral(value_span(cell), cell, arena);
    return LIKELY(number.kind != KIND_MISSING) ? number : read_unusual(cell, arena);
}

NEVER_INLINE static struct value not_a_number(struct value value, struct arena *arena)
{
    if (value.kind != KIND_TEXT)
        return value_error(value, "is not a number", nullptr, arena);
    if (text_is_marker(span_trim_spaces(value_span(value))))
        return value_missing();
    return value_error(value, "is not a number", "if it means a missing value, use --null", arena);
}

struct value number_from_value(struct value value, struct arena *arena)
{
    if (UNLIKELY(value.kind == KIND_TIME && value.scale == TIME_YEAR))
        value = value_to_text(value, arena);
    if (value.kind == KIND_TEXT) {
        if ((uint8_t)*value.text > '9' && text_is_marker(value_span(value)))
            return value_missing();
        value = number_if_written(value, arena);
    }
    if (LIKELY(value_is_number(value) || value.kind == KIND_MISSING || value.kind == KIND_ERROR))
        return value;
    return not_a_number(value, arena);
}

unsigned number_from_values(const struct value *cells, size_t count, struct value *results,
                            struct arena *arena)
{
    return number_read_cells(cells, count, results, arena, number_from_value);
}

struct value number_from_accounting(struct value value, struct arena *arena)
{
    if (value.kind != KIND_TEXT)
        return number_from_value(value, arena);
    struct undressed bare = numeral_undress(value_span(value));
    struct value number = read_numeral(bare.digits, value, arena);
    if (number.kind == KIND_MISSING)
        return not_a_number(value, arena);
    if (bare.is_percentage)
        return percentage_error(value, arena);
    return bare.is_negative && value_is_number(number) ? decimal_negate(number, arena) : number;
}

enum notation number_notation_shown(struct span cell)
{
    if (!cell.size || cell.size > EVIDENCE_BYTES ||
        (!memchr(cell.data, '.', cell.size) && !memchr(cell.data, ',', cell.size)))
        return NOTATION_UNSHOWN;
    char padded[EVIDENCE_BYTES + READ_SLACK] = {};
    cell.data = memcpy(padded, cell.data, cell.size);
    struct span text = numeral_undress(cell).digits;
    bool fits_point = is_numeral(text, '.');
    bool fits_comma = is_numeral(text, ',') && !numeral_is_address(text);
    if (fits_point == fits_comma || !is_digit(text.data[text.size - 1]))
        return NOTATION_UNSHOWN;
    return fits_point ? NOTATION_POINT : NOTATION_COMMA;
}
