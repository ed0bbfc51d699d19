#include "engine/group/guess.h"

#include "engine/value/lanes.h"

/* How many rows ahead the slots of a table that is not cached are fetched, and how many rows later
 * the records that they name. */
#define LEAD 96
#define LAG 16

static_assert(GUESSED_SLOTS * sizeof(uint32_t) * LANES == sizeof(struct lane_pair), "one load");

/* A slot with the right tag, once that is taken off, is less than any other. */
ALWAYS_INLINE lanes guess_lanes(struct lookup lookup, const uint64_t *hashes)
{
    const char *homes[LANES];
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++)
        homes[lane] = (const char *)&lookup.slots[hashes[lane] & lookup.mask];
    struct lane_pair slots = lanes_load_text(homes, 0);
    unsigned_lanes tag;
    memcpy(&tag, hashes, sizeof tag);
    tag &= ~lookup.mask;
    tag |= tag << 32;
    lanes least = halves_least(slots.first ^ (lanes)tag, slots.second ^ (lanes)tag);
    least = halves_least(least, (lanes)((unsigned_lanes)least >> 32));
    lanes index = least & ~(least > (int64_t)lookup.mask);
    return lanes_multiply(index, each_lane((int64_t)lookup.stride)) +
           (int64_t)(uintptr_t)lookup.records;
}

ALWAYS_INLINE uint64_t check_lanes(struct lookup lookup, struct packed_rows keys, size_t row,
                                   char *const *records)
{
    lanes difference = {};
    for (size_t key = 0; key < keys.width; key++) {
        size_t offset = lookup.state_size + key * sizeof(struct packed_key);
        struct lane_pair held = lanes_load_at((const char *const *)records + row, offset);
        struct lane_pair wanted = lanes_load_cells(packed_column(keys, key) + row);
        difference |= (held.first ^ wanted.first) | (held.second ^ wanted.second);
    }
    return lanes_bits(difference == 0);
}

ALWAYS_INLINE size_t check_rows(struct lookup lookup, struct packed_rows keys, size_t count,
                                char *const *records, uint16_t *unsure)
{
    size_t found = 0;
    for (size_t first = 0; first < count; first += LANES_MASK_ROWS) {
        size_t rows = size_min(count - first, LANES_MASK_ROWS);
        uint64_t sure = 0;
#pragma GCC unroll 2
        for (size_t row = 0; row < rows; row += LANES)
            sure |= check_lanes(lookup, keys, first + row, records) << row;
        uint64_t rest = ~lanes_in_cell_order(sure) & UINT64_MAX >> (LANES_MASK_ROWS - rows);
        for (; rest; rest &= rest - 1)
            unsure[found++] = (uint16_t)(first + (size_t)__builtin_ctzll(rest));
    }
    return found;
}

/* In one loop, so that the misses of slots and of records overlap. */
ALWAYS_INLINE void prefetch_around(struct lookup lookup, const uint64_t *hashes,
                                   char *const *records, size_t row, size_t count)
{
    if (row + LEAD + LANES <= count) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            __builtin_prefetch(&lookup.slots[hashes[row + LEAD + lane] & lookup.mask]);
    }
    if (row >= LAG) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            __builtin_prefetch(records[row - LAG + lane]);
            __builtin_prefetch(records[row - LAG + lane] + lookup.stride - 1);
        }
    }
}

size_t KERNEL(guess_records)(struct lookup lookup, struct packed_rows keys, const uint64_t *hashes,
                             size_t count, char **records, uint16_t *unsure)
{
#pragma GCC unroll 2
    for (size_t row = 0; row < count; row += LANES) {
        if (!lookup.is_cached)
            prefetch_around(lookup, hashes, records, row, count);
        lanes guesses = guess_lanes(lookup, hashes + row);
        memcpy((void *)(records + row), &guesses, sizeof guesses);
    }
    if (keys.width == 1)
        return check_rows(lookup, (struct packed_rows){keys.keys, keys.pitch, 1}, count, records,
                          unsure);
    return check_rows(lookup, keys, count, records, unsure);
}
