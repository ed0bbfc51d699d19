/* The .gxp container: a header and the blocks of one run, readable from a pipe. See docs/gxp.md. */
#pragma once

#include "engine/sink.h"
#include "spill/block.h"
#include "spill/partial/header.h"

#define GXP_MAGIC "\x89GXP\r\n\x1a\n"
#define GXP_VERSION 1

/* Appends a block as it stands in the file. */
bool gxp_frame(struct block_codec *codec, struct span block, struct buffer *out);

/* A sink whose stretches are whole results of gxp_frame(). It owns `file`, a sink of plain bytes,
 * even when it fails; a null file is a failure. */
struct sink *gxp_sink_new(struct sink *file, const struct partial_header *header);

/* Set `read` and `source.name`, and zero the rest. Partials may follow one another in a stream. */
struct gxp_reader {
    struct block_source source; /* the blocks of the partial that was begun last */

    /* Gives the bytes read, fewer than `size` only at the end, or -1 after a failure. */
    long (*read)(struct gxp_reader *reader, char *to, size_t size);

    struct block_codec codec;
    struct buffer frame;
    struct buffer block;
    uint32_t version;
    uint64_t partials;
    uint64_t frames;
    uint64_t checksum;
};

/* Reads the next partial's header. False at the end of the stream or after a failure; a stream
 * without any partial is a failure. */
bool gxp_begin(struct gxp_reader *reader, struct partial_header *header, struct arena *arena);

void gxp_reader_release(struct gxp_reader *reader);
