/* Counting the different items of a group, for distinct and mode.
 *
 * Items are appended to a bag and only compared late. A cache of the newest ones catches most
 * repeats where there are few different items, so that those add nothing to the bag. */
#pragma once

#include "engine/aggregate/item_set.h"
#include "engine/aggregate/kept.h"

enum {
    /* Higher catches the repeats of more items, but costs each thread memory and cache misses. */
    RECENT_ITEMS = 8192,
};

/* A state type's `cache`. */
struct recent {
    uint32_t lookups;
    uint32_t hits;
    uint32_t rest; /* rows for which the cache is passed over, since it hardly hit */
    struct recent_item {
        const struct bag *bag;
        char *item;
        uint32_t size;
        uint32_t hash;
    } items[RECENT_ITEMS];
};

/* The `tail_size` bytes after a recent item of the row's bag that equals `bytes`. If there is none,
 * it adds one with a tail of zeros. NULL after a failure. */
char *recent_tail(const struct update *update, size_t row, struct span bytes, size_t tail_size);

struct value tally_spell(const struct update *update, struct value cell);

/* A cell as the text that tells it from others; missing stays missing. */
static inline struct value tally_text(const struct update *update, size_t row)
{
    struct value cell = update->inputs[0]->cells[row];
    return LIKELY(cell.kind == KIND_TEXT) ? cell : tally_spell(update, cell);
}

/* Counts `bytes` once more in the row's bag. The item's last byte says how often it came. */
void tally_add(const struct update *update, size_t row, struct span bytes);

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
