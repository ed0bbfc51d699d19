/* --pivot. The columns are only known after the last group, so the rows wait in a sort: an entry's
 * key is the group's keys, with the pivot key last, and its payload the cells to spread. */
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/plan/key_notation.h"
#include "engine/row_batch.h"
#include "engine/value/key.h"
#include "spill/group_entry.h"
#include "spill/stage.h"

#define MOST_PIVOT_COLUMNS 16384

/* The different pivot keys, in order. */
struct heading_set {
    struct buffer keys; /* struct span */
    struct arena arena;
};

struct pivot_lane {
    struct heading_set headings;
    struct arena scratch;
    char padding[CACHE_LINE]; /* keeps the threads' lanes in different cache lines */
};

struct pivot_stage {
    struct stage stage;
    struct stage_options options; /* for the next stage */
    size_t row_keys;              /* all but the pivot key */
    size_t spread;                /* cells under each heading */
    struct sort *sort;
    struct result_columns columns;
    struct arena arena;
    struct stage *next;
    struct pivot_lane lanes[]; /* the first ends up with all the headings */
};

static struct pivot_stage *pivot_of(struct stage *stage)
{
    return CONTAINER_OF(stage, struct pivot_stage, stage);
}

static size_t heading_count(const struct heading_set *set)
{
    return set->keys.size / sizeof(struct span);
}

static struct span *headings_of(const struct heading_set *set)
{
    return (struct span *)(void *)set->keys.data;
}

/* Where `key` is, or would go. */
static size_t heading_index(const struct heading_set *set, struct span key)
{
    size_t first = 0;
    for (size_t past = heading_count(set); first < past;) {
        size_t middle = (first + past) / 2;
        if (span_compare(headings_of(set)[middle], key) < 0)
            first = middle + 1;
        else
            past = middle;
    }
    return first;
}

static bool add_heading(const struct pivot_stage *self, struct heading_set *set, struct span key)
{
    size_t index = heading_index(set, key);
    size_t count = heading_count(set);
    if (index < count && span_equal(headings_of(set)[index], key))
        return true;
    if ((count + 1) * self->spread > MOST_PIVOT_COLUMNS)
        return fail(STATUS_DATA, "--pivot would make more than 16,384 columns, the limit");
    key.data = arena_string(&set->arena, key);
    if (!key.data || !buffer_reserve(&set->keys, sizeof key))
        return false;
    struct span *place = headings_of(set) + index;
    memmove(place + 1, place, (count - index) * sizeof key);
    *place = key;
    set->keys.size += sizeof key;
    return true;
}

static bool add(struct stage *stage, size_t thread, uint64_t, const struct rows *rows)
{
    struct pivot_stage *self = pivot_of(stage);
    const struct plan *plan = self->options.plan;
    struct pivot_lane *lane = &self->lanes[thread];
    struct sorter *sorter = sort_sorter(self->sort, thread);
    arena_reset(&lane->scratch);
    for (size_t row = 0; row < rows->count; row++) {
        struct buffer *out = sorter_begin(sorter);
        if (!out)
            return false;
        size_t last = 0;
        for (size_t key = 0; key < plan->key_count; key++) {
            last = out->size;
            key_encode(rows->columns[key].cells[row], plan->keys[key].style, out, &lane->scratch);
        }
        if (!add_heading(self, &lane->headings, (struct span){out->data + last, out->size - last}))
            return false;
        sorter_end_key(sorter);
        for (size_t cell = 0; cell < self->spread; cell++)
            value_encode(rows->columns[plan->key_count + cell].cells[row], out);
        if (!sorter_end(sorter))
            return false;
    }
    return !failed_here();
}

/* With several aggregates, each column's name also says which it holds. */
static const char *column_name(struct pivot_stage *self, struct span heading, size_t cell)
{
    const struct plan *plan = self->options.plan;
    struct reader in = reader_of(heading);
    struct value key = key_decode(&in, plan->keys[self->row_keys].style, &self->arena);
    struct span label = key.kind == KIND_MISSING ? span_of("(missing)")
                                                 : value_span(value_to_text(key, &self->arena));
    if (self->spread == 1)
        return arena_string(&self->arena, label);
    return arena_printf(&self->arena, "%.*s_%s", (int)label.size, label.data,
                        plan->results.names.items[plan->key_count + cell]);
}

static bool name_columns(struct pivot_stage *self)
{
    struct heading_set *all = &self->lanes[0].headings;
    for (size_t lane = 1; lane < self->options.threads; lane++) {
        const struct heading_set *some = &self->lanes[lane].headings;
        for (size_t i = 0; i < heading_count(some); i++) {
            if (!add_heading(self, all, headings_of(some)[i]))
                return false;
        }
    }
    size_t width = self->row_keys + heading_count(all) * self->spread;
    const char **names = (const char **)arena_zeroed(&self->arena, width, sizeof *names);
    if (!names)
        return false;
    for (size_t key = 0; key < self->row_keys; key++)
        names[key] = self->options.plan->results.names.items[key];
    for (size_t i = 0; i < width - self->row_keys; i++)
        names[self->row_keys + i] =
            column_name(self, headings_of(all)[i / self->spread], i % self->spread);
    self->columns = (struct result_columns){{width, names}, self->row_keys};
    return !failed();
}

/* Starts a row whose spread cells are all missing, and returns the bytes of its keys. */
static struct span start_row(const struct pivot_stage *self, struct row_batch *batch,
                             struct span key)
{
    struct reader in = row_batch_keep(batch, key);
    const char *start = in.at;
    for (size_t column = 0; column < batch->width; column++) {
        struct value cell = value_missing();
        if (column < self->row_keys) {
            cell = key_decode(&in, self->options.plan->keys[column].style, &batch->arena);
            key_notations_restore(self->options.plan, column, &cell, 1);
        }
        row_batch_set(batch, batch->count, column, cell);
    }
    batch->count++;
    return (struct span){start, (size_t)(in.at - start)};
}

static void spread_cells(const struct pivot_stage *self, struct row_batch *batch,
                         struct span heading, struct span cells)
{
    size_t first = self->row_keys + heading_index(&self->lanes[0].headings, heading) * self->spread;
    struct reader in = row_batch_keep(batch, cells);
    for (size_t column = first; column < size_min(first + self->spread, batch->width); column++)
        row_batch_set(batch, batch->count - 1, column, value_decode(&in, &batch->arena));
}

static bool deliver(void *context, size_t thread, uint64_t piece, struct merge *merge)
{
    struct pivot_stage *self = context;
    struct stage *next = self->next;
    struct row_batch batch;
    struct span row_key = {};
    bool going = row_batch_init(&batch, self->columns.names.count, BATCH_ROWS) && merge;
    for (struct merged merged; going && next->wanted && merge_next(merge, &merged);) {
        struct span key = merged.entry.key;
        if (!batch.count || shared_prefix(row_key, key, 0) < row_key.size) {
            going = !row_batch_is_full(&batch) || stage_add_batch(next, thread, piece, &batch);
            row_key = start_row(self, &batch, key);
        }
        struct span heading = {key.data + row_key.size, key.size - row_key.size};
        spread_cells(self, &batch, heading, merged.entry.payload);
    }
    going = going && stage_add_batch(next, thread, piece, &batch);
    row_batch_release(&batch);
    return next->end_piece(next, thread, piece, going);
}

static bool finish(struct stage *stage)
{
    struct pivot_stage *self = pivot_of(stage);
    const struct plan *plan = self->options.plan;
    if (!name_columns(self) || !sort_seal(self->sort))
        return false;
    size_t order_count = 0;
    const struct plan_order *order = nullptr;
    if (plan->query->sort)
        order = plan_order_pivot(plan, self->columns.names, &order_count, &self->arena);
    if (failed())
        return false;
    self->next = order_stage_new(&self->options, &self->columns, order, order_count);
    return self->next && stage_drain(self->next, &self->options, self->sort, deliver, self) &&
           self->next->finish(self->next);
}

static void free_stage(struct stage *stage)
{
    struct pivot_stage *self = pivot_of(stage);
    if (self->next)
        self->next->free(self->next);
    for (size_t i = 0; i < self->options.threads; i++) {
        buffer_release(&self->lanes[i].headings.keys);
        arena_release(&self->lanes[i].headings.arena);
        arena_release(&self->lanes[i].scratch);
    }
    sort_free(self->sort);
    arena_release(&self->arena);
    memory_free(self);
}

static size_t row_key_size(const void *context, struct span key)
{
    const struct plan *plan = context;
    return group_leading_size(plan, plan->key_count - 1, key);
}

struct stage *pivot_stage_new(const struct stage_options *options)
{
    const struct plan *plan = options->plan;
    struct pivot_stage *self =
        memory_zeroed(1, sizeof *self + options->threads * sizeof(struct pivot_lane));
    if (!self)
        return nullptr;
    self->stage = (struct stage){add, stage_end_collected, finish, free_stage, NO_LIMIT};
    self->options = *options;
    self->options.memory = options->memory / 2;
    self->row_keys = plan->key_count - 1;
    self->spread = plan->results.names.count - plan->key_count;
    self->sort = sort_new(&(struct sort_options){
        .threads = options->threads,
        .memory = options->memory / 2,
        .temp_directory = options->temp_directory,
        .group_size = row_key_size,
        .context = plan,
    });
    if (self->sort)
        return &self->stage;
    free_stage(&self->stage);
    return nullptr;
}
