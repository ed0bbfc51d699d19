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
#include "spill/sorter.h"

enum {
    ITEM_TAG_SIZE = 2,
    ITEM_TAG_BASE = 256,
};

struct group_format {
    const struct plan *plan;
    bool has_bags;

    /* Optional, for each state: its bag stays in its table, and the payload holds the struct bag in
     * place of entries. Such runs must not leave the process. */
    const bool *bag_stays;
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

/* Adds the entries of keys->count groups. States may change, drawing on `arena`. */
bool group_entries_add(const struct group_format *format, const struct rows *keys,
                       char *const *records, struct arena *arena, struct sorter *sorter);

/* Merges the payload of a group's first entry into its record; false if it is damaged. */
bool group_entry_absorb(const struct group_format *format, char *record, struct span payload,
                        const struct absorption *absorption);

/* For struct sort_options; the context is the format. */
struct combiner *group_combiner_new(const void *context);
size_t group_key_size(const void *context, struct span key);

/* The bytes that the plan's first `count` keys take at the start of `key`, or all if it is cut. */
size_t group_leading_size(const struct plan *plan, size_t count, struct span key);
