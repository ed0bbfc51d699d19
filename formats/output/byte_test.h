/* Testing sixteen bytes of a cell at once, in the compiler's own vectors, which every target has.
 */
#pragma once

#include "engine/base/common.h"

typedef signed char sixteen_bytes __attribute__((vector_size(16)));

/* Whether `test` holds for any byte of `text`, which is followed by READ_SLACK. Bytes above ASCII
 * are negative. */
ALWAYS_INLINE bool any_byte(struct span text, sixteen_bytes (*test)(sixteen_bytes bytes))
{
    const sixteen_bytes indexes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    sixteen_bytes found = {0};
    sixteen_bytes bytes;
    for (; text.size > sizeof bytes; text.data += sizeof bytes, text.size -= sizeof bytes) {
        memcpy(&bytes, text.data, sizeof bytes);
        found |= test(bytes);
    }
    memcpy(&bytes, text.data, sizeof bytes);
    found |= test(bytes) & (indexes < (signed char)text.size);
    uint64_t halves[2];
    memcpy(halves, &found, sizeof halves);
    return halves[0] | halves[1];
}
