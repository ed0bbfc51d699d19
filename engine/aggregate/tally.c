#include "engine/aggregate/tally.h"

#include "engine/value/key.h"
#include "engine/value/printed.h"

struct value tally_spell(const struct update *update, struct value cell)
{
    if (update->state->is_computed && value_is_number(cell))
        cell = decimal_trim(cell, update->scratch);
    cell = value_to_text(cell, update->scratch);
    return cell.kind == KIND_TEXT ? cell : value_missing();
}

const struct value *tally_texts(const struct update *update)
{
    const struct vector *input = update->inputs[0];
    if (!(input->kinds & ~(KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_MISSING))))
        return input->cells;
    size_t count = update->count;
    struct printed *printed = arena_alloc(update->scratch, count * sizeof *printed);
    struct value *texts = printed ? arena_alloc(update->scratch, count * sizeof *texts) : NULL;
    if (!texts)
        return NULL;
    KERNEL_PICK(decimal_print_short)(input->cells, count, printed);
    bool is_computed = update->state->is_computed;
    for (size_t row = 0; row < count; row++) {
        bool is_spelt = printed[row].size && !(is_computed && input->cells[row].scale);
        struct value text =
            is_spelt ? value_text(printed[row].bytes, printed[row].size) : tally_text(update, row);
        texts[row] = copy_by_words(&text);
    }
    return texts;
}

void tally_take(const struct finishing *finishing, struct span key, uint64_t repeats,
                item_visitor *visit)
{
    struct tally_run *run = finishing->work;
    if (!key.size)
        return;
    struct span item = {key.data, key.size - 1};
    if (!span_equal(item, pile_span(&run->key))) {
        tally_finish(finishing, visit);
        pile_set(&run->key, item, finishing->arena);
    }
    run->count += repeats * (uint8_t)key.data[item.size];
}

void tally_finish(const struct finishing *finishing, item_visitor *visit)
{
    struct tally_run *run = finishing->work;
    if (run->count)
        visit(finishing, pile_span(&run->key), run->count);
    run->count = 0;
}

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

static void add_cells(const struct update *update, struct recent_batch *batch)
{
    prefetch_bags(update, 8 * SHORT_ITEM);
    const struct value *texts = tally_texts(update);
    for (size_t row = 0, count = texts ? update->count : 0; row < count; row++) {
        if (texts[row].kind != KIND_MISSING)
            tally_add(batch, row, bag_for_cell(update, row, &texts[row]), value_span(texts[row]));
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
        if (tally_repeat(&batch, row, bag))
            continue;
        struct value text = tally_text(update, row);
        if (text.kind != KIND_MISSING)
            tally_add(&batch, row, bag, value_span(text));
    }
}

static void encode_cells(const struct state *state, const void *data, struct buffer *out)
{
    (void)state;
    const struct cell_tally *tally = data;
    buffer_byte(out, tally->notation);
}

static void absorb_cells(const struct state *state, void *data, struct reader *in,
                         const struct absorption *absorption)
{
    (void)state;
    (void)absorption;
    note_notation(data, reader_byte(in));
}

static void cell_key(const struct state *state, struct span item, struct buffer *out,
                     struct arena *scratch)
{
    (void)state;
    key_encode(value_text(item.data, item.size - 1), KEY_NATURAL, out, scratch);
    buffer_byte(out, item.data[item.size - 1]);
}

const struct state_type state_cell_tally = {
    .name = "cell counts",
    .size = sizeof(struct cell_tally),
    .cache_size = sizeof(struct recent),
    .has_bag = true,
    .update = update_cells,
    .encode = encode_cells,
    .absorb = absorb_cells,
    .item_key = cell_key,
};
