/* Choosing how two sides are compared, from what the query says about them. */
#include "engine/base/error.h"
#include "engine/expr/comparison.h"
#include "engine/value/compare.h"
#include "engine/value/digits.h"
#include "engine/value/number.h"
#include "engine/value/text.h"

#define YEAR_DIGITS 4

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
    while (digits < text.size && is_digit(text.data[digits]))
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
    if (!orders_ask_equality(orders))
        return &operation_compare_cells;
    return is_wordy_constant(graph, right) ? &operation_compare_texts : &operation_equate_cells;
}

/* Only three characters outside ASCII have an NFC form inside it: K, ; and `. */
static bool needs_normal_form(unsigned orders, const struct node *right)
{
    return !orders_ask_equality(orders) || !is_text_constant(right) ||
           !text_is_ascii(value_span(right->constant)) ||
           memchr(right->constant.text, 'K', right->constant.length) ||
           memchr(right->constant.text, ';', right->constant.length) ||
           memchr(right->constant.text, '`', right->constant.length);
}

/* As in day <= '31.01.2026'. */
static bool would_sort_wrong(struct graph *graph, unsigned orders, const struct node *left,
                             const struct node *right)
{
    return !orders_ask_equality(orders) && left->type == TYPE_CELL && is_text_constant(right) &&
           ordered_from_value(right->constant, &graph->arena).kind == KIND_ERROR;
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
        return nullptr;
    if (node_is_constant(left) && !node_is_constant(right))
        return graph_compare(graph, mirrored(orders), right, left);

    /* Empty text is missing, so x = '' would otherwise never hold, and nor would x != ''. */
    bool is_empty = node_is_constant(right) && !right->constant.kind &&
                    (right->type == TYPE_TEXT || right->type == TYPE_CELL);
    if (is_empty && orders_ask_equality(orders)) {
        struct node *test = graph_unary(graph, &operation_is_empty, left);
        return orders == ORDER_EQUAL ? test : graph_unary(graph, &operation_not, test);
    }

    const struct operation *operation = choose_comparison(graph, orders, left, right);
    if (operation == &operation_compare_texts && would_sort_wrong(graph, orders, left, right))
        return problem_at(&graph->problem, graph->place,
                          "'%s' would be compared as text; write a date as '2026-01-31' and a "
                          "number without quotes, or use text(x)",
                          excerpt(value_span(right->constant)).text);
    if (operation == &operation_compare_texts) {
        left =
            graph_convert(graph, left, needs_normal_form(orders, right) ? AS_TEXT : AS_FORMATTED);
        right = graph_convert(graph, right, AS_TEXT);
    }
    struct node draft;
    if (!graph_draft(graph, operation, orders, (struct node *[]){left, right, nullptr}, &draft))
        return nullptr;
    return graph_intern(graph, draft);
}
