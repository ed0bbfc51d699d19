/* mode(x) and most_common(x, n): the cells that came most often, the first in key order first. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/parameter.h"
#include "engine/aggregate/tally.h"
#include "engine/base/error.h"
#include "engine/value/key.h"

/* The cells of one input, as text, and how often each came. */
struct cell_tally {
    struct bag bag;
    uint8_t notation; /* the most definite of any cell, for reading a result as a number */
};

static void note_notation(struct cell_tally *tally, unsigned flags)
{
    tally->notation = (uint8_t)size_max(tally->notation, flags & VALUE_NOTATION);
}

ALWAYS_INLINE struct bag *bag_for_cell(const struct update *update, size_t row,
                                       const struct value *cell)
{
    struct cell_tally *tally = update_state(update, row);
    if (cell->flags && cell->kind == KIND_TEXT)
        note_notation(tally, cell->flags);
    return &tally->bag;
}

/* Counts the row's cell once more, if a recent item for it has room. */
ALWAYS_INLINE bool count_again(const struct recent_batch *batch, size_t row, const struct bag *bag)
{
    uint8_t *count = (uint8_t *)recent_find(batch, row, bag);
    if (!count || *count == UINT8_MAX)
        return false;
    ++*count;
    return true;
}

ALWAYS_INLINE void add_once(struct recent_batch *batch, size_t row, struct bag *bag,
                            struct span bytes)
{
    char *count = recent_add(batch, row, bag, bytes, 1);
    if (LIKELY(count))
        *count = 1;
}

static void add_cells(const struct update *update, struct recent_batch *batch)
{
    prefetch_bags(update, 8 * SHORT_ITEM);
    const struct value *texts = tally_texts(update, update->inputs[0], update->count);
    for (size_t row = 0, count = texts ? update->count : 0; row < count; row++) {
        if (texts[row].kind != KIND_MISSING)
            add_once(batch, row, bag_for_cell(update, row, &texts[row]), value_span(texts[row]));
    }
}

static void update_cells(const struct update *update)
{
    struct recent_batch batch;
    recent_start(&batch, update);
    if (!batch.items) {
        add_cells(update, &batch);
        return;
    }
    const struct value *cells = update->inputs[0]->cells;
    for (size_t row = 0, count = update->count; row < count; row++) {
        struct bag *bag = bag_for_cell(update, row, &cells[row]);
        if (count_again(&batch, row, bag))
            continue;
        struct value text = tally_text(update, cells[row]);
        if (text.kind != KIND_MISSING)
            add_once(&batch, row, bag, value_span(text));
    }
}

static void encode_cells(const struct state *, const void *data, struct buffer *out)
{
    const struct cell_tally *tally = data;
    buffer_byte(out, tally->notation);
}

static void absorb_cells(const struct state *, void *data, struct reader *in,
                         const struct absorption *)
{
    note_notation(data, reader_byte(in));
}

static const struct state_type state_cell_tally = {
    .name = "cell counts",
    .size = sizeof(struct cell_tally),
    .cache_size = sizeof(struct recent),
    .has_bag = true,
    .update = update_cells,
    .encode = encode_cells,
    .absorb = absorb_cells,
    .item_key = tally_cell_key,
};

struct leader {
    uint64_t count;
    struct pile key;
};

struct contest {
    struct tally_run run;
    struct pile leaders; /* of struct leader: a heap with the worst at its root */
    struct pile spare;   /* the space that the next leader's key will use */
    struct buffer key;   /* only during take_all(), which fills the thread's scratch */
};

static int compare_leaders(const void *left, const void *right)
{
    const struct leader *first = left;
    const struct leader *second = right;
    if (first->count != second->count)
        return first->count > second->count ? -1 : 1;
    return span_compare(pile_span(&first->key), pile_span(&second->key));
}

static struct leader *leaders_of(const struct contest *contest, size_t *count)
{
    *count = contest->leaders.size / sizeof(struct leader);
    return (void *)contest->leaders.data;
}

static void heap_insert(struct leader *heap, size_t at, struct leader leader)
{
    for (; at && compare_leaders(&leader, &heap[(at - 1) / 2]) > 0; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = leader;
}

static void heap_replace_root(struct leader *heap, size_t count, struct leader leader)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && compare_leaders(&heap[child + 1], &heap[child]) > 0;
        if (compare_leaders(&heap[child], &leader) < 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = leader;
}

static uint64_t places_in(const struct finishing *finishing)
{
    const struct call *call = finishing->call;
    return call->aggregate == &aggregate_mode ? 1 : (uint64_t)call->parameter.units;
}

static bool is_outnumbered(const struct finishing *finishing, uint64_t repeats)
{
    size_t count;
    const struct leader *heap = leaders_of(finishing->work, &count);
    return count == places_in(finishing) && repeats < heap->count;
}

static void offer_key(const struct finishing *finishing, struct span key, uint64_t repeats)
{
    if (is_outnumbered(finishing, repeats) || failed_here())
        return;
    struct contest *contest = finishing->work;
    pile_set(&contest->spare, key, finishing->arena);
    if (!contest->spare.data)
        return;
    struct leader leader = {repeats, contest->spare};
    size_t count;
    struct leader *heap = leaders_of(contest, &count);
    if (count < places_in(finishing)) {
        contest->spare = (struct pile){};
        if (pile_extend(&contest->leaders, sizeof leader, finishing->arena))
            heap_insert((void *)contest->leaders.data, count, leader);
    } else if (compare_leaders(&leader, heap) < 0) {
        contest->spare = heap->key;
        heap_replace_root(heap, count, leader);
    }
}

static void offer_text(const struct finishing *finishing, struct span text, uint64_t repeats)
{
    if (is_outnumbered(finishing, repeats))
        return;
    struct contest *contest = finishing->work;
    struct buffer *key = &contest->key;
    key->size = 0;
    key_encode(value_text(text.data, text.size), KEY_NATURAL, key, finishing->arena);
    offer_key(finishing, buffer_span(key), repeats);
}

static void take_cell(const struct finishing *finishing, struct span key, uint64_t repeats)
{
    tally_take(finishing, key, repeats, offer_key);
}

static void take_all_cells(const struct finishing *finishing, struct bag *bag)
{
    struct contest *contest = finishing->work;
    item_set_visit(finishing, bag, offer_text);
    buffer_release(&contest->key);
}

static struct value cell_of(const struct finishing *finishing, const struct leader *leader)
{
    const struct cell_tally *tally = finishing->data;
    struct reader in = reader_of(pile_span(&leader->key));
    struct value cell = key_decode(&in, KEY_NATURAL, finishing->arena);
    item_check(&in);
    if (cell.kind != KIND_TEXT)
        return value_missing();
    cell.flags = tally->notation;
    return cell;
}

static struct value finish_mode(const struct finishing *finishing)
{
    tally_finish(finishing, offer_key);
    size_t count;
    const struct leader *leader = leaders_of(finishing->work, &count);
    return count ? cell_of(finishing, leader) : value_missing();
}

static struct value finish_most_common(const struct finishing *finishing)
{
    tally_finish(finishing, offer_key);
    size_t count;
    struct leader *leaders = leaders_of(finishing->work, &count);
    sort_within_budget(leaders, count, sizeof *leaders, compare_leaders);
    struct listing listing = {};
    for (size_t i = 0; i < count; i++) {
        finishing->scratch->size = 0;
        value_encode(cell_of(finishing, &leaders[i]), finishing->scratch);
        listing_add(&listing, listing_bar(), buffer_span(finishing->scratch), finishing);
    }
    return listing_value(&listing, finishing);
}

const struct aggregate aggregate_mode = {
    .name = "mode",
    .usage = "mode(x)",
    .state = &state_cell_tally,
    .arguments = {ARGUMENT_CELL},
    .work_size = sizeof(struct contest),
    .take = take_cell,
    .take_all = take_all_cells,
    .finish = finish_mode,
};

const struct aggregate aggregate_most_common = {
    .name = "most_common",
    .usage = "most_common(x, n)",
    .state = &state_cell_tally,
    .arguments = {ARGUMENT_CELL},
    .check_parameter = parameter_check_count,
    .work_size = sizeof(struct contest),
    .take = take_cell,
    .take_all = take_all_cells,
    .finish = finish_most_common,
};
