/* Functions on dates and times. */
#include <stdlib.h>
#include <strings.h>

#include "engine/base/error.h"
#include "engine/expr/graph.h"
#include "engine/expr/lexer.h"
#include "engine/value/civil.h"

enum {
    MINUTE_SECONDS = 60,
    YEAR_MONTHS = 12,
    FIRST_MONDAY = 4, /* days after the start of 1970 */
    WIDEST_BUCKET = 1'000'000'000,
};

/* The node's detail is its enum time_unit. */
static inline struct value period(const struct value *operands, const struct work *work)
{
    return time_truncate(operands[0], (enum time_unit)work->node->detail);
}
BATCH_OF(period, 1, 1)

static struct value from_unix(const struct value *operands, const struct work *work)
{
    return time_from_unix(operands[0], work->settings->calendar, work->arena);
}
BATCH_OF(from_unix, 1, 1)

/* A format as a C string. A constant one, which is usual, was copied when the node was made. */
static const char *format_of(const struct value *operands, const struct work *work)
{
    return work->node->data ? work->node->data : arena_string(work->arena, value_span(operands[1]));
}

static bool prepare_format(struct graph *graph, struct node *node)
{
    if (!node_is_constant(node->operands[1]))
        return true;
    node->data = arena_string(&graph->arena, value_span(node->operands[1]->constant));
    return node->data;
}

static bool prepare_parse(struct graph *graph, struct node *node)
{
    if (!prepare_format(graph, node))
        return false;
    return !node->data || time_pattern_is_known(node->data) ||
           problem_at(&graph->problem, graph->place, "the format '%s' has an unknown %% directive",
                      excerpt(span_of(node->data)).text);
}

static struct value parse(const struct value *operands, const struct work *work)
{
    const char *format = format_of(operands, work);
    if (!format || operands[0].kind == KIND_ALL)
        return value_missing();
    return time_from_format(operands[0], format, work->settings->calendar, work->arena);
}
BATCH_OF(parse, 2, 2)

static struct value print(const struct value *operands, const struct work *work)
{
    const char *format = format_of(operands, work);
    if (!format)
        return value_missing();
    work->scratch->size = 0;
    time_format_as(operands[0], format, work->settings->calendar, work->scratch);
    return work_scratch_text(work);
}
BATCH_OF(print, 2, 2)

static const struct operation operation_parse_time = {.name = "parse by format",
                                                      .run = parse_batch,
                                                      .arity = 2,
                                                      .takes = {AS_FORMATTED, AS_TEXT},
                                                      .gives = TYPE_TIME,
                                                      .prepare = prepare_parse};

static struct node *build_parse_time(struct graph *graph, const struct operation *,
                                     struct node *const *operands)
{
    if (operands[1]->type == TYPE_NULL)
        return graph_convert(graph, operands[0], AS_TIME);
    return graph_apply(graph, &operation_parse_time, operands);
}

static struct node *build_date(struct graph *graph, const struct operation *operation,
                               struct node *const *operands)
{
    struct node *time = build_parse_time(graph, operation, operands);
    return graph_unary(graph, function_find(span_of("day")), time);
}

/* So many seconds, or from TIME_MONTH up so many months. */
struct width {
    int64_t size;
    enum time_unit unit;
};

static const struct {
    const char *spellings[3];
    struct width width;
} widths[] = {
    {{"second", "sec", "s"}, {1, TIME_SECOND}},
    {{"minute", "min", "m"}, {MINUTE_SECONDS, TIME_MINUTE}},
    {{"hour", "hr", "h"}, {CIVIL_HOUR_SECONDS, TIME_HOUR}},
    {{"day", "d"}, {TIME_DAY_SECONDS, TIME_DAY}},
    {{"week", "w"}, {7 * TIME_DAY_SECONDS, TIME_WEEK}},
    {{"month", "mo"}, {1, TIME_MONTH}},
    {{"quarter", "q"}, {3, TIME_QUARTER}},
    {{"year", "y"}, {YEAR_MONTHS, TIME_YEAR}},
};

static bool names_unit(const char *text, const char *spelling)
{
    size_t size = spelling ? strlen(spelling) : 0;
    return size && !strncasecmp(text, spelling, size) &&
           (!text[size] || (size > 1 && !strcasecmp(text + size, "s")));
}

/* Reads '15 minutes', '1h', 'week' or a number of seconds. */
static bool read_width(const char *text, struct width *width)
{
    char *unit;
    int64_t count = strtoll(text, &unit, 10);
    count = unit == text && *text ? 1 : count;
    while (byte_is_space(*unit))
        unit++;
    for (size_t i = 0; count > 0 && count <= WIDEST_BUCKET && i < COUNT_OF(widths); i++) {
        for (size_t k = 0; k < COUNT_OF(widths[i].spellings); k++) {
            if (names_unit(*unit ? unit : "s", widths[i].spellings[k])) {
                *width = (struct width){count * widths[i].width.size, widths[i].width.unit};
                return true;
            }
        }
    }
    return false;
}

static bool prepare_bucket(struct graph *graph, struct node *node)
{
    const struct node *given = node->operands[1];
    struct span text = node_is_constant(given) ? value_span(given->constant) : span_of("");
    const char *copy = arena_string(&graph->arena, text);
    struct width *width = arena_alloc(&graph->arena, sizeof *width);
    if (!copy || !width)
        return false;
    if (!read_width(copy, width))
        return problem_at(&graph->problem, graph->place,
                          "the width of time_bucket() must be a constant such as '15 minutes', "
                          "'6 hours' or '2 weeks'");
    node->data = width;
    node->type = width->unit >= TIME_MONTH ? TYPE_PERIOD : TYPE_TIME;
    return true;
}

/* Buckets of months are counted from the year 0, so ten years are a decade. */
static int64_t start_of_months(int64_t seconds, int64_t size)
{
    struct civil date = civil_from_days(civil_day_of(seconds));
    int64_t month = floor_to((int64_t)date.year * YEAR_MONTHS + date.month - 1, size);
    if (month < 0)
        return INT64_MIN;
    date = (struct civil){(int)(month / YEAR_MONTHS), (unsigned)(month % YEAR_MONTHS) + 1, 1};
    return civil_to_days(date) * TIME_DAY_SECONDS;
}

static inline struct value bucket(const struct value *operands, const struct work *work)
{
    const struct width *width = work->node->data;
    int64_t origin = width->unit == TIME_WEEK ? FIRST_MONDAY * TIME_DAY_SECONDS : 0;
    int64_t start = width->unit >= TIME_MONTH
                        ? start_of_months(operands[0].units, width->size)
                        : floor_to(operands[0].units - origin, width->size) + origin;
    if (start < TIME_EARLIEST)
        return value_error(operands[0], "is in a bucket that starts before the year 0", nullptr,
                           work->arena);
    return value_time(start, 0, width->unit == TIME_WEEK ? TIME_DAY : width->unit);
}
BATCH_OF(bucket, 1, 1)

/* Databases put the width first, so either order is taken. */
static struct node *build_bucket(struct graph *graph, const struct operation *operation,
                                 struct node *const *operands)
{
    bool is_swapped = node_is_constant(operands[0]) && !node_is_constant(operands[1]);
    return graph_binary(graph, operation, operands[is_swapped], operands[!is_swapped]);
}

const struct operation time_functions[] = {
    {"year", "year(t)", period_batch, 1, {AS_TIME}, TYPE_PERIOD, .detail = TIME_YEAR},
    {"quarter", "quarter(t)", period_batch, 1, {AS_TIME}, TYPE_PERIOD, .detail = TIME_QUARTER},
    {"month", "month(t)", period_batch, 1, {AS_TIME}, TYPE_PERIOD, .detail = TIME_MONTH},
    {"week", "week(t)", period_batch, 1, {AS_TIME}, TYPE_PERIOD, .detail = TIME_WEEK},
    {"day", "day(t)", period_batch, 1, {AS_TIME}, TYPE_TIME, .detail = TIME_DAY},
    {"hour", "hour(t)", period_batch, 1, {AS_TIME}, TYPE_TIME, .detail = TIME_HOUR},
    {"minute", "minute(t)", period_batch, 1, {AS_TIME}, TYPE_TIME, .detail = TIME_MINUTE},
    {"date", "date(x [, format])", .arity = 2, .fallback = "", .build = build_date},
    {"parse_time", "parse_time(x [, format])", .arity = 2, .fallback = "",
     .build = build_parse_time},
    {"from_unix", "from_unix(seconds)", from_unix_batch, 1, {AS_NUMBER}, .gives = TYPE_TIME},
    {"strftime",
     "strftime(t, format)",
     print_batch,
     2,
     {AS_TIME, AS_TEXT},
     .prepare = prepare_format},
    {"time_bucket",
     "time_bucket(t, width)",
     bucket_batch,
     2,
     {AS_TIME, AS_TEXT},
     .prepare = prepare_bucket,
     .build = build_bucket},
    {},
};
