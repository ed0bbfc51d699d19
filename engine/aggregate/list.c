/* list(x [, separator]) in input order, and list(distinct x) in order of first appearance. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/tally.h"
#include "engine/base/memory.h"
#include "engine/value/key.h"

static const char *check_separator(struct value *)
{
    return nullptr;
}

static struct value separator_of(const struct call *call)
{
    return call->has_parameter ? call->parameter : listing_bar();
}

/* An item is its own key: a position and an encoded cell. */
static void update_sequence(const struct update *update)
{
    const struct value *cells = update->inputs[0]->cells;
    struct buffer encoded = {};
    prefetch_bags(update, KEY_POSITION_SIZE);
    for (size_t row = 0; row < update->count; row++) {
        if (cells[row].kind == KIND_MISSING)
            continue;
        encoded.size = 0;
        value_encode(cells[row], &encoded);
        bag_add_positioned(update_state(update, row), update_position(update, row),
                           buffer_span(&encoded), update->arena);
    }
    buffer_release(&encoded);
}

static void take_next(const struct finishing *finishing, struct span key, uint64_t)
{
    struct reader in = reader_of(key);
    reader_bytes(&in, KEY_POSITION_SIZE);
    listing_add(finishing->work, separator_of(finishing->call), item_value_bytes(&in), finishing);
}

static inline bool came_before(struct span left, struct span right)
{
    return position_before(key_load_position(left.data), key_load_position(right.data));
}

static size_t rising_end(const struct span *items, size_t at, size_t count)
{
    while (++at < count && !came_before(items[at], items[at - 1]))
        continue;
    return size_min(at, count);
}

/* Each thread has added its items in rising order, so a few merges of those stretches will do.
 * Returns whichever of the two arrays then has them. */
static struct span *sort_by_position(struct span *items, struct span *spare, size_t count)
{
    if (rising_end(items, 0, count) == count)
        return items;
    for (size_t left = 0, to = 0; left < count; left = to) {
        size_t middle = rising_end(items, left, count);
        size_t end = rising_end(items, middle, count);
        size_t right = middle;
        while (left < middle && right < end) {
            bool is_left = !came_before(items[right], items[left]);
            spare[to++] = items[is_left ? left : right];
            left += is_left;
            right += !is_left;
        }
        memcpy(spare + to, items + (left < middle ? left : right), (end - to) * sizeof *items);
        to = end;
    }
    return sort_by_position(spare, items, count);
}

/* For a bag of positioned cells. */
static void list_in_order(const struct finishing *finishing, const struct bag *bag,
                          struct listing *listing)
{
    finishing->scratch->size = 0;
    struct span *items = (void *)buffer_reserve(finishing->scratch, 2 * bag->count * sizeof *items);
    if (!items)
        return;
    bag_list_items(bag, items);
    items = sort_by_position(items, items + bag->count, bag->count);
    for (size_t i = 0; i < bag->count; i++) {
        struct span cell = {items[i].data + KEY_POSITION_SIZE, items[i].size - KEY_POSITION_SIZE};
        listing_add(listing, separator_of(finishing->call), cell, finishing);
    }
}

static void take_all_cells(const struct finishing *finishing, struct bag *bag)
{
    list_in_order(finishing, bag, finishing->work);
}

static struct value finish_sequence(const struct finishing *finishing)
{
    return listing_value(finishing->work, finishing);
}

static const struct state_type state_sequence = {
    .name = "cells in order",
    .size = sizeof(struct bag),
    .has_positions = true,
    .has_bag = true,
    .update = update_sequence,
    .position_in_key = position_leads_key,
};

const struct aggregate aggregate_list = {
    .name = "list",
    .usage = "list(x [, separator])",
    .state = &state_sequence,
    .arguments = {ARGUMENT_CELL},
    .check_parameter = check_separator,
    .distinct = &aggregate_list_distinct,
    .work_size = sizeof(struct listing),
    .take = take_next,
    .take_all = take_all_cells,
    .finish = finish_sequence,
};

/* A sighting is a cell's text, and then the earliest position at which it was seen. */
static void update_sightings(const struct update *update)
{
    struct recent_batch batch;
    recent_start(&batch, update);
    for (size_t row = 0; row < update->count; row++) {
        struct bag *bag = update_state(update, row);
        struct position position = update_position(update, row);
        char *seen = recent_find(&batch, row, bag);
        if (seen && !position_before(position, key_load_position(seen)))
            continue;
        struct value text = tally_text(update, update->inputs[0]->cells[row]);
        if (!seen && text.kind != KIND_MISSING)
            seen = recent_add(&batch, row, bag, value_span(text), KEY_POSITION_SIZE);
        if (seen)
            key_store_position(seen, position);
    }
}

/* The encoded cell and then its position, so that a cell's first sighting leads the others. */
static void sighting_key(const struct state *, struct span item, struct buffer *out, struct arena *)
{
    value_encode(value_text(item.data, item.size - KEY_POSITION_SIZE), out);
    buffer_append(out, item.data + item.size - KEY_POSITION_SIZE, KEY_POSITION_SIZE);
}

static size_t position_ends_key(const struct state *, struct span key)
{
    return key.size - size_min(key.size, KEY_POSITION_SIZE);
}

/* The first sighting of each cell, as a position and the encoded cell. */
struct debuts {
    struct bag bag;
    struct pile last; /* encoded cell */
    size_t size;      /* of all the encoded cells */
};

static void take_sighting(const struct finishing *finishing, struct span key, uint64_t)
{
    struct debuts *debuts = finishing->work;
    struct reader in = reader_of((struct span){key.data, position_ends_key(nullptr, key)});
    struct span cell = item_value_bytes(&in);
    if (!cell.size || span_equal(cell, pile_span(&debuts->last)))
        return;
    debuts->size += cell.size;
    if (debuts->size > memory_record_limit())
        return;
    pile_set(&debuts->last, cell, finishing->arena);
    bag_add_positioned(&debuts->bag, key_load_position(key.data + cell.size), cell,
                       finishing->arena);
}

static struct value finish_sightings(const struct finishing *finishing)
{
    const struct debuts *debuts = finishing->work;
    if (debuts->size > memory_record_limit())
        return result_too_long(finishing->call->text, finishing->arena);
    struct listing listing = {};
    list_in_order(finishing, &debuts->bag, &listing);
    return listing_value(&listing, finishing);
}

static const struct state_type state_sightings = {
    .name = "first sightings",
    .size = sizeof(struct bag),
    .cache_size = sizeof(struct recent),
    .has_positions = true,
    .has_bag = true,
    .update = update_sightings,
    .item_key = sighting_key,
    .position_in_key = position_ends_key,
};

const struct aggregate aggregate_list_distinct = {
    .name = "list",
    .usage = "list(distinct x [, separator])",
    .state = &state_sightings,
    .arguments = {ARGUMENT_CELL},
    .check_parameter = check_separator,
    .work_size = sizeof(struct debuts),
    .take = take_sighting,
    .finish = finish_sightings,
};
