/* Counting the different items of a group, for distinct and mode.
 *
 * Items are appended to a bag and only compared late. An item's last byte says how often it
 * came, or is 1 where that does not matter.
 */
#pragma once

#include "engine/aggregate/item_set.h"
#include "engine/aggregate/kept.h"
#include "engine/aggregate/recent.h"

struct value tally_spell(const struct update *update, struct value cell);

/* A cell as the text that tells it from others; missing stays missing. */
static inline struct value tally_text(const struct update *update, struct value cell)
{
    return LIKELY(cell.kind == KIND_TEXT) ? cell : tally_spell(update, cell);
}

/* The same for many cells of the input, which is quicker. null after a failure. */
const struct value *tally_texts(const struct update *update, const struct vector *input,
                                size_t count);

/* The item that take() is counting. A work area starts with this. */
struct tally_run {
    struct pile key;
    uint64_t count;
};

/* For take() and then finish(): these visit the item keys in order. */
void tally_take(const struct finishing *finishing, struct span key, uint64_t repeats,
                item_visitor *visit);
void tally_finish(const struct finishing *finishing, item_visitor *visit);

/* An item_key() for cells as text: as key_encode() writes them, and then the count. */
void tally_cell_key(const struct state *state, struct span item, struct buffer *out,
                    struct arena *scratch);
