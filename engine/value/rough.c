#include "engine/value/rough.h"

#include <math.h>

#include "engine/value/wide.h"

#define TEN_POWERS(tens)                                                                \
    1e##tens##0L, 1e##tens##1L, 1e##tens##2L, 1e##tens##3L, 1e##tens##4L, 1e##tens##5L, \
        1e##tens##6L, 1e##tens##7L, 1e##tens##8L, 1e##tens##9L

static const long double powers[] = {TEN_POWERS(0), TEN_POWERS(1), TEN_POWERS(2), TEN_POWERS(3)};

/* The places that shift a size to as many integer digits as are kept, or one more. 1233 / 4096 is
 * log10(2). */
static int rough_shift(double size)
{
    int exponent = (int)(load64(&size) >> 52) - 1023;
    return DECIMAL_SIGNIFICANT - 1 - (exponent * 1233 >> 12);
}

bool decimal_from_rough(long double rough, long double error, struct value *result)
{
    long double size = fabsl(rough);
    if (!(size > 1e-20L && size < 1e14L))
        return false;
    int scale = rough_shift((double)size);
    scale -= size * powers[scale] >= powers[DECIMAL_SIGNIFICANT];
    long double scaled = rough * powers[scale];

    /* A double holds so many digits exactly, and becomes an integer far sooner. */
    int64_t units = (int64_t)((double)scaled + copysign(0.5, (double)scaled));
    long double rest = scaled - (long double)units;
    int step = (rest > 0.5L) - (rest < -0.5L);
    if (!(fabsl(fabsl(rest) - 0.5L) > error * powers[scale]))
        return false;
    *result = small_trim(value_number(units + step, (unsigned)scale));
    return true;
}
