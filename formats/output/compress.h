/* Compressing output. It is cut at fixed offsets into gzip members or zstd frames, which may simply
 * follow each other in a file. So threads compress side by side, and the cuts do not depend on how
 * the work was shared. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/threads.h"
#include "formats/output/target.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
};

/* What each calling thread takes, beside the compressed bytes. */
#define COMPRESS_FOOTPRINT (1536 * KIB)

struct compressor {
    enum compression compression;
    struct target *target;
    struct buffer rest; /* the start of the next frame */
    uint64_t tickets;
    struct turns writing;
    pthread_mutex_t lock; /* over `idle` */
    struct compressor_space *idle;
};

void compressor_init(struct compressor *compressor, enum compression compression,
                     struct target *target);
void compressor_release(struct compressor *compressor);

/* Adds `lead`, which is short, and `bytes`. One thread at a time may call; but unless `callers` is
 * null, its turn is passed on before the slow part, and the next call may then begin. */
bool compressor_write(struct compressor *compressor, struct span lead, struct span bytes,
                      struct turns *callers);

/* After all other calls have returned. No bytes at all give an empty member or frame. */
bool compressor_finish(struct compressor *compressor);
