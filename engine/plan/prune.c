/* Deciding from a format's statistics that the filter keeps none of a stretch of rows. The filter's
 * steps are run on what is known about all those rows; whatever is not understood may be anything.
 */

#include "engine/expr/comparison.h"
#include "engine/plan/programs.h"
#include "engine/value/decimal.h"
#include "engine/value/number.h"

struct knowledge {
    struct column_range range;
    bool may_be_true;
    bool may_be_false;
};

static const struct knowledge nothing_known = {
    {.may_be_missing = true, .may_be_present = true}, true, true};

/* Values of one family can be compared with each other. */
static enum kind family_of(struct value value)
{
    return value_is_number(value) ? KIND_NUMBER : (enum kind)value.kind;
}

static enum kind family_of_range(const struct column_range *range)
{
    return family_of(range->low) == family_of(range->high) ? family_of(range->low) : KIND_MISSING;
}

static int compare(struct value left, struct value right)
{
    if (left.kind == KIND_TEXT)
        return span_compare(value_span(left), value_span(right));
    if (left.kind == KIND_TIME)
        return times_compare_loosely(left, right);
    if (left.kind == KIND_BOOL)
        return (left.units > right.units) - (left.units < right.units);
    return decimal_compare(left, right);
}

/* The outcomes that comparing the rows with a constant may have. */
static unsigned possible_orders(const struct column_range *range, struct value constant)
{
    if (!range->may_be_present || !constant.kind)
        return 0;
    if (family_of_range(range) != family_of(constant))
        return ORDER_EQUAL | ORDER_UNEQUAL;
    int low = compare(range->low, constant);
    int high = compare(range->high, constant);
    return (low < 0 ? ORDER_LESS : 0) | (low <= 0 && high >= 0 ? ORDER_EQUAL : 0) |
           (high > 0 ? ORDER_GREATER : 0);
}

static struct knowledge know_truth(bool may_be_true, bool may_be_false)
{
    return (struct knowledge){nothing_known.range, may_be_true, may_be_false};
}

/* A conversion keeps the bounds only where it leaves the values as they are. */
static struct knowledge know_converted(const struct knowledge *in, enum kind family)
{
    struct knowledge out = nothing_known;
    out.range.may_be_present = in->range.may_be_present;
    if (family_of_range(&in->range) == family) {
        out.range.low = in->range.low;
        out.range.high = in->range.high;
    }
    return out;
}

/* A zone's clock may run backwards between two instants, but never by more than a day. */
static struct knowledge know_time(const struct knowledge *in)
{
    struct knowledge out = know_converted(in, KIND_TIME);
    if ((out.range.low.flags | out.range.high.flags) & VALUE_INSTANT) {
        out.range.low.units -= TIME_DAY_SECONDS;
        out.range.high.units += TIME_DAY_SECONDS;
    }
    return out;
}

static struct knowledge know_condition(const struct knowledge *in)
{
    struct knowledge out = know_converted(in, KIND_BOOL);
    out.may_be_true =
        in->may_be_true && possible_orders(&out.range, value_bool(true)) & ORDER_EQUAL;
    out.may_be_false =
        in->may_be_false && possible_orders(&out.range, value_bool(false)) & ORDER_EQUAL;
    return out;
}

/* A parameter is text, and is compared as what it looks like. */
static struct value constant_for(const struct node *node, const struct column_range *range,
                                 const struct settings *settings, struct arena *arena)
{
    struct value constant = node->operands[1]->constant;
    struct value time;
    if (node->operation == &operation_compare_cells && constant.kind == KIND_TEXT &&
        time_from_iso(value_span(constant), &time))
        return time_from_value(time, settings->calendar, arena);
    if (node->operation == &operation_equate_cells && family_of_range(range) == KIND_NUMBER) {
        struct value number = number_from_value(constant, arena);
        return value_is_number(number) ? number : constant;
    }
    return constant;
}

static struct knowledge know_comparison(const struct node *node, const struct knowledge *in,
                                        const struct settings *settings, struct arena *arena)
{
    if (!node_is_constant(node->operands[1]))
        return nothing_known;
    unsigned orders = possible_orders(&in->range, constant_for(node, &in->range, settings, arena));

    /* Two spellings of one number, such as 7 and 007, may still be unequal. */
    if (node->operation == &operation_equate_cells && orders)
        orders |= ORDER_UNEQUAL;
    return know_truth(orders & node->detail, orders & ~node->detail);
}

static struct knowledge know_membership(const struct member_set *set, const struct knowledge *in)
{
    unsigned orders = 0;
    for (size_t i = 0; i <= set->mask && !(orders & ORDER_EQUAL); i++)
        orders |= possible_orders(&in->range, set->slots[i].value);
    return know_truth(orders & ORDER_EQUAL, in->range.may_be_present);
}

static bool is_comparison(const struct operation *operation)
{
    return operation == &operation_compare_numbers || operation == &operation_compare_truths ||
           operation == &operation_compare_times || operation == &operation_compare_texts ||
           operation == &operation_compare_cells || operation == &operation_equate_cells;
}

static struct knowledge know_conversion(const struct operation *operation,
                                        const struct knowledge *in)
{
    bool keeps_numbers = operation == &operation_to_ordered || operation == &operation_normalize;
    bool is_of_times = family_of_range(&in->range) == KIND_TIME;
    if (operation == &operation_to_time || (operation == &operation_to_ordered && is_of_times))
        return know_time(in);
    if (operation == &operation_to_number || keeps_numbers)
        return know_converted(in, KIND_NUMBER);
    if (operation == &operation_format)
        return know_converted(in, KIND_TEXT);
    return operation == &operation_to_truth ? know_condition(in) : nothing_known;
}

static struct knowledge know_operation(const struct step *step, const struct knowledge *known,
                                       const struct settings *settings, struct arena *arena)
{
    const struct operation *operation = step->node->operation;
    const struct knowledge *left = &known[step->in[0]];
    const struct knowledge *right = &known[step->in[operation->arity - 1]];
    if (operation == &operation_and)
        return know_truth(left->may_be_true && right->may_be_true,
                          left->may_be_false || right->may_be_false);
    if (operation == &operation_or)
        return know_truth(left->may_be_true || right->may_be_true,
                          left->may_be_false && right->may_be_false);
    if (operation == &operation_not)
        return know_truth(left->may_be_false, left->may_be_true);
    if (operation == &operation_is_null || operation == &operation_is_empty)
        return know_truth(left->range.may_be_missing, left->range.may_be_present);
    if (operation == &operation_in_set)
        return know_membership(step->node->data, left);
    if (is_comparison(operation))
        return know_comparison(step->node, left, settings, arena);
    return know_conversion(operation, left);
}

bool programs_may_match(const void *programs, const struct column_range *ranges)
{
    const struct plan_programs *own = programs;
    const struct row_program *rows = &own->rows;
    struct arena arena = {};
    struct knowledge *known = arena_zeroed(&arena, (size_t)rows->filter + 1, sizeof *known);
    for (size_t i = 0; known && i <= rows->filter; i++) {
        const struct step *step = &rows->program.steps[i];
        const struct node *node = step->node;
        known[i] = nothing_known;
        if (node->operation == &operation_column)
            known[i].range = ranges[node->detail];
        else if (node_is_constant(node))
            known[i].may_be_true = node->constant.kind != KIND_BOOL || node->constant.units;
        else if (node->operation->run)
            known[i] = know_operation(step, known, &own->graph.settings, &arena);
    }
    bool may_match = !known || known[rows->filter].may_be_true;
    arena_release(&arena);
    return may_match;
}
