#include "spill/sorted_input.h"

#include <inttypes.h>

#include "engine/base/error.h"
#include "engine/value/key.h"

bool sorted_input_open(struct sorted_input *input, const struct plan *plan, struct cursor *cursor,
                       struct row_judge *judge)
{
    *input = (struct sorted_input){.cursor = cursor};
    input->scan = cursor ? scan_new(plan, cursor, judge) : nullptr;
    return input->scan != nullptr;
}

void sorted_input_close(struct sorted_input *input)
{
    if (input->scan)
        scan_free(input->scan);
    if (input->cursor)
        input->cursor->free(input->cursor);
    buffer_release(&input->last_key);
    buffer_release(&input->key);
    arena_release(&input->scratch);
    *input = (struct sorted_input){};
}

static bool repeats_keys(const struct plan *plan, const struct scanned *scanned, size_t row)
{
    for (size_t key = 0; key < plan->key_count; key++) {
        const struct value *cell = &scanned->vectors[plan->keys[key].input]->cells[row];
        if (cell->shape != cell[-1].shape)
            return false;
        if (cell->kind == KIND_TEXT
                ? shared_prefix(value_span(*cell), value_span(cell[-1]), 0) < cell->length
                : cell->units != cell[-1].units)
            return false;
    }
    return true;
}

static struct excerpt describe_key(const struct plan *plan, struct span key, struct arena *scratch)
{
    struct reader in = reader_of(key);
    struct buffer text = {};
    for (size_t i = 0; i < plan->key_count; i++) {
        buffer_string(&text, i ? ", " : "");
        value_format(key_decode(&in, plan->keys[i].style, scratch), &text);
    }
    struct excerpt shown = excerpt(buffer_span(&text));
    buffer_release(&text);
    return shown;
}

/* Appends the key as it would be under the other --order. */
static void reorder_key(const struct plan *plan, struct span key, struct buffer *out,
                        struct arena *scratch)
{
    struct reader in = reader_of(key);
    for (const struct plan_key *part = plan->keys; part < plan->keys + plan->key_count; part++)
        key_encode(key_decode(&in, part->style, scratch), part->style ^ KEY_BYTES, out, scratch);
}

static const char *remedy_for_disorder(struct sorted_input *input, const struct plan *plan)
{
    struct buffer earlier = {};
    struct buffer later = {};
    reorder_key(plan, buffer_span(&input->last_key), &earlier, &input->scratch);
    reorder_key(plan, buffer_span(&input->key), &later, &input->scratch);
    bool fits_other = span_compare(buffer_span(&earlier), buffer_span(&later)) <= 0;
    buffer_release(&earlier);
    buffer_release(&later);
    if (!fits_other)
        return "sort it, or drop --sorted";
    return plan->query->byte_order
               ? "if it is sorted by value, give --order natural; else drop --sorted"
               : "if it is sorted as `LC_ALL=C sort` does, add --order bytes; else drop --sorted";
}

static bool refuse_disorder(struct sorted_input *input, const struct plan *plan, size_t row)
{
    struct row_origin origin;
    input->cursor->locate(input->cursor, row, &origin);
    return fail(STATUS_DATA,
                "%s:%" PRIu64 ": key '%s' follows '%s', so the input is not in key order; %s",
                origin.file, origin.line,
                describe_key(plan, buffer_span(&input->key), &input->scratch).text,
                describe_key(plan, buffer_span(&input->last_key), &input->scratch).text,
                remedy_for_disorder(input, plan));
}

bool sorted_input_next(struct sorted_input *input, const struct plan *plan, struct scanned *scanned)
{
    if (!scan_next(input->scan, scanned))
        return false;
    scanned_flatten_keys(plan, scanned);
    arena_reset(&input->scratch);
    for (size_t row = 0; row < scanned->count; row++) {
        if (row && repeats_keys(plan, scanned, row))
            continue;
        input->key.size = 0;
        scanned_encode_keys(plan, scanned, row, &input->key, &input->scratch);
        if (span_compare(buffer_span(&input->key), buffer_span(&input->last_key)) < 0)
            return refuse_disorder(input, plan, scanned->rows[row]);
        struct buffer older = input->last_key;
        input->last_key = input->key;
        input->key = older;
    }
    return true;
}
