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

static inline struct coded_entry block_read_entry(struct reader *block)
{
    uint32_t sizes = load32(block->at);
    size_t suffix = sizes >> 8 & 0xff;
    size_t payload = sizes >> 16 & 0xff;
    if (LIKELY(!(sizes & 0x808080) && 3 + suffix + payload <= reader_left(block))) {
        const char *start = block->at + 3;
        block->at = start + suffix + payload;
        return (struct coded_entry){sizes & 0xff, {start, suffix}, {start + suffix, payload}};
    }
    struct coded_entry entry = {.shared = reader_varint(block)};
    suffix = reader_varint(block);
    payload = reader_varint(block);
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
};

/* The most memory that a codec takes. */
#define BLOCK_CODEC_FOOTPRINT (576 * KIB)

/* Appends the block's frame. */
bool block_pack(struct block_codec *codec, struct span block, struct buffer *out);

/* Replaces what `out` holds. Damage fails with STATUS_DATA, naming `name`. */
bool block_unpack(struct block_codec *codec, struct span frame, struct buffer *out,
                  const char *name);

void block_codec_release(struct block_codec *codec);
