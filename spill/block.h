/* The one exchange format: blocks of entries in key order. A block stands alone. Each entry is
 *
 *     varint  bytes that its key shares with the key before it in the block, as many as there are
 *     varint  bytes in the rest of the key
 *     varint  bytes in the payload
 *     the rest of the key, then the payload
 *
 * No key is a prefix of another. Outside memory a block is one zstd frame with a checksum. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/reader.h"

/* Higher compresses better; lower lets a merge hold more runs and start closer to its first key. */
#define BLOCK_SIZE (32 * KIB)

/* Both are followed by READ_SLACK. */
struct entry {
    struct span key;
    struct span payload;
};

struct coded_entry {
    size_t shared;
    struct span suffix;
    struct span payload;
};

/* Sizes below this take one byte. */
#define SHORT_SIZE 128

/* Whether another entry follows, whole, with three such sizes. */
static inline bool block_has_short_entry(const struct reader *block)
{
    const uint8_t *sizes = (const uint8_t *)block->at;
    return !(load32(sizes) & 0x808080) && 3U + sizes[1] + sizes[2] <= reader_left(block);
}

static inline struct coded_entry block_read_short_entry(struct reader *block)
{
    const uint8_t *sizes = (const uint8_t *)block->at;
    struct span suffix = {block->at + 3, sizes[1]};
    struct coded_entry entry = {sizes[0], suffix, {suffix.data + suffix.size, sizes[2]}};
    block->at = entry.payload.data + entry.payload.size;
    return entry;
}

static inline struct coded_entry block_read_entry(struct reader *block)
{
    if (LIKELY(block_has_short_entry(block)))
        return block_read_short_entry(block);
    struct coded_entry entry = {.shared = reader_varint(block)};
    size_t suffix = reader_varint(block);
    size_t payload = reader_varint(block);
    entry.suffix = reader_bytes(block, suffix);
    entry.payload = reader_bytes(block, payload);
    return entry;
}

/* Yields the blocks of one run. */
struct block_source {
    /* False at the end or after a failure. The block, never empty and followed by READ_SLACK, lives
     * until the next call. */
    bool (*next)(struct block_source *source, struct span *block);
    const char *name; /* for a message about damage */
};

/* Takes the blocks of one run. */
struct block_sink {
    bool (*put)(struct block_sink *sink, struct span block);
};

/* One thread's zstd contexts, made on first use. A zeroed codec is ready. */
struct block_codec {
    struct ZSTD_CCtx_s *packer;
    struct ZSTD_DCtx_s *unpacker;
    unsigned glances; /* blocks still to pack with little effort */
};

/* The most memory that a codec takes. */
#define BLOCK_CODEC_FOOTPRINT (576 * KIB)

/* Appends the block's frame. */
bool block_pack(struct block_codec *codec, struct span block, struct buffer *out);

/* Replaces what `out` holds. Damage fails with STATUS_DATA, naming `name`. */
bool block_unpack(struct block_codec *codec, struct span frame, struct buffer *out,
                  const char *name);

void block_codec_release(struct block_codec *codec);
