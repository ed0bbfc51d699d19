/* Dividing a job's inputs among workers. Shares are consecutive, so that merging them in order
 * keeps the order of the rows. */
#pragma once

#include "formats/source.h"

struct share {
    size_t first; /* inputs, up to but not including `past` */
    size_t past;
    bool is_range; /* of a lone file */
    struct source_cut start;
    uint64_t end;
};

/* Makes at most `*count` shares of about equal size, and says how many. `first` is the opened first
 * input, or null; a lone one is cut into ranges if its format allows. null on failure. */
struct share *shares_make(struct names paths, struct source *first, size_t *count,
                          struct arena *arena);

/* Narrows the reading to a share. */
void share_apply(const struct share *share, struct read_options *options);
