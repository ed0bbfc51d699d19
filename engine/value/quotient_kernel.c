/* Divides in lanes. Doubles give a quotient's digits to within one, and then 64 bits hold the
 * remainder that settles the last, though not the products that it comes from. */
#include "engine/value/quotient_kernel.h"

#include "engine/value/decimal.h"
#include "engine/value/lanes.h"

/* The least units that have DECIMAL_SIGNIFICANT digits. */
#define FULL_UNITS INT64_C(100000000000000)

/* Sets of lanes that take each step together. */
#define STRETCH_SETS 16

#define POWER(n)                        \
    {                                   \
        1e##n, (uint64_t)(uint128)1e##n \
    }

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
    lanes excess = (lanes)(((unsigned_lanes)magnitude - 1) >> LANES_DOUBLE_BITS);
    return (struct operand){
        .magnitude = magnitude,
        .is_negative = is_negative,
        .scale = (lanes)((unsigned_lanes)cell.second >> SCALE_SHIFT) & UINT16_MAX,
        .float_flag = cell.second & (int64_t)value_shape(KIND_MISSING, 0, 0, VALUE_FLOAT),
        .is_usual = ((cell.second & KIND_FIELD(UINT8_MAX)) | excess) == KIND_FIELD(KIND_NUMBER),
    };
}

/* What the steps hand on, for one set of lanes. */
struct division {
    unsigned_lanes above;
    unsigned_lanes below;
    double_lanes digits; /* the quotient's magnitude, shifted left by `scale` */
    lanes scale;
    lanes float_flag;
    lanes is_negative;
    lanes is_done;
    const char *powers[LANES];
};

/* Finds the power that shifts the quotient to DECIMAL_SIGNIFICANT integer digits, or one fewer. */
ALWAYS_INLINE void estimate(struct division *self, struct operand above, struct operand below)
{
    double_lanes quotient = lanes_to_doubles(above.magnitude) / lanes_to_doubles(below.magnitude);
    /* 1233 / 4096 is log10(2). The exponent's bias of 1023, and 209 more, come to 308 digits. */
    lanes digits = lanes_multiply((lanes)((unsigned_lanes)quotient >> 52), each_lane(1233)) + 209;
    lanes places = DECIMAL_SIGNIFICANT - 2 + 308 - (lanes)((unsigned_lanes)digits >> 12);
    lanes is_known = (places < (int64_t)COUNT_OF(powers)) & ~(places < 0);
    lanes addresses = (places & is_known) * (int64_t)sizeof *powers + (intptr_t)powers;
    memcpy((void *)self->powers, &addresses, sizeof addresses);
    self->above = (unsigned_lanes)above.magnitude;
    self->below = (unsigned_lanes)below.magnitude;
    self->digits = quotient;
    self->scale = places + above.scale - below.scale;
    self->float_flag = above.float_flag | below.float_flag;
    self->is_negative = above.is_negative ^ below.is_negative;
    self->is_done = above.is_usual & below.is_usual & is_known;
}

ALWAYS_INLINE void shift(struct division *self)
{
    struct lane_pair power = lanes_load_text(self->powers, 0);
    double_lanes number = (double_lanes)power.first;
    unsigned_lanes low_bits = (unsigned_lanes)power.second;
    lanes is_short = (lanes)(self->digits * number < (double)FULL_UNITS);
    self->digits *= (double_lanes)choose(is_short, (lanes)(number * 10), power.first);
    self->above *= low_bits + (low_bits * 9 & (unsigned_lanes)is_short);
    self->scale -= is_short;
    self->is_done &= (self->scale < DECIMAL_MAX_COMPUTED + 1) & ~(self->scale < 0);
}

/* Rounds half to even. Just below a power of ten, there would be room for one more digit. */
ALWAYS_INLINE void settle(struct division *self)
{
    lanes units = lanes_from_doubles(self->digits) & self->is_done;
    lanes below = (lanes)self->below & self->is_done;
    lanes twice_rest =
        (lanes)((self->above - (unsigned_lanes)units * self->below) << 1) & self->is_done;
    lanes is_odd = units & 1;
    self->is_done = units + (twice_rest < 0) > FULL_UNITS - 1;
    units += (twice_rest - is_odd < -below) - (twice_rest + is_odd > below);
    self->digits = lanes_to_doubles(units);
}

ALWAYS_INLINE void drop_zeros(struct division *self, int64_t zeros)
{
    double power = powers[zeros].number;
    double_lanes fewer = lanes_round(self->digits * (1 / power));
    lanes divides = (lanes)(fewer * power == self->digits) & (self->scale > zeros - 1);
    self->digits = (double_lanes)choose(divides, (lanes)fewer, (lanes)self->digits);
    self->scale -= divides & zeros;
}

ALWAYS_INLINE void store_quotients(const struct division *self, struct value *results)
{
    lanes units = lanes_negate_where(lanes_from_doubles(self->digits), self->is_negative);
    lanes shapes = (lanes)((unsigned_lanes)self->scale << SCALE_SHIFT) | KIND_FIELD(KIND_NUMBER) |
                   self->float_flag;
    lanes_store_cells(results, units & self->is_done, shapes & self->is_done);
}

/* The steps make one long chain. In loops of their own, more rows overlap. */
ALWAYS_INLINE lanes divide_stretch(const struct value *above, const struct value *below,
                                   size_t sets, struct value *results)
{
    struct division divisions[STRETCH_SETS];
    lanes are_done = each_lane(-1);
    for (size_t i = 0; i < sets; i++)
        estimate(&divisions[i], load_operand(above + i * LANES), load_operand(below + i * LANES));
    for (size_t i = 0; i < sets; i++)
        shift(&divisions[i]);
    for (size_t i = 0; i < sets; i++)
        settle(&divisions[i]);
#pragma GCC unroll 4
    for (int64_t zeros = 8; zeros; zeros /= 2) {
        for (size_t i = 0; i < sets; i++)
            drop_zeros(&divisions[i], zeros);
    }
    for (size_t i = 0; i < sets; i++) {
        store_quotients(&divisions[i], results + i * LANES);
        are_done &= divisions[i].is_done;
    }
    return are_done;
}

bool KERNEL(quotients_of_usual)(const struct value *above, const struct value *below, size_t count,
                                struct value *results)
{
    lanes are_done = each_lane(-1);
    size_t row = 0;
    for (size_t sets; (sets = size_min((count - row) / LANES, STRETCH_SETS)); row += sets * LANES)
        are_done &= divide_stretch(above + row, below + row, sets, results + row);
    memset(results + row, 0, (count - row) * sizeof *results);
    return row < count || lanes_any(~are_done);
}
