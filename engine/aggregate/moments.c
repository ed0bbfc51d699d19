/* var, stddev, corr and covar, from exact sums of the cells, their squares and their products.
 *
 * Each sum has a narrow part, 128 bits at a scale that the group's cells of that input share. Rows
 * that do not fit there go to its wide part, which is only made when one comes. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/terms.h"
#include "engine/value/wide.h"

enum sum {
    SUM_X,
    SUM_XX,
    SUMS_OF_ONE,
    SUM_Y = SUMS_OF_ONE,
    SUM_YY,
    SUM_XY,
    SUMS_OF_TWO,
};

enum {
    /* More decimals than this are a float's, whose squares would soon fill the narrow part. */
    NARROW_SCALE = 12,
    LOOKAHEAD = 16, /* rows */
};

/* A state of one input ends after SUMS_OF_ONE of the narrow sums. */
struct moments {
    uint64_t count;
    uint8_t x_scale;
    uint8_t y_scale;
    bool has_overflowed; /* a product passed the limit on digits */
    struct terms *wide;  /* one for each sum, or null */
    loose_int128 narrow[];
};

static size_t sums_in(const struct state *state)
{
    return state->input_count == 1 ? SUMS_OF_ONE : SUMS_OF_TWO;
}

ALWAYS_INLINE unsigned scale_of(size_t sum, unsigned x_scale, unsigned y_scale)
{
    unsigned scales[SUMS_OF_TWO] = {x_scale, 2 * x_scale, y_scale, 2 * y_scale, x_scale + y_scale};
    return scales[sum];
}

ALWAYS_INLINE void terms_of(int64_t x, int64_t y, int128 terms[SUMS_OF_TWO])
{
    terms[SUM_X] = x;
    terms[SUM_XX] = (int128)x * x;
    terms[SUM_Y] = y;
    terms[SUM_YY] = (int128)y * y;
    terms[SUM_XY] = (int128)x * y;
}

/* Whether all are within 2^125, so that a product of two words can be added to each. */
ALWAYS_INLINE bool have_room(const loose_int128 *values, size_t sums)
{
    uint64_t highs = 0;
#pragma GCC unroll 5
    for (size_t sum = 0; sum < sums; sum++)
        highs |= (uint64_t)(values[sum] >> 64) + (UINT64_C(1) << 61);
    return !(highs >> 62);
}

/* Adds terms no larger than such a product, at the narrow scales, or changes nothing. */
ALWAYS_INLINE bool add_narrow(struct moments *moments, const int128 *terms, size_t sums)
{
    if (UNLIKELY(!have_room(moments->narrow, sums)))
        return false;
#pragma GCC unroll 5
    for (size_t sum = 0; sum < sums; sum++)
        moments->narrow[sum] += terms[sum];
    return true;
}

ALWAYS_INLINE bool units_at(struct value cell, unsigned scale, int64_t *units)
{
    unsigned gap = scale - cell.scale;
    return cell.kind == KIND_NUMBER && gap <= NARROW_SCALE &&
           !ckd_mul(units, cell.units, decimal_powers[gap]);
}

ALWAYS_INLINE bool add_row_narrow(struct moments *moments, struct value x, struct value y,
                                  size_t sums)
{
    int64_t x_units;
    int64_t y_units = 0;
    if (UNLIKELY(!units_at(x, moments->x_scale, &x_units)) ||
        UNLIKELY(sums == SUMS_OF_TWO && !units_at(y, moments->y_scale, &y_units)))
        return false;
    int128 terms[SUMS_OF_TWO];
    terms_of(x_units, y_units, terms);
    return add_narrow(moments, terms, sums);
}

/* Multiplies sums at one pair of scales up to another. False if any does not fit. */
static bool shift_terms(int128 *terms, size_t sums, unsigned x_places, unsigned y_places)
{
    bool fits = true;
    for (size_t sum = 0; sum < sums; sum++) {
        unsigned places = scale_of(sum, x_places, y_places);
        fits = fits && (!places || wide_shift(&terms[sum], places));
    }
    return fits;
}

/* Makes the narrow scales at least these, or changes nothing. */
static bool raise_scales(struct moments *moments, size_t sums, unsigned x_scale, unsigned y_scale)
{
    if (x_scale > NARROW_SCALE || y_scale > NARROW_SCALE)
        return false;
    unsigned x_places = x_scale - (unsigned)size_min(x_scale, moments->x_scale);
    unsigned y_places = y_scale - (unsigned)size_min(y_scale, moments->y_scale);
    int128 raised[SUMS_OF_TWO];
    memcpy(raised, moments->narrow, sums * sizeof *raised);
    if (!shift_terms(raised, sums, x_places, y_places))
        return false;
    memcpy(moments->narrow, raised, sums * sizeof *raised);
    moments->x_scale += x_places;
    moments->y_scale += y_places;
    return true;
}

static bool widen(struct moments *moments, size_t sums, struct arena *arena)
{
    if (!moments->wide)
        moments->wide = arena_zeroed(arena, sums, sizeof *moments->wide);
    return moments->wide;
}

ALWAYS_INLINE void add_wide(struct moments *moments, const int128 *terms, size_t sums,
                            unsigned x_scale, unsigned y_scale, struct arena *arena)
{
    if (!widen(moments, sums, arena))
        return;
#pragma GCC unroll 5
    for (size_t sum = 0; sum < sums; sum++)
        terms_add(&moments->wide[sum], terms[sum], scale_of(sum, x_scale, y_scale), arena);
}

NEVER_INLINE static void add_row_big(struct moments *moments, struct value x, struct value y,
                                     size_t sums, const struct update *update)
{
    if (!widen(moments, sums, update->arena))
        return;
    struct value one = value_number(1, 0);
    struct value factors[SUMS_OF_TWO][2] = {{x, one}, {x, x}, {y, one}, {y, y}, {x, y}};
    for (size_t sum = 0; sum < sums; sum++) {
        struct value term = decimal_multiply(factors[sum][0], factors[sum][1], update->scratch);
        if (value_is_number(term))
            total_add_many(&moments->wide[sum].total, term, 1, update->arena);
        else
            moments->has_overflowed = true;
    }
}

ALWAYS_INLINE void add_row_otherwise(struct moments *moments, struct value x, struct value y,
                                     size_t sums, const struct update *update)
{
    if (UNLIKELY(x.kind == KIND_BIG || y.kind == KIND_BIG)) {
        add_row_big(moments, x, y, sums, update);
    } else if (moments->wide || !raise_scales(moments, sums, x.scale, y.scale) ||
               !add_row_narrow(moments, x, y, sums)) {
        int128 terms[SUMS_OF_TWO];
        terms_of(x.units, y.units, terms);
        add_wide(moments, terms, sums, x.scale, y.scale, update->arena);
    }
}

ALWAYS_INLINE void update_moments(const struct update *update, size_t sums)
{
    char *const *records = update->records;
    size_t offset = update->state->offset;
    const struct value *x = update->inputs[0]->cells;
    const struct value *y = update->inputs[sums == SUMS_OF_TWO]->cells;
    for (size_t row = 0, count = update->count; row < count; row++) {
        struct moments *moments = (void *)(records[row] + offset);
        /* The larger state spans a cache line that finding the group did not touch. */
        if (sums == SUMS_OF_TWO && row + LOOKAHEAD < count)
            __builtin_prefetch(records[row + LOOKAHEAD] + offset + 3 * sizeof(int128));
        if (LIKELY(add_row_narrow(moments, x[row], y[row], sums))) {
            moments->count++;
        } else if (x[row].kind != KIND_MISSING && y[row].kind != KIND_MISSING) {
            moments->count++;
            add_row_otherwise(moments, x[row], y[row], sums, update);
        }
    }
}

static void update_one(const struct update *update)
{
    update_moments(update, SUMS_OF_ONE);
}

static void update_two(const struct update *update)
{
    update_moments(update, SUMS_OF_TWO);
}

enum {
    HAS_WIDE = 1,
    HAS_OVERFLOWED = 2,
};

static void encode_moments(const struct state *state, const void *data, struct buffer *out)
{
    const struct moments *moments = data;
    buffer_varint(out, moments->count);
    buffer_byte(out, moments->x_scale);
    buffer_byte(out, moments->y_scale);
    for (size_t sum = 0; sum < sums_in(state); sum++)
        term_encode(moments->narrow[sum], out);
    buffer_byte(out,
                (moments->wide ? HAS_WIDE : 0) | (moments->has_overflowed ? HAS_OVERFLOWED : 0));
    for (size_t sum = 0; moments->wide && sum < sums_in(state); sum++)
        terms_encode(&moments->wide[sum], out);
}

static void absorb_narrow(struct moments *moments, size_t sums, struct reader *in,
                          struct arena *arena)
{
    unsigned x_scale = reader_byte(in);
    unsigned y_scale = reader_byte(in);
    int128 terms[SUMS_OF_TWO] = {};
    int128 shifted[SUMS_OF_TWO] = {};
    for (size_t sum = 0; sum < sums; sum++)
        shifted[sum] = terms[sum] = term_decode(in);
    if (!raise_scales(moments, sums, x_scale, y_scale) ||
        !shift_terms(shifted, sums, moments->x_scale - x_scale, moments->y_scale - y_scale) ||
        !have_room(shifted, sums) || !add_narrow(moments, shifted, sums))
        add_wide(moments, terms, sums, x_scale, y_scale, arena);
}

static void absorb_moments(const struct state *state, void *data, struct reader *in,
                           const struct absorption *absorption)
{
    struct moments *moments = data;
    size_t sums = sums_in(state);
    moments->count += reader_varint(in);
    absorb_narrow(moments, sums, in, absorption->arena);
    unsigned flags = reader_byte(in);
    moments->has_overflowed |= (flags & HAS_OVERFLOWED) != 0;
    if (!(flags & HAS_WIDE) || !widen(moments, sums, absorption->arena))
        return;
    for (size_t sum = 0; sum < sums; sum++)
        terms_absorb(&moments->wide[sum], in, absorption->arena);
}

typedef struct value arithmetic(struct value left, struct value right, struct arena *arena);

/* Hands on an operand that is not a number, such as an error. */
static struct value apply(arithmetic *operation, struct value left, struct value right,
                          struct arena *arena)
{
    if (!value_is_number(left))
        return left;
    return value_is_number(right) ? operation(left, right, arena) : right;
}

static struct value sum_of(const struct finishing *finishing, enum sum sum)
{
    struct moments *moments = finishing->data;
    struct arena *arena = finishing->arena;
    if (moments->has_overflowed)
        return value_error(value_missing(), "has a square beyond the limit of 20,000 digits",
                           "round() its argument", arena);
    unsigned scale = scale_of(sum, moments->x_scale, moments->y_scale);
    struct value result = decimal_from_int128(moments->narrow[sum], scale, arena);
    if (moments->wide)
        result = apply(decimal_add, result, terms_value(&moments->wide[sum], arena), arena);
    /* Only some lanes note that a cell was a float, and no result here is exact anyway. */
    result.flags = 0;
    return result;
}

static struct value count_less(const struct finishing *finishing, unsigned less)
{
    const struct moments *moments = finishing->data;
    return value_number((int64_t)(moments->count - less), 0);
}

/* n * sum(ab) - sum(a) * sum(b), which is n^2 times the covariance of the population. */
static struct value spread(const struct finishing *finishing, enum sum first, enum sum second,
                           enum sum product)
{
    struct arena *arena = finishing->arena;
    struct value mixed =
        apply(decimal_multiply, count_less(finishing, 0), sum_of(finishing, product), arena);
    struct value apart =
        apply(decimal_multiply, sum_of(finishing, first), sum_of(finishing, second), arena);
    return apply(decimal_subtract, mixed, apart, arena);
}

enum population {
    WHOLE,  /* divides by n */
    SAMPLE, /* by n - 1 */
};

/* Too few rows make the divisor zero, and so the result missing. */
static struct value finish_spread(const struct finishing *finishing, enum population population,
                                  arithmetic *divide)
{
    bool has_two = sums_in(finishing->call->state) == SUMS_OF_TWO;
    struct value numerator =
        has_two ? spread(finishing, SUM_X, SUM_Y, SUM_XY) : spread(finishing, SUM_X, SUM_X, SUM_XX);
    struct value divisor = decimal_multiply(count_less(finishing, 0),
                                            count_less(finishing, population), finishing->arena);
    return apply(divide, numerator, divisor, finishing->arena);
}

static struct value finish_sample(const struct finishing *finishing)
{
    return finish_spread(finishing, SAMPLE, decimal_divide);
}

static struct value finish_whole(const struct finishing *finishing)
{
    return finish_spread(finishing, WHOLE, decimal_divide);
}

static struct value finish_sample_root(const struct finishing *finishing)
{
    return finish_spread(finishing, SAMPLE, decimal_root_of_ratio);
}

static struct value finish_whole_root(const struct finishing *finishing)
{
    return finish_spread(finishing, WHOLE, decimal_root_of_ratio);
}

static struct value finish_correlation(const struct finishing *finishing)
{
    struct arena *arena = finishing->arena;
    struct value joint = spread(finishing, SUM_X, SUM_Y, SUM_XY);
    struct value separate = apply(decimal_multiply, spread(finishing, SUM_X, SUM_X, SUM_XX),
                                  spread(finishing, SUM_Y, SUM_Y, SUM_YY), arena);
    struct value square = apply(decimal_multiply, joint, joint, arena);
    struct value size = apply(decimal_root_of_ratio, square, separate, arena);
    return value_is_number(size) && decimal_sign(joint) < 0 ? decimal_negate(size, arena) : size;
}

static const struct state_type state_moments = {
    .name = "moments",
    .size = sizeof(struct moments) + SUMS_OF_ONE * sizeof(int128),
    .update = update_one,
    .encode = encode_moments,
    .absorb = absorb_moments,
};

static const struct state_type state_joint_moments = {
    .name = "joint moments",
    .size = sizeof(struct moments) + SUMS_OF_TWO * sizeof(int128),
    .update = update_two,
    .encode = encode_moments,
    .absorb = absorb_moments,
};

#define OF_ONE(called) \
    .name = #called, .usage = #called "(x)", .state = &state_moments, .arguments = {ARGUMENT_NUMBER}
#define OF_TWO(called)                                                         \
    .name = #called, .usage = #called "(x, y)", .state = &state_joint_moments, \
    .arguments = {ARGUMENT_NUMBER, ARGUMENT_NUMBER}

const struct aggregate aggregate_var = {OF_ONE(var), .finish = finish_sample};
const struct aggregate aggregate_var_pop = {OF_ONE(var_pop), .finish = finish_whole};
const struct aggregate aggregate_stddev = {OF_ONE(stddev), .finish = finish_sample_root};
const struct aggregate aggregate_stddev_pop = {OF_ONE(stddev_pop), .finish = finish_whole_root};
const struct aggregate aggregate_covar = {OF_TWO(covar), .finish = finish_sample};
const struct aggregate aggregate_covar_pop = {OF_TWO(covar_pop), .finish = finish_whole};
const struct aggregate aggregate_corr = {OF_TWO(corr), .finish = finish_correlation};
