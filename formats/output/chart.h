/* The bars of --chart. */
#pragma once

#include "engine/base/buffer.h"

/* The range always includes zero, so a zeroed chart is empty and ready. */
struct chart {
    double low;
    double high;
};

void chart_include(struct chart *chart, double amount);

/* Appends the bar for `amount` on a scale of `width` terminal columns. Bars start at zero, and
 * those of negative amounts go left. */
void chart_append_bar(struct chart chart, double amount, size_t width, struct buffer *out);
