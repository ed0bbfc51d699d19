#include "spill/key_sample.h"

#include <stdlib.h>
#include <xxhash.h>

/* Higher gives more even parts; each pick costs 128 bytes on every thread. */
#define PICKS_PER_PART 64
#define FEWEST_PICKS 2048
#define MOST_PICKS 16384

struct pick {
    uint64_t hash;
    uint8_t size;
    char key[119]; /* any start of a key will do as a bound */
};

size_t key_sample_size(size_t parts)
{
    return size_min(size_max(parts * PICKS_PER_PART, FEWEST_PICKS), MOST_PICKS);
}

static struct pick *picks_of(const struct key_sample *sample)
{
    return (struct pick *)(void *)sample->picks.data;
}

static size_t pick_count(const struct key_sample *sample)
{
    return sample->picks.size / sizeof(struct pick);
}

static struct span key_of(const struct pick *pick)
{
    return (struct span){pick->key, pick->size};
}

static int by_key(const void *left, const void *right)
{
    return span_compare(key_of(left), key_of(right));
}

static int by_hash(const void *left, const void *right)
{
    uint64_t left_hash = ((const struct pick *)left)->hash;
    uint64_t right_hash = ((const struct pick *)right)->hash;
    return left_hash != right_hash ? (left_hash > right_hash) - (left_hash < right_hash)
                                   : by_key(left, right);
}

static void keep_smallest(struct key_sample *sample)
{
    if (pick_count(sample) <= sample->size)
        return;
    qsort(sample->picks.data, pick_count(sample), sizeof(struct pick), by_hash);
    sample->picks.size = sample->size * sizeof(struct pick);
    sample->is_full = true;
    sample->largest_hash = picks_of(sample)[sample->size - 1].hash;
}

void key_sample_offer(struct key_sample *sample, struct span key, struct span row)
{
    uint64_t hash = XXH3_64bits(row.data, row.size);
    if (sample->is_full && hash >= sample->largest_hash)
        return;
    struct pick pick = {.hash = hash, .size = (uint8_t)size_min(key.size, sizeof pick.key)};
    memcpy(pick.key, key.data, pick.size);
    buffer_append(&sample->picks, &pick, sizeof pick);
    if (pick_count(sample) > sample->size + sample->size / 4)
        keep_smallest(sample);
}

void key_sample_join(struct key_sample *sample, const struct key_sample *other)
{
    buffer_append(&sample->picks, other->picks.data, other->picks.size);
    keep_smallest(sample);
}

size_t key_sample_bounds(struct key_sample *sample, size_t parts, struct span *bounds)
{
    keep_smallest(sample);
    size_t count = pick_count(sample);
    if (!count)
        return 0;
    qsort(sample->picks.data, count, sizeof(struct pick), by_key);
    for (size_t part = 1; part < parts; part++)
        bounds[part - 1] = key_of(&picks_of(sample)[part * count / parts]);
    return parts - 1;
}

void key_sample_release(struct key_sample *sample)
{
    buffer_release(&sample->picks);
}
