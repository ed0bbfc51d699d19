/* Finding a column by name: exactly, or else ignoring case, outer spaces and Unicode composition.
 */
#pragma once

#include "engine/batch.h"

enum name_match {
    NAME_FOUND,
    NAME_UNKNOWN,
    NAME_DUPLICATED, /* several names fit equally well */
};

/* A zeroed index is empty. */
struct name_index {
    struct names names;
    struct name_slot *exact;
    struct name_slot *loose;
    size_t mask;
    struct arena arena;
};

/* Borrows `names`. Release the index even after a failure. */
bool name_index_init(struct name_index *index, struct names names);
void name_index_release(struct name_index *index);

/* Sets `place` to the first name that fits, unless none does. Threads may share an index. */
enum name_match name_index_find(const struct name_index *index, struct span name, size_t *place);

/* The form in which names that differ only in those ways are equal. */
struct span name_loosen(struct span name, struct arena *arena);

/* The name that `name` is most likely a slip for, or null if none is near. */
const char *names_nearest(struct names names, struct span name);

/* A count, then each name with its size. An optional text, which may be null, is a list of none or
 * one. What is decoded lives in `arena`. */
void names_encode(struct names names, struct buffer *out);
void names_encode_optional(const char *text, struct buffer *out);
struct names names_decode(struct reader *in, struct arena *arena);
const char *names_decode_optional(struct reader *in, struct arena *arena);
