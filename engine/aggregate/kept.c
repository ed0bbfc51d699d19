#include "engine/aggregate/kept.h"

#include <stdlib.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/key.h"

/* qsort() keeps less than this on its stack. */
#define SORT_ON_STACK KIB

bool pile_grow(struct pile *pile, size_t size, struct arena *arena)
{
    if (size >= UINT32_MAX / 2)
        return fail(STATUS_DATA, "an aggregate's result passes 2 GiB, whatever --memory is");
    size_t doubled = 2 * (size_t)pile->capacity;
    /* No result is longer than this, so doubling past it would mostly be waste. */
    if (size <= memory_record_limit())
        doubled = size_min(doubled, memory_record_limit());
    size_t capacity = size_round_up(size_max(size + 1, size_min(doubled, UINT32_MAX / 2)), 8);
    char *data = arena_alloc(arena, capacity);
    if (!data)
        return false;
    if (pile->size)
        memcpy(data, pile->data, pile->size);
    pile->data = data;
    pile->capacity = (uint32_t)capacity;
    return true;
}

static void listing_append(struct listing *listing, struct span bytes, struct arena *arena)
{
    listing->is_too_long |= listing->bytes.size + bytes.size > memory_record_limit();
    if (!listing->is_too_long)
        pile_append(&listing->bytes, bytes, arena);
}

void listing_add(struct listing *listing, struct value separator, struct span item,
                 const struct finishing *finishing)
{
    if (!listing->bytes.size) {
        struct buffer encoded = {};
        value_encode(separator, &encoded);
        listing_append(listing, buffer_span(&encoded), finishing->arena);
        buffer_release(&encoded);
    }
    listing_append(listing, item, finishing->arena);
}

struct value listing_value(const struct listing *listing, const struct finishing *finishing)
{
    if (listing->is_too_long)
        return result_too_long(finishing->call->text, finishing->arena);
    if (!listing->bytes.size)
        return value_missing();
    uint64_t shape = value_shape(KIND_LIST, listing->bytes.size, 0, 0);
    return (struct value){.text = listing->bytes.data, .shape = shape};
}

struct value listing_bar()
{
    static const char bar[1 + READ_SLACK] = "|";
    return value_text(bar, 1);
}

struct value result_too_long(const char *call, struct arena *arena)
{
    return value_error(value_text(call, strlen(call)),
                       "makes a cell longer than an eighth of the memory limit", "raise --memory",
                       arena);
}

void sort_within_budget(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *))
{
    size_t charge = count * size < SORT_ON_STACK ? 0 : count * size;
    if (count < 2 || (charge && !memory_charge(charge)))
        return;
    qsort(items, count, size, compare);
    if (charge)
        memory_refund(charge);
}

int compare_spans(const void *left, const void *right)
{
    return span_compare(*(const struct span *)left, *(const struct span *)right);
}

void item_check(const struct reader *key)
{
    if (key->damaged)
        fail(STATUS_DATA, "the saved state of an aggregate is damaged");
}

struct span item_value_bytes(struct reader *key)
{
    struct span bytes = {key->at, reader_left(key)};
    struct arena scratch = {};
    struct value value = value_decode(key, &scratch);
    arena_release(&scratch);
    if (reader_left(key) || value.kind == KIND_LIST || value.kind == KIND_ERROR)
        reader_damage(key);
    item_check(key);
    return (struct span){bytes.data, key->damaged ? 0 : bytes.size};
}

size_t position_leads_key(const struct state *, struct span)
{
    return 0;
}

void bag_add_positioned(struct bag *bag, struct position position, struct span rest,
                        struct arena *arena)
{
    char *item = bag_add(bag, KEY_POSITION_SIZE + rest.size, arena);
    if (!item)
        return;
    key_store_position(item, position);
    if (rest.size)
        memcpy(item + KEY_POSITION_SIZE, rest.data, rest.size);
}

void prefetch_bags(const struct update *update, size_t ahead)
{
    for (size_t row = 0; row < update->count; row++) {
        const struct bag *bag = update_state(update, row);
        if (!bag->newest)
            continue;
        __builtin_prefetch(bag->newest->bytes + bag->size, 1);
        __builtin_prefetch(bag->newest->bytes + bag->size + ahead, 1);
    }
}
