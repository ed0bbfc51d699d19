#include "formats/output/chart.h"

#include <float.h>
#include <math.h>

enum {
    EIGHTHS = 8,
};

static const char *const blocks[EIGHTHS + 1] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};

/* Keeps the range finite, since exact numbers may be far beyond any double. */
static double bounded(double amount)
{
    return fmax(fmin(amount, DBL_MAX / 4), -DBL_MAX / 4);
}

void chart_include(struct chart *chart, double amount)
{
    chart->low = fmin(chart->low, bounded(amount));
    chart->high = fmax(chart->high, bounded(amount));
}

static void repeat(const char *text, size_t count, struct buffer *out)
{
    while (count--)
        buffer_string(out, text);
}

void chart_append_bar(struct chart chart, double amount, size_t width, struct buffer *out)
{
    if (amount == 0)
        return;
    double range = chart.high - chart.low;
    size_t axis = (size_t)ceil(-chart.low / range * (double)width);
    double length = fabs(bounded(amount)) / range * (double)width;
    if (amount < 0) {
        /* Few fonts have the narrow blocks that would end a bar on its left. */
        size_t columns = size_min(size_max((size_t)lround(length), 1), axis);
        repeat(" ", axis - columns, out);
        repeat(blocks[EIGHTHS], columns, out);
        return;
    }
    size_t eighths = size_max((size_t)lround(length * EIGHTHS), 1);
    repeat(" ", axis, out);
    repeat(blocks[EIGHTHS], eighths / EIGHTHS, out);
    buffer_string(out, blocks[eighths % EIGHTHS]);
}
