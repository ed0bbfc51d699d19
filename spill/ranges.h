/* Cuts the keys of some runs into ranges of about equal size, going by the runs' indexes. */
#pragma once

#include "spill/sort.h"

/* Appends to `bounds`, as struct span and in rising order, the keys at which the second and later
 * of at most `wanted` ranges start. They borrow the runs. */
bool ranges_choose(const struct run *runs, size_t count, size_t wanted,
                   const struct sort_options *options, struct buffer *bounds);
