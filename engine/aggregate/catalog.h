/* Every aggregate that has a name, under the file that defines it. registry.c lists them. */
#pragma once

#include "engine/aggregate/aggregate.h"

/* count.c */
extern const struct aggregate aggregate_count;

/* sum.c */
extern const struct aggregate aggregate_sum;
extern const struct aggregate aggregate_avg;

/* extreme.c */
extern const struct aggregate aggregate_min;
extern const struct aggregate aggregate_max;

/* edge.c */
extern const struct aggregate aggregate_first;
extern const struct aggregate aggregate_last;

/* truth.c */
extern const struct aggregate aggregate_any;
extern const struct aggregate aggregate_all;

/* product.c */
extern const struct aggregate aggregate_product;

/* moments.c */
extern const struct aggregate aggregate_var;
extern const struct aggregate aggregate_var_pop;
extern const struct aggregate aggregate_stddev;
extern const struct aggregate aggregate_stddev_pop;
extern const struct aggregate aggregate_corr;
extern const struct aggregate aggregate_covar;
extern const struct aggregate aggregate_covar_pop;

/* quantile.c */
extern const struct aggregate aggregate_median;
extern const struct aggregate aggregate_quantile;

/* distinct.c */
extern const struct aggregate aggregate_count_distinct;
extern const struct aggregate aggregate_sum_distinct;
extern const struct aggregate aggregate_avg_distinct;

/* mode.c */
extern const struct aggregate aggregate_mode;
extern const struct aggregate aggregate_most_common;

/* list.c */
extern const struct aggregate aggregate_list;
extern const struct aggregate aggregate_list_distinct;

/* best.c */
extern const struct aggregate aggregate_top;
extern const struct aggregate aggregate_bottom;
extern const struct aggregate aggregate_arg_min;
extern const struct aggregate aggregate_arg_max;

/* approx_distinct.c */
extern const struct aggregate aggregate_approx_distinct;

/* approx_quantile.c */
extern const struct aggregate aggregate_approx_quantile;
