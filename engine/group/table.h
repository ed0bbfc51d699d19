/* One thread's hash table of groups. It is only mechanism: when to empty it is its owner's policy.
 * A group's record is its states followed by its packed keys. */
#pragma once

#include "engine/plan/plan.h"
#include "engine/value/packed_key.h"

/* Borrows the plan. */
struct table *table_new(const struct plan *plan);
void table_free(struct table *table);

/* Points records[i] at the record of row i's group, making it if it is new. `keys` has one vector
 * for each of the plan's keys, and may be flattened. `records` has room for BATCH_ROWS. Records
 * stay put until the next call. */
bool table_find(struct table *table, struct vector *keys, size_t count, char **records);

size_t table_count(const struct table *table);
char *table_record(const struct table *table, size_t group);

/* A key cell of a record. It lives until the table changes. */
static inline struct value table_key(const struct plan *plan, const char *record, size_t key)
{
    const struct packed_key *keys = (const void *)(record + plan->state_size);
    return packed_key_value(&keys[key]);
}

/* For what the states keep. It is emptied with the table. */
struct arena *table_arena(struct table *table);

/* Changes whenever records move or go. */
uint64_t table_generation(const struct table *table);

/* The most memory it holds during the next table_find(), apart from long keys. */
size_t table_footprint(const struct table *table);

/* For emptying it from the front, so that what the groups become can take their place in memory.
 * Those before `past` are not read again, nor any key looked up; `first` is the last call's `past`.
 */
void table_discard(struct table *table, size_t first, size_t past);

/* Forgets every group and gives back the memory. */
void table_clear(struct table *table);
