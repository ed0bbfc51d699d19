/* Parquet's two ways to pack integers into bits. Their bytes must be followed by READ_SLACK. Damage
 * is left in `in.damaged`, and the numbers given are then meaningless. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/cpu.h"
#include "engine/base/reader.h"

enum {
    PACKED_GROUP = 8, /* this many numbers take a whole number of bytes */
    PACKED_MAX_WIDTH = 32,
};

/* The `width` bits, at most 56, that start `bit` bits in. */
static inline uint64_t packed_at(const char *packed, uint64_t bit, unsigned width)
{
    return load64(packed + bit / 8) >> bit % 8 & (((uint64_t)1 << width) - 1);
}

/* Unpacks whole groups, and returns the largest number. */
KERNEL_DECLARE(uint32_t, parquet_unpack,
               (const char *packed, unsigned width, size_t groups, uint32_t *out));

/* Runs, each of one repeated number or of packed ones: levels, dictionary codes and booleans. */
struct hybrid_reader {
    struct reader in;
    unsigned width;
    uint32_t repeated;
    const char *packed; /* null in a repeating run */
    uint64_t index;     /* in a packed run */
    uint64_t left;      /* of this run */
};

void hybrid_init(struct hybrid_reader *hybrid, struct span bytes, unsigned width);

/* The same over packed numbers that have no run header. */
void hybrid_init_packed(struct hybrid_reader *hybrid, struct span bytes, unsigned width);

/* Returns the largest of the numbers. */
uint32_t hybrid_read(struct hybrid_reader *hybrid, uint32_t *out, size_t count);

/* Passes over the next `count` numbers if they are a run of `number`. */
bool hybrid_take_run(struct hybrid_reader *hybrid, uint32_t number, size_t count);

/* Appends the numbers, without a run header, padded to a whole group. `width` is at most 16. */
void packed_write(const uint16_t *numbers, size_t count, unsigned width, struct buffer *out);

/* Appends them as one run. */
void hybrid_write(const uint16_t *numbers, size_t count, unsigned width, struct buffer *out);

/* A first number, then blocks of differences. A block has their minimum and is cut into miniblocks,
 * each packed at its own width. */
struct delta_reader {
    struct reader in;
    uint64_t left; /* numbers not yet given */
    uint64_t last;
    bool is_started;
    uint32_t miniblocks; /* in a block */
    uint32_t miniblock_size;

    uint64_t minimum;
    struct span widths; /* of the block's remaining miniblocks */
    const char *packed;
    unsigned width;
    uint32_t index; /* in the miniblock */
};

void delta_init(struct delta_reader *delta, struct span bytes);
void delta_read(struct delta_reader *delta, uint64_t *out, size_t count);

/* What follows the numbers. `delta` must be as delta_init() left it. */
struct reader delta_rest(struct delta_reader delta);

void delta_write(const int64_t *numbers, size_t count, struct buffer *out);
