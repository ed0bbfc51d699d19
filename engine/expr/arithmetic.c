/* Exact operators and functions on numbers. The usual case, within 64 bits, is done in the loop. */
#include "engine/expr/graph.h"
#include "engine/value/decimal.h"
#include "engine/value/number.h"
#include "engine/value/wide.h"

/* Whether both are 64-bit numbers with few enough decimals to be scaled by the table. */
static inline bool are_small(const struct value *operands)
{
    uint64_t plain = value_number(0, 0).shape;
    uint64_t free_bits = value_shape(KIND_MISSING, 0, 15, VALUE_FLOAT);
    return !(((operands[0].shape ^ plain) | (operands[1].shape ^ plain)) & ~free_bits);
}

/* It is a float's if either small operand is. */
static inline struct value small_result(const struct value *operands, int64_t units, unsigned scale)
{
    uint64_t flag = value_shape(KIND_MISSING, 0, 0, VALUE_FLOAT);
    struct value result = value_number(units, scale);
    result.shape |= (operands[0].shape | operands[1].shape) & flag;
    return result;
}

/* Brings two small numbers to one scale; false if they outgrow 64 bits. */
static inline bool align(const struct value *operands, int64_t *units, unsigned *scale)
{
    *scale = (unsigned)size_max(operands[0].scale, operands[1].scale);
    return !ckd_mul(&units[0], operands[0].units, decimal_powers[*scale - operands[0].scale]) &&
           !ckd_mul(&units[1], operands[1].units, decimal_powers[*scale - operands[1].scale]);
}

/* While each operand keeps one shape, as in a typed file, what `row` derives from the shapes is
 * worked out once. It goes backwards, since a batch of floats settles on its scale after a few.
 * Returns how many rows are left. */
ALWAYS_INLINE size_t map_alike(const struct work *work, row_function *row)
{
    const struct value *first = work->in[0]->cells;
    const struct value *second = work->in[1]->cells;
    struct value *results = work->out->cells;
    size_t left = work->count;
    if (!left)
        return 0;
    struct value operands[] = {{.shape = first[left - 1].shape}, {.shape = second[left - 1].shape}};
    if (!are_small(operands))
        return left;
    for (; left && first[left - 1].shape == operands[0].shape &&
           second[left - 1].shape == operands[1].shape;
         left--) {
        operands[0].units = first[left - 1].units;
        operands[1].units = second[left - 1].units;
        struct value result = row(operands, work);
        if (UNLIKELY(result.kind != KIND_NUMBER))
            break;
        results[left - 1] = copy_by_words(&result);
    }
    return left;
}

/* Defines run_NAME() from the row function NAME(). */
#define ARITHMETIC_OF(name)                                                       \
    BATCH_OF(name, 2, 2)                                                          \
    static void run_##name(const struct work *work)                               \
    {                                                                             \
        struct work rest = *work;                                                 \
        rest.count = map_alike(work, name);                                       \
        name##_batch(&rest);                                                      \
        work->out->kinds |= rest.count < work->count ? KIND_BIT(KIND_NUMBER) : 0; \
    }

ALWAYS_INLINE struct value add(const struct value *operands, const struct work *work)
{
    int64_t units[2];
    int64_t sum;
    unsigned scale;
    if (LIKELY(are_small(operands) && align(operands, units, &scale) &&
               !ckd_add(&sum, units[0], units[1])))
        return small_result(operands, sum, scale);
    return decimal_add(operands[0], operands[1], work->arena);
}
ARITHMETIC_OF(add)

ALWAYS_INLINE struct value subtract(const struct value *operands, const struct work *work)
{
    int64_t units[2];
    int64_t difference;
    unsigned scale;
    if (LIKELY(are_small(operands) && align(operands, units, &scale) &&
               !ckd_sub(&difference, units[0], units[1])))
        return small_result(operands, difference, scale);
    return decimal_subtract(operands[0], operands[1], work->arena);
}
ARITHMETIC_OF(subtract)

ALWAYS_INLINE struct value multiply(const struct value *operands, const struct work *work)
{
    int64_t product;
    if (LIKELY(are_small(operands) && !ckd_mul(&product, operands[0].units, operands[1].units)))
        return small_result(operands, product, operands[0].scale + operands[1].scale);
    return decimal_multiply(operands[0], operands[1], work->arena);
}
ARITHMETIC_OF(multiply)

/* The divisor is ten to the power in `local`. A quotient that needs no rounding only moves its
 * point. */
ALWAYS_INLINE struct value move_point(const struct value *operands, const struct work *work)
{
    if (UNLIKELY(!are_small(operands) ||
                 magnitude_of(operands[0].units) >= (uint64_t)decimal_powers[DECIMAL_SIGNIFICANT]))
        return decimal_divide(operands[0], operands[1], work->arena);
    unsigned scale = operands[0].scale + *(const unsigned *)work->local;
    return small_trim(small_result(operands, operands[0].units, scale));
}
BATCH_OF(move_point, 2, 2)

static void run_divide(const struct work *work)
{
    const struct node *divisor = work->node->operands[1];
    bool is_whole =
        node_is_constant(divisor) && divisor->constant.shape == value_number(0, 0).shape;
    for (unsigned places = 0; is_whole && places < DECIMAL_POWERS; places++) {
        if (divisor->constant.units != decimal_powers[places])
            continue;
        struct work moving = *work;
        moving.local = &places;
        move_point_batch(&moving);
        return;
    }
    work->out->kinds = decimal_divide_all(work->in[0]->cells, work->in[1]->cells, work->count,
                                          work->out->cells, work->arena);
}

ALWAYS_INLINE struct value modulo(const struct value *operands, const struct work *work)
{
    int64_t units[2];
    unsigned scale;
    if (LIKELY(are_small(operands) && align(operands, units, &scale) && units[1] > 0))
        return small_result(operands, units[0] % units[1], scale);
    return decimal_remainder(operands[0], operands[1], work->arena);
}
ARITHMETIC_OF(modulo)

static struct value negate(const struct value *operands, const struct work *work)
{
    return decimal_negate(operands[0], work->arena);
}
BATCH_OF(negate, 1, 1)

#define ARITHMETIC(symbol, loop, count) \
    {.name = (symbol),                  \
     .run = (loop),                     \
     .arity = (count),                  \
     .takes = {AS_NUMBER, AS_NUMBER},   \
     .gives = TYPE_NUMBER}

const struct operation operation_add = ARITHMETIC("+", run_add, 2);
const struct operation operation_subtract = ARITHMETIC("-", run_subtract, 2);
const struct operation operation_multiply = ARITHMETIC("*", run_multiply, 2);
const struct operation operation_divide = ARITHMETIC("/", run_divide, 2);
const struct operation operation_remainder = ARITHMETIC("%", run_modulo, 2);
const struct operation operation_negate = ARITHMETIC("negate", negate_batch, 1);

ALWAYS_INLINE struct value magnitude(const struct value *operands, const struct work *work)
{
    uint64_t units = magnitude_of(operands[0].units);
    if (LIKELY(operands[0].kind == KIND_NUMBER && units <= INT64_MAX))
        return (struct value){.units = (int64_t)units, .shape = operands[0].shape};
    return decimal_sign(operands[0]) < 0 ? negate(operands, work) : operands[0];
}
BATCH_OF(magnitude, 1, 1)

/* The node's detail is its enum rounding. */
NEVER_INLINE static struct value round_any(const struct value *operands, const struct work *work)
{
    int64_t places;
    if (!operand_to_integer(operands[1], &places, work->arena))
        return operand_not_whole(operands[1], work->arena);
    if (places > DECIMAL_MAX_DIGITS || places < -DECIMAL_MAX_DIGITS)
        return value_error(operands[1], "is beyond the limit of 1,000 digits", nullptr,
                           work->arena);
    return decimal_round(operands[0], (int)places, (enum rounding)work->node->detail, work->arena);
}

ALWAYS_INLINE struct value rounded(const struct value *operands, const struct work *work)
{
    uint64_t places = (uint64_t)operands[1].units;
    if (UNLIKELY(!are_small(operands) || operands[1].scale || places > operands[0].scale))
        return round_any(operands, work);
    int dropped = operands[0].scale - (int)places;
    return value_number(small_round(operands[0].units, dropped, (enum rounding)work->node->detail),
                        (unsigned)places);
}
ARITHMETIC_OF(rounded)

NEVER_INLINE static struct value bucket_exactly(const struct value *operands,
                                                const struct work *work)
{
    /* The result has the width's decimals, and a float's padding is none of those. */
    struct value width =
        operands[1].flags & VALUE_FLOAT ? decimal_trim(operands[1], work->arena) : operands[1];
    if (!value_is_number(width))
        return width;
    if (decimal_sign(width) < 0)
        return value_error(width, "is negative, so it is no width for bucket()", nullptr,
                           work->arena);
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
    if (LIKELY(are_small(operands) && !operands[1].flags && align(operands, units, &scale) &&
               units[1] > 0) &&
        !ckd_mul(&start, units[0] / units[1] - (units[0] % units[1] < 0), operands[1].units))
        return value_number(start, operands[1].scale);
    return bucket_exactly(operands, work);
}
ARITHMETIC_OF(bucket)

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
     run_rounded,
     2,
     {AS_NUMBER, AS_NUMBER},
     TYPE_NUMBER,
     ROUND_HALF_AWAY,
     .fallback = "0",
     .stand_in = "1"},
    {"floor",
     "floor(x [, n])",
     run_rounded,
     2,
     {AS_NUMBER, AS_NUMBER},
     TYPE_NUMBER,
     ROUND_FLOOR,
     .fallback = "0",
     .stand_in = "1"},
    {"ceil",
     "ceil(x [, n])",
     run_rounded,
     2,
     {AS_NUMBER, AS_NUMBER},
     TYPE_NUMBER,
     ROUND_CEILING,
     .fallback = "0",
     .stand_in = "1"},
    {"bucket",
     "bucket(x, width)",
     run_bucket,
     2,
     {AS_NUMBER, AS_NUMBER},
     TYPE_NUMBER,
     .stand_in = "1"},
    {"number", "number(x)", accounting_batch, 1, {AS_IS}, .gives = TYPE_NUMBER},
    {},
};
