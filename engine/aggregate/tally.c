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

const struct value *tally_texts(const struct update *update, const struct vector *input,
                                size_t count)
{
    if (!(input->kinds & ~(KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_MISSING))))
        return input->cells;
    struct printed *printed = arena_alloc(update->scratch, count * sizeof *printed);
    struct value *texts = printed ? arena_alloc(update->scratch, count * sizeof *texts) : nullptr;
    if (!texts)
        return nullptr;
    KERNEL_PICK(decimal_print_short)(input->cells, count, printed);
    bool is_computed = update->state->is_computed;
    for (size_t row = 0; row < count; row++) {
        bool is_spelt = printed[row].size && !(is_computed && input->cells[row].scale);
        struct value text = is_spelt ? value_text(printed[row].bytes, printed[row].size)
                                     : tally_text(update, input->cells[row]);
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

void tally_cell_key(const struct state *, struct span item, struct buffer *out,
                    struct arena *scratch)
{
    key_encode(value_text(item.data, item.size - 1), KEY_NATURAL, out, scratch);
    buffer_byte(out, item.data[item.size - 1]);
}
