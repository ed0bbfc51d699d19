/* approx_distinct(x): HyperLogLog over the XXH3 hash of each cell's text.
 *
 * A hash is cut down to a mark: its top 26 bits and its rank. While a group has few different marks
 * they are kept and counted, which is all but exact; after that they go into registers. Either form
 * depends only on the set of marks. */
#include <math.h>
#include <xxhash.h>

#include "engine/aggregate/catalog.h"
#include "engine/aggregate/counters.h"
#include "engine/aggregate/tally.h"

enum {
    INDEX_BITS = 14, /* gives a standard error of 1.04 / 2^7, or 0.8% */
    REGISTERS = 1 << INDEX_BITS,
    RANK_BITS = 6,
    RANKS = 1 << RANK_BITS,
    MOST_MARKS = 768,       /* whose table is as large as the registers */
    DENSE = MOST_MARKS + 1, /* stands for the count of marks where registers follow */
};

struct sketch {
    struct counters marks;
    uint8_t *registers;
};

static uint32_t mark_of(struct span text)
{
    uint64_t hash = XXH3_64bits(text.data, text.size);
    unsigned rank = (unsigned)__builtin_clzll(hash << INDEX_BITS | 1 << (INDEX_BITS - 1)) + 1;
    return (uint32_t)(hash >> 32) / RANKS * RANKS + rank;
}

static size_t index_of(uint32_t mark)
{
    return mark >> (32 - INDEX_BITS);
}

static void raise_register(uint8_t *registers, size_t index, unsigned rank)
{
    registers[index] = (uint8_t)size_max(registers[index], rank % RANKS);
}

static void register_mark(uint8_t *registers, uint32_t mark)
{
    raise_register(registers, index_of(mark), mark);
}

static bool make_dense(struct sketch *sketch, struct arena *arena)
{
    if (sketch->registers)
        return true;
    sketch->registers = arena_zeroed(arena, REGISTERS, 1);
    for (size_t i = 0; sketch->registers && i < sketch->marks.capacity; i++) {
        if (sketch->marks.slots[i].count)
            register_mark(sketch->registers, sketch->marks.slots[i].key);
    }
    return sketch->registers;
}

ALWAYS_INLINE void add_mark(struct sketch *sketch, uint32_t mark, struct arena *arena)
{
    struct counters *marks = &sketch->marks;
    if (!sketch->registers && (marks->used < MOST_MARKS || counters_slot(marks, mark)->count))
        counters_add(marks, mark, 1, arena);
    else if (sketch->registers || make_dense(sketch, arena))
        register_mark(sketch->registers, mark);
}

/* In two loops, so that the registers are on their way before they are needed. No mark is zero. */
static void update_sketch(const struct update *update)
{
    const struct value *texts = tally_texts(update, update->inputs[0], update->count);
    size_t count = texts ? update->count : 0;
    uint32_t marks[BATCH_ROWS];
    for (size_t row = 0; row < count; row++) {
        const struct sketch *sketch = update_state(update, row);
        marks[row] = texts[row].kind == KIND_MISSING ? 0 : mark_of(value_span(texts[row]));
        if (sketch->registers)
            __builtin_prefetch(&sketch->registers[index_of(marks[row])], 1);
    }
    for (size_t row = 0; row < count; row++) {
        if (marks[row])
            add_mark(update_state(update, row), marks[row], update->arena);
    }
}

static void encode_sketch(const struct state *, const void *data, struct buffer *out)
{
    const struct sketch *sketch = data;
    buffer_varint(out, sketch->registers ? DENSE : sketch->marks.used);
    if (sketch->registers) {
        buffer_append(out, sketch->registers, REGISTERS);
        return;
    }
    for (size_t i = 0; i < sketch->marks.capacity; i++) {
        if (sketch->marks.slots[i].count)
            buffer_append(out, &sketch->marks.slots[i].key, sizeof(uint32_t));
    }
}

static void absorb_sketch(const struct state *, void *data, struct reader *in,
                          const struct absorption *absorption)
{
    struct sketch *sketch = data;
    uint64_t count = reader_varint(in);
    if (count < DENSE) {
        struct span marks = reader_bytes(in, count * sizeof(uint32_t));
        for (size_t at = 0; at < marks.size; at += sizeof(uint32_t))
            add_mark(sketch, load32(marks.data + at), absorption->arena);
    } else if (count > DENSE) {
        reader_damage(in);
    } else if (make_dense(sketch, absorption->arena)) {
        struct span ranks = reader_bytes(in, REGISTERS);
        for (size_t i = 0; i < ranks.size; i++)
            raise_register(sketch->registers, i, (uint8_t)ranks.data[i]);
    }
}

/* x + the sum of x^(2^k) * 2^(k - 1), for x below one. */
static double weight_of_empty(double share)
{
    double sum = share;
    double factor = 1;
    for (size_t round = 0; round < 2 * INDEX_BITS; round++) {
        share *= share;
        sum += share * factor;
        factor *= 2;
    }
    return sum;
}

/* Ertl's estimator, which needs no table of biases. Each product that feeds a sum is by a power of
 * two, so a processor that fuses the two steps gets the same bits. */
static double estimate(const uint8_t *registers)
{
    uint32_t histogram[RANKS] = {};
    for (size_t i = 0; i < REGISTERS; i++)
        histogram[registers[i]]++;
    double sum = 0;
    for (size_t rank = RANKS - 1; rank; rank--)
        sum = (sum + histogram[rank]) / 2;
    sum += REGISTERS * weight_of_empty((double)histogram[0] / REGISTERS);
    return (double)REGISTERS * REGISTERS / (2 * M_LN2) / sum;
}

static struct value finish_sketch(const struct finishing *finishing)
{
    const struct sketch *sketch = finishing->data;
    if (!sketch->registers)
        return value_number(sketch->marks.used, 0);
    double rounded = estimate(sketch->registers) + 0.5;
    return value_number(rounded < (double)INT64_MAX ? (int64_t)rounded : INT64_MAX, 0);
}

static const struct state_type state_hyperloglog = {
    .name = "HyperLogLog",
    .size = sizeof(struct sketch),
    .update = update_sketch,
    .encode = encode_sketch,
    .absorb = absorb_sketch,
};

const struct aggregate aggregate_approx_distinct = {
    .name = "approx_distinct",
    .usage = "approx_distinct(x)",
    .state = &state_hyperloglog,
    .arguments = {ARGUMENT_CELL},
    .finish = finish_sketch,
};
