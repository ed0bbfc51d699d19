#include "engine/expr/digest.h"

#include <xxhash.h>

#include "engine/base/memory.h"

#define SMALLEST_SET 64

static struct digest hash(const void *bytes, size_t size)
{
    XXH128_hash_t result = XXH3_128bits(bytes, size);
    return (struct digest){result.low64, result.high64};
}

struct digest digest_of(const char *label)
{
    return hash(label, strlen(label));
}

void digest_join(struct digest *digest, struct digest other)
{
    struct digest pair[] = {*digest, other};
    *digest = hash(pair, sizeof pair);
}

void digest_bytes(struct digest *digest, struct span bytes)
{
    digest_join(digest, hash(bytes.data, bytes.size));
}

void digest_number(struct digest *digest, uint64_t number)
{
    digest_join(digest, (struct digest){number, 0});
}

void digest_value(struct digest *digest, struct value value, struct buffer *scratch)
{
    scratch->size = 0;
    value_encode(value, scratch);
    digest_bytes(digest, buffer_span(scratch));
}

static struct digest **slot_for(const struct digest_set *set, struct digest digest)
{
    size_t mask = set->capacity - 1;
    size_t at = digest.low & mask;
    while (set->slots[at] && memcmp(set->slots[at], &digest, sizeof digest) != 0)
        at = (at + 1) & mask;
    return &set->slots[at];
}

void *digest_set_find(const struct digest_set *set, struct digest digest)
{
    return set->count ? *slot_for(set, digest) : nullptr;
}

static bool grow(struct digest_set *set)
{
    struct digest_set larger = {nullptr, size_max(2 * set->capacity, SMALLEST_SET), set->count};
    larger.slots = memory_zeroed(larger.capacity, sizeof(struct digest *));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            *slot_for(&larger, *set->slots[i]) = set->slots[i];
    memory_free(set->slots);
    *set = larger;
    return true;
}

bool digest_set_add(struct digest_set *set, struct digest *entry)
{
    if (3 * set->count >= 2 * set->capacity && !grow(set))
        return false;
    *slot_for(set, *entry) = entry;
    set->count++;
    return true;
}

void digest_set_release(struct digest_set *set)
{
    memory_free(set->slots);
    *set = (struct digest_set){};
}
