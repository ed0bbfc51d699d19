/* any(condition) and all(condition), which share a note of the truth values seen. */
#include "engine/aggregate/catalog.h"

enum {
    SEEN_FALSE = 1,
    SEEN_TRUE = 2,
};

static void update_truths(const struct update *update)
{
    const struct value *cells = update->inputs[0]->cells;
    for (size_t row = 0; row < update->count; row++) {
        uint64_t *seen = update_state(update, row);
        *seen |= (uint64_t)(cells[row].kind == KIND_BOOL) << (cells[row].units & 1);
    }
}

static void encode_truths(const struct state *, const void *data, struct buffer *out)
{
    const uint64_t *seen = data;
    buffer_byte(out, (int)*seen);
}

static void absorb_truths(const struct state *, void *data, struct reader *in,
                          const struct absorption *)
{
    uint64_t *seen = data;
    *seen |= reader_byte(in);
}

static struct value finish_any(const struct finishing *finishing)
{
    const uint64_t *seen = finishing->data;
    return *seen ? value_bool(*seen & SEEN_TRUE) : value_missing();
}

static struct value finish_all(const struct finishing *finishing)
{
    const uint64_t *seen = finishing->data;
    return *seen ? value_bool(!(*seen & SEEN_FALSE)) : value_missing();
}

static const struct state_type state_truths = {
    .name = "truths",
    .size = sizeof(uint64_t),
    .update = update_truths,
    .encode = encode_truths,
    .absorb = absorb_truths,
};

const struct aggregate aggregate_any = {
    .name = "any",
    .usage = "any(condition)",
    .state = &state_truths,
    .arguments = {ARGUMENT_TRUTH},
    .finish = finish_any,
};

const struct aggregate aggregate_all = {
    .name = "all",
    .usage = "all(condition)",
    .state = &state_truths,
    .arguments = {ARGUMENT_TRUTH},
    .finish = finish_all,
};
