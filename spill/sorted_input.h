/* One input of --sorted: its scan, and the proof that its rows are in key order. */
#pragma once

#include "spill/reading.h"

/* Zeroed until it is opened. */
struct sorted_input {
    struct cursor *cursor;
    struct scan *scan;
    struct buffer last_key; /* no row to come is before it */
    struct buffer key;
    struct arena scratch;
};

/* Takes over the cursor. */
bool sorted_input_open(struct sorted_input *input, const struct plan *plan, struct cursor *cursor,
                       struct row_judge *judge);
void sorted_input_close(struct sorted_input *input);

/* The next batch, with flat keys. False at the end or after a failure, such as disorder. */
bool sorted_input_next(struct sorted_input *input, const struct plan *plan,
                       struct scanned *scanned);
