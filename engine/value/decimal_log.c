/* Natural logarithms in fixed point, several times faster than in long doubles. With units of
 * 2^n * (1 + z) / r, where r comes from a table, z is so small that doubles will do for all of its
 * series but the first term. */
#include <math.h>
#include <pthread.h>

#include "engine/value/rough.h"
#include "engine/value/wide.h"

enum {
    POINT = 70, /* bits after it */

    /* Bounds the error, in the last bit: that of logl(), the constants and the series. */
    DOUBT = 256,

    STEP_BITS = 8,
    STEPS = 1 << STEP_BITS,
    RECIPROCAL_BITS = 16,
};

#define ONE ((uint128)1 << POINT)
#define LOG_OF_TWO ((int128)0x2c << 64 | 0x5c85fdf473de6af2)
#define LOG_OF_TEN ((int128)0x93 << 64 | 0x5d8dddaaa8ac16ea)

static struct step {
    int128 log; /* of the reciprocal, negated */
    uint64_t reciprocal;
} steps[STEPS];

static pthread_once_t steps_once = PTHREAD_ONCE_INIT;

static void fill_steps()
{
    for (size_t i = 0; i < STEPS; i++) {
        steps[i].reciprocal = ((uint64_t)2 * STEPS << RECIPROCAL_BITS) / (2 * (STEPS + i) + 1);
        long double log = logl(ldexpl(steps[i].reciprocal, -RECIPROCAL_BITS));
        steps[i].log = (int128)ldexpl(-log, POINT);
    }
}

static int128 fixed_log(uint64_t units, unsigned scale)
{
    int zeros = __builtin_clzll(units);
    uint64_t leading = units << zeros;
    const struct step *step = &steps[(leading >> (63 - STEP_BITS)) - STEPS];
    uint128 product = (uint128)leading * step->reciprocal >> (63 + RECIPROCAL_BITS - POINT);
    int64_t first = (int64_t)(uint64_t)(product - ONE);
    double z = (double)first / (double)ONE;
    double square = z * z;
    double later =
        (z * (1.0 / 3) - 0.5) + square * ((z * 0.2 - 0.25) + square * (z * (1.0 / 7) - 1.0 / 6));
    return (63 - zeros) * LOG_OF_TWO - scale * LOG_OF_TEN + step->log + first +
           (int64_t)(later * (square * (double)ONE));
}

bool decimal_log_quickly(struct value number, struct value *result)
{
    if (number.kind != KIND_NUMBER || number.units <= 0 || number.scale >= DECIMAL_POWERS)
        return false;
    pthread_once(&steps_once, fill_steps);
    int128 log = fixed_log((uint64_t)number.units, number.scale);
    uint128 size = wide_magnitude(log);
    unsigned scale = DECIMAL_SIGNIFICANT + (size < ONE / 10) - (size >= ONE) - (size >= 10 * ONE);
    uint64_t power = (uint64_t)decimal_powers[scale];
    uint128 doubt = (uint128)DOUBT * power;
    uint128 rounded = size * power + ONE / 2;
    if (size < ONE / 100 || (rounded + doubt) % ONE <= 2 * doubt)
        return false;
    int64_t units = (int64_t)(rounded >> POINT);
    *result = small_trim(value_number(log < 0 ? -units : units, scale));
    return true;
}
