#include "spill/block_writer.h"

#include "engine/base/error.h"

#define SIZES_ROOM (3 * VARINT_MAX)

/* The block has room for the suffix and payload, and SIZES_ROOM. */
ALWAYS_INLINE void append_entry(struct block_writer *writer, struct entry entry, size_t shared)
{
    struct buffer *block = &writer->block;
    size_t suffix = entry.key.size - shared;
    char *start = block->data + block->size;
    char *to = start + 3;
    if (LIKELY((shared | suffix | entry.payload.size) < SHORT_SIZE))
        store32(start, (uint32_t)(shared | suffix << 8 | entry.payload.size << 16));
    else
        to = varint_write(varint_write(varint_write(start, shared), suffix), entry.payload.size);
    writer->last_entry = block->size;
    block->size += (size_t)(to - start) + suffix + entry.payload.size;
    copy_loosely(to, entry.key.data + shared, suffix);
    copy_loosely(to + suffix, entry.payload.data, entry.payload.size);
}

static struct coded_entry last_entry(const struct block_writer *writer)
{
    const struct buffer *block = &writer->block;
    struct reader in = {block->data + writer->last_entry, block->data + block->size, false};
    return block_read_entry(&in);
}

static bool combine(struct block_writer *writer, struct span payload)
{
    if (!writer->is_combining)
        writer->combiner->add(writer->combiner, last_entry(writer).payload);
    writer->combiner->add(writer->combiner, payload);
    writer->is_combining = true;
    return true;
}

/* Writes the last entry again, with the united payload. */
static bool end_any_combining(struct block_writer *writer)
{
    if (!writer->combiner || !writer->is_combining)
        return true;
    writer->is_combining = false;
    writer->combined.size = 0;
    if (!buffer_reserve(&writer->combined, 0))
        return false;
    writer->combiner->take(writer->combiner, &writer->combined);
    size_t shared = last_entry(writer).shared;
    writer->block.size = writer->last_entry;
    struct entry entry = {buffer_span(&writer->key), buffer_span(&writer->combined)};
    if (!buffer_reserve(&writer->block, SIZES_ROOM + entry.key.size + entry.payload.size))
        return false;
    append_entry(writer, entry, shared);
    return true;
}

bool block_writer_flush(struct block_writer *writer)
{
    bool whole = end_any_combining(writer) && !failed_here();
    struct span block = buffer_span(&writer->block);
    writer->block.size = 0;
    return whole && (!block.size || writer->sink->put(writer->sink, block));
}

ALWAYS_INLINE void remember_key(struct block_writer *writer, struct span key)
{
    writer->key.size = key.size;
    copy_loosely(writer->key.data, key.data, key.size);
}

/* A key longer than a block fills one, so nothing is coded against it, and it is not copied. */
NEVER_INLINE static bool add_slowly(struct block_writer *writer, struct span key,
                                    struct span payload)
{
    size_t shared = shared_prefix(buffer_span(&writer->key), key, 0);
    if (shared == key.size && writer->block.size && writer->combiner)
        return combine(writer, payload);
    bool is_huge = key.size > BLOCK_SIZE;
    if (!end_any_combining(writer) ||
        ((is_huge || writer->block.size >= writer->block_size) && !block_writer_flush(writer)))
        return false;
    writer->key.size = 0;
    if (!buffer_reserve(&writer->key, is_huge ? 0 : key.size) ||
        !buffer_reserve(&writer->block, SIZES_ROOM + key.size + payload.size))
        return false;
    if (!is_huge)
        remember_key(writer, key);
    append_entry(writer, (struct entry){key, payload}, writer->block.size ? shared : 0);
    return true;
}

bool block_writer_add(struct block_writer *writer, struct span key, struct span payload)
{
    size_t shared = shared_prefix(buffer_span(&writer->key), key, 0);
    if (UNLIKELY(shared == key.size || writer->is_combining || !writer->block.size ||
                 writer->block.size >= writer->block_size || key.size >= writer->key.capacity ||
                 !buffer_has_room(&writer->block, SIZES_ROOM + key.size + payload.size)))
        return add_slowly(writer, key, payload);
    remember_key(writer, key);
    append_entry(writer, (struct entry){key, payload}, shared);
    return true;
}

void block_writer_release(struct block_writer *writer)
{
    buffer_release(&writer->block);
    buffer_release(&writer->key);
    buffer_release(&writer->combined);
    writer->is_combining = false;
}
