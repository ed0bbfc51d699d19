/* Counting the different items of a group, for distinct and mode.
 *
 * Items are appended to a bag and only compared late. An item's last byte says how often it came.
 */
#pragma once

#include "engine/aggregate/item_set.h"
#include "engine/aggregate/kept.h"
#include "engine/aggregate/recent.h"

struct value tally_spell(const struct update *update, struct value cell);

/* A cell as the text that tells it from others; missing stays missing. */
static inline struct value tally_text(const struct update *update, size_t row)
{
    struct value cell = update->inputs[0]->cells[row];
    return LIKELY(cell.kind == KIND_TEXT) ? cell : tally_spell(update, cell);
}

/* The same for the whole batch, which is quicker. NULL after a failure. */
const struct value *tally_texts(const struct update *update);

/* Counts the row's cell once more, if a recent item for it has room. Else it needs tally_add(). */
ALWAYS_INLINE bool tally_repeat(const struct recent_batch *batch, size_t row, const struct bag *bag)
{
    uint8_t *count = (uint8_t *)recent_find(batch, row, bag);
    if (!count || *count == UINT8_MAX)
        return false;
    ++*count;
    return true;
}

ALWAYS_INLINE void tally_add(struct recent_batch *batch, size_t row, struct bag *bag,
                             struct span bytes)
{
    char *count = recent_add(batch, row, bag, bytes, 1);
    if (LIKELY(count))
        *count = 1;
}

/* The item that take() is counting. A work area starts with this. */
struct tally_run {
    struct pile key;
    uint64_t count;
};

/* For take() and then finish(): these visit the item keys in order. */
void tally_take(const struct finishing *finishing, struct span key, uint64_t repeats,
                item_visitor *visit);
void tally_finish(const struct finishing *finishing, item_visitor *visit);

/* The cells of one input, as text. An item's key is as key_encode() writes it, and its count. */
struct cell_tally {
    struct bag bag;
    uint8_t notation; /* the most definite of any cell, for reading a result as a number */
};

extern const struct state_type state_cell_tally;
