/* Quotients and square roots in lanes. Doubles give the digits to within one, and then 64 bits hold
 * the remainder that settles the last, though not the products that it comes from. */
#include "engine/value/significant_kernel.h"

#include "engine/value/decimal_limits.h"
#include "engine/value/lanes_double.h"

/* The least units that have DECIMAL_SIGNIFICANT digits. */
#define FULL_UNITS INT64_C(100'000'000'000'000)

/* Sets of lanes that take each step together. */
#define STRETCH_SETS 16

/* Twice a remainder must fit in a lane. */
#define OPERAND_BITS 62

#define POWER(n) {1e##n, (uint64_t)(uint128)1e##n}

/* Ten times the last is the largest that a double holds exactly. */
static const struct power {
    double number;
    uint64_t low_bits;
} powers[] = {POWER(0),  POWER(1),  POWER(2),  POWER(3),  POWER(4),  POWER(5),
              POWER(6),  POWER(7),  POWER(8),  POWER(9),  POWER(10), POWER(11),
              POWER(12), POWER(13), POWER(14), POWER(15), POWER(16), POWER(17),
              POWER(18), POWER(19), POWER(20), POWER(21)};

struct operand {
    lanes magnitude;
    lanes is_negative;
    lanes scale;
    lanes float_flag;
    lanes is_usual;
};

ALWAYS_INLINE struct operand load_operand(const struct value *cells)
{
    struct lane_pair cell = lanes_load_cells(cells);
    lanes is_negative = cell.first < 0;
    lanes magnitude = lanes_negate_where(cell.first, is_negative);
    lanes excess = (lanes)(((unsigned_lanes)magnitude - 1) >> OPERAND_BITS);
    return (struct operand){
        .magnitude = magnitude,
        .is_negative = is_negative,
        .scale = (lanes)((unsigned_lanes)cell.second >> SCALE_SHIFT) & UINT16_MAX,
        .float_flag = cell.second & (int64_t)value_shape(KIND_MISSING, 0, 0, VALUE_FLOAT),
        .is_usual = ((cell.second & KIND_FIELD(UINT8_MAX)) | excess) == KIND_FIELD(KIND_NUMBER),
    };
}

ALWAYS_INLINE double_lanes nearest_doubles(unsigned_lanes magnitudes)
{
    return lanes_to_doubles((lanes)(magnitudes >> 32)) * 0x1p32 +
           lanes_to_doubles((lanes)magnitudes & UINT32_MAX);
}

/* What the steps hand on, for one set of lanes. */
struct estimate {
    unsigned_lanes above; /* the dividend or the square */
    unsigned_lanes below;
    double_lanes digits; /* the result's magnitude, shifted left by `scale` */
    lanes scale;
    lanes float_flag;
    lanes is_negative;
    lanes is_done;
    const char *powers[LANES];
};

/* Finds the power that shifts the digits to DECIMAL_SIGNIFICANT integer ones, or one fewer. */
ALWAYS_INLINE void choose_power(struct estimate *self)
{
    /* 1233 / 4096 is log10(2). The exponent's bias of 1023, and 209 more, come to 308 digits. */
    lanes exponent = (lanes)((unsigned_lanes)self->digits >> 52);
    unsigned_lanes length = (unsigned_lanes)(lanes_multiply(exponent, each_lane(1233)) + 209) >> 12;
    lanes places = DECIMAL_SIGNIFICANT - 2 + 308 - (lanes)length;
    lanes is_known = (places < (int64_t)COUNT_OF(powers)) & ~(places < 0);
    lanes addresses = (places & is_known) * (int64_t)sizeof *powers + (intptr_t)powers;
    memcpy((void *)self->powers, &addresses, sizeof addresses);
    self->scale += places;
    self->is_done &= is_known;
}

/* Powers only shift left, so where the quotient has nearly all its digits already, the divisor gets
 * five more. */
ALWAYS_INLINE void start_quotient(struct estimate *self, struct operand above, struct operand below)
{
    self->above = (unsigned_lanes)above.magnitude;
    lanes is_large = (lanes)(self->above >> 46) >= below.magnitude;
    self->below = (unsigned_lanes)choose(
        is_large, lanes_multiply(below.magnitude, each_lane(100000)), below.magnitude);
    self->digits = nearest_doubles(self->above) / nearest_doubles(self->below);
    self->scale = above.scale - below.scale - (is_large & 5);
    self->float_flag = above.float_flag | below.float_flag;
    self->is_negative = above.is_negative ^ below.is_negative;
    self->is_done = above.is_usual & below.is_usual;
    choose_power(self);
}

/* An odd scale gets one more decimal, so that it can be halved. */
ALWAYS_INLINE void start_root(struct estimate *self, struct operand square)
{
    lanes factor = 1 + (-(square.scale & 1) & 9);
    self->above = (unsigned_lanes)square.magnitude * (unsigned_lanes)factor;
    self->digits =
        lanes_root(nearest_doubles((unsigned_lanes)square.magnitude) * lanes_to_doubles(factor));
    self->scale = (lanes)((unsigned_lanes)(square.scale + 1) >> 1);
    self->float_flag = square.float_flag;
    self->is_negative = each_lane(0);
    self->is_done = square.is_usual & ~square.is_negative;
    choose_power(self);
}

ALWAYS_INLINE void shift(struct estimate *self, bool is_root)
{
    struct lane_pair power = lanes_load_text(self->powers, 0);
    double_lanes number = (double_lanes)power.first;
    lanes is_short = (lanes)(self->digits * number < (double)FULL_UNITS);
    unsigned_lanes low_bits = (unsigned_lanes)power.second;
    low_bits += low_bits * 9 & (unsigned_lanes)is_short;
    self->digits *= (double_lanes)choose(is_short, (lanes)(number * 10), power.first);
    self->above *= is_root ? low_bits * low_bits : low_bits;
    self->scale -= is_short;
    self->is_done &= (self->scale < DECIMAL_MAX_COMPUTED + 1) & ~(self->scale < 0);
}

/* A quotient rounds half to even; no root of a whole number lies half way. Just below a power of
 * ten, there would be room for one more digit. */
ALWAYS_INLINE void settle(struct estimate *self, bool is_root)
{
    lanes units = lanes_from_doubles(self->digits) & self->is_done;
    lanes below = is_root ? units : (lanes)self->below & self->is_done;
    lanes rest =
        (lanes)(self->above - (unsigned_lanes)units * (unsigned_lanes)below) & self->is_done;
    lanes is_odd = units & 1;
    self->is_done = units + (rest < 0) > FULL_UNITS - 1;
    if (is_root)
        units += (rest - 1 < -below) - (rest > below);
    else
        units += (2 * rest - is_odd < -below) - (2 * rest + is_odd > below);
    self->digits = lanes_to_doubles(units);
}

ALWAYS_INLINE void drop_zeros(struct estimate *self, int64_t zeros)
{
    double power = powers[zeros].number;
    double_lanes fewer = lanes_round(self->digits * (1 / power));
    lanes divides = (lanes)(fewer * power == self->digits) & (self->scale > zeros - 1);
    self->digits = (double_lanes)choose(divides, (lanes)fewer, (lanes)self->digits);
    self->scale -= divides & zeros;
}

ALWAYS_INLINE void store_results(const struct estimate *self, struct value *results)
{
    lanes units = lanes_negate_where(lanes_from_doubles(self->digits), self->is_negative);
    lanes shapes = (lanes)((unsigned_lanes)self->scale << SCALE_SHIFT) | KIND_FIELD(KIND_NUMBER) |
                   self->float_flag;
    lanes_store_cells(results, units & self->is_done, shapes & self->is_done);
}

/* The steps make one long chain. In loops of their own, more rows overlap. */
ALWAYS_INLINE lanes finish_stretch(struct estimate *estimates, size_t sets, bool is_root,
                                   struct value *results)
{
    lanes are_done = each_lane(-1);
    for (size_t i = 0; i < sets; i++)
        shift(&estimates[i], is_root);
    for (size_t i = 0; i < sets; i++)
        settle(&estimates[i], is_root);
#pragma GCC unroll 4
    for (int64_t zeros = 8; zeros; zeros /= 2) {
        for (size_t i = 0; i < sets; i++)
            drop_zeros(&estimates[i], zeros);
    }
    for (size_t i = 0; i < sets; i++) {
        store_results(&estimates[i], results + i * LANES);
        are_done &= estimates[i].is_done;
    }
    return are_done;
}

ALWAYS_INLINE bool compute(const struct value *above, const struct value *below, size_t count,
                           bool is_root, struct value *results)
{
    lanes are_done = each_lane(-1);
    size_t row = 0;
    for (size_t sets; (sets = size_min((count - row) / LANES, STRETCH_SETS));) {
        struct estimate estimates[STRETCH_SETS];
        struct value *first = results + row;
        for (size_t i = 0; i < sets; i++, row += LANES) {
            if (is_root)
                start_root(&estimates[i], load_operand(above + row));
            else
                start_quotient(&estimates[i], load_operand(above + row), load_operand(below + row));
        }
        are_done &= finish_stretch(estimates, sets, is_root, first);
    }
    memset(results + row, 0, (count - row) * sizeof *results);
    return row < count || lanes_any(~are_done);
}

bool KERNEL(quotients_of_usual)(const struct value *above, const struct value *below, size_t count,
                                struct value *results)
{
    return compute(above, below, count, false, results);
}

bool KERNEL(roots_of_usual)(const struct value *squares, size_t count, struct value *results)
{
    return compute(squares, nullptr, count, true, results);
}
