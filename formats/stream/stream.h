/* The bytes of one input, decompressed and in UTF-8, from a file or a pipe.
 *
 * Call order: open, any peeks and skips from one thread, then claims from any number of threads. */
#pragma once

#include "formats/read_options.h"

/* "-" is standard input. Magic bytes choose the decompressor. null on failure. */
struct stream *stream_open(const char *path, const struct read_options *options);
void stream_free(struct stream *stream);

/* For messages and filename(); lives as long as `path`. */
const char *stream_name(const struct stream *stream);

/* Such as "gzip, UTF-16", or "" for plain bytes. */
const char *stream_coding(const struct stream *stream);

/* The next `size` bytes, or all that are left, without consuming them. They live until the next
 * call, and are followed by READ_SLACK. */
bool stream_peek(struct stream *stream, size_t size, struct span *bytes);
bool stream_skip(struct stream *stream, uint64_t size);

/* Whether the bytes are simply those of a regular file, so claims do not wait for each other. */
bool stream_is_plain_file(const struct stream *stream);

/* The memory that it takes, decompressors included. */
size_t stream_footprint(const struct stream *stream);

/* The most descriptors that a stream holds at a time. */
#define STREAM_DESCRIPTORS 4

/* The size as stored, or SIZE_UNKNOWN. */
uint64_t stream_size(const struct stream *stream);

/* How many bytes were skipped or claimed. Not while claims are being made. */
uint64_t stream_offset(const struct stream *stream);

/* A plain file ends at this offset from now on. Fails if it has shrunk to less. */
bool stream_stop_at(struct stream *stream, uint64_t offset);

/* For a format that must seek: a descriptor, owned by the stream, that holds all its bytes from
 * offset zero. Anything but a plain file is first copied to a temporary file. -1 on failure. */
int stream_spool(struct stream *stream, uint64_t *size);

/* The most that a reader claims at once. Higher saves system calls and hand-overs; lower stays in
 * the second-level cache. */
#define CHUNK_SIZE (256 * KIB)

struct chunk {
    uint64_t index;  /* 0, 1, 2, ... in the order of the bytes */
    uint64_t offset; /* skipped bytes count */
    size_t size;     /* all that was asked for, except in the last chunk, which may be empty */
    bool is_last;
};

enum claim {
    CLAIM_TAKEN,
    CLAIM_END,    /* the last chunk was taken before */
    CLAIM_FAILED, /* `index` and `offset` are set, and the failure is recorded at that offset */
};

/* Reads the next `size` bytes into `to`; threads that share a stream all ask for the same size. One
 * decompresses while the others parse what they claimed. A file that shrinks while it is read is a
 * failure. */
enum claim stream_claim(struct stream *stream, char *to, size_t size, struct chunk *chunk);

#define SIZE_UNKNOWN UINT64_MAX

/* Enough of an input's start to tell what it is. */
#define MAGIC_SIZE 64

/* What can be told about an input without taking any of its bytes away. */
struct stream_survey {
    uint64_t size;    /* as stored; SIZE_UNKNOWN for a pipe */
    size_t footprint; /* as stream_footprint() is expected to be */
    bool is_plain;    /* a regular file, and not known to be compressed */
    size_t head_size; /* zero unless it was looked into */
    char head[MAGIC_SIZE];
};

/* Only with `looks_inside` is a file opened. Fails if it does not exist or is a directory. */
bool stream_survey(const char *path, const struct read_options *options, bool looks_inside,
                   struct stream_survey *survey);
