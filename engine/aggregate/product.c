/* product(x).
 *
 * The product of the cells' units is exact up to MOST_LIMBS, some 1,200 digits. Past that its
 * lowest limbs are dropped, in places that depend on the order of the rows. Even 2^64 such cuts
 * leave more than SURE_DIGITS right, and rounding to those first gives every order the same digits,
 * of which a result shows at most 1,000. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/kept.h"

enum {
    MOST_LIMBS = 64,
    SURE_DIGITS = 1100,
    WORKING_BITS = (MOST_LIMBS + 2) * GMP_NUMB_BITS,
};

enum product_flag {
    HAS_CELLS = 1,
    HAS_ZERO = 2,
    IS_NEGATIVE = 4,
};

/* No count of rows can bring the scale or the dropped limbs this far. */
#define LARGEST_SHIFT (UINT64_C(1) << 52)

/* recent * limbs * 2^(64 * dropped) / 10^scale, where no `recent` or no limbs stand for one. */
struct product {
    uint64_t recent;
    uint64_t scale;
    uint64_t dropped;
    struct pile limbs;
    unsigned flags;
};

static size_t limb_count(const struct product *product)
{
    return product->limbs.size / sizeof(mp_limb_t);
}

/* The factor has from 1 to MOST_LIMBS limbs. */
static void multiply_limbs(struct product *product, const mp_limb_t *factor, size_t size,
                           struct arena *arena)
{
    const mp_limb_t one = 1;
    const mp_limb_t *held = limb_count(product) ? (const void *)product->limbs.data : &one;
    size_t held_size = size_max(limb_count(product), 1);
    mp_limb_t result[2 * MOST_LIMBS];
    mp_limb_t top = held_size >= size
                        ? mpn_mul(result, held, (mp_size_t)held_size, factor, (mp_size_t)size)
                        : mpn_mul(result, factor, (mp_size_t)size, held, (mp_size_t)held_size);
    size_t total = held_size + size - !top;
    size_t kept = size_min(total, MOST_LIMBS);
    product->dropped += total - kept;
    struct span bytes = {(const char *)(result + total - kept), kept * sizeof *result};
    pile_set(&product->limbs, bytes, arena);
}

static void multiply_word(struct product *product, uint64_t factor, struct arena *arena)
{
    mp_limb_t held = size_max(product->recent, 1);
    if (UNLIKELY(ckd_mul(&product->recent, held, factor))) {
        multiply_limbs(product, &held, 1, arena);
        product->recent = factor;
    }
}

static void note_flags(struct product *product, unsigned flags)
{
    product->flags = (product->flags | (flags & ~IS_NEGATIVE)) ^ (flags & IS_NEGATIVE);
}

static void multiply_cell(struct product *product, struct value cell, struct arena *arena)
{
    int sign = decimal_sign(cell);
    note_flags(product, HAS_CELLS | (sign ? 0 : HAS_ZERO) | (sign < 0 ? IS_NEGATIVE : 0));
    if (product->flags & HAS_ZERO)
        return;
    product->scale += cell.scale;
    if (cell.kind == KIND_NUMBER) {
        multiply_word(product, magnitude_of(cell.units), arena);
        return;
    }
    size_t size = big_limb_count(cell.big);
    size_t kept = size_min(size, MOST_LIMBS);
    product->dropped += size - kept;
    multiply_limbs(product, cell.big->limbs + size - kept, kept, arena);
}

static void update_product(const struct update *update)
{
    const struct value *cells = update->inputs[0]->cells;
    for (size_t row = 0; row < update->count; row++) {
        if (cells[row].kind != KIND_MISSING)
            multiply_cell(update_state(update, row), cells[row], update->arena);
    }
}

static void encode_product(const struct state *, const void *data, struct buffer *out)
{
    const struct product *product = data;
    buffer_byte(out, (int)product->flags);
    buffer_varint(out, product->recent);
    buffer_varint(out, product->scale);
    buffer_varint(out, product->dropped);
    buffer_sized(out, pile_span(&product->limbs));
}

static void absorb_product(const struct state *, void *data, struct reader *in,
                           const struct absorption *absorption)
{
    struct product *product = data;
    note_flags(product, reader_byte(in));
    multiply_word(product, size_max(reader_varint(in), 1), absorption->arena);
    product->scale += reader_varint(in);
    product->dropped += reader_varint(in);
    struct span bytes = reader_sized(in);
    mp_limb_t limbs[MOST_LIMBS];
    if (bytes.size > sizeof limbs || bytes.size % sizeof *limbs ||
        (bytes.size && !load64(bytes.data + bytes.size - sizeof *limbs))) {
        reader_damage(in);
    } else if (bytes.size) {
        memcpy(limbs, bytes.data, bytes.size);
        multiply_limbs(product, limbs, bytes.size / sizeof *limbs, absorption->arena);
    }
}

/* Writes the magnitude as 0.digits * 10^exponent, rounded to SURE_DIGITS; returns the exponent. */
static long write_sure_digits(const struct product *product, char *digits)
{
    mpf_t magnitude;
    mpf_t divisor;
    mpf_init2(magnitude, WORKING_BITS);
    mpf_init2(divisor, WORKING_BITS);
    mpz_t limbs;
    if (limb_count(product))
        mpf_set_z(magnitude, mpz_roinit_n(limbs, (const void *)product->limbs.data,
                                          (mp_size_t)limb_count(product)));
    else
        mpf_set_ui(magnitude, 1);
    mpf_mul_ui(magnitude, magnitude, size_max(product->recent, 1));
    mpf_mul_2exp(magnitude, magnitude, product->dropped * GMP_NUMB_BITS);
    mpf_set_ui(divisor, 10);
    mpf_pow_ui(divisor, divisor, product->scale);
    mpf_div(magnitude, magnitude, divisor);
    mp_exp_t exponent;
    mpf_get_str(digits, &exponent, 10, SURE_DIGITS, magnitude);
    mpf_clears(magnitude, divisor, nullptr);
    return exponent;
}

static struct value out_of_range(const struct finishing *finishing)
{
    struct span call = span_of(finishing->call->text);
    return value_error(value_text(call.data, call.size),
                       "passes the limit of 1,000 digits or an exponent of -1,000",
                       "sum(ln(x)) gives its logarithm", finishing->arena);
}

static struct value long_magnitude(const struct finishing *finishing)
{
    const struct product *product = finishing->data;
    if (product->scale > LARGEST_SHIFT || product->dropped > LARGEST_SHIFT)
        return out_of_range(finishing);
    char digits[SURE_DIGITS + 2];
    long exponent = write_sure_digits(product, digits);
    if (exponent > DECIMAL_MAX_DIGITS || exponent <= -DECIMAL_MAX_DIGITS)
        return out_of_range(finishing);
    mpz_t units;
    mpz_init_set_str(units, digits, 10);
    long scale = (long)strlen(digits) - exponent;
    if (scale < 0)
        big_shift(units, (unsigned long)-scale);
    struct value magnitude = decimal_from_mpz(units, scale < 0 ? 0 : scale, finishing->arena);
    mpz_clear(units);
    return magnitude;
}

static struct value finish_product(const struct finishing *finishing)
{
    const struct product *product = finishing->data;
    if (!(product->flags & HAS_CELLS))
        return value_missing();
    if (product->flags & HAS_ZERO)
        return value_number(0, 0);
    struct arena *arena = finishing->arena;
    struct value result = limb_count(product) || product->scale > DECIMAL_MAX_DIGITS
                              ? long_magnitude(finishing)
                              : decimal_from_int128(product->recent, product->scale, arena);
    if (value_is_number(result))
        result = decimal_significant(result, arena);
    bool negates = value_is_number(result) && (product->flags & IS_NEGATIVE);
    return negates ? decimal_negate(result, arena) : result;
}

static const struct state_type state_product = {
    .name = "product",
    .size = sizeof(struct product),
    .update = update_product,
    .encode = encode_product,
    .absorb = absorb_product,
};

const struct aggregate aggregate_product = {
    .name = "product",
    .usage = "product(x)",
    .state = &state_product,
    .arguments = {ARGUMENT_NUMBER},
    .finish = finish_product,
};
