/* An item is its rank key (complemented if the largest are best), its description, and a trailer:
 * four bytes that hold twice the size of the rank key, plus one for a marker.
 *
 * Whether markers count is only known once the whole group has been seen, so the N best markers are
 * kept beside the N best others. */
#include "engine/aggregate/ranking.h"

#include "engine/aggregate/rank.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"

enum {
    TRAILER_SIZE = sizeof(uint32_t),
    /* Up to this N the bag is kept in order. Higher moves more bytes for each item that gets in. */
    LARGEST_IN_ORDER = 16,
    /* Pruning is left to the merge where it would take more than this part of the free memory. */
    PRUNING_SHARE = 16,
    /* Items are written until there are this many bytes, and only then put in their bags. Reading
     * one straight after writing it would stall. */
    OFFERED_BYTES = 2048,
    /* The text that an error shows is the first in order, whichever the direction. */
    WITNESS_DIRECTION = -1,
};

static uint32_t trailer_of(struct span item)
{
    return item.size < TRAILER_SIZE ? 0 : load32(item.data + item.size - TRAILER_SIZE);
}

static bool is_marker(struct span item)
{
    return trailer_of(item) & 1;
}

static uint64_t prefix_of(struct span item)
{
    return __builtin_bswap64(load64(item.data));
}

static void set_size(struct bag *bag, size_t size)
{
    bag->room += bag->size - (uint32_t)size;
    bag->size = (uint32_t)size;
}

/* Moves a bag that is one chunk into a larger one, or leaves it after a failure. */
static void enlarge(struct bag *bag, size_t capacity, struct arena *arena)
{
    struct bag larger = {.count = bag->count};
    if (!bag_grow(&larger, capacity, arena))
        return;
    if (bag->newest)
        memcpy(larger.newest->bytes, bag->newest->bytes, bag->size);
    set_size(&larger, bag->size);
    *bag = larger;
}

/* Cuts a bag that is one chunk, in order, down to the items that may yet be results. */
static void trim(struct ranking *ranking, uint64_t limit)
{
    struct bag *bag = &ranking->bag;
    char *to = bag->newest->bytes;
    struct reader items = {to, to + bag->size, false};
    uint64_t markers = 0;
    uint64_t others = 0;
    while (others < limit && reader_left(&items)) {
        const char *start = items.at;
        struct span item = reader_sized(&items);
        if (is_marker(item) && markers == limit)
            continue;
        if (is_marker(item))
            markers++;
        else if (++others == limit)
            ranking->bar = ~prefix_of(item);
        if (to != start)
            memmove(to, start, (size_t)(items.at - start));
        to += items.at - start;
    }
    bag->count = markers + others;
    set_size(bag, (size_t)(to - bag->newest->bytes));
}

static bool comes_before(struct span left, struct span right)
{
    if (prefix_of(left) != prefix_of(right))
        return prefix_of(left) < prefix_of(right);
    return span_compare(left, right) < 0;
}

static void insert_in_order(struct ranking *ranking, struct span item, uint64_t limit,
                            struct arena *arena)
{
    struct bag *bag = &ranking->bag;
    char length[VARINT_MAX];
    size_t needed = (size_t)(varint_write(length, item.size) - length) + item.size;
    size_t expected = size_min(limit + 1, 3) * (needed + 2);
    if (needed > bag->room)
        enlarge(bag, size_max(expected, 2 * bag->size + needed), arena);
    if (!bag->newest || needed > bag->room)
        return;
    struct reader items = bag_walk(bag).items;
    size_t after = reader_left(&items);
    while (after && comes_before(reader_sized(&items), item))
        after = reader_left(&items);
    char *place = bag->newest->bytes + bag->size - after;
    if (after)
        memmove(place + needed, place, after);
    memcpy(varint_write(place, item.size), item.data, item.size);
    set_size(bag, bag->size + needed);
    if (++bag->count >= limit)
        trim(ranking, limit);
}

static size_t bytes_in(const struct bag *bag)
{
    size_t size = bag->size;
    for (const struct bag_chunk *chunk = bag->newest; chunk; chunk = chunk->older)
        size += chunk->older_size;
    return size;
}

/* Makes the bag one chunk, in order, with room for as much again as it will lose. */
static bool sort_bag(struct bag *bag, struct arena *arena)
{
    size_t size = bytes_in(bag);
    size_t working = size + bag->count * sizeof(struct span);
    if (working > size_min(memory_available() / PRUNING_SHARE, UINT32_MAX / 2))
        return false;
    struct span *items = memory_alloc(working);
    if (!items)
        return false;
    size_t count = bag->count;
    bag_list_items(bag, items);
    sort_within_budget(items, count, sizeof *items, compare_spans);
    char *sorted = (char *)(items + count);
    for (size_t i = 0, at = 0; i < count; i++) {
        char *to = varint_write(sorted + at, items[i].size);
        memcpy(to, items[i].data, items[i].size);
        at = (size_t)(to - sorted) + items[i].size;
    }
    struct bag single = bag->newest->older ? (struct bag){.count = count} : *bag;
    bool has_room = single.newest || bag_grow(&single, size + size / 2, arena);
    if (has_room) {
        memcpy(single.newest->bytes, sorted, size);
        set_size(&single, size);
        *bag = single;
    }
    memory_free(items);
    return has_room;
}

static void append_and_prune(struct ranking *ranking, struct span item, uint64_t limit,
                             struct arena *arena)
{
    struct bag *bag = &ranking->bag;
    char *to = bag_add(bag, item.size, arena);
    if (!to)
        return;
    memcpy(to, item.data, item.size);
    if (bag->count / 2 < size_max(limit, ranking->last_pruned) || bag->count > UINT32_MAX)
        return;
    if (sort_bag(bag, arena))
        trim(ranking, limit);
    ranking->last_pruned = (uint32_t)bag->count;
}

static void complement(char *bytes, size_t size)
{
    size_t at = 0;
    for (; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t))
        store64(bytes + at, ~load64(bytes + at));
    for (; at < size; at++)
        bytes[at] = (char)~bytes[at];
}

static bool is_beaten(const struct ranking *ranking, struct span rank)
{
    return rank.size >= sizeof(uint64_t) && ~prefix_of(rank) < ranking->bar;
}

/* Appends the row's item, unless it is sure to lose. */
static void write_item(const struct update *update, const struct ranking_rules *rules, size_t row,
                       struct buffer *items)
{
    struct ranking *ranking = update_state(update, row);
    struct value rank = rules->by->cells[row];
    bool marks = false;
    if (value_is_number(rank)) {
        ranking->has_numbers = true;
    } else {
        struct value cell = rank;
        rank = rank_of(cell, update->state->calendar, update->scratch);
        marks = words_add(&ranking->words, cell, rank, WITNESS_DIRECTION, update->arena);
        if (ranking->has_numbers || (marks && !words_markers_count(ranking->words, false)))
            return;
    }
    size_t start = items->size;
    rank_encode(rank, items, update->scratch);
    size_t rank_size = items->size - start;
    if (rules->direction > 0)
        complement(items->data + start, rank_size);
    if (is_beaten(ranking, (struct span){items->data + start, rank_size})) {
        items->size = start;
        return;
    }
    rules->describe(update, row, items);
    uint32_t trailer = 2 * (uint32_t)rank_size + marks;
    buffer_append(items, &trailer, sizeof trailer);
}

/* Offers the first few of `rows`, and returns how many. Each item may raise the bar for the later
 * ones. After a failure, some may be incomplete. */
static size_t offer_rows(const struct update *update, const struct ranking_rules *rules,
                         const uint16_t *rows, size_t count, struct buffer *items)
{
    size_t ends[BATCH_ROWS];
    size_t taken = 0;
    for (items->size = 0; taken < count && items->size < OFFERED_BYTES; taken++) {
        write_item(update, rules, rows[taken], items);
        ends[taken] = items->size;
    }
    for (size_t i = 0, start = 0; items->data && i < taken && !failed_here(); start = ends[i++]) {
        struct ranking *ranking = update_state(update, rows[i]);
        struct span item = {items->data + start, ends[i] - start};
        if (!item.size || is_beaten(ranking, (struct span){item.data, trailer_of(item) / 2}))
            continue;
        if (rules->limit <= LARGEST_IN_ORDER)
            insert_in_order(ranking, item, rules->limit, update->arena);
        else
            append_and_prune(ranking, item, rules->limit, update->arena);
    }
    return taken;
}

/* Lists the rows that one comparison does not turn away. */
static size_t find_contenders(const struct update *update, const struct ranking_rules *rules,
                              uint16_t *contenders)
{
    const struct value *cells = rules->by->cells;
    const struct value *needed = rules->needed ? rules->needed->cells : cells;
    uint64_t flip = rules->direction > 0 ? 0 : UINT64_MAX;
    size_t found = 0;
    for (size_t row = 0, count = update->count; row < count; row++) {
        const struct ranking *ranking = update_state(update, row);
        bool may_win = cells[row].kind != KIND_MISSING;
        if (LIKELY(cells[row].kind == KIND_NUMBER)) {
            uint64_t merit = scientific_prefix(scientific_of(cells[row])) ^ flip;
            may_win = (merit >= ranking->bar) | !ranking->has_numbers;
        }
        contenders[found] = (uint16_t)row;
        found += may_win & (needed[row].kind != KIND_MISSING);
    }
    return found;
}

/* The items that are there, and where one more would end. Most bags hold two or so. */
ALWAYS_INLINE void prefetch_items(const struct ranking *ranking)
{
    const struct bag *bag = &ranking->bag;
    if (!bag->newest)
        return;
    size_t reach = bag->size + bag->size / 2;
    __builtin_prefetch(bag->newest->bytes);
    __builtin_prefetch(bag->newest->bytes + reach / 2);
    __builtin_prefetch(bag->newest->bytes + reach);
}

void ranking_update(const struct update *update, const struct ranking_rules *rules)
{
    uint16_t contenders[BATCH_ROWS];
    size_t count = rules->limit ? find_contenders(update, rules, contenders) : 0;
    for (size_t i = 0; i < count; i++)
        prefetch_items(update_state(update, contenders[i]));
    struct buffer items = {};
    for (size_t done = 0; done < count;)
        done += offer_rows(update, rules, contenders + done, count - done, &items);
    buffer_release(&items);
}

void ranking_encode(const struct state *, const void *data, struct buffer *out)
{
    const struct ranking *ranking = data;
    buffer_byte(out, ranking->has_numbers);
    words_encode(ranking->words, out);
}

void ranking_absorb(const struct state *state, void *data, struct reader *in,
                    const struct absorption *absorption)
{
    struct ranking *ranking = data;
    ranking->has_numbers |= reader_byte(in) != 0;
    struct saved_words saved;
    if (words_decode(in, &saved, absorption->arena))
        words_absorb(&ranking->words, &saved, WITNESS_DIRECTION, state->calendar,
                     absorption->arena);
}

struct span ranking_description(struct span item)
{
    size_t start = trailer_of(item) / 2;
    if (start + TRAILER_SIZE > item.size)
        return (struct span){item.data + item.size, 0};
    return (struct span){item.data + start, item.size - TRAILER_SIZE - start};
}

bool ranking_counts(const struct ranking *ranking, struct span item)
{
    return !is_marker(item) || words_markers_count(ranking->words, ranking->has_numbers);
}

struct value ranking_verdict(const struct ranking *ranking, struct arena *arena)
{
    return words_verdict(ranking->words, ranking->has_numbers, arena);
}
