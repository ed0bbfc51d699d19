/* min(x) and max(x). */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/rank.h"
#include "engine/aggregate/stamp.h"
#include "engine/aggregate/words.h"

struct extreme {
    struct value number; /* or a stamp, while the group has nothing but stamps that are alike */
    struct words *words;
};

/* The bits of a shape that are the same in all numbers of 64 bits and one origin. */
#define SHAPE_BUT_SCALE (~value_shape(KIND_MISSING, 0, UINT16_MAX, 0))

static const struct state_type state_max;

static int direction_of(const struct state *state)
{
    return state->type == &state_max ? 1 : -1;
}

/* False if its cell needs the general form. Who wins cannot be predicted, so it is no branch. */
ALWAYS_INLINE bool offer_stamp(struct extreme *best, struct value stamp, int direction)
{
    struct value held = best->number;
    bool is_first = !(held.shape | (uintptr_t)best->words);
    if (UNLIKELY(!stamp.kind || !(is_first | stamps_are_alike(stamp, held))))
        return false;
    int128 lead =
        ((int128)stamp.units - held.units) * TIME_NANOSECONDS + stamp.length - held.length;
    uint64_t wins = -(uint64_t)(is_first | (direction * lead > 0));
    best->number.units ^= (held.units ^ stamp.units) & (int64_t)wins;
    best->number.shape ^= (held.shape ^ stamp.shape) & wins;
    return true;
}

static void give_up_stamp(struct extreme *best, int direction, const struct state *state,
                          struct arena *arena)
{
    char room[STAMP_ROOM];
    struct value cell = stamp_cell(best->number, room);
    best->number = value_missing();
    words_add(&best->words, cell, rank_of(cell, state->calendar, arena), direction, arena);
}

NEVER_INLINE static void offer_any(struct extreme *best, struct value cell, int direction,
                                   const struct state *state, struct arena *arena,
                                   struct arena *scratch)
{
    if (cell.kind == KIND_MISSING ||
        (!value_is_number(cell) && offer_stamp(best, stamp_of(cell), direction)))
        return;
    if (best->number.kind == KIND_TIME)
        give_up_stamp(best, direction, state, arena);
    if (!value_is_number(cell)) {
        words_add(&best->words, cell, rank_of(cell, state->calendar, scratch), direction, arena);
        return;
    }
    int order = direction;
    if (best->number.kind != KIND_MISSING)
        order = decimal_compare(cell, best->number);
    if (order ? (order > 0) == (direction > 0)
              : decimal_precedence(cell) > decimal_precedence(best->number))
        best->number = cell.kind == KIND_BIG ? value_copy(cell, arena) : cell;
}

/* For a KIND_NUMBER; false if this lane cannot decide. Each side is multiplied by the other's power
 * of ten. The cell needs a lead of one, or of zero if it has more decimals; `wins` is then a mask.
 */
ALWAYS_INLINE bool offer_across_scales(struct extreme *best, struct value cell, int direction)
{
    struct value held = best->number;
    if (UNLIKELY(((cell.shape ^ held.shape) & SHAPE_BUT_SCALE) || cell.scale >= DECIMAL_POWERS ||
                 held.scale >= DECIMAL_POWERS))
        return false;
    int128 offered = (int128)cell.units * decimal_powers[held.scale];
    int128 standing = (int128)held.units * decimal_powers[cell.scale];
    int128 lead = direction > 0 ? offered - standing : standing - offered;
    uint64_t wins = (uint64_t)(((cell.scale <= held.scale) - lead - 1) >> 127);
    best->number.units ^= (held.units ^ cell.units) & (int64_t)wins;
    best->number.shape ^= (held.shape ^ cell.shape) & wins;
    return true;
}

ALWAYS_INLINE void offer(struct extreme *best, struct value cell, int direction,
                         const struct state *state, struct arena *arena, struct arena *scratch)
{
    if (LIKELY(cell.kind == KIND_NUMBER)) {
        if (LIKELY(offer_across_scales(best, cell, direction)))
            return;
        if (best->number.kind == KIND_MISSING) {
            best->number = cell;
            return;
        }
    }
    offer_any(best, cell, direction, state, arena, scratch);
}

/* For a cell of the same shape as the best. */
ALWAYS_INLINE void offer_alike(struct extreme *best, int64_t units, int direction)
{
    int64_t held = best->number.units;
    best->number.units = (direction > 0 ? units > held : units < held) ? units : held;
}

ALWAYS_INLINE void update_stamps(const struct update *update, int direction)
{
    const struct value *cells = update->inputs[0]->cells;
    struct value room[BATCH_ROWS];
    const struct value *stamps = update->inputs[0]->kinds == KIND_BIT(KIND_TIME) ? cells : room;
    if (stamps == room)
        stamps_of(cells, update->count, room);
    char *const *records = update->records;
    size_t offset = update->state->offset;
    for (size_t row = 0, count = update->count; row < count; row++) {
        struct extreme *best = (void *)(records[row] + offset);
        /* Times of one fraction, which is usually none, are told apart by their seconds. */
        if (LIKELY(stamps[row].shape == best->number.shape && stamps[row].kind))
            offer_alike(best, stamps[row].units, direction);
        else if (!offer_stamp(best, stamps[row], direction))
            offer_any(best, cells[row], direction, update->state, update->arena, update->scratch);
    }
}

ALWAYS_INLINE void update_words(const struct update *update, int direction)
{
    const struct value *cells = update->inputs[0]->cells;
    for (size_t row = 0; row < update->count; row++)
        __builtin_prefetch(((const struct extreme *)update_state(update, row))->words);
    for (size_t row = 0; row < update->count; row++) {
        struct extreme *best = update_state(update, row);
        if (!best->words || !words_outrank(best->words, &cells[row], direction))
            offer(best, cells[row], direction, update->state, update->arena, update->scratch);
    }
}

/* For one group. Returns the first row that is of another shape. */
ALWAYS_INLINE size_t offer_together(const struct update *update, uint64_t shape, int direction)
{
    const struct value *cells = update->inputs[0]->cells;
    int64_t best = cells->units;
    size_t row = 0;
#pragma GCC unroll 4
    for (; row < update->count; row++) {
        if (UNLIKELY(cells[row].shape != shape))
            break;
        best = (direction > 0 ? cells[row].units > best : cells[row].units < best)
                   ? cells[row].units
                   : best;
    }
    if (row)
        offer_any(update_state(update, 0), (struct value){.units = best, .shape = shape}, direction,
                  update->state, update->arena, update->scratch);
    return row;
}

ALWAYS_INLINE void update_extreme(const struct update *update, int direction)
{
    char *const *records = update->records;
    const struct value *cells = update->inputs[0]->cells;
    size_t offset = update->state->offset;
    size_t count = update->count;
    uint64_t shape = usual_number_shape(cells, count);
    if (!shape && count && stamp_of(*cells).kind) {
        update_stamps(update, direction);
        return;
    }
    if (!shape && update->inputs[0]->kinds & KIND_BIT(KIND_TEXT)) {
        update_words(update, direction);
        return;
    }
    if (!shape) {
        for (size_t row = 0; row < count; row++)
            offer((void *)(records[row] + offset), cells[row], direction, update->state,
                  update->arena, update->scratch);
        return;
    }
    for (size_t row = update->is_one_group ? offer_together(update, shape, direction) : 0;
         row < count; row++) {
        struct extreme *best = (void *)(records[row] + offset);
        if (LIKELY(cells[row].shape == shape && best->number.shape == shape)) {
            offer_alike(best, cells[row].units, direction);
        } else if (cells[row].kind != KIND_MISSING) {
            offer(best, cells[row], direction, update->state, update->arena, update->scratch);
        }
    }
}

static void update_min(const struct update *update)
{
    update_extreme(update, -1);
}

static void update_max(const struct update *update)
{
    update_extreme(update, 1);
}

static void encode_extreme(const struct state *, const void *data, struct buffer *out)
{
    const struct extreme *best = data;
    if (best->number.kind == KIND_TIME) {
        stamp_encode(best->number, out);
        return;
    }
    value_encode(best->number, out);
    words_encode(best->words, out);
}

static void absorb_extreme(const struct state *state, void *data, struct reader *in,
                           const struct absorption *absorption)
{
    struct extreme *best = data;
    struct arena *arena = absorption->arena;
    int direction = direction_of(state);
    if (stamp_follows(in)) {
        char room[STAMP_ROOM];
        struct value stamp = stamp_decode(in);
        if (!offer_stamp(best, stamp, direction))
            offer_any(best, stamp_cell(stamp, room), direction, state, arena, arena);
        return;
    }
    struct value number = value_decode(in, arena);
    if (value_is_number(number))
        offer(best, number, direction, state, arena, arena);
    else if (number.kind != KIND_MISSING)
        reader_damage(in);
    struct saved_words saved;
    if (!words_decode(in, &saved, arena))
        return;
    if (best->number.kind == KIND_TIME)
        give_up_stamp(best, direction, state, arena);
    words_absorb(&best->words, &saved, direction, state->calendar, arena);
}

static struct value finish_extreme(const struct finishing *finishing)
{
    const struct extreme *best = finishing->data;
    char room[STAMP_ROOM];
    if (best->number.kind == KIND_TIME)
        return value_copy(stamp_cell(best->number, room), finishing->arena);
    if (best->number.kind == KIND_MISSING)
        return words_best(best->words, direction_of(finishing->call->state));
    struct value verdict = words_verdict(best->words, true, finishing->arena);
    return verdict.kind == KIND_ERROR ? verdict : rank_unpadded(best->number, finishing->arena);
}

static const struct state_type state_min = {
    .name = "min",
    .size = sizeof(struct extreme),
    .update = update_min,
    .encode = encode_extreme,
    .absorb = absorb_extreme,
};

static const struct state_type state_max = {
    .name = "max",
    .size = sizeof(struct extreme),
    .update = update_max,
    .encode = encode_extreme,
    .absorb = absorb_extreme,
};

const struct aggregate aggregate_min = {
    .name = "min",
    .usage = "min(x)",
    .state = &state_min,
    .arguments = {ARGUMENT_ORDERED},
    .finish = finish_extreme,
};

const struct aggregate aggregate_max = {
    .name = "max",
    .usage = "max(x)",
    .state = &state_max,
    .arguments = {ARGUMENT_ORDERED},
    .finish = finish_extreme,
};
