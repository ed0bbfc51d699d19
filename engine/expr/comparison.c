#include "engine/expr/comparison.h"

#include <ctype.h>

#include "engine/value/compare.h"
#include "engine/value/decimal.h"
#include "engine/value/number.h"
#include "engine/value/text.h"

#define YEAR_DIGITS 4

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
    bool is_negated = work->node->detail == ORDER_UNEQUAL;
    const struct value *cells = work->in[0]->cells;
    struct value *results = work->out->cells;
    for (size_t i = 0, count = work->count; i < count; i++) {
        uint64_t present = -(uint64_t)(cells[i].kind == KIND_TEXT);
        const char *choices[] = {wanted.text, cells[i].text};
        const char *text = choices[present & 1];
        uint64_t difference = ((load64(text) ^ low) & low_mask) |
                              ((load64(text + word) ^ high) & high_mask) |
                              (cells[i].length ^ wanted.length);
        results[i].units = (int64_t)(((difference == 0) ^ is_negated) & present);
        results[i].shape = value_bool(true).shape & present;
    }
    work->out->kinds = KIND_BIT(KIND_BOOL) | (work->in[0]->kinds & KIND_BIT(KIND_MISSING));
}

static bool is_equality(unsigned orders)
{
    return orders == ORDER_EQUAL || orders == ORDER_UNEQUAL;
}

static void run_compare_texts(const struct work *work)
{
    const struct node *right = work->node->operands[1];
    if (is_equality(work->node->detail) && node_is_constant(right) &&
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
    return value_number(ordered_compare_loosely(left, right), 0);
}

ALWAYS_INLINE struct value compare_cells(const struct value *operands, const struct work *work)
{
    if (operands[0].kind == KIND_NUMBER && operands[1].kind == KIND_NUMBER)
        return compare_numbers(operands, work);
    struct value order = cells_order(operands[0], operands[1], true, work);
    return order.kind == KIND_NUMBER ? verdict((int)order.units, work) : order;
}
BATCH_OF(compare_cells, 2, 2)

static struct value equate_cells(const struct value *operands, const struct work *work)
{
    return verdict(!cells_equal(operands[0], operands[1], work->arena), work);
}
BATCH_OF(equate_cells, 2, 2)

#define COMPARISON(title, loop, conversion)                                            \
    {                                                                                  \
        .name = (title), .run = (loop), .arity = 2, .takes = {conversion, conversion}, \
        .gives = TYPE_TRUTH                                                            \
    }

const struct operation operation_compare_numbers =
    COMPARISON("compare numbers", compare_numbers_batch, AS_NUMBER);
const struct operation operation_compare_truths =
    COMPARISON("compare truths", compare_numbers_batch, AS_TRUTH);
const struct operation operation_compare_times =
    COMPARISON("compare times", compare_times_batch, AS_TIME);
const struct operation operation_compare_texts =
    COMPARISON("compare texts", run_compare_texts, AS_IS);
const struct operation operation_compare_cells =
    COMPARISON("compare cells", compare_cells_batch, AS_ORDERED);
const struct operation operation_equate_cells =
    COMPARISON("equate cells", equate_cells_batch, AS_NORMAL);

static bool is_text_constant(const struct node *node)
{
    return node_is_constant(node) && node->constant.kind == KIND_TEXT;
}

static bool is_iso_constant(const struct node *node)
{
    struct value time;
    return is_text_constant(node) && time_from_iso(value_span(node->constant), &time);
}

/* Such as 2026, 2026-01 or 2026-Q1. */
static bool is_label_constant(const struct node *node)
{
    if (!is_text_constant(node) || is_iso_constant(node))
        return false;
    struct span text = value_span(node->constant);
    size_t digits = 0;
    while (digits < text.size && isdigit((unsigned char)text.data[digits]))
        digits++;
    return span_equal(text, span_of("(all)")) ||
           (digits == YEAR_DIGITS && (text.size == digits || text.data[digits] == '-'));
}

static bool is_dated(const struct node *node)
{
    return node->type == TYPE_TIME || node->type == TYPE_PERIOD;
}

/* Text that no number equals can be compared by its bytes alone. */
static bool is_wordy_constant(struct graph *graph, const struct node *node)
{
    return is_text_constant(node) &&
           !value_is_number(number_from_value(node->constant, &graph->arena)) &&
           !memchr(node->constant.text, ',', node->constant.length);
}

static const struct operation *choose_comparison(struct graph *graph, unsigned orders,
                                                 const struct node *left, const struct node *right)
{
    if (left->type == TYPE_NUMBER || right->type == TYPE_NUMBER)
        return &operation_compare_numbers;
    if (left->type == TYPE_TRUTH || right->type == TYPE_TRUTH)
        return &operation_compare_truths;
    if (left->type == TYPE_TEXT && !node_is_constant(left))
        return &operation_compare_texts;
    if (is_dated(left) && is_label_constant(right))
        return &operation_compare_texts;
    if (left->type == TYPE_PERIOD && !is_iso_constant(right) && right->type != TYPE_TIME)
        return &operation_compare_texts;
    if (right->type == TYPE_TEXT && !node_is_constant(right))
        return &operation_compare_texts;
    if (left->type == TYPE_TIME || right->type == TYPE_TIME ||
        (is_iso_constant(right) && (right->type == TYPE_TEXT || is_dated(left))))
        return &operation_compare_times;
    if (left->type == TYPE_TEXT || right->type == TYPE_TEXT || right->type == TYPE_PERIOD)
        return &operation_compare_texts;
    if (!is_equality(orders))
        return &operation_compare_cells;
    return is_wordy_constant(graph, right) ? &operation_compare_texts : &operation_equate_cells;
}

/* Only three characters outside ASCII have an NFC form inside it: K, ; and `. */
static bool needs_normal_form(unsigned orders, const struct node *right)
{
    return !is_equality(orders) || !is_text_constant(right) ||
           !text_is_ascii(value_span(right->constant)) ||
           memchr(right->constant.text, 'K', right->constant.length) ||
           memchr(right->constant.text, ';', right->constant.length) ||
           memchr(right->constant.text, '`', right->constant.length);
}

static unsigned mirrored(unsigned orders)
{
    return (orders & ORDER_EQUAL) | (orders & ORDER_LESS ? ORDER_GREATER : 0) |
           (orders & ORDER_GREATER ? ORDER_LESS : 0);
}

struct node *graph_compare(struct graph *graph, unsigned orders, struct node *left,
                           struct node *right)
{
    if (!left || !right)
        return NULL;
    if (node_is_constant(left) && !node_is_constant(right))
        return graph_compare(graph, mirrored(orders), right, left);

    /* Empty text is missing, so x = '' would otherwise never hold, and nor would x != ''. */
    bool is_empty = node_is_constant(right) && !right->constant.kind &&
                    (right->type == TYPE_TEXT || right->type == TYPE_CELL);
    if (is_empty && is_equality(orders)) {
        struct node *test = graph_unary(graph, &operation_is_empty, left);
        return orders == ORDER_EQUAL ? test : graph_unary(graph, &operation_not, test);
    }

    const struct operation *operation = choose_comparison(graph, orders, left, right);
    if (operation == &operation_compare_texts) {
        left =
            graph_convert(graph, left, needs_normal_form(orders, right) ? AS_TEXT : AS_FORMATTED);
        right = graph_convert(graph, right, AS_TEXT);
    }
    struct node draft;
    if (!graph_draft(graph, operation, orders, (struct node *[]){left, right, NULL}, &draft))
        return NULL;
    return graph_intern(graph, draft);
}

/* least() and greatest(), which pass over what is missing, as min and max do. */
static struct value extreme(const struct value *operands, const struct work *work)
{
    struct value left = operands[0];
    struct value right = operands[1];
    if (!left.kind || !right.kind)
        return left.kind ? left : right;
    struct value order = cells_order(left, right, false, work);
    if (order.kind == KIND_ERROR)
        return order;
    if (!order.kind)
        return is_marker(left) ? right : left;
    if (!order.units)
        return value_is_number(left) && right.scale > left.scale ? right : left;
    return verdict((int)order.units, work).units ? left : right;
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
        return NULL;
    draft.type = has_text ? TYPE_TEXT : has_time ? TYPE_TIME : TYPE_CELL;
    return graph_intern(graph, draft);
}

const struct operation order_functions[] = {
    {"least", "least(x, y, ...)", extreme_batch, 2, .detail = ORDER_LESS, .is_chain = true,
     .build = build_extreme},
    {"greatest", "greatest(x, y, ...)", extreme_batch, 2, .detail = ORDER_GREATER, .is_chain = true,
     .build = build_extreme},
    {0},
};
