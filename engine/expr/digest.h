/* 128-bit fingerprints, which say that two parts of a query mean the same, and a set keyed by them.
 */
#pragma once

#include "engine/value/value.h"

struct digest {
    uint64_t low;
    uint64_t high;
};

struct digest digest_of(const char *label);

/* These fold more into a digest. */
void digest_bytes(struct digest *digest, struct span bytes);
void digest_number(struct digest *digest, uint64_t number);
void digest_join(struct digest *digest, struct digest other);
void digest_value(struct digest *digest, struct value value, struct buffer *scratch);

/* Holds pointers to structs whose first member is their digest. A zeroed set is empty. */
struct digest_set {
    struct digest **slots;
    size_t capacity;
    size_t count;
};

void *digest_set_find(const struct digest_set *set, struct digest digest);

/* The entry must not be in the set yet. */
bool digest_set_add(struct digest_set *set, struct digest *entry);
void digest_set_release(struct digest_set *set);
