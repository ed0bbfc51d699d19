/* A group's key is kept as bare text, so what its files showed about their decimal marks is kept
 * beside the groups: for each key, a set with the bit 1 << n for each enum notation n met. */
#pragma once

#include "engine/plan/scan.h"

/* Adds the notations of a batch's keys to the plan's sets. From any thread. */
void key_notations_record(const struct plan *plan, const struct scanned *scanned);

/* Gives the first `count` decoded cells of a key their notation back. Where the inputs disagree, a
 * cell that could be read in two ways is marked as ambiguous. */
void key_notations_restore(const struct plan *plan, size_t key, struct value *cells, size_t count);
