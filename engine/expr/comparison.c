/* Running comparisons; comparison_choice.c picks among them. */
#include "engine/expr/comparison.h"

#include "engine/value/compare.h"
#include "engine/value/decimal.h"
#include "engine/value/number.h"

#define GROUP_DIGITS 3

static inline struct value verdict(int order, const struct work *work)
{
    unsigned outcome = (unsigned)((order > 0) + (order >= 0));
    return value_bool((work->node->detail >> outcome) & 1);
}

/* Also for booleans. Both sides are scaled in 128 bits, so that unequal scales need no branch. */
ALWAYS_INLINE int numbers_compare(struct value left, struct value right)
{
    if (UNLIKELY(left.kind == KIND_BIG || right.kind == KIND_BIG || left.scale >= DECIMAL_POWERS ||
                 right.scale >= DECIMAL_POWERS))
        return decimal_compare(left, right);
    int128 first = (int128)left.units * decimal_powers[right.scale];
    int128 second = (int128)right.units * decimal_powers[left.scale];
    return (first > second) - (first < second);
}

ALWAYS_INLINE struct value compare_numbers(const struct value *operands, const struct work *work)
{
    return verdict(numbers_compare(operands[0], operands[1]), work);
}
BATCH_OF(compare_numbers, 2, 2)

/* A constant at each scale that a cell may have: units below `low` are less than it, and units
 * above `high` are greater. They differ by one where the constant lies between two such units. */
struct thresholds {
    unsigned scales; /* at which the constant fits in 64 bits */
    int64_t low[DECIMAL_POWERS];
    int64_t high[DECIMAL_POWERS];
};

static bool prepare_thresholds(struct graph *graph, struct node *node)
{
    const struct node *right = node->operands[1];
    if (!node_is_constant(right) || right->constant.kind != KIND_NUMBER)
        return true;
    struct thresholds *table = arena_zeroed(&graph->arena, 1, sizeof *table);
    for (; table && table->scales < DECIMAL_POWERS; table->scales++) {
        int scale = (int)table->scales;
        struct value low = decimal_round(right->constant, scale, ROUND_CEILING, &graph->arena);
        struct value high = decimal_round(right->constant, scale, ROUND_FLOOR, &graph->arena);
        if (low.kind != KIND_NUMBER || high.kind != KIND_NUMBER)
            break;
        table->low[scale] = low.units;
        table->high[scale] = high.units;
    }
    node->data = table;
    return table;
}

/* False, having done nothing of use, unless the cells are all small numbers or missing. */
static bool compare_by_thresholds(const struct work *work)
{
    const struct thresholds *table = work->node->data;
    unsigned kinds = work->in[0]->kinds;
    if (!table || (kinds & ~(KIND_BIT(KIND_NUMBER) | KIND_BIT(KIND_MISSING))))
        return false;
    const struct value *cells = work->in[0]->cells;
    struct value *results = work->out->cells;
    unsigned orders = work->node->detail;
    unsigned scales = table->scales;
    for (size_t i = 0, count = work->count; i < count; i++) {
        unsigned scale = cells[i].scale;
        if (UNLIKELY(scale >= scales))
            return false;
        int64_t units = cells[i].units;
        unsigned outcome = (units >= table->low[scale]) + (units > table->high[scale]);
        results[i] = truth_or_missing((orders >> outcome) & 1, cells[i].kind != KIND_MISSING);
    }
    work->out->kinds = KIND_BIT(KIND_BOOL) | (kinds & KIND_BIT(KIND_MISSING));
    return true;
}

/* False unless each row has two small numbers of one scale, as typed files do. */
static bool compare_units(const struct work *work)
{
    const struct value *left = work->in[0]->cells;
    const struct value *right = work->in[1]->cells;
    struct value *results = work->out->cells;
    unsigned orders = work->node->detail;
    if ((work->in[0]->kinds | work->in[1]->kinds) != KIND_BIT(KIND_NUMBER))
        return false;
    for (size_t i = 0, count = work->count; i < count; i++) {
        if (UNLIKELY(left[i].scale != right[i].scale))
            return false;
        unsigned outcome = (left[i].units >= right[i].units) + (left[i].units > right[i].units);
        results[i] = value_bool((orders >> outcome) & 1);
    }
    work->out->kinds = KIND_BIT(KIND_BOOL);
    return true;
}

static void run_compare_numbers(const struct work *work)
{
    if (!compare_units(work) && !compare_by_thresholds(work))
        compare_numbers_batch(work);
}

int times_compare_loosely(struct value left, struct value right)
{
    if (left.scale != TIME_DAY && right.scale != TIME_DAY)
        return time_compare(left, right);
    int64_t gap = left.units - right.units;
    int is_after = right.scale == TIME_DAY ? gap >= TIME_DAY_SECONDS : gap > 0;
    int is_before = left.scale == TIME_DAY ? gap <= -TIME_DAY_SECONDS : gap < 0;
    return is_after - is_before;
}

static inline struct value compare_times(const struct value *operands, const struct work *work)
{
    return verdict(times_compare_loosely(operands[0], operands[1]), work);
}
BATCH_OF(compare_times, 2, 2)

static inline struct value compare_texts(const struct value *operands, const struct work *work)
{
    return verdict(span_compare(value_span(operands[0]), value_span(operands[1])), work);
}
BATCH_OF(compare_texts, 2, 2)

static uint64_t low_bytes_mask(size_t count)
{
    return count >= sizeof(uint64_t) ? UINT64_MAX : ((uint64_t)1 << 8 * count) - 1;
}

/* Equality with a constant of at most two words, without a branch. */
static void match_short_text(const struct work *work, struct value wanted)
{
    size_t word = sizeof(uint64_t);
    uint64_t low_mask = low_bytes_mask(wanted.length);
    uint64_t high_mask = low_bytes_mask(wanted.length - size_min(wanted.length, word));
    uint64_t low = load64(wanted.text);
    uint64_t high = load64(wanted.text + word);
    uint64_t is_negated = work->node->detail == ORDER_UNEQUAL;
    const struct value *cells = work->in[0]->cells;
    struct value *results = work->out->cells;
    for (size_t i = 0, count = work->count; i < count; i++) {
        bool is_present = cells[i].kind == KIND_TEXT;
        const char *text = is_present ? cells[i].text : wanted.text;
        uint64_t difference = ((load64(text) ^ low) & low_mask) |
                              ((load64(text + word) ^ high) & high_mask) |
                              (cells[i].length ^ wanted.length);
        uint64_t matches = (difference == 0) ^ is_negated;
        results[i] = truth_or_missing(matches, is_present);
    }
    work->out->kinds = KIND_BIT(KIND_BOOL) | (work->in[0]->kinds & KIND_BIT(KIND_MISSING));
}

static void run_compare_texts(const struct work *work)
{
    const struct node *right = work->node->operands[1];
    if (orders_ask_equality(work->node->detail) && node_is_constant(right) &&
        right->constant.kind == KIND_TEXT && right->constant.length <= 2 * sizeof(uint64_t) &&
        !(work->in[0]->kinds & KIND_BIT(KIND_ERROR)))
        match_short_text(work, right->constant);
    else
        compare_texts_batch(work);
}

static bool is_marker(struct value value)
{
    return value.kind == KIND_TEXT && text_is_marker(value_span(value));
}

/* The value as a time if it is one or an ISO date, else as it is. */
static struct value dated(struct value value, const struct work *work)
{
    struct value time;
    if (!ordered_time(value, &time))
        return value;
    return time_from_value(time, work->settings->calendar, work->arena);
}

/* Orders two values as min does: a number below, at or above zero; missing where a marker meets a
 * number or a date; an error where other text meets a number. */
static struct value cells_order(struct value left, struct value right, bool by_day,
                                const struct work *work)
{
    if (value_is_number(left) && value_is_number(right))
        return value_number(numbers_compare(left, right), 0);
    if (value_is_number(left) || value_is_number(right)) {
        struct value other = value_is_number(left) ? right : left;
        if (is_marker(other))
            return value_missing();
        return value_error(other, "cannot be ordered with a number",
                           "use text(x) to compare as text", work->arena);
    }
    struct value first = dated(left, work);
    struct value second = dated(right, work);
    if (first.kind == KIND_TIME && second.kind == KIND_TIME)
        return value_number((by_day ? times_compare_loosely : time_compare)(first, second), 0);
    if ((first.kind == KIND_TIME && is_marker(right)) ||
        (second.kind == KIND_TIME && is_marker(left)))
        return value_missing();
    return value_number(ordered_compare(left, right), 0);
}

ALWAYS_INLINE struct value compare_cells(const struct value *operands, const struct work *work)
{
    if (operands[0].kind == KIND_NUMBER && operands[1].kind == KIND_NUMBER)
        return compare_numbers(operands, work);
    struct value order = cells_order(operands[0], operands[1], true, work);
    return order.kind == KIND_NUMBER ? verdict((int)order.units, work) : order;
}
BATCH_OF(compare_cells, 2, 2)

static bool has_only_numbers(const struct work *work)
{
    return !((work->in[0]->kinds | work->in[1]->kinds) &
             ~(KIND_BIT(KIND_NUMBER) | KIND_BIT(KIND_MISSING)));
}

static void run_compare_cells(const struct work *work)
{
    if (has_only_numbers(work))
        run_compare_numbers(work);
    else if (!compare_by_thresholds(work))
        compare_cells_batch(work);
}

static struct value equate_cells(const struct value *operands, const struct work *work)
{
    return verdict(!cells_equal(operands[0], operands[1], work->arena), work);
}
BATCH_OF(equate_cells, 2, 2)

/* Three decimals may be a group of digits: 1.234 is another number in a column with decimal commas,
 * and yet the same text. */
static inline bool is_same_in_any_notation(const struct value *number)
{
    return (number->kind == KIND_NUMBER) & (number->scale != GROUP_DIGITS);
}

/* Where the cells are numbers, unequal ones settle most rows at vector speed. */
static void run_equate_cells(const struct work *work)
{
    const struct value *left = work->in[0]->cells;
    const struct value *right = work->in[1]->cells;
    size_t count = work->count;
    if (has_only_numbers(work)) {
        run_compare_numbers(work);
        return;
    }
    struct value sample = count ? number_from_value(*right, work->arena) : value_missing();
    if (!is_same_in_any_notation(&sample)) {
        equate_cells_batch(work);
        return;
    }
    struct value *results = work->out->cells;
    struct value numbers[BATCH_ROWS];
    number_from_values(left, count, results, work->arena);
    number_from_values(right, count, numbers, work->arena);
    struct value unequal = verdict(1, work);
    work->out->kinds = KIND_BIT(KIND_BOOL);
    for (size_t i = 0; i < count; i++) {
        if (LIKELY(is_same_in_any_notation(&results[i]) && is_same_in_any_notation(&numbers[i]) &&
                   numbers_compare(results[i], numbers[i]))) {
            results[i] = copy_by_words(&unequal);
            continue;
        }
        results[i] = equate_cells_strictly((struct value[]){left[i], right[i]}, work);
        work->out->kinds |= KIND_BIT(results[i].kind);
    }
}

#define COMPARISON(title, loop, conversion) \
    {.name = (title),                       \
     .run = (loop),                         \
     .arity = 2,                            \
     .takes = {conversion, conversion},     \
     .gives = TYPE_TRUTH,                   \
     .prepare = prepare_thresholds}

const struct operation operation_compare_numbers =
    COMPARISON("compare numbers", run_compare_numbers, AS_NUMBER);
const struct operation operation_compare_truths =
    COMPARISON("compare truths", compare_numbers_batch, AS_TRUTH);
const struct operation operation_compare_times =
    COMPARISON("compare times", compare_times_batch, AS_TIME);
const struct operation operation_compare_texts =
    COMPARISON("compare texts", run_compare_texts, AS_IS);
const struct operation operation_compare_cells =
    COMPARISON("compare cells", run_compare_cells, AS_ORDERED);
const struct operation operation_equate_cells =
    COMPARISON("equate cells", run_equate_cells, AS_NORMAL);

/* least() and greatest(), which pass over what is missing, as min and max do. */
static struct value extreme_of_any(struct value left, struct value right, const struct work *work)
{
    if (!left.kind || !right.kind)
        return left.kind ? left : right;
    struct value order = cells_order(left, right, false, work);
    if (order.kind == KIND_ERROR)
        return order;
    if (!order.kind)
        return is_marker(left) ? right : left;
    if (!order.units)
        return value_is_number(left) && decimal_precedence(right) > decimal_precedence(left) ? right
                                                                                             : left;
    return verdict((int)order.units, work).units ? left : right;
}

ALWAYS_INLINE struct value extreme(const struct value *operands, const struct work *work)
{
    if (UNLIKELY(operands[0].kind != KIND_NUMBER || operands[0].shape != operands[1].shape))
        return extreme_of_any(operands[0], operands[1], work);
    bool is_first = (operands[0].units < operands[1].units) == (work->node->detail == ORDER_LESS);
    return (struct value){.units = is_first ? operands[0].units : operands[1].units,
                          .shape = operands[0].shape};
}
BATCH_OF(extreme, 2, 0)

static struct node *build_extreme(struct graph *graph, const struct operation *operation,
                                  struct node *const *operands)
{
    bool has_text = false;
    for (size_t i = 0; i < 2; i++)
        has_text |= operands[i]->type == TYPE_TEXT && !node_is_constant(operands[i]);
    bool has_time = operands[0]->type == TYPE_TIME || operands[1]->type == TYPE_TIME;
    enum conversion conversion = has_text ? AS_TEXT : has_time ? AS_TIME : AS_ORDERED;
    struct node *converted[MOST_OPERANDS] = {graph_convert(graph, operands[0], conversion),
                                             graph_convert(graph, operands[1], conversion)};
    struct node draft;
    if (!graph_draft(graph, operation, operation->detail, converted, &draft))
        return nullptr;
    draft.type = has_text ? TYPE_TEXT : has_time ? TYPE_TIME : TYPE_CELL;
    return graph_intern(graph, draft);
}

const struct operation order_functions[] = {
    {"least", "least(x, y, ...)", extreme_batch, 2, .detail = ORDER_LESS, .is_chain = true,
     .build = build_extreme},
    {"greatest", "greatest(x, y, ...)", extreme_batch, 2, .detail = ORDER_GREATER, .is_chain = true,
     .build = build_extreme},
    {},
};
