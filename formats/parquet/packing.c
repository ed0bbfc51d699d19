#include "formats/parquet/packing.h"

enum {
    WORD_BITS = 64,
    HALF_WORD_BITS = 32,
    ONE_LOAD_BITS = 56, /* what packed_at() can fetch */
    DELTA_BLOCK = 256,  /* as written */
    DELTA_MINIBLOCKS = 4,
    DELTA_MINIBLOCK = DELTA_BLOCK / DELTA_MINIBLOCKS,
};

void hybrid_init(struct hybrid_reader *hybrid, struct span bytes, unsigned width)
{
    *hybrid = (struct hybrid_reader){.in = reader_of(bytes), .width = width};
    if (width > PACKED_MAX_WIDTH)
        reader_damage(&hybrid->in);
}

void hybrid_init_packed(struct hybrid_reader *hybrid, struct span bytes, unsigned width)
{
    *hybrid = (struct hybrid_reader){
        .width = width,
        .packed = bytes.data,
        .left = bytes.size * 8 / width,
    };
}

static bool start_run(struct hybrid_reader *hybrid)
{
    uint64_t header = reader_varint(&hybrid->in);
    uint64_t length = (uint32_t)(header >> 1);
    unsigned width = hybrid->width;
    hybrid->index = 0;
    if (header & 1) {
        /* Some writers do not pad their last group. */
        size_t size = size_min(length * width, reader_left(&hybrid->in));
        hybrid->packed = reader_bytes(&hybrid->in, size).data;
        hybrid->left = size == length * width ? length * PACKED_GROUP : size * 8 / width;
    } else {
        struct span bytes = reader_bytes(&hybrid->in, (width + 7) / 8);
        hybrid->packed = nullptr;
        hybrid->repeated = bytes.size ? (uint32_t)packed_at(bytes.data, 0, bytes.size * 8) : 0;
        hybrid->left = length;
    }
    if (hybrid->in.damaged)
        hybrid->left = 0;
    return !hybrid->in.damaged;
}

static uint32_t larger(uint32_t left, uint32_t right)
{
    return left > right ? left : right;
}

static uint32_t unpack_singly(struct hybrid_reader *hybrid, uint32_t *out, size_t count)
{
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++, hybrid->index++) {
        out[i] = (uint32_t)packed_at(hybrid->packed, hybrid->index * hybrid->width, hybrid->width);
        largest = larger(largest, out[i]);
    }
    return largest;
}

static uint32_t unpack(struct hybrid_reader *hybrid, uint32_t *out, size_t count)
{
    size_t head = size_min(-hybrid->index % PACKED_GROUP, count);
    size_t groups = (count - head) / PACKED_GROUP;
    size_t done = head + groups * PACKED_GROUP;
    uint32_t largest = unpack_singly(hybrid, out, head);
    const char *from = hybrid->packed + hybrid->index / PACKED_GROUP * hybrid->width;
    largest = larger(largest, KERNEL_PICK(parquet_unpack)(from, hybrid->width, groups, out + head));
    hybrid->index += groups * PACKED_GROUP;
    return larger(largest, unpack_singly(hybrid, out + done, count - done));
}

static uint32_t repeat(uint32_t number, uint32_t *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = number;
    return count ? number : 0;
}

uint32_t hybrid_read(struct hybrid_reader *hybrid, uint32_t *out, size_t count)
{
    uint32_t largest = 0;
    while (count && (hybrid->left || start_run(hybrid))) {
        size_t step = size_min(count, hybrid->left);
        largest = larger(largest, hybrid->packed ? unpack(hybrid, out, step)
                                                 : repeat(hybrid->repeated, out, step));
        hybrid->left -= step;
        out += step;
        count -= step;
    }
    repeat(0, out, count);
    return largest;
}

bool hybrid_take_run(struct hybrid_reader *hybrid, uint32_t number, size_t count)
{
    if (!hybrid->left)
        start_run(hybrid);
    if (hybrid->packed || hybrid->repeated != number || hybrid->left < count)
        return false;
    hybrid->left -= count;
    return true;
}

/* Gathers bits into whole bytes. It stores a word at a time, so it scribbles past its end. */
struct bit_writer {
    char *to;
    uint64_t pending;
    unsigned bits;
};

/* `width` is at most ONE_LOAD_BITS. */
static inline void put_bits(struct bit_writer *writer, uint64_t number, unsigned width)
{
    writer->pending |= number << writer->bits;
    writer->bits += width;
    store64(writer->to, writer->pending);
    writer->to += writer->bits / 8;
    writer->pending >>= writer->bits & ~7U;
    writer->bits %= 8;
}

void packed_write(const uint16_t *numbers, size_t count, unsigned width, struct buffer *out)
{
    size_t padded = size_round_up(count, PACKED_GROUP);
    struct bit_writer writer = {.to = buffer_reserve(out, padded * width / 8)};
    if (!writer.to)
        return;
    size_t i = 0;
    for (; i + 1 < count; i += 2)
        put_bits(&writer, numbers[i] | (uint64_t)numbers[i + 1] << width, 2 * width);
    for (; i < padded; i++)
        put_bits(&writer, i < count ? numbers[i] : 0, width);
    out->size += padded * width / 8;
}

void hybrid_write(const uint16_t *numbers, size_t count, unsigned width, struct buffer *out)
{
    if (!count)
        return;
    /* Numbers are all equal exactly when they equal themselves shifted by one. */
    if (!memcmp(numbers, numbers + 1, (count - 1) * sizeof *numbers)) {
        buffer_varint(out, count << 1);
        buffer_append(out, numbers, (width + 7) / 8);
        return;
    }
    buffer_varint(out, size_round_up(count, PACKED_GROUP) / PACKED_GROUP << 1 | 1);
    packed_write(numbers, count, width, out);
}

void delta_init(struct delta_reader *delta, struct span bytes)
{
    *delta = (struct delta_reader){.in = reader_of(bytes)};
    uint64_t block_size = reader_varint(&delta->in);
    uint64_t miniblocks = reader_varint(&delta->in);
    delta->left = reader_varint(&delta->in);
    delta->last = (uint64_t)unzigzag(reader_varint(&delta->in));
    if (!miniblocks || miniblocks > block_size || block_size > INT32_MAX ||
        block_size % (miniblocks * PACKED_GROUP)) {
        reader_damage(&delta->in);
        return;
    }
    delta->miniblocks = (uint32_t)miniblocks;
    delta->miniblock_size = (uint32_t)(block_size / miniblocks);
    delta->index = delta->miniblock_size;
}

static bool start_miniblock(struct delta_reader *delta)
{
    if (!delta->widths.size) {
        delta->minimum = (uint64_t)unzigzag(reader_varint(&delta->in));
        delta->widths = reader_bytes(&delta->in, delta->miniblocks);
    }
    if (delta->in.damaged)
        return false;
    delta->width = (uint8_t)*delta->widths.data++;
    delta->widths.size--;
    delta->index = 0;
    /* The last miniblock may lack its padding. */
    size_t needed = (size_min(delta->left, delta->miniblock_size) * delta->width + 7) / 8;
    size_t padded = (size_t)delta->miniblock_size / 8 * delta->width;
    size_t size = size_max(needed, size_min(padded, reader_left(&delta->in)));
    delta->packed = reader_bytes(&delta->in, size).data;
    if (delta->width > WORD_BITS)
        reader_damage(&delta->in);
    return !delta->in.damaged;
}

static inline uint64_t wide_packed_at(const char *packed, uint64_t bit, unsigned width)
{
    if (LIKELY(width <= ONE_LOAD_BITS))
        return packed_at(packed, bit, width);
    return packed_at(packed, bit, HALF_WORD_BITS) |
           packed_at(packed, bit + HALF_WORD_BITS, width - HALF_WORD_BITS) << HALF_WORD_BITS;
}

static void add_differences(struct delta_reader *delta, uint64_t *out, size_t count)
{
    const char *packed = delta->packed;
    unsigned width = delta->width;
    uint64_t minimum = delta->minimum;
    uint64_t last = delta->last;
    uint64_t bit = (uint64_t)delta->index * width;
    for (size_t i = 0; i < count; i++, bit += width) {
        last += minimum + wide_packed_at(packed, bit, width);
        out[i] = last;
    }
    delta->last = last;
    delta->index += (uint32_t)count;
    delta->left -= count;
}

void delta_read(struct delta_reader *delta, uint64_t *out, size_t count)
{
    if (count > delta->left)
        reader_damage(&delta->in);
    size_t done = 0;
    if (count && !delta->is_started) {
        out[done++] = delta->last;
        delta->is_started = true;
        delta->left--;
    }
    while (done < count && !delta->in.damaged &&
           (delta->index < delta->miniblock_size || start_miniblock(delta))) {
        size_t step = size_min(count - done, delta->miniblock_size - delta->index);
        add_differences(delta, out + done, step);
        done += step;
    }
    memset(out + done, 0, (count - done) * sizeof *out);
}

struct reader delta_rest(struct delta_reader delta)
{
    delta.left -= delta.left > 0;
    while (delta.left && start_miniblock(&delta))
        delta.left -= size_min(delta.left, delta.miniblock_size);
    return delta.in;
}

/* Returns the width that it took. */
static unsigned write_miniblock(const uint64_t *excesses, struct buffer *out)
{
    uint64_t all = 0;
    for (size_t i = 0; i < DELTA_MINIBLOCK; i++)
        all |= excesses[i];
    unsigned width = all ? WORD_BITS - (unsigned)__builtin_clzll(all) : 0;
    size_t size = (size_t)DELTA_MINIBLOCK / 8 * width;
    struct bit_writer writer = {.to = buffer_reserve(out, size)};
    if (!writer.to)
        return 0;
    for (size_t i = 0; i < DELTA_MINIBLOCK; i++) {
        if (LIKELY(width <= ONE_LOAD_BITS)) {
            put_bits(&writer, excesses[i], width);
        } else {
            put_bits(&writer, (uint32_t)excesses[i], HALF_WORD_BITS);
            put_bits(&writer, excesses[i] >> HALF_WORD_BITS, width - HALF_WORD_BITS);
        }
    }
    out->size += size;
    return width;
}

/* The differences between `count` + 1 numbers. They wrap around, as a reader's sums will. */
static void write_delta_block(const int64_t *numbers, size_t count, struct buffer *out)
{
    uint64_t differences[DELTA_BLOCK] = {};
    int64_t minimum = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        differences[i] = (uint64_t)numbers[i + 1] - (uint64_t)numbers[i];
        minimum = (int64_t)differences[i] < minimum ? (int64_t)differences[i] : minimum;
    }
    for (size_t i = 0; i < count; i++)
        differences[i] -= (uint64_t)minimum;
    buffer_varint(out, zigzag(minimum));
    size_t widths = out->size;
    buffer_append(out, (char[DELTA_MINIBLOCKS]){}, DELTA_MINIBLOCKS);
    for (size_t i = 0; i < DELTA_MINIBLOCKS && widths < out->size; i++) {
        unsigned width = write_miniblock(differences + i * DELTA_MINIBLOCK, out);
        out->data[widths + i] = (char)width;
    }
}

void delta_write(const int64_t *numbers, size_t count, struct buffer *out)
{
    buffer_varint(out, DELTA_BLOCK);
    buffer_varint(out, DELTA_MINIBLOCKS);
    buffer_varint(out, count);
    buffer_varint(out, zigzag(count ? numbers[0] : 0));
    for (size_t done = 1; done < count; done += DELTA_BLOCK)
        write_delta_block(numbers + done - 1, size_min(DELTA_BLOCK, count - done), out);
}
