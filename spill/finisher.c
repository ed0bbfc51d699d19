/* Groups are gathered a batch at a time: their states are absorbed and their items taken as the
 * entries come, then each call finishes a whole column. With --top, each item is a row instead. */
#include "spill/finisher.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "engine/plan/key_notation.h"
#include "engine/plan/projection.h"
#include "engine/row_batch.h"
#include "engine/value/key.h"

#define SHORT_KEY 48

struct finisher {
    const struct group_format *format;
    const struct plan *plan;
    struct stage *next;
    size_t thread;
    uint64_t piece;
    struct projection *projection;
    struct row_batch groups;
    struct reader *keys; /* of each of them, to be decoded a column at a time */
    char (*short_keys)[SHORT_KEY];
    char *records; /* those not in use are zero */
    char *record;  /* of the group that is coming in */
    struct absorption absorption;
    struct buffer scratch;
    uint64_t group_count;
    size_t key_size;

    struct sort *shared_sort;
    size_t share;
    size_t allowance; /* the share, or SIZE_MAX once this piece has waited */

    /* An item waits until the merge has yielded all its repeats. */
    struct buffer item; /* with its tag */
    uint64_t repeats;

    bool takes_best_rows;
    uint64_t best_rows_left;
    struct arena best_arena; /* for the one state, which outlives a batch of rows */
};

struct finisher *finisher_new(const struct group_format *format, struct stage *next, size_t thread)
{
    const struct plan *plan = format->plan;
    struct finisher *self = memory_zeroed(1, sizeof *self);
    if (!self)
        return nullptr;
    *self = (struct finisher){
        .format = format, .plan = plan, .next = next, .thread = thread, .share = SIZE_MAX};
    self->takes_best_rows = plan->query->form == QUERY_TOP || plan->query->form == QUERY_BOTTOM;
    self->absorption.arena = self->takes_best_rows ? &self->best_arena : &self->groups.arena;
    size_t cells = self->takes_best_rows ? plan->states->input_count - 1 : plan->call_count;
    if (row_batch_init(&self->groups, plan->key_count + cells, plan->batch_rows)) {
        self->keys = memory_alloc(self->groups.capacity * sizeof *self->keys);
        self->short_keys = memory_alloc(self->groups.capacity * sizeof *self->short_keys);
        self->records = memory_zeroed(self->groups.capacity, plan->finishing_size);
        self->projection = projection_new(plan);
    }
    if (self->keys && self->short_keys && self->records && self->projection)
        return self;
    finisher_free(self);
    return nullptr;
}

void finisher_free(struct finisher *finisher)
{
    if (!finisher)
        return;
    projection_free(finisher->projection);
    row_batch_release(&finisher->groups);
    memory_free(finisher->keys);
    memory_free(finisher->short_keys);
    memory_free(finisher->records);
    buffer_release(&finisher->scratch);
    buffer_release(&finisher->item);
    arena_release(&finisher->best_arena);
    memory_free(finisher);
}

void finisher_share(struct finisher *finisher, struct sort *sort, size_t share)
{
    finisher->shared_sort = sort;
    finisher->share = share;
}

/* NOLINTBEGIN(*NullPointerArithm): no item waits before its group has a record */
static struct finishing finishing_of(struct finisher *self, const struct call *call, char *record)
{
    return (struct finishing){call,
                              record + call->state->offset,
                              record + call->work_offset,
                              &self->groups.arena,
                              &self->scratch,
                              self->format->copying_threads};
}
/* NOLINTEND(*NullPointerArithm) */

static void finish_column(struct finisher *self, size_t index)
{
    const struct plan *plan = self->plan;
    const struct call *call = &plan->calls[index];
    bool bag_stayed = group_bag_stays(self->format, (size_t)(call->state - plan->states));
    struct value (*finish)(const struct finishing *) = call->aggregate->finish;
    struct vector *column = &self->groups.columns[plan->key_count + index];
    struct finishing finishing = finishing_of(self, call, self->records);
    size_t stride = plan->finishing_size;
    if (!finish) {
        call->aggregate->finish_many(&finishing, stride, self->groups.count, column);
        return;
    }
    unsigned kinds = 0;
    for (struct value *cell = column->cells, *end = cell + self->groups.count; cell < end; cell++) {
        if (UNLIKELY(bag_stayed))
            call->aggregate->take_all(&finishing, finishing.data);
        struct value result = finish(&finishing);
        *cell = copy_by_words(&result);
        kinds |= KIND_BIT(result.kind);
        finishing.data = (char *)finishing.data + stride;
        finishing.work = (char *)finishing.work + stride;
    }
    column->kinds = kinds;
}

NEVER_INLINE static bool deliver(struct finisher *self)
{
    group_keys_decode(self->plan, self->keys, &self->groups);
    for (size_t i = 0; i < self->plan->key_count; i++)
        key_notations_restore(self->plan, i, self->groups.columns[i].cells, self->groups.count);
    for (size_t i = 0; i < self->plan->call_count; i++)
        finish_column(self, i);
    struct rows groups = row_batch_rows(&self->groups);
    struct rows results;
    const uint16_t *kept;
    bool delivered =
        !failed_here() &&
        (!groups.count || !self->next->wanted ||
         (projection_run(self->projection, &groups, self->next->wanted, &results, &kept) &&
          self->next->add(self->next, self->thread, self->piece, &results)));
    if (!self->takes_best_rows)
        memset(self->records, 0, groups.count * self->plan->finishing_size);
    row_batch_clear(&self->groups);
    stats_add(STAT_GROUPS, self->group_count);
    self->group_count = 0;
    return delivered && self->next->wanted;
}

/* Starts a row, or stays in the last if `repeats`, which cannot be predicted and so is no branch.
 * False if there is no point in going on. */
ALWAYS_INLINE bool enter_row(struct finisher *self, struct span key, bool repeats)
{
    struct row_batch *groups = &self->groups;
    if (UNLIKELY(row_batch_is_full(groups)) && !repeats && !deliver(self))
        return false;
    size_t row = groups->count - repeats;
    groups->count = row + 1;
    if (LIKELY(key.size <= SHORT_KEY)) {
        const char *copy = memcpy(self->short_keys[row], key.data, SHORT_KEY);
        self->keys[row] = (struct reader){copy, copy + key.size, false};
    } else if (!repeats) {
        self->keys[row] = row_batch_keep(groups, key);
    }
    return true;
}

static void take_waiting_item(struct finisher *self)
{
    if (UNLIKELY(self->groups.arena.footprint > self->allowance)) {
        sort_await_earlier_ranges(self->shared_sort, self->thread);
        self->allowance = SIZE_MAX;
    }
    const struct plan *plan = self->plan;
    size_t state = item_state(self->item.data);
    struct span key = {self->item.data + ITEM_TAG_SIZE, self->item.size - ITEM_TAG_SIZE};
    for (const struct call *call = plan->calls; call < plan->calls + plan->call_count; call++) {
        if ((size_t)(call->state - plan->states) == state && call->aggregate->take) {
            struct finishing finishing = finishing_of(self, call, self->record);
            call->aggregate->take(&finishing, key, self->repeats);
        }
    }
    self->repeats = 0;
}

static bool add_best_row(struct finisher *self, struct span key)
{
    const struct state *state = self->plan->states;
    size_t skipped = self->key_size + ITEM_TAG_SIZE;
    struct span item = {key.data + skipped, key.size - skipped};
    if (!self->best_rows_left || !best_row_counts(self->record, item))
        return true;
    self->best_rows_left--;
    if (!enter_row(self, (struct span){key.data, self->key_size}, false))
        return false;
    size_t row = self->groups.count - 1;
    struct reader cells = row_batch_keep(&self->groups, best_row_cells(state, item));
    for (size_t column = self->plan->key_count; column < self->groups.width; column++)
        row_batch_set(&self->groups, row, column, value_decode(&cells, &self->groups.arena));
    struct value verdict = best_rows_verdict(state, self->record, &self->groups.arena);
    if (verdict.kind != KIND_ERROR)
        return true;
    /* The cell that it shows lives in the state, which the next group replaces. */
    verdict = value_copy(verdict, &self->groups.arena);
    if (verdict.kind == KIND_ERROR)
        verdict.error->column = self->plan->query->by;
    row_batch_set(&self->groups, row, self->plan->key_count, verdict);
    return true;
}

ALWAYS_INLINE bool add_item(struct finisher *self, const struct merged *merged)
{
    struct span key = merged->entry.key;
    if (!self->record || key.size < self->key_size + ITEM_TAG_SIZE)
        return group_entry_damaged();
    if (self->takes_best_rows)
        return add_best_row(self, key);
    if (!merged->repeats_key || !self->repeats) {
        if (self->repeats)
            take_waiting_item(self);
        self->item.size = 0;
        char *to = buffer_reserve(&self->item, key.size - self->key_size);
        if (!to)
            return false;
        self->item.size = key.size - self->key_size;
        copy_loosely(to, key.data + self->key_size, self->item.size);
    }
    struct reader in = reader_of(merged->entry.payload);
    self->repeats += reader_varint(&in);
    return true;
}

ALWAYS_INLINE bool enter_group(struct finisher *self, struct span key, bool repeats, bool has_bags)
{
    if (has_bags && repeats)
        return true;
    if (has_bags && self->repeats)
        take_waiting_item(self);
    key.size -= has_bags && key.size;
    self->key_size = key.size;
    self->group_count += !repeats;
    if (has_bags && self->takes_best_rows) {
        self->best_rows_left = self->plan->query->best_count;
        clear_loosely(self->records, self->plan->finishing_size);
        self->record = self->records;
        arena_reset(&self->best_arena);
        return true;
    }
    if (!enter_row(self, key, repeats))
        return false;
    self->record = self->records + (self->groups.count - 1) * self->plan->finishing_size;
    return true;
}

ALWAYS_INLINE bool add_entry(struct finisher *self, const struct merged *merged, bool has_bags)
{
    if (has_bags && group_entry_is_item(self->format, merged->entry))
        return add_item(self, merged);
    if (!enter_group(self, merged->entry.key, merged->repeats_key, has_bags))
        return false;
    return group_entry_absorb(self->format, self->record, merged->entry.payload, &self->absorption,
                              has_bags) ||
           group_entry_damaged();
}

ALWAYS_INLINE void add_entries(struct finisher *self, struct merge *merge, bool has_bags)
{
    struct merged merged;
    while (merge_next(merge, &merged) && add_entry(self, &merged, has_bags))
        continue;
}

static void add_empty_total(struct finisher *self)
{
    const struct query *query = self->plan->query;
    if (query->form != QUERY_AGGREGATE || (self->plan->key_count && !query->rollup))
        return;
    struct value all = {.shape = value_shape(KIND_ALL, 0, 0, 0)};
    for (size_t key = 0; key < self->plan->key_count; key++)
        key_encode(all, KEY_NATURAL, &self->scratch, &self->groups.arena);
    if (buffer_reserve(&self->scratch, 0))
        enter_row(self, buffer_span(&self->scratch), false);
    self->scratch.size = 0;
}

bool finisher_run(struct finisher *finisher, uint64_t piece, struct merge *merge)
{
    finisher->piece = piece;
    finisher->record = nullptr;
    finisher->allowance = finisher->share;
    if (!merge)
        add_empty_total(finisher);
    else if (finisher->format->has_bags)
        add_entries(finisher, merge, true);
    else
        add_entries(finisher, merge, false);
    if (finisher->repeats)
        take_waiting_item(finisher);
    if (!failed_here())
        deliver(finisher);
    if (finisher->allowance != finisher->share)
        buffer_release(&finisher->scratch);
    return !failed_here();
}
