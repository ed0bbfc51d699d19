#include "spill/group_entry.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/key.h"

/* Temporary text of keys is dropped once there is this much. */
#define SCRATCH_LIMIT (64 * KIB)

/* Rows whose keys' frames are found at a time. */
#define FRAMED_ROWS 64

struct group_combiner {
    struct combiner combiner;
    const struct group_format *format;
    uint64_t repeats;
    uint64_t shift;
    size_t group_key_size; /* of the last saved group */
    struct arena arena;
    char record[];
};

/* What adding groups needs besides the groups. */
struct unloading {
    const struct group_format *format;
    struct sorter *sorter;
    uint64_t *frames; /* FRAMED_ROWS for each key */
    struct buffer group_key;
    struct arena scratch;
};

struct group_format group_format(const struct plan *plan)
{
    struct group_format format = {.plan = plan};
    for (size_t i = 0; i < plan->state_count; i++) {
        format.has_bags |= plan->states[i].type->has_bag;
        format.has_positions |= plan->states[i].type->has_positions;
    }
    return format;
}

bool group_entry_damaged()
{
    return fail(STATUS_DATA, "a partial result is damaged: a state does not fit its query");
}

/* `has_bags` is the format's; where it is a constant, the checks for bags fold away. */
ALWAYS_INLINE void encode_states(const struct group_format *format, const char *record,
                                 struct buffer *out, bool has_bags)
{
    const struct state *first = format->plan->states;
    const struct state *end = first + format->plan->state_count;
    if (has_bags)
        buffer_byte(out, 0);
    for (const struct state *state = first; state < end; state++) {
        if (has_bags && group_bag_stays(format, (size_t)(state - first)))
            buffer_append(out, record + state->offset, sizeof(struct bag));
        if (!has_bags || state->type->encode)
            state->type->encode(state, record + state->offset, out);
    }
}

void group_absorb_bag(struct bag *into, struct reader *in)
{
    struct bag from = {};
    struct span bytes = reader_bytes(in, sizeof from);
    if (bytes.size == sizeof from)
        memcpy(&from, bytes.data, sizeof from);
    bag_splice(into, &from);
}

static inline void trim_scratch(struct arena *scratch)
{
    if (UNLIKELY(scratch->footprint > SCRATCH_LIMIT))
        arena_release(scratch);
}

static bool add_items(struct unloading *unloading, size_t index, const char *record)
{
    const struct state *state = &unloading->format->plan->states[index];
    struct span group_key = buffer_span(&unloading->group_key);
    struct bag_walk walk = bag_walk((const void *)(record + state->offset));
    for (struct span item; bag_next(&walk, &item);) {
        struct buffer *out = sorter_begin(unloading->sorter);
        char *to = out ? buffer_reserve(out, group_key.size + ITEM_TAG_SIZE) : nullptr;
        if (!to)
            return false;
        copy_loosely(to, group_key.data, group_key.size);
        to[group_key.size] = (char)((ITEM_TAG_BASE + index) >> 8);
        to[group_key.size + 1] = (char)index;
        out->size += group_key.size + ITEM_TAG_SIZE;
        if (state->type->item_key)
            state->type->item_key(state, item, out, &unloading->scratch);
        else
            buffer_append(out, item.data, item.size);
        sorter_end_key(unloading->sorter);
        buffer_byte(out, 1);
        trim_scratch(&unloading->scratch);
        if (!sorter_end(unloading->sorter))
            return false;
    }
    return true;
}

static bool add_bags(struct unloading *unloading, const char *record)
{
    const struct group_format *format = unloading->format;
    for (size_t i = 0; i < format->plan->state_count; i++) {
        if (format->plan->states[i].type->has_bag && !group_bag_stays(format, i) &&
            !add_items(unloading, i, record))
            return false;
    }
    return true;
}

static bool keep_group_key(struct unloading *unloading, struct span key)
{
    unloading->group_key.size = 0;
    buffer_append(&unloading->group_key, key.data, key.size);
    return unloading->group_key.data != nullptr;
}

ALWAYS_INLINE bool add_group(struct unloading *unloading, const struct rows *keys, size_t row,
                             const char *record, bool has_bags)
{
    const struct group_format *format = unloading->format;
    struct sorter *sorter = unloading->sorter;
    struct buffer *out = sorter_begin(sorter);
    if (UNLIKELY(!out))
        return false;
    const uint64_t *frame = unloading->frames + row % FRAMED_ROWS;
    const struct vector *columns = keys->columns;
    for (size_t key = 0, width = keys->width; key < width; key++, frame += FRAMED_ROWS) {
        const struct value *cell = &columns[key].cells[row];
        if (key_append_framed(cell, *frame, out))
            continue;
        key_encode(*cell, format->plan->keys[key].style, out, &unloading->scratch);
        trim_scratch(&unloading->scratch);
    }
    if (has_bags) {
        if (!keep_group_key(unloading, sorter_end_key(sorter)))
            return false;
        buffer_byte(out, 0);
    }
    sorter_end_key(sorter);
    encode_states(format, record, out, has_bags);
    return sorter_end(sorter) && (!has_bags || add_bags(unloading, record));
}

ALWAYS_INLINE bool add_groups(struct unloading *unloading, const struct rows *keys, size_t first,
                              char *const *records, bool has_bags)
{
    size_t count = size_min(keys->count - first, FRAMED_ROWS);
    for (size_t key = 0; key < keys->width; key++) {
        const struct vector *column = &keys->columns[key];
        KERNEL_PICK(key_find_frames)
        (column->cells + first, count, column->kinds, unloading->format->plan->keys[key].style,
         unloading->frames + key * FRAMED_ROWS);
    }
    for (size_t row = first; row < first + count; row++) {
        if (!add_group(unloading, keys, row, records[row], has_bags))
            return false;
    }
    return true;
}

static void settle(const struct plan *plan, char *const *records, size_t count, struct arena *arena)
{
    for (size_t i = 0; i < plan->state_count; i++) {
        const struct state *state = &plan->states[i];
        for (size_t row = 0; state->type->settle && row < count; row++)
            state->type->settle(state, records[row] + state->offset, arena);
    }
}

bool group_entries_add(const struct group_format *format, const struct rows *keys,
                       char *const *records, struct arena *arena, struct sorter *sorter)
{
    struct unloading unloading = {.format = format, .sorter = sorter};
    settle(format->plan, records, keys->count, arena);
    unloading.frames = memory_alloc(keys->width * FRAMED_ROWS * sizeof *unloading.frames);
    bool is_whole = unloading.frames != nullptr;
    for (size_t first = 0; is_whole && first < keys->count; first += FRAMED_ROWS)
        is_whole = format->has_bags ? add_groups(&unloading, keys, first, records, true)
                                    : add_groups(&unloading, keys, first, records, false);
    memory_free(unloading.frames);
    buffer_release(&unloading.group_key);
    arena_release(&unloading.scratch);
    return !failed_here();
}

static void combiner_add(struct combiner *combiner, struct span payload)
{
    struct group_combiner *self = CONTAINER_OF(combiner, struct group_combiner, combiner);
    struct reader in = reader_of(payload);
    if (group_entry_is_item(self->format, (struct entry){.payload = payload}))
        self->repeats += reader_varint(&in);
    else if (!group_entry_absorb(self->format, self->record, payload,
                                 &(struct absorption){&self->arena, self->shift},
                                 self->format->has_bags))
        group_entry_damaged();
}

static void combiner_take(struct combiner *combiner, struct buffer *out)
{
    struct group_combiner *self = CONTAINER_OF(combiner, struct group_combiner, combiner);
    if (self->repeats) {
        buffer_varint(out, self->repeats);
        self->repeats = 0;
        return;
    }
    encode_states(self->format, self->record, out, self->format->has_bags);
    clear_loosely(self->record, self->format->plan->state_size);
    arena_reset(&self->arena);
}

static void combiner_free(struct combiner *combiner)
{
    struct group_combiner *self = CONTAINER_OF(combiner, struct group_combiner, combiner);
    arena_release(&self->arena);
    memory_free(self);
}

struct combiner *group_combiner_new(const void *context)
{
    const struct group_format *format = context;
    struct group_combiner *self = memory_zeroed(1, sizeof *self + format->plan->state_size);
    if (!self)
        return nullptr;
    self->combiner = (struct combiner){combiner_add, combiner_take, combiner_free};
    self->format = format;
    return &self->combiner;
}

static bool shift_item(const struct group_combiner *self, char *key, size_t key_size)
{
    const struct plan *plan = self->format->plan;
    size_t start = self->group_key_size + ITEM_TAG_SIZE;
    size_t index = key_size >= start ? item_state(key + self->group_key_size) : SIZE_MAX;
    if (index >= plan->state_count)
        return group_entry_damaged();
    const struct state *state = &plan->states[index];
    if (!state->type->position_in_key)
        return true;
    struct span item = {key + start, key_size - start};
    size_t offset = state->type->position_in_key(state, item);
    if (offset > item.size || item.size - offset < KEY_POSITION_SIZE)
        return group_entry_damaged();
    struct position position = key_load_position(item.data + offset);
    position.input += self->shift;
    key_store_position(key + start + offset, position);
    return true;
}

bool group_entry_add_shifted(struct combiner *combiner, struct entry entry, uint64_t shift,
                             struct sorter *sorter)
{
    struct group_combiner *self = CONTAINER_OF(combiner, struct group_combiner, combiner);
    struct buffer *out = sorter_begin(sorter);
    char *key = out ? buffer_reserve(out, entry.key.size) : nullptr;
    if (!key)
        return false;
    buffer_append(out, entry.key.data, entry.key.size);
    sorter_end_key(sorter);
    self->shift = shift;
    if (!group_entry_is_item(self->format, entry))
        self->group_key_size = entry.key.size - size_min(entry.key.size, 1);
    else if (!shift_item(self, key, entry.key.size))
        return false;
    combiner_add(combiner, entry.payload);
    combiner_take(combiner, out);
    return sorter_end(sorter);
}

bool group_keys_decode(const struct plan *plan, struct reader *keys, struct row_batch *groups)
{
    for (size_t i = 0; i < plan->key_count; i++) {
        struct vector *column = &groups->columns[i];
        column->kinds = key_decode_column(keys, groups->count, column->cells, &groups->arena);
    }
    return readers_have_ended(keys, groups->count) || group_entry_damaged();
}

size_t group_leading_size(const struct plan *plan, size_t count, struct span key)
{
    struct reader in = reader_of(key);
    for (size_t i = 0; i < count; i++)
        key_skip(&in, plan->keys[i].style);
    return key.size - reader_left(&in);
}

size_t group_key_size(const void *context, struct span key)
{
    const struct plan *plan = ((const struct group_format *)context)->plan;
    return group_leading_size(plan, plan->key_count, key);
}
