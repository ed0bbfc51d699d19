/* Growing bytes. A zeroed buffer is empty and ready. When it cannot grow, the append is dropped and
 * the failure is recorded (see error.h), so callers check failed() once rather than every call. */
#pragma once

#include "engine/base/common.h"

#define VARINT_MAX 10

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

bool buffer_grow(struct buffer *buffer, size_t extra);

/* For a fast lane that leaves growing to its slow lane, and so makes no call at all. */
static inline bool buffer_has_room(const struct buffer *buffer, size_t extra)
{
    return LIKELY(extra < buffer->capacity - buffer->size);
}

/* Room for `extra` more bytes, or null. Write there, then add what was written to `size`.
 * READ_SLACK further bytes may be scribbled on. */
static inline char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer_has_room(buffer, extra) && !buffer_grow(buffer, extra))
        return nullptr;
    /* NOLINTNEXTLINE(*NullPointerArithm): a buffer with room has data */
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    char *to = buffer_reserve(buffer, size);
    if (to && size) {
        memcpy(to, data, size);
        buffer->size += size;
    }
}

static inline void buffer_byte(struct buffer *buffer, int byte)
{
    char narrow = (char)byte;
    buffer_append(buffer, &narrow, 1);
}

static inline void buffer_string(struct buffer *buffer, const char *string)
{
    buffer_append(buffer, string, strlen(string));
}

/* Seven bits a byte, low bits first; the top bit says that more follow. Returns the end. */
static inline char *varint_write(char *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (char)(number | 0x80);
    *to++ = (char)number;
    return to;
}

/* Interleaves signs, so that small magnitudes make short varints. */
static inline uint64_t zigzag(int64_t number)
{
    return ((uint64_t)number << 1) ^ (uint64_t)(number >> 63);
}

static inline void buffer_varint(struct buffer *buffer, uint64_t number)
{
    char *to = buffer_reserve(buffer, VARINT_MAX);
    if (to)
        buffer->size = (size_t)(varint_write(to, number) - buffer->data);
}

/* A varint length, then the bytes. */
static inline void buffer_sized(struct buffer *buffer, struct span bytes)
{
    buffer_varint(buffer, bytes.size);
    buffer_append(buffer, bytes.data, bytes.size);
}

static inline struct span buffer_span(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}

/* Leaves a NUL after the text, which `size` does not count. */
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);

/* Users' text of any length, with its control characters escaped as in a message. */
void buffer_append_safely(struct buffer *out, const char *text);

/* Gives back the spare capacity. It may need a second copy meanwhile, unless the buffer stays
 * large. */
void buffer_shrink(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
