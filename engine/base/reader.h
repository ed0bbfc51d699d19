/* Reads back what buffer.h wrote, without trusting it. Reading past the end gives zeros and sets
 * `damaged`, which the owner of the bytes checks once and reports with the file's name. */
#pragma once

#include "engine/base/common.h"

struct reader {
    const char *at;
    const char *end;
    bool damaged;
};

static inline struct reader reader_of(struct span bytes)
{
    return (struct reader){bytes.data, bytes.data ? bytes.data + bytes.size : nullptr, false};
}

static inline size_t reader_left(const struct reader *reader)
{
    /* NOLINTNEXTLINE(*NullPointerArithm): both are null, or neither */
    return (size_t)(reader->end - reader->at);
}

/* Whether each has been read exactly to its end. */
static inline bool readers_have_ended(const struct reader *readers, size_t count)
{
    uintptr_t flaws = 0;
    for (size_t i = 0; i < count; i++)
        flaws |= readers[i].damaged | reader_left(&readers[i]);
    return !flaws;
}

/* Also for decoders that meet a value which no encoder writes. */
static inline void reader_damage(struct reader *reader)
{
    reader->damaged = true;
    reader->at = reader->end;
}

static inline uint8_t reader_byte(struct reader *reader)
{
    if (LIKELY(reader->at < reader->end))
        return (uint8_t)*reader->at++;
    reader->damaged = true;
    return 0;
}

static inline uint64_t reader_varint(struct reader *reader)
{
    if (LIKELY(reader->at < reader->end && (int8_t)*reader->at >= 0))
        return (uint64_t)*reader->at++;
    uint64_t number = 0;
    const char *at = reader->at;
    for (unsigned shift = 0; shift < 64 && at < reader->end; shift += 7) {
        uint8_t byte = (uint8_t)*at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            reader->at = at;
            return number;
        }
    }
    reader_damage(reader);
    return 0;
}

static inline int64_t unzigzag(uint64_t number)
{
    return (int64_t)((number >> 1) ^ -(number & 1));
}

/* The next `size` bytes, or none. */
static inline struct span reader_bytes(struct reader *reader, uint64_t size)
{
    if (UNLIKELY(size > reader_left(reader))) {
        reader_damage(reader);
        return (struct span){reader->at, 0};
    }
    struct span bytes = {reader->at, size};
    reader->at += size;
    return bytes;
}

static inline struct span reader_sized(struct reader *reader)
{
    return reader_bytes(reader, reader_varint(reader));
}
