/* Testing sixteen bytes of a cell at once, in the compiler's own vectors, which every target has.
 */
#pragma once

#include "engine/base/common.h"

typedef signed char sixteen_bytes __attribute__((vector_size(16)));

/* Sixteen bytes of which the first `count` are set. */
ALWAYS_INLINE const signed char *first_bytes_mask(size_t count)
{
    static const signed char ramp[32] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                         -1, -1, -1, -1, -1, -1, -1, -1};
    return ramp + sizeof(sixteen_bytes) - count;
}

/* Whether `test` holds for any byte of `text`, which is followed by READ_SLACK. Bytes above ASCII
 * are negative. */
ALWAYS_INLINE bool any_byte(struct span text, sixteen_bytes (*test)(sixteen_bytes bytes))
{
    typedef uint64_t two_words __attribute__((vector_size(16)));
    sixteen_bytes found = {};
    sixteen_bytes bytes;
    for (; UNLIKELY(text.size > sizeof bytes);
         text.data += sizeof bytes, text.size -= sizeof bytes) {
        memcpy(&bytes, text.data, sizeof bytes);
        found |= test(bytes);
    }
    memcpy(&bytes, text.data, sizeof bytes);
    sixteen_bytes mask;
    memcpy(&mask, first_bytes_mask(text.size), sizeof mask);
    two_words halves = (two_words)(found | (test(bytes) & mask));
    return halves[0] | halves[1];
}
