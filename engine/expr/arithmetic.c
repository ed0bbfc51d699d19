/* Exact operators and functions on numbers. The usual case, within 64 bits, is done in the loop. */
#include "engine/expr/graph.h"
#include "engine/value/decimal.h"
#include "engine/value/number.h"

/* Whether both are plain 64-bit numbers with few enough decimals to be scaled by the table. */
static inline bool are_small(const struct value *operands)
{
    uint64_t plain = value_number(0, 0).shape;
    uint64_t any_small_scale = value_shape(KIND_MISSING, 0, 15, 0);
    return !(((operands[0].shape ^ plain) | (operands[1].shape ^ plain)) & ~any_small_scale);
}

/* Brings two small numbers to one scale; false if they outgrow 64 bits. */
static inline bool align(const struct value *operands, int64_t *units, unsigned *scale)
{
    *scale = (unsigned)size_max(operands[0].scale, operands[1].scale);
    return !__builtin_mul_overflow(operands[0].units, decimal_powers[*scale - operands[0].scale],
                                   &units[0]) &&
           !__builtin_mul_overflow(operands[1].units, decimal_powers[*scale - operands[1].scale],
                                   &units[1]);
}

ALWAYS_INLINE struct value add(const struct value *operands, const struct work *work)
{
    int64_t units[2];
    int64_t sum;
    unsigned scale;
    if (LIKELY(are_small(operands) && align(operands, units, &scale) &&
               !__builtin_add_overflow(units[0], units[1], &sum)))
        return value_number(sum, scale);
    return decimal_add(operands[0], operands[1], work->arena);
}
BATCH_OF(add, 2, 2)

ALWAYS_INLINE struct value subtract(const struct value *operands, const struct work *work)
{
    int64_t units[2];
    int64_t difference;
    unsigned scale;
    if (LIKELY(are_small(operands) && align(operands, units, &scale) &&
               !__builtin_sub_overflow(units[0], units[1], &difference)))
        return value_number(difference, scale);
    return decimal_subtract(operands[0], operands[1], work->arena);
}
BATCH_OF(subtract, 2, 2)

ALWAYS_INLINE struct value multiply(const struct value *operands, const struct work *work)
{
    int64_t product;
    if (LIKELY(are_small(operands) &&
               !__builtin_mul_overflow(operands[0].units, operands[1].units, &product)))
        return value_number(product, operands[0].scale + operands[1].scale);
    return decimal_multiply(operands[0], operands[1], work->arena);
}
BATCH_OF(multiply, 2, 2)

static struct value divide(const struct value *operands, const struct work *work)
{
    return decimal_divide(operands[0], operands[1], work->arena);
}
BATCH_OF(divide, 2, 2)

ALWAYS_INLINE struct value modulo(const struct value *operands, const struct work *work)
{
    int64_t units[2];
    unsigned scale;
    if (LIKELY(are_small(operands) && align(operands, units, &scale) && units[1] > 0))
        return value_number(units[0] % units[1], scale);
    return decimal_remainder(operands[0], operands[1], work->arena);
}
BATCH_OF(modulo, 2, 2)

static struct value negate(const struct value *operands, const struct work *work)
{
    return decimal_negate(operands[0], work->arena);
}
BATCH_OF(negate, 1, 1)

#define ARITHMETIC(symbol, loop, count)                                                     \
    {                                                                                       \
        .name = (symbol), .run = (loop), .arity = (count), .takes = {AS_NUMBER, AS_NUMBER}, \
        .gives = TYPE_NUMBER                                                                \
    }

const struct operation operation_add = ARITHMETIC("+", add_batch, 2);
const struct operation operation_subtract = ARITHMETIC("-", subtract_batch, 2);
const struct operation operation_multiply = ARITHMETIC("*", multiply_batch, 2);
const struct operation operation_divide = ARITHMETIC("/", divide_batch, 2);
const struct operation operation_remainder = ARITHMETIC("%", modulo_batch, 2);
const struct operation operation_negate = ARITHMETIC("negate", negate_batch, 1);

static struct value magnitude(const struct value *operands, const struct work *work)
{
    return decimal_sign(operands[0]) < 0 ? negate(operands, work) : operands[0];
}
BATCH_OF(magnitude, 1, 1)

/* The node's detail is its enum rounding. */
static struct value rounded(const struct value *operands, const struct work *work)
{
    int64_t places;
    if (!operand_to_integer(operands[1], &places, work->arena))
        return operand_not_whole(operands[1], work->arena);
    if (places > DECIMAL_MAX_DIGITS || places < -DECIMAL_MAX_DIGITS)
        return value_error(operands[1], "is beyond the limit of 1,000 digits", NULL, work->arena);
    return decimal_round(operands[0], (int)places, (enum rounding)work->node->detail, work->arena);
}
BATCH_OF(rounded, 2, 2)

static NEVER_INLINE struct value bucket_exactly(const struct value *operands,
                                                const struct work *work)
{
    struct value width = operands[1];
    if (decimal_sign(width) < 0)
        return value_error(width, "is negative, so it is no width for bucket()", NULL, work->arena);
    struct value excess = decimal_remainder(operands[0], width, work->arena);
    if (value_is_number(excess) && decimal_sign(excess) < 0)
        excess = decimal_add(excess, width, work->arena);
    if (!value_is_number(excess))
        return excess;
    struct value start = decimal_subtract(operands[0], excess, work->arena);
    return value_is_number(start) ? decimal_round(start, width.scale, ROUND_FLOOR, work->arena)
                                  : start;
}

ALWAYS_INLINE struct value bucket(const struct value *operands, const struct work *work)
{
    int64_t units[2];
    int64_t start;
    unsigned scale;
    if (LIKELY(are_small(operands) && align(operands, units, &scale) && units[1] > 0) &&
        !__builtin_mul_overflow(units[0] / units[1] - (units[0] % units[1] < 0), operands[1].units,
                                &start))
        return value_number(start, operands[1].scale);
    return bucket_exactly(operands, work);
}
BATCH_OF(bucket, 2, 2)

static struct value accounting(const struct value *operands, const struct work *work)
{
    if (operands[0].kind == KIND_ALL)
        return value_missing();
    if (operands[0].kind == KIND_BOOL)
        return value_number(operands[0].units, 0);
    struct value value = operands[0];
    if (value.kind == KIND_TIME)
        value = value_to_text(value, work->arena);
    return number_from_accounting(value, work->arena);
}
BATCH_OF(accounting, 1, 1)

const struct operation number_functions[] = {
    {"abs", "abs(x)", magnitude_batch, 1, {AS_NUMBER}, .gives = TYPE_NUMBER},
    {"round",
     "round(x [, n])",
     rounded_batch,
     2,
     {AS_NUMBER, AS_NUMBER},
     TYPE_NUMBER,
     ROUND_HALF_AWAY,
     .fallback = "0",
     .stand_in = "1"},
    {"floor",
     "floor(x [, n])",
     rounded_batch,
     2,
     {AS_NUMBER, AS_NUMBER},
     TYPE_NUMBER,
     ROUND_FLOOR,
     .fallback = "0",
     .stand_in = "1"},
    {"ceil",
     "ceil(x [, n])",
     rounded_batch,
     2,
     {AS_NUMBER, AS_NUMBER},
     TYPE_NUMBER,
     ROUND_CEILING,
     .fallback = "0",
     .stand_in = "1"},
    {"bucket",
     "bucket(x, width)",
     bucket_batch,
     2,
     {AS_NUMBER, AS_NUMBER},
     TYPE_NUMBER,
     .stand_in = "1"},
    {"number", "number(x)", accounting_batch, 1, {AS_IS}, .gives = TYPE_NUMBER},
    {0},
};
