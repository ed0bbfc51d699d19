/* Finding an aggregate by name. A new one needs a line in catalog.h and a row here. */
#include <strings.h>

#include "engine/aggregate/catalog.h"
#include "engine/aggregate/parameter.h"

const struct aggregate *const aggregates[] = {
    &aggregate_count,
    &aggregate_sum,
    &aggregate_avg,
    &aggregate_min,
    &aggregate_max,
    &aggregate_product,
    &aggregate_first,
    &aggregate_last,
    &aggregate_any,
    &aggregate_all,
    &aggregate_arg_min,
    &aggregate_arg_max,
    &aggregate_var,
    &aggregate_var_pop,
    &aggregate_stddev,
    &aggregate_stddev_pop,
    &aggregate_corr,
    &aggregate_covar,
    &aggregate_covar_pop,
    &aggregate_median,
    &aggregate_quantile,
    &aggregate_mode,
    &aggregate_most_common,
    &aggregate_list,
    &aggregate_top,
    &aggregate_bottom,
    &aggregate_approx_distinct,
    &aggregate_approx_quantile,
    nullptr,
};

/* Other names for the same thing, mostly SQL's. */
static const struct {
    const char *name;
    const struct aggregate *aggregate;
} synonyms[] = {
    {"mean", &aggregate_avg},         {"variance", &aggregate_var},
    {"var_samp", &aggregate_var},     {"stddev_samp", &aggregate_stddev},
    {"covar_samp", &aggregate_covar},
};

static bool is_called(struct span name, const char *wanted)
{
    return name.size == strlen(wanted) && !strncasecmp(name.data, wanted, name.size);
}

/* The number in p1 to p99, else zero. */
static int percentile_in(struct span name)
{
    if (name.size < 2 || name.size > 3 || !is_called((struct span){name.data, 1}, "p"))
        return 0;
    int percent = 0;
    for (size_t i = 1; i < name.size; i++) {
        if (name.data[i] < '0' || name.data[i] > '9')
            return 0;
        percent = 10 * percent + (name.data[i] - '0');
    }
    return percent;
}

const struct aggregate *aggregate_find(struct span name, struct value *parameter)
{
    for (size_t i = 0; aggregates[i]; i++) {
        if (is_called(name, aggregates[i]->name))
            return aggregates[i];
    }
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        if (is_called(name, synonyms[i].name))
            return synonyms[i].aggregate;
    }
    int percent = percentile_in(name);
    if (!percent)
        return nullptr;
    *parameter = value_number(percent, 2);
    parameter_check_fraction(parameter);
    return &aggregate_quantile;
}
