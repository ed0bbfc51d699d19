/* --sort. An entry's key is the columns sorted by and then the row's place in key order, which
 * settles ties; its payload is the row. */
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/key.h"
#include "engine/value/numeral.h"
#include "spill/stage.h"

struct order_lane {
    uint64_t piece;
    uint64_t rows_seen; /* in that piece */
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

/* A row's place in key order: its piece, then its row in that. Each is its count of bytes and then
 * those, high first, which keeps the order in little room. */
struct place {
    char start[2 * sizeof(uint64_t)]; /* all but the row's bytes */
    size_t start_size;
    size_t row_size;
};

static size_t bytes_needed(uint64_t number)
{
    return (size_t)(71 - __builtin_clzll(number | 1)) / 8;
}

static inline void store_high_first(char *to, uint64_t number, size_t size)
{
    store64(to, __builtin_bswap64(number << (64 - 8 * size)));
}

static struct place place_of_rows(uint64_t piece, uint64_t last_row)
{
    size_t size = bytes_needed(piece);
    struct place place = {{(char)size}, size + 2, bytes_needed(last_row)};
    store_high_first(place.start + 1, piece, size);
    place.start[size + 1] = (char)place.row_size;
    return place;
}

static inline void append_place(struct buffer *out, const struct place *place, uint64_t row)
{
    char *to = buffer_reserve(out, sizeof place->start + sizeof row);
    if (!to)
        return;
    out->size += place->start_size + place->row_size;
    memcpy(to, place->start, sizeof place->start);
    store_high_first(to + place->start_size, row, place->row_size);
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
    struct place place = place_of_rows(piece, lane->rows_seen);
    for (size_t row = 0; row < rows->count; row++) {
        struct buffer *out = sorter_begin(sorter);
        if (!out)
            return false;
        encode_order(self, rows, row, out, &lane->scratch);
        append_place(out, &place, first + row);
        if (sorter_drops(sorter, sorter_end_key(sorter)))
            continue;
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
        return NULL;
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
    return NULL;
}
