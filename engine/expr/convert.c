/* Conversions. Each is a node of its own, so a column is parsed once however often it is used, and
 * each hands on its input without a copy where the kinds show that there is nothing to do. */
#include <strings.h>

#include "engine/expr/graph.h"
#include "engine/value/compare.h"
#include "engine/value/number.h"
#include "engine/value/numeral.h"
#include "engine/value/text.h"

#define NUMBER_KINDS (KIND_BIT(KIND_NUMBER) | KIND_BIT(KIND_BIG))
#define SPREADING_KINDS (KIND_BIT(KIND_MISSING) | KIND_BIT(KIND_ERROR))

/* How many arguments of a coalesce() are converted one by one. */
#define COALESCE_DEPTH 32

static bool hand_on(const struct work *work, const struct vector *vector, unsigned ready_kinds)
{
    if (vector->kinds & ~(ready_kinds | SPREADING_KINDS))
        return false;
    *work->out = *vector;
    return true;
}

static struct value to_number(const struct value *operands, const struct work *work)
{
    struct value value = operands[0];
    if (value.kind == KIND_ALL)
        return value_missing();
    if (value.kind == KIND_BOOL)
        return value_number(value.units, 0);
    if (value.kind == KIND_TIME && value.scale == TIME_YEAR)
        value = value_to_text(value, work->arena);
    return number_from_value(value, work->arena);
}
BATCH_OF(to_number, 1, 1)

static void run_to_number(const struct work *work)
{
    const struct vector *in = work->in[0];
    if (hand_on(work, in, NUMBER_KINDS))
        return;
    if (in->kinds & (KIND_BIT(KIND_ALL) | KIND_BIT(KIND_BOOL) | KIND_BIT(KIND_TIME)))
        to_number_batch(work);
    else
        work->out->kinds =
            number_from_values(in->cells, work->count, work->out->cells, work->arena);
}

static struct value to_time(const struct value *operands, const struct work *work)
{
    if (operands[0].kind == KIND_ALL)
        return value_missing();
    return time_from_value(operands[0], work->settings->calendar, work->arena);
}
BATCH_OF(to_time, 1, 1)

static void run_to_time(const struct work *work)
{
    const struct vector *in = work->in[0];
    if (in->kinds & KIND_BIT(KIND_ALL))
        to_time_batch(work);
    else
        work->out->kinds = time_from_values(in->cells, work->count, work->out->cells,
                                            work->settings->calendar, work->arena);
}

static struct value to_truth(const struct value *operands, const struct work *work)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "f", "t", "n", "y"};
    if (operands[0].kind == KIND_BOOL)
        return operands[0];
    struct span text = value_span(value_to_text(operands[0], work->arena));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strlen(words[i]) == text.size && !strncasecmp(words[i], text.data, text.size))
            return value_bool(i % 2);
    if (operands[0].kind == KIND_ALL || !text.size || text_is_marker(text))
        return value_missing();
    return value_error(operands[0], "is not true or false", "compare it with something",
                       work->arena);
}
BATCH_OF(to_truth, 1, 1)

static void run_to_truth(const struct work *work)
{
    if (!hand_on(work, work->in[0], KIND_BIT(KIND_BOOL)))
        to_truth_batch(work);
}

static struct value normalize(const struct value *operands, const struct work *work)
{
    struct value value = operands[0];
    if (value.kind != KIND_TEXT || text_is_surely_normal(value_span(value)))
        return value;
    return text_normalize(value, work->arena);
}
LAZY_BATCH_OF(normalize, 1)

static bool needs_normalizing(const struct vector *vector)
{
    return !vector->is_ascii && (vector->kinds & KIND_BIT(KIND_TEXT));
}

static void run_normalize(const struct work *work)
{
    if (needs_normalizing(work->in[0]))
        normalize_batch(work);
    else
        *work->out = *work->in[0];
}

/* A time that is still in UTC is shown on the clock of --tz. */
static struct value format(const struct value *operands, const struct work *work)
{
    struct value value = operands[0];
    if (value.kind == KIND_TIME && (value.flags & VALUE_INSTANT))
        value = to_time(operands, work);
    return value_to_text(value, work->arena);
}
BATCH_OF(format, 1, 1)

static void run_format(const struct work *work)
{
    if (!hand_on(work, work->in[0], KIND_BIT(KIND_TEXT)))
        format_batch(work);
}

/* The second operand is the first as a number, where the program has that anyway. */
static struct value order_beside_number(const struct value *operands, const struct work *work)
{
    if (LIKELY(value_is_number(operands[1])) && LIKELY(operands[0].kind == KIND_TEXT))
        return operands[1];
    return ordered_from_value(operands[0], work->arena);
}
LAZY_BATCH_OF(order_beside_number, 2)

static struct value order_key(const struct value *operands, const struct work *work)
{
    if (operands[0].kind == KIND_ALL)
        return value_missing();
    return ordered_from_value(operands[0], work->arena);
}
BATCH_OF(order_key, 1, 1)

static void run_to_ordered(const struct work *work)
{
    const struct vector *in = work->in[0];
    const struct vector *numbers = work->in[1];
    struct vector *out = work->out;
    if (hand_on(work, in, NUMBER_KINDS | KIND_BIT(KIND_TIME)))
        return;
    if (in->kinds & KIND_BIT(KIND_ALL))
        order_key_batch(work);
    else if (!numbers)
        out->kinds = ordered_from_values(in->cells, work->count, out->cells, work->arena);
    else if (!(numbers->kinds & ~NUMBER_KINDS) &&
             !(in->kinds & ~KIND_BIT(KIND_TEXT) & ~SPREADING_KINDS))
        *out = *numbers;
    else
        order_beside_number_batch(work);

    if (!work->settings->raw && needs_normalizing(out)) {
        struct work again = *work;
        again.in[0] = out;
        normalize_batch(&again);
    }
}

/* A time that the wall clock skips has too many nanoseconds to print, so they follow as digits. */
static struct value sortable_time(struct value time, const struct work *work)
{
    time = time_for_ordering(time, work->settings->calendar);
    if (time.length < TIME_NANOSECONDS)
        return value_time(time.units, time.length, TIME_SECOND);
    char last[TIME_TEXT_MAX];
    *time_print(value_time(time.units, TIME_NANOSECONDS - 1, TIME_SECOND), last) = '\0';
    const char *text = arena_printf(work->arena, "%s%u", last, (unsigned)time.length);
    return value_text(text, text ? strlen(text) : 0);
}

/* Text that is no number or time keeps its place in the order of keys. With `detail`, a marker is
 * missing. */
static struct value to_sortable(const struct value *operands, const struct work *work)
{
    struct value cell = operands[0];
    if (cell.kind != KIND_TEXT)
        return cell;
    if (work->node->detail && text_is_marker(value_span(cell)))
        return value_missing();
    struct value time;
    if (ordered_time(cell, &time))
        return sortable_time(time, work);
    struct value number = number_if_written(cell, work->arena);
    return value_is_number(number) ? number : cell;
}
BATCH_OF(to_sortable, 1, 1)

static void run_to_sortable(const struct work *work)
{
    if (!hand_on(work, work->in[0], ~KIND_BIT(KIND_TEXT)))
        to_sortable_batch(work);
}

const struct operation operation_to_sortable = {
    .name = "to sortable", .run = run_to_sortable, .arity = 1};
const struct operation operation_to_number = {
    .name = "to number", .run = run_to_number, .arity = 1, .gives = TYPE_NUMBER};
const struct operation operation_to_time = {
    .name = "to time", .run = run_to_time, .arity = 1, .gives = TYPE_TIME};
const struct operation operation_to_truth = {
    .name = "to truth", .run = run_to_truth, .arity = 1, .gives = TYPE_TRUTH};
const struct operation operation_to_ordered = {
    .name = "to ordered", .run = run_to_ordered, .arity = 1};
const struct operation operation_normalize = {
    .name = "normalize", .run = run_normalize, .arity = 1};
const struct operation operation_format = {.name = "format", .run = run_format, .arity = 1};

/* Converting before choosing makes coalesce(x, 0) replace a marker where a number is needed. */
static struct node *convert_choices(struct graph *graph, struct node *node,
                                    const struct operation *conversion, size_t depth)
{
    if (node->operation != &operation_coalesce || node->is_kept || !depth)
        return graph_unary(graph, conversion, node);
    struct node *earlier = convert_choices(graph, node->operands[0], conversion, depth - 1);
    struct node *last = graph_unary(graph, conversion, node->operands[1]);
    return graph_unary(graph, conversion, graph_binary(graph, &operation_coalesce, earlier, last));
}

/* In SQL, hour(t) and its like are numbers; here only a year reads as one. */
static struct node *convert_to_number(struct graph *graph, struct node *node)
{
    enum type type = node->operation->gives;
    if ((type == TYPE_TIME || type == TYPE_PERIOD) && node->detail != TIME_YEAR)
        return problem_at(&graph->problem, graph->place,
                          "a date or a label such as 2026-01 is not a number; for a part of it, "
                          "use strftime(t, '%%m') or the like");
    return convert_choices(graph, node, &operation_to_number, COALESCE_DEPTH);
}

/* An ISO date in the query is read as one even where --date-format describes the cells. */
static struct node *convert_to_time(struct graph *graph, struct node *node)
{
    struct value time;
    if (node_is_constant(node) && node->constant.kind == KIND_TEXT &&
        time_from_iso(value_span(node->constant), &time))
        return graph_unary(graph, &operation_to_time, graph_constant(graph, time, TYPE_TIME));
    return convert_choices(graph, node, &operation_to_time, COALESCE_DEPTH);
}

struct node *graph_convert(struct graph *graph, struct node *node, enum conversion conversion)
{
    if (!node)
        return nullptr;
    switch (conversion) {
    case AS_IS:
        break;
    case AS_NUMBER:
        return convert_to_number(graph, node);
    case AS_TIME:
        return convert_to_time(graph, node);
    case AS_TRUTH:
        return graph_unary(graph, &operation_to_truth, node);
    case AS_ORDERED:
        if (node->type == TYPE_TEXT)
            return graph_convert(graph, node, AS_NORMAL);
        return graph_unary(graph, &operation_to_ordered, node);
    case AS_NORMAL:
        return graph->settings.raw ? node : graph_unary(graph, &operation_normalize, node);
    case AS_FORMATTED:
        return graph_unary(graph, &operation_format, node);
    case AS_TEXT:
        return graph_convert(graph, graph_convert(graph, node, AS_FORMATTED), AS_NORMAL);
    }
    return node;
}
