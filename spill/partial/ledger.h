/* The account of a merge: which partials it has taken, so that none counts twice, and where their
 * rows stand in the order of the whole input. A zeroed ledger is empty. */
#pragma once

#include "spill/partial/header.h"

struct ledger {
    struct partial_header total; /* only the counts */
    _Atomic bool has_entries;
    struct buffer lines; /* in the order of their jobs */
    struct buffer holdings;
    struct arena arena;
};

/* Enters a partial after all the earlier ones, and says what to add to the input of its positions.
 * Fails, naming both, if it overlaps one of them. */
bool ledger_enter(struct ledger *ledger, const struct partial_header *header, const char *name,
                  uint64_t *shift);

/* Fills in the counts and holdings of the merge's own header. They borrow the ledger. */
bool ledger_sum_up(struct ledger *ledger, struct partial_header *header);

void ledger_release(struct ledger *ledger);
