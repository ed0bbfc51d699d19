/* The state behind top(), arg_min(), --top and their like: a bag that holds at least the N best
 * items that it was offered, and few others. Items are their own keys, and sort best first. */
#pragma once

#include "engine/aggregate/words.h"

struct ranking {
    struct bag bag;
    uint64_t bar; /* the complemented first eight bytes of the Nth best item, or zero */
    bool has_numbers;
    uint32_t last_pruned; /* the bag's count then */
    struct words *words;
};

/* How one kind of state uses a ranking. */
struct ranking_rules {
    int direction; /* 1 if the largest are best, else -1 */
    uint64_t limit;
    const struct vector *by;
    const struct vector *needed; /* rows where this is missing are left out; may be null */

    /* Appends what follows the rank in a row's item, which decides ties. */
    void (*describe)(const struct update *update, size_t row, struct buffer *out);
};

void ranking_update(const struct update *update, const struct ranking_rules *rules);

/* These are a state type's functions. */
void ranking_encode(const struct state *state, const void *data, struct buffer *out);
void ranking_absorb(const struct state *state, void *data, struct reader *in,
                    const struct absorption *absorption);

/* What describe() wrote in an item; nothing if the item is damaged. */
struct span ranking_description(struct span item);

/* Whether an item is one of the results, rather than a marker that stands for no value. */
bool ranking_counts(const struct ranking *ranking, struct span item);

/* An error value if the items cannot be ordered, else missing. */
struct value ranking_verdict(const struct ranking *ranking, struct arena *arena);
