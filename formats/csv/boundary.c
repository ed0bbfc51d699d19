#include "formats/csv/boundary.h"

#include "formats/csv/scan.h"

/* Cells with line ends to step back over, before walking forward from a known start instead. Each
 * step may look far back, so without a bound a contrived record would take quadratic time. */
#define BACKWARD_STEPS 32

/* The first quote of the last odd run, or null. */
static const char *last_odd_run(const struct dialect *dialect, const char *text, const char *end)
{
    if (dialect->quotes != QUOTES_SPAN)
        return nullptr;
    for (;;) {
        size_t size = KERNEL_PICK(csv_drop_even_quotes)(span_between(text, end), dialect->quote);
        size_t reach = size_min(size, QUOTE_REACH);
        const char *last = memrchr(text + size - reach, dialect->quote, reach);
        if (!last)
            return nullptr;
        end = last;
        while (end > text && end[-1] == dialect->quote)
            end--;
        if ((last - end) % 2 == 0)
            return end;
    }
}

static struct quote_effect one_after_other(struct quote_effect first, struct quote_effect second)
{
    return (struct quote_effect){{second.from[first.from[0]], second.from[first.from[1]]}};
}

static bool depends_on_start(struct quote_effect effect)
{
    return effect.from[0] != effect.from[1];
}

static struct quote_effect effect_without_comments(const struct dialect *dialect, const char *text,
                                                   const char *end)
{
    struct quote_effect effect = NO_QUOTE_EFFECT;
    while (depends_on_start(effect) && (end = last_odd_run(dialect, text, end))) {
        struct quote_effect run = {{dialect_starts_cell(dialect, text, end), false}};
        effect = one_after_other(run, effect);
    }
    return effect;
}

struct quote_effect boundary_effect(const struct dialect *dialect, const char *text,
                                    const char *end)
{
    if (!dialect->comment.size)
        return effect_without_comments(dialect, text, end);
    struct quote_effect effect = NO_QUOTE_EFFECT;
    const char *run;
    while (depends_on_start(effect) && (run = last_odd_run(dialect, text, end))) {
        const char *line = line_start(text, run);
        struct quote_effect step = effect_without_comments(dialect, line, end);
        if (dialect_is_comment(dialect, span_between(line, end)))
            step.from[0] = false;
        effect = one_after_other(step, effect);
        end = line;
    }
    return effect;
}

const char *boundary_record_end(const struct dialect *dialect, const char *text, const char *end)
{
    bool inside = false;
    for (;;) {
        const char *stop = line_end(text, end);
        inside = boundary_effect(dialect, text, stop).from[inside];
        if (!inside || stop == end)
            return stop;
        text = stop + 1;
    }
}

const char *boundary_record_start(const struct dialect *dialect, const char *text, const char *line)
{
    for (int step = 0; step < BACKWARD_STEPS; step++) {
        if (!boundary_effect(dialect, text, line).from[0])
            return line;
        line = line_start(text, last_odd_run(dialect, text, line));
    }
    for (;;) {
        const char *end = boundary_record_end(dialect, text, line);
        if (end == line)
            return text;
        text = line_after(end, line);
    }
}

const char *boundary_record_before(const struct dialect *dialect, const char *text,
                                   const char *record)
{
    const char *line = line_before(text, record);
    return last_odd_run(dialect, line, record) ? boundary_record_start(dialect, text, line) : line;
}
