/* Finding the item at an index of the sorted order, in linear time. */
#pragma once

#include "engine/base/common.h"

/* Reorders `words` so that none before `index` is larger than the one there, which it returns, and
 * none after it is smaller. */
int64_t select_word(int64_t *words, size_t count, size_t index);

/* `count` is not zero. */
int64_t least_word(const int64_t *words, size_t count);
