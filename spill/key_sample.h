/* A sample of keys from which to cut ranges of about equally many rows. It keeps the rows with the
 * smallest hashes, so it is the same whatever the order in which they are offered. */
#pragma once

#include "engine/base/buffer.h"

/* Set `size` and zero the rest. */
struct key_sample {
    size_t size;
    struct buffer picks;
    bool is_full;
    uint64_t largest_hash;
};

size_t key_sample_size(size_t parts);

void key_sample_offer(struct key_sample *sample, struct span key, struct span row);
void key_sample_join(struct key_sample *sample, const struct key_sample *other);

/* Fills bounds[0..parts-1) with the keys at which the second and later parts start, and returns how
 * many that is: none for an empty sample. They borrow the sample. */
size_t key_sample_bounds(struct key_sample *sample, size_t parts, struct span *bounds);

void key_sample_release(struct key_sample *sample);
