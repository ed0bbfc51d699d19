/* The sizes of numbers, for code that needs nothing of GMP. */
#pragma once

#include "engine/base/common.h"

enum {
    DECIMAL_MAX_DIGITS = 1000, /* of a number as read, and of its exponent's magnitude */
    DECIMAL_MAX_COMPUTED =
        20000, /* digits and decimals of a result; corr() of the longest numbers fits */
    DECIMAL_SIGNIFICANT = 15, /* digits kept where a result cannot be exact */
    DECIMAL_POWERS = 19,
    DECIMAL_PRINT_SCALE = 40,
    DECIMAL_TEXT_MAX = 64, /* room for decimal_print() */
};

/* 10^0 to 10^18. */
extern const int64_t decimal_powers[DECIMAL_POWERS];
