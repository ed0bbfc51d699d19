#include "spill/reading.h"

#include "engine/base/threads.h"
#include "engine/value/key.h"

static void read_on_thread(void *context, size_t thread)
{
    const struct reading *reading = context;
    struct cursor *cursor = reading->cursors.make(reading->cursors.context);
    struct scan *scan = cursor ? scan_new(reading->plan, cursor, reading->judge) : nullptr;
    struct scanned scanned;
    while (scan && scan_next(scan, &scanned) && reading->take(reading->context, thread, &scanned))
        continue;
    reading->take(reading->context, thread, nullptr);
    if (scan)
        scan_free(scan);
    if (cursor)
        cursor->free(cursor);
}

bool reading_run(struct reading *reading, size_t threads)
{
    return threads_run(threads, read_on_thread, reading);
}

void scanned_flatten_keys(const struct plan *plan, const struct scanned *scanned)
{
    for (size_t key = 0; scanned->count && key < plan->key_count; key++)
        vector_flatten(scanned->vectors[plan->keys[key].input], scanned->count);
}

void scanned_encode_keys(const struct plan *plan, const struct scanned *scanned, size_t row,
                         struct buffer *out, struct arena *scratch)
{
    for (const struct plan_key *key = plan->keys; key < plan->keys + plan->key_count; key++)
        key_encode(scanned->vectors[key->input]->cells[row], key->style, out, scratch);
}

void scanned_encode_position(const struct scanned *scanned, size_t row, struct buffer *out)
{
    struct position position = scanned->batch.position;
    position.offset += scanned->rows[row];
    key_append_position(out, position);
}

void scanned_encode_cells(const struct plan *plan, const struct scanned *scanned, size_t row,
                          struct buffer *out)
{
    for (size_t column = 0; column < plan->results.names.count; column++)
        value_encode(scanned->vectors[plan->selected[column]]->cells[row], out);
}
