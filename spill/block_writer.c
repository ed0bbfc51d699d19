#include "spill/block_writer.h"

#include "engine/base/error.h"

ALWAYS_INLINE bool append_entry(struct block_writer *writer, struct entry entry, size_t shared)
{
    struct buffer *block = &writer->block;
    size_t suffix = entry.key.size - shared;
    char *to = buffer_reserve(block, 3 * VARINT_MAX + suffix + entry.payload.size);
    if (UNLIKELY(!to))
        return false;
    if (LIKELY((shared | suffix | entry.payload.size) < 0x80)) {
        store32(to, (uint32_t)(shared | suffix << 8 | entry.payload.size << 16));
        to += 3;
    } else {
        to = varint_write(varint_write(varint_write(to, shared), suffix), entry.payload.size);
    }
    copy_loosely(to, entry.key.data + shared, suffix);
    copy_loosely(to + suffix, entry.payload.data, entry.payload.size);
    writer->last_entry = block->size;
    block->size = (size_t)(to - block->data) + suffix + entry.payload.size;
    return true;
}

static struct coded_entry last_entry(const struct block_writer *writer)
{
    const struct buffer *block = &writer->block;
    struct reader in = {block->data + writer->last_entry, block->data + block->size, false};
    return block_read_entry(&in);
}

static NEVER_INLINE bool combine(struct block_writer *writer, struct span payload)
{
    if (!writer->is_combining)
        writer->combiner->add(writer->combiner, last_entry(writer).payload);
    writer->combiner->add(writer->combiner, payload);
    writer->is_combining = true;
    return true;
}

/* Writes the last entry again, with the united payload. */
static NEVER_INLINE bool end_combining(struct block_writer *writer)
{
    writer->is_combining = false;
    writer->combined.size = 0;
    if (!buffer_reserve(&writer->combined, 0))
        return false;
    writer->combiner->take(writer->combiner, &writer->combined);
    size_t shared = last_entry(writer).shared;
    writer->block.size = writer->last_entry;
    struct entry entry = {buffer_span(&writer->key), buffer_span(&writer->combined)};
    return append_entry(writer, entry, shared);
}

bool block_writer_flush(struct block_writer *writer)
{
    bool whole = (!writer->is_combining || end_combining(writer)) && !failed_here();
    struct span block = buffer_span(&writer->block);
    writer->block.size = 0;
    return whole && (!block.size || writer->sink->put(writer->sink, block));
}

bool block_writer_add(struct block_writer *writer, struct span key, struct span payload)
{
    struct entry entry = {key, payload};
    struct buffer *last_key = &writer->key;
    size_t shared = shared_prefix(buffer_span(last_key), entry.key, 0);
    if (UNLIKELY(shared == entry.key.size) && writer->block.size && writer->combiner)
        return combine(writer, entry.payload);
    if (UNLIKELY(writer->is_combining) && !end_combining(writer))
        return false;
    if (UNLIKELY(writer->block.size >= writer->block_size) && !block_writer_flush(writer))
        return false;
    last_key->size = 0;
    char *to = buffer_reserve(last_key, entry.key.size);
    if (UNLIKELY(!to))
        return false;
    copy_loosely(to, entry.key.data, entry.key.size);
    last_key->size = entry.key.size;
    return append_entry(writer, entry, writer->block.size ? shared : 0);
}

void block_writer_release(struct block_writer *writer)
{
    buffer_release(&writer->block);
    buffer_release(&writer->key);
    buffer_release(&writer->combined);
    writer->is_combining = false;
}
