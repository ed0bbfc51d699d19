/* The query's part of --explain. */
#include <inttypes.h>

#include "engine/plan/programs.h"

static void explain_list(struct buffer *out, const char *label, struct names items,
                         const char *joint)
{
    buffer_printf(out, "%s: %s", label, items.count ? "" : "none");
    for (size_t i = 0; i < items.count; i++)
        buffer_printf(out, "%s%s", i ? joint : "", items.items[i]);
    buffer_byte(out, '\n');
}

static void explain_option(struct buffer *out, const char *label, const char *text)
{
    if (text)
        buffer_printf(out, "%s: %s\n", label, text);
}

static void explain_state(const struct plan *plan, const struct state *state, struct buffer *out)
{
    buffer_printf(out, "state: %s", state->type->name);
    const char *joint = " for ";
    for (size_t i = 0; i < plan->call_count; i++) {
        if (plan->calls[i].state == state) {
            buffer_printf(out, "%s%s", joint, plan->calls[i].text);
            joint = ", ";
        }
    }
    if (plan->query->by)
        buffer_printf(out, ", %" PRIu64 " by %s", plan->query->best_count, plan->query->by);
    buffer_printf(out, "; %zu bytes a group%s\n", state->type->size,
                  state->type->has_bag ? ", and items that can spill" : "");
}

void plan_explain(const struct plan *plan, struct buffer *out)
{
    const struct query *query = plan->query;
    explain_list(out, "columns read", plan->columns, ", ");
    explain_list(out, "filter", query->filters, "; and ");
    explain_list(out, "keys", (struct names){plan->key_count, plan->programs->key_names}, ", ");
    if (plan->key_count)
        explain_option(out, "key order", query->byte_order ? "bytes" : "natural");
    explain_option(out, "rollup",
                   query->rollup ? "each row also counts in its subtotals" : nullptr);
    for (size_t i = 0; i < plan->state_count; i++)
        explain_state(plan, &plan->states[i], out);
    explain_option(out, "having", query->having);
    explain_list(out, "results", plan->results.names, ", ");
    explain_option(out, "pivot", query->pivot);
    explain_option(out, "sort", query->sort);
    if (query->limit != NO_LIMIT)
        buffer_printf(out, "limit: %" PRIu64 "\n", query->limit);
    explain_option(out, "parallel",
                   plan->is_mergeable
                       ? "every step"
                       : "not the fold without a merge, which takes each group's rows in input "
                         "order and rules out --partial");
}
