/* A row's entry is its part and position, then its cells. Bounds from a sample are only known after
 * the last row, so then the rows first wait in another sort, with their keys before their cells. */
#include "spill/partition.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/outlet.h"
#include "engine/row_batch.h"
#include "engine/value/key.h"
#include "spill/key_sample.h"
#include "spill/parts.h"

struct partition_lane {
    struct part_hash hash; /* its buffers also serve for keys to compare */
    struct key_sample sample;
    char padding[CACHE_LINE]; /* keeps the threads' lanes in different cache lines */
};

struct partition {
    const struct plan *plan;
    struct spill_options options;
    struct partitioning how;
    struct sort *waiting;
    struct sort *parts;
    struct span *bounds;
    size_t bound_count;
    struct arena arena;
    struct partition_lane lanes[];
};

static size_t part_of_key(const struct partition *self, struct span key)
{
    size_t first = 0;
    for (size_t past = self->bound_count; first < past;) {
        size_t middle = (first + past) / 2;
        if (span_compare(self->bounds[middle], key) <= 0)
            first = middle + 1;
        else
            past = middle;
    }
    return first;
}

static struct span key_of_row(const struct partition *self, struct part_hash *room,
                              const struct scanned *scanned, size_t row)
{
    room->keys.size = 0;
    scanned_encode_keys(self->plan, scanned, row, &room->keys, &room->scratch);
    return buffer_span(&room->keys);
}

static size_t part_of_row(const struct partition *self, struct part_hash *hash,
                          const struct scanned *scanned, size_t row)
{
    if (self->how.method == PARTITION_BY_BOUNDS)
        return part_of_key(self, key_of_row(self, hash, scanned, row));
    const struct plan *plan = self->plan;
    for (const struct plan_key *key = plan->keys; key < plan->keys + plan->key_count; key++)
        part_hash_add(hash, scanned->vectors[key->input]->cells[row], key->style);
    return part_of_hash(part_hash_take(hash), self->how.parts);
}

static bool deal_row(struct partition *self, size_t thread, const struct scanned *scanned,
                     size_t row)
{
    struct sorter *sorter = sort_sorter(self->parts, thread);
    size_t part = part_of_row(self, &self->lanes[thread].hash, scanned, row);
    struct buffer *out = parts_begin(sorter, part);
    if (!out)
        return false;
    scanned_encode_position(scanned, row, out);
    sorter_end_key(sorter);
    scanned_encode_cells(self->plan, scanned, row, out);
    return sorter_end(sorter);
}

static bool hold_row(struct partition *self, size_t thread, const struct scanned *scanned,
                     size_t row)
{
    struct partition_lane *lane = &self->lanes[thread];
    struct sorter *sorter = sort_sorter(self->waiting, thread);
    struct span key = key_of_row(self, &lane->hash, scanned, row);
    struct buffer *out = key.size ? sorter_begin(sorter) : nullptr;
    if (!out)
        return false;
    scanned_encode_position(scanned, row, out);
    sorter_end_key(sorter);
    size_t start = out->size;
    buffer_sized(out, key);
    scanned_encode_cells(self->plan, scanned, row, out);
    key_sample_offer(&lane->sample, key, (struct span){out->data + start, out->size - start});
    return sorter_end(sorter);
}

static bool take_batch(void *context, size_t thread, const struct scanned *scanned)
{
    struct partition *self = context;
    if (!scanned)
        return true;
    scanned_flatten_keys(self->plan, scanned);
    notation_watch_rows(self->options.notations, scanned, scanned->count);
    arena_reset(&self->lanes[thread].hash.scratch);
    for (size_t row = 0; row < scanned->count; row++) {
        if (!(self->waiting ? hold_row : deal_row)(self, thread, scanned, row))
            return false;
    }
    return true;
}

static bool deal_waiting(void *context, size_t thread, uint64_t, struct merge *merge)
{
    struct partition *self = context;
    struct sorter *sorter = sort_sorter(self->parts, thread);
    for (struct merged merged; merge && merge_next(merge, &merged);) {
        struct reader in = reader_of(merged.entry.payload);
        size_t part = part_of_key(self, reader_sized(&in));
        if (!parts_add(sorter, part, (struct entry){merged.entry.key, {in.at, reader_left(&in)}}))
            return false;
    }
    return !failed();
}

static bool deal_by_sample(struct partition *self)
{
    struct key_sample *sample = &self->lanes[0].sample;
    for (size_t i = 1; i < self->options.threads; i++)
        key_sample_join(sample, &self->lanes[i].sample);
    self->bound_count = key_sample_bounds(sample, self->how.parts, self->bounds);
    bool done = sort_seal(self->waiting) &&
                sort_drain(self->waiting, self->options.threads, SIZE_MAX, deal_waiting, self);
    sort_free(self->waiting);
    self->waiting = nullptr;
    return done;
}

static bool encode_bounds(struct partition *self)
{
    struct buffer *key = &self->lanes[0].hash.keys;
    for (size_t i = 0; i + 1 < self->how.parts; i++) {
        key->size = 0;
        key_encode(self->how.bounds[i], self->plan->keys->style, key, &self->arena);
        self->bounds[i] = (struct span){arena_string(&self->arena, buffer_span(key)), key->size};
        if (failed())
            return false;
        if (i && span_compare(self->bounds[i - 1], self->bounds[i]) >= 0)
            return fail(STATUS_USAGE, "--ranges must rise in key order, but '%s' follows '%s'",
                        excerpt(value_span(self->how.bounds[i])).text,
                        excerpt(value_span(self->how.bounds[i - 1])).text);
    }
    self->bound_count = self->how.parts - 1;
    return true;
}

static bool add_batch(struct outlet *outlet, struct row_batch *batch, struct reader *encoded)
{
    row_batch_decode(batch, encoded);
    struct rows rows = row_batch_rows(batch);
    bool added = outlet_add(outlet, 0, &rows);
    row_batch_clear(batch);
    return added;
}

static bool write_part(void *context, struct part_entries *entries)
{
    struct partition *self = context;
    struct sink *sink = self->how.files->open(self->how.files, entries->part);
    if (!sink)
        return false;
    struct turns turns;
    turns_init(&turns);
    struct outlet outlet = {.sink = sink, .turns = &turns, .capacity = SIZE_MAX};
    struct row_batch batch;
    struct reader encoded[BATCH_ROWS / 4];
    bool done = row_batch_init(&batch, self->plan->results.names.count, COUNT_OF(encoded));
    for (struct entry entry; done && part_entries_next(entries, &entry);) {
        encoded[batch.count++] = row_batch_keep(&batch, entry.payload);
        done = !row_batch_is_full(&batch) || add_batch(&outlet, &batch, encoded);
    }
    done = done && add_batch(&outlet, &batch, encoded) && outlet_end_piece(&outlet, 0) &&
           sink->finish(sink);
    row_batch_release(&batch);
    outlet_release(&outlet);
    turns_release(&turns);
    sink->free(sink);
    return done;
}

static bool prepare(struct partition *self)
{
    bool is_sampled = self->how.method == PARTITION_BY_SAMPLE;
    size_t memory = self->options.memory / 8 * (is_sampled ? 3 : 6);
    self->parts = parts_sort_new(&self->options, memory);
    if (is_sampled)
        self->waiting = sort_new(&(struct sort_options){
            .threads = self->options.threads,
            .memory = memory,
            .temp_directory = self->options.temp_directory,
        });
    self->bounds = arena_zeroed(&self->arena, self->how.parts, sizeof *self->bounds);
    for (size_t i = 0; i < self->options.threads; i++)
        self->lanes[i].sample.size = key_sample_size(self->how.parts);
    return !failed() && (self->how.method != PARTITION_BY_BOUNDS || encode_bounds(self));
}

bool rows_partition(const struct plan *plan, const struct spill_options *options,
                    struct cursor_maker cursors, struct row_judge *judge,
                    const struct partitioning *partitioning)
{
    struct partition *self =
        memory_zeroed(1, sizeof *self + options->threads * sizeof(struct partition_lane));
    if (!self)
        return false;
    self->plan = plan;
    self->options = *options;
    self->how = *partitioning;
    struct reading reading = {plan, cursors, judge, take_batch, self};
    bool done = prepare(self) && reading_run(&reading, options->threads) &&
                partitioning->end_reading(partitioning->context) &&
                (!self->waiting || deal_by_sample(self)) &&
                parts_write(self->parts, options->threads, self->how.parts, write_part, self);
    for (size_t i = 0; i < options->threads; i++) {
        part_hash_release(&self->lanes[i].hash);
        key_sample_release(&self->lanes[i].sample);
    }
    sort_free(self->waiting);
    sort_free(self->parts);
    arena_release(&self->arena);
    memory_free(self);
    return done;
}
