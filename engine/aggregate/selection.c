#include "engine/aggregate/selection.h"

/* Moves the words below `bound` to the front and returns how many they are. Every step swaps, so
 * nothing depends on a branch that the data decides. */
static size_t partition_below(int64_t *words, size_t count, int64_t bound)
{
    size_t below = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        int64_t word = words[i];
        words[i] = words[below];
        words[below] = word;
        below += word < bound;
    }
    return below;
}

static int64_t smaller(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

static int64_t larger(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

/* The median of three words from scattered places, so that no regular pattern is a bad case. */
static int64_t choose_pivot(const int64_t *words, size_t count, uint64_t *seed)
{
    int64_t samples[3];
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        *seed = *seed * UINT64_C(6364136223846793005) + 1;
        samples[i] = words[(size_t)((uint128)*seed * count >> 64)];
    }
    return larger(smaller(samples[0], samples[1]),
                  smaller(larger(samples[0], samples[1]), samples[2]));
}

int64_t select_word(int64_t *words, size_t count, size_t index)
{
    uint64_t seed = count;
    while (count > 1) {
        int64_t pivot = choose_pivot(words, count, &seed);
        size_t below = partition_below(words, count, pivot);
        if (!below) {
            /* The pivot is the least, so its equals can be split off instead. */
            below = pivot < INT64_MAX ? partition_below(words, count, pivot + 1) : count;
            if (index < below)
                return pivot;
        }
        if (index < below) {
            count = below;
        } else {
            words += below;
            count -= below;
            index -= below;
        }
    }
    return words[0];
}

int64_t least_word(const int64_t *words, size_t count)
{
    int64_t least = words[0];
    for (size_t i = 1; i < count; i++)
        least = smaller(least, words[i]);
    return least;
}
