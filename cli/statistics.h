/* The report of --stats. */
#pragma once

#include "engine/base/common.h"

/* Seconds since some fixed moment. */
double statistics_clock();

/* Writes the counters of stats.h, peak memory and time to standard error. `style` is the value of
 * --stats. */
void statistics_print(const char *style, double seconds);

/* A size for people, such as "1.5 GiB". It lives to the end of the expression. */
struct readable {
    char text[24];
};
struct readable readable_size(uint64_t bytes);
