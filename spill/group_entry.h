/* How groups stand in runs. Without bags, a group is one entry:
 *
 *     key      its keys, each by key_encode()
 *     payload  its states, each by its encode()
 *
 * If the plan has bags, that key ends with a zero byte and that payload starts with one. Each
 * different item of a bag is then a further entry, which sorts just after it:
 *
 *     key      the group's keys, 256 + the state's index in two bytes (high first), the item's key
 *     payload  a varint: how often the item came */
#pragma once

#include "engine/plan/plan.h"
#include "engine/row_batch.h"
#include "spill/sorter.h"

enum {
    ITEM_TAG_SIZE = 2,
    ITEM_TAG_BASE = 256,
};

struct group_format {
    const struct plan *plan;
    bool has_bags;
    bool has_positions;

    /* Optional, for each state: its bag stays in its table, and the payload holds the struct bag in
     * place of entries. Such runs must not leave the process. */
    const bool *bag_stays;
    size_t copying_threads; /* for such bags, as in struct finishing */
};

struct group_format group_format(const struct plan *plan);

static inline bool group_bag_stays(const struct group_format *format, size_t state)
{
    return format->bag_stays && format->bag_stays[state];
}

static inline bool group_entry_is_item(const struct group_format *format, struct entry entry)
{
    return format->has_bags && entry.payload.size && entry.payload.data[0];
}

/* The index of the state that an item's tag names. */
static inline size_t item_state(const char *tag)
{
    return (size_t)((uint8_t)tag[0] << 8 | (uint8_t)tag[1]) - ITEM_TAG_BASE;
}

/* Adds the entries of keys->count groups. States may change, drawing on `arena`. */
bool group_entries_add(const struct group_format *format, const struct rows *keys,
                       char *const *records, struct arena *arena, struct sorter *sorter);

void group_absorb_bag(struct bag *into, struct reader *in);

/* Merges the payload of a group's first entry into its record; false if it is damaged. `has_bags`
 * is the format's; where it is a constant, the checks for bags fold away. */
ALWAYS_INLINE bool group_entry_absorb(const struct group_format *format, char *record,
                                      struct span payload, const struct absorption *absorption,
                                      bool has_bags)
{
    const struct state *first = format->plan->states;
    const struct state *end = first + format->plan->state_count;
    struct reader in = {payload.data, payload.data + payload.size, false};
    if (has_bags)
        reader_byte(&in);
    for (const struct state *state = first; state < end; state++) {
        if (has_bags && group_bag_stays(format, (size_t)(state - first)))
            group_absorb_bag((void *)(record + state->offset), &in);
        if (!has_bags || state->type->absorb)
            state->type->absorb(state, record + state->offset, &in, absorption);
    }
    return !in.damaged && in.at == in.end;
}

/* Fails for an entry that no release writes, though its checksums hold. */
bool group_entry_damaged();

/* Adds a saved entry with `shift` added to the input of every position in it. `combiner` is one
 * from group_combiner_new(). */
bool group_entry_add_shifted(struct combiner *combiner, struct entry entry, uint64_t shift,
                             struct sorter *sorter);

/* For struct sort_options; the context is the format. */
struct combiner *group_combiner_new(const void *context);
size_t group_key_size(const void *context, struct span key);

/* Fills the first columns of `groups` from a reader of each row's key. */
bool group_keys_decode(const struct plan *plan, struct reader *keys, struct row_batch *groups);

/* The bytes that the plan's first `count` keys take at the start of `key`, or all if it is cut. */
size_t group_leading_size(const struct plan *plan, size_t count, struct span key);
