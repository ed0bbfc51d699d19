/* Numbers, dates and text. Each line of the input is a cell, and the first also a date format. The
 * kernels must agree with the slow lane, and whatever is read must print and read back. */
#include <stdlib.h>

#include "engine/base/cpu.h"
#include "engine/base/error.h"
#include "engine/value/compare.h"
#include "engine/value/decimal.h"
#include "engine/value/number.h"
#include "engine/value/text.h"
#include "engine/value/time_scan.h"

enum {
    MOST_CELLS = 80,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void require_same(struct value left, struct value right)
{
    require(left.shape == right.shape);
    require(!value_is_number(left) || !decimal_compare(left, right));
    require(left.kind != KIND_TIME || left.units == right.units);
}

static void check_kernels(const struct value *cells, size_t count, struct arena *arena)
{
    static const char *const targets[] = {"portable", "avx2", "neon"};
    struct value results[MOST_CELLS];
    for (size_t target = 0; target < COUNT_OF(targets); target++) {
        cpu_choose(targets[target]);
        number_from_values(cells, count, results, arena);
        for (size_t i = 0; i < count; i++)
            require_same(results[i], number_from_value(cells[i], arena));
        ordered_from_values(cells, count, results, arena);
        for (size_t i = 0; i < count; i++)
            require_same(results[i], ordered_from_value(cells[i], arena));
    }
}

static void check_number(struct value cell, struct arena *arena)
{
    struct value number = number_from_accounting(cell, arena);
    struct value plain = number_from_value(cell, arena);
    if (value_is_number(plain))
        require_same(number, plain);
    struct value text = value_to_text(number, arena);
    if (value_is_number(number) && text.length <= DECIMAL_MAX_DIGITS) {
        text.flags = NOTATION_POINT;
        require_same(number_from_value(text, arena), number);
    }
    number_notation_shown(value_span(cell));
}

static void check_time(struct value cell, const char *format, struct arena *arena)
{
    struct value fast;
    struct value slow;
    if (scan_iso(value_span(cell), &fast)) {
        require(time_read_written(value_span(cell), &slow) == READING_TIME);
        require_same(fast, slow);
    }
    time_from_format(cell, format, nullptr, arena);
    struct value time = time_from_value(cell, nullptr, arena);
    if (time.kind != KIND_TIME || time.units < TIME_EARLIEST || time.units > TIME_LATEST)
        return;
    require_same(time_from_value(value_to_text(time, arena), nullptr, arena), time);
    struct buffer text = {};
    time_format_as(time, format, nullptr, &text);
    buffer_release(&text);
}

static void check_text(struct value cell, struct arena *arena)
{
    struct value normal = text_normalize(text_upper(text_lower(cell, arena), arena), arena);
    require(span_equal(value_span(normal), value_span(text_normalize(normal, arena))));
    require(text_prefix_size(value_span(cell), text_length(value_span(cell))) == cell.length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error_clear();
    struct arena arena = {};
    struct value cells[MOST_CELLS];
    size_t count = 0;
    const char *at = arena_string(&arena, (struct span){(const char *)data, size});
    for (const char *end = at + size; at < end && count < MOST_CELLS; count++) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        cells[count] = value_text(at, (size_t)((stop ? stop : end) - at));
        cells[count].flags = size % 4;
        at += cells[count].length + 1;
    }
    check_kernels(cells, count, &arena);
    for (size_t i = 0; i < count; i++) {
        check_number(cells[i], &arena);
        check_time(cells[i], arena_string(&arena, value_span(cells[0])), &arena);
        check_text(cells[i], &arena);
    }
    arena_release(&arena);
    return 0;
}
