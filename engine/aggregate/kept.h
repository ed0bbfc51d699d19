/* What states and work areas keep in an arena. An arena frees nothing, so these reuse their space
 * and grow it twofold. Zero bytes are the empty slot and the empty pile. */
#pragma once

#include "engine/aggregate/aggregate.h"
#include "engine/value/wide.h"

/* Bytes that grow. */
struct pile {
    char *data;
    uint32_t size;
    uint32_t capacity;
};

bool pile_grow(struct pile *pile, size_t size, struct arena *arena);

/* Lengthens the pile and returns the new part, or null. */
static inline void *pile_extend(struct pile *pile, size_t extra, struct arena *arena)
{
    size_t size = pile->size + extra;
    if (UNLIKELY(size >= pile->capacity) && !pile_grow(pile, size, arena))
        return nullptr;
    pile->size = (uint32_t)size;
    return pile->data + size - extra;
}

/* `bytes` may be a part of the pile. */
static inline void pile_append(struct pile *pile, struct span bytes, struct arena *arena)
{
    char *to = pile_extend(pile, bytes.size, arena);
    if (to && bytes.size)
        memmove(to, bytes.data, bytes.size);
}

static inline void pile_set(struct pile *pile, struct span bytes, struct arena *arena)
{
    pile->size = 0;
    pile_append(pile, bytes, arena);
}

static inline struct span pile_span(const struct pile *pile)
{
    return (struct span){pile->data, pile->size};
}

/* One value that is replaced over and over. */
struct slot {
    struct value value;
    struct pile bytes; /* what the value points to */
};

/* Copies `value`, which may borrow from the slot. Only an error takes new space each time. */
static inline void slot_set(struct slot *slot, struct value value, struct arena *arena)
{
    if (KIND_BIT(value.kind) & (KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_LIST) | KIND_BIT(KIND_BIG))) {
        size_t size = value.kind == KIND_BIG ? big_size(big_limb_count(value.big)) : value.length;
        pile_set(&slot->bytes, (struct span){value.text, size}, arena);
        value.text = slot->bytes.data;
        value.shape = slot->bytes.size ? value.shape : 0;
    }
    slot->value = UNLIKELY(value.kind == KIND_ERROR) ? value_copy(value, arena) : value;
}

/* A KIND_LIST in the making. */
struct listing {
    struct pile bytes;
    bool is_too_long;
};

/* `item` is as value_encode() wrote it. A missing `separator` joins with nothing between. */
void listing_add(struct listing *listing, struct value separator, struct span item,
                 const struct finishing *finishing);

/* Missing without items, and an error past memory_record_limit(). */
struct value listing_value(const struct listing *listing, const struct finishing *finishing);

/* The separator of a list that is given none. */
struct value listing_bar();

/* The error of a result cell that passes memory_record_limit(). */
struct value result_too_long(const char *call, struct arena *arena);

/* qsort(), whose working memory is charged to the budget. */
void sort_within_budget(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *));

/* For sorting an array of struct span by bytes. */
int compare_spans(const void *left, const void *right);

/* Fails the job where take() has read an item key that no state writes. */
void item_check(const struct reader *key);

/* The rest of an item key, if that is one encoded value; otherwise nothing, and the job fails. */
struct span item_value_bytes(struct reader *key);

/* For a state whose item keys start with their position. */
size_t position_leads_key(const struct state *state, struct span key);

/* Adds an item that is the key of `position` and then `rest`. */
void bag_add_positioned(struct bag *bag, struct position position, struct span rest,
                        struct arena *arena);

/* Starts loading the place `ahead` bytes past the end of each row's bag. As a loop without stores,
 * this keeps many more misses in flight than the appends would. */
void prefetch_bags(const struct update *update, size_t ahead);
