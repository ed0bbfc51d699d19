/* Between whole numbers and doubles in lanes, which AVX2 has no instruction for. */
#pragma once

#include "engine/value/lanes.h"

/* Adding this leaves a number of up to 51 bits, rounded, in a double's low bits. */
#define LANES_ROUNDER ((double_lanes){} + 0x1.8p52)

ALWAYS_INLINE double_lanes lanes_round(double_lanes numbers)
{
    return numbers + LANES_ROUNDER - LANES_ROUNDER;
}

ALWAYS_INLINE lanes lanes_from_doubles(double_lanes numbers)
{
    return (lanes)((unsigned_lanes)(numbers + LANES_ROUNDER) - (unsigned_lanes)LANES_ROUNDER);
}

ALWAYS_INLINE double_lanes lanes_to_doubles(lanes words)
{
    return (double_lanes)((unsigned_lanes)words + (unsigned_lanes)LANES_ROUNDER) - LANES_ROUNDER;
}
