/* --sort. An entry's key is the columns sorted by and then the row's place in key order, which
 * settles ties; its payload is the row. */
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/key.h"
#include "engine/value/numeral.h"
#include "spill/stage.h"

struct order_lane {
    uint64_t piece;
    uint64_t rows_seen;   /* in that piece */
    struct value dropped; /* what the last row that --limit ruled out was first sorted by */
    struct arena scratch;
    char padding[CACHE_LINE]; /* keeps the threads' lanes in different cache lines */
};

struct order_stage {
    struct stage stage;
    struct stage_options options; /* for the output stage */
    const struct result_columns *columns;
    const struct plan_order *order;
    size_t order_count;
    struct sort *sort;
    struct stage *next;
    struct order_lane lanes[];
};

static struct order_stage *order_of(struct stage *stage)
{
    return CONTAINER_OF(stage, struct order_stage, stage);
}

/* The order of keys knows only plain numbers. It would take 2,5 for text and, beside it, 1.500 for
 * one and a half. */
static struct value in_plain_notation(struct value cell, struct arena *scratch)
{
    enum notation notation = cell.flags & VALUE_NOTATION;
    if (notation != NOTATION_COMMA &&
        (notation != NOTATION_POINT || !memchr(cell.text, ',', cell.length)))
        return cell;
    struct value number = number_if_written(cell, scratch);
    return value_is_number(number) ? number : cell;
}

static void encode_order(const struct order_stage *self, const struct rows *rows, size_t row,
                         struct buffer *out, struct arena *scratch)
{
    for (const struct plan_order *by = self->order; by < self->order + self->order_count; by++) {
        struct value cell = rows->columns[by->column].cells[row];
        unsigned style = KEY_BY_VALUE | (by->descending ? KEY_DESCENDING : 0);
        bool is_key = by->column < self->columns->key_count;
        style |= is_key ? 0 : KEY_DENSE;
        /* Missing stays last even where keys are in byte order. */
        if (is_key && self->options.plan->query->byte_order && cell.kind != KIND_MISSING)
            style |= KEY_BYTES;
        else if (cell.kind == KIND_TEXT)
            cell = in_plain_notation(cell, scratch);
        key_encode(cell, style, out, scratch);
    }
}

/* High byte first: in `size` bytes if it leaves their top bit clear, else in eight after a mark. */
ALWAYS_INLINE char *write_ordinal(char *to, uint64_t ordinal, size_t size)
{
    if (UNLIKELY(ordinal >> (8 * size - 1))) {
        *to++ = (char)UINT8_MAX;
        size = sizeof ordinal;
    }
    store64(to, __builtin_bswap64(ordinal << (64 - 8 * size)));
    return to + size;
}

/* A row's place in key order. */
static inline void append_place(struct buffer *out, uint64_t piece, uint64_t row)
{
    char *to = buffer_reserve(out, 2 * (1 + sizeof row));
    if (to)
        out->size += (size_t)(write_ordinal(write_ordinal(to, piece, 2), row, 3) - to);
}

/* Whether a row comes after one that was dropped, as far as its first number shows. A lane's rows
 * come in key order, so a tie that no other column settles goes to the dropped one. */
static inline bool follows_dropped(const struct order_stage *self, const struct order_lane *lane,
                                   const struct value *cell)
{
    if (cell->shape != lane->dropped.shape || cell->kind != KIND_NUMBER)
        return false;
    bool is_tie = cell->units == lane->dropped.units;
    return is_tie ? self->order_count == 1
                  : (cell->units < lane->dropped.units) == self->order->descending;
}

static bool add(struct stage *stage, size_t thread, uint64_t piece, const struct rows *rows)
{
    struct order_stage *self = order_of(stage);
    struct order_lane *lane = &self->lanes[thread];
    struct sorter *sorter = sort_sorter(self->sort, thread);
    arena_reset(&lane->scratch);
    uint64_t first = lane->piece == piece ? lane->rows_seen : 0;
    lane->piece = piece;
    lane->rows_seen = first + rows->count;
    const struct value *leading = rows->columns[self->order->column].cells;
    for (size_t row = 0; row < rows->count; row++) {
        if (follows_dropped(self, lane, &leading[row]))
            continue;
        struct buffer *out = sorter_begin(sorter);
        if (!out)
            return false;
        encode_order(self, rows, row, out, &lane->scratch);
        append_place(out, piece, first + row);
        if (sorter_drops(sorter, sorter_end_key(sorter))) {
            /* A key may be in byte order. */
            if (self->order->column >= self->columns->key_count)
                lane->dropped = leading[row];
            continue;
        }
        for (size_t column = 0; column < self->columns->names.count; column++)
            value_encode(rows->columns[column].cells[row], out);
        if (!sorter_end(sorter))
            return false;
    }
    return !failed_here();
}

static bool deliver(void *context, size_t thread, uint64_t piece, struct merge *merge)
{
    struct order_stage *self = context;
    return stage_add_merged(self->next, thread, piece, merge, self->columns->names.count);
}

static bool finish(struct stage *stage)
{
    struct order_stage *self = order_of(stage);
    if (!sort_seal(self->sort))
        return false;
    self->next = output_stage_new(&self->options, self->columns);
    return self->next && stage_drain(self->next, &self->options, self->sort, deliver, self) &&
           self->next->finish(self->next);
}

static void free_stage(struct stage *stage)
{
    struct order_stage *self = order_of(stage);
    if (self->next)
        self->next->free(self->next);
    for (size_t i = 0; i < self->options.threads; i++)
        arena_release(&self->lanes[i].scratch);
    sort_free(self->sort);
    memory_free(self);
}

struct stage *order_stage_new(const struct stage_options *options,
                              const struct result_columns *columns, const struct plan_order *order,
                              size_t order_count)
{
    if (!order_count)
        return output_stage_new(options, columns);
    struct order_stage *self =
        memory_zeroed(1, sizeof *self + options->threads * sizeof(struct order_lane));
    if (!self)
        return nullptr;
    uint64_t limit = options->plan->query->limit;
    self->stage = (struct stage){add, stage_end_collected, finish, free_stage, NO_LIMIT};
    self->options = *options;
    self->options.memory = options->memory / 4;
    self->columns = columns;
    self->order = order;
    self->order_count = order_count;
    self->sort = sort_new(&(struct sort_options){
        .threads = options->threads,
        .memory = options->memory - self->options.memory,
        .temp_directory = options->temp_directory,
        .most = limit == NO_LIMIT ? 0 : limit,
    });
    if (self->sort)
        return &self->stage;
    free_stage(&self->stage);
    return nullptr;
}
