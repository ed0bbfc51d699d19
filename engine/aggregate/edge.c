/* first(x) and last(x): the cell at the least or the greatest position. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/kept.h"

struct edge {
    struct slot cell;
    struct position position;
};

static const struct state_type state_last;

ALWAYS_INLINE void offer(struct edge *edge, struct value cell, struct position position,
                         bool wants_last, struct arena *arena)
{
    if (cell.kind == KIND_MISSING)
        return;
    if (edge->cell.value.kind == KIND_MISSING ||
        position_before(edge->position, position) == wants_last) {
        slot_set(&edge->cell, cell, arena);
        edge->position = position;
    }
}

static void update_edge(const struct update *update)
{
    const struct value *cells = update->inputs[0]->cells;
    bool wants_last = update->state->type == &state_last;
    for (size_t row = 0; row < update->count; row++)
        offer(update_state(update, row), cells[row], update_position(update, row), wants_last,
              update->arena);
}

static void encode_edge(const struct state *, const void *data, struct buffer *out)
{
    const struct edge *edge = data;
    value_encode(edge->cell.value, out);
    buffer_varint(out, edge->position.input);
    buffer_varint(out, edge->position.offset);
}

static void absorb_edge(const struct state *state, void *data, struct reader *in,
                        const struct absorption *absorption)
{
    struct value cell = value_decode(in, absorption->arena);
    struct position position = {.input = reader_varint(in) + absorption->input_shift};
    position.offset = reader_varint(in);
    offer(data, cell, position, state->type == &state_last, absorption->arena);
}

static struct value finish_edge(const struct finishing *finishing)
{
    const struct edge *edge = finishing->data;
    return edge->cell.value;
}

static const struct state_type state_first = {
    .name = "first",
    .size = sizeof(struct edge),
    .has_positions = true,
    .update = update_edge,
    .encode = encode_edge,
    .absorb = absorb_edge,
};

const struct aggregate aggregate_first = {
    .name = "first",
    .usage = "first(x)",
    .state = &state_first,
    .arguments = {ARGUMENT_CELL},
    .finish = finish_edge,
};

static const struct state_type state_last = {
    .name = "last",
    .size = sizeof(struct edge),
    .has_positions = true,
    .update = update_edge,
    .encode = encode_edge,
    .absorb = absorb_edge,
};

const struct aggregate aggregate_last = {
    .name = "last",
    .usage = "last(x)",
    .state = &state_last,
    .arguments = {ARGUMENT_CELL},
    .finish = finish_edge,
};
