/* The fast lane for numbers: a sign, digits and one decimal mark, in up to 24 bytes; where they
 * are common, also digit groups or an exponent. */
#pragma once

#include "engine/base/cpu.h"
#include "engine/value/value.h"

enum {
    NUMBER_BLOCK = 64,
};

/* One bit for each cell of a block. Cells in neither mask are now KIND_NUMBER. */
struct number_block {
    uint64_t missing;
    uint64_t odd; /* copied as they were, for the slow lane */
};

/* Reads up to NUMBER_BLOCK cells. `results` may be `cells`. */
KERNEL_DECLARE(struct number_block, number_read_block,
               (const struct value *cells, size_t count, struct value *results));

/* A leaner lane for the commonest columns: up to eight digits, perhaps with a decimal mark, or
 * seven after a minus. Returns how many cells it read before it came near one of another form. */
KERNEL_DECLARE(size_t, number_read_short,
               (const struct value *cells, size_t count, struct value *results));

/* All cells through the kernel, and the odd ones through `slow_lane`, which must read what the
 * kernel reads alike. Returns the KIND_BITs of the results. */
ALWAYS_INLINE unsigned number_read_cells(const struct value *cells, size_t count,
                                         struct value *results, struct arena *arena,
                                         struct value (*slow_lane)(struct value, struct arena *))
{
    size_t done = KERNEL_PICK(number_read_short)(cells, count, results);
    unsigned kinds = done ? KIND_BIT(KIND_NUMBER) : 0;
    for (bool helps = true; helps && done < count;) {
        size_t size = size_min(count - done, NUMBER_BLOCK);
        uint64_t all = UINT64_MAX >> (NUMBER_BLOCK - size);
        struct number_block block =
            KERNEL_PICK(number_read_block)(cells + done, size, results + done);
        kinds |= block.missing ? KIND_BIT(KIND_MISSING) : 0;
        helps = (block.missing | block.odd) != all;
        kinds |= helps ? KIND_BIT(KIND_NUMBER) : 0;
        helps |= !block.odd;
        for (uint64_t odd = block.odd; odd; odd &= odd - 1) {
            struct value *result = &results[done + (size_t)__builtin_ctzll(odd)];
            *result = slow_lane(*result, arena);
            kinds |= KIND_BIT(result->kind);
        }
        done += size;
    }
    for (; done < count; done++) {
        results[done] = slow_lane(cells[done], arena);
        kinds |= KIND_BIT(results[done].kind);
    }
    return kinds;
}
