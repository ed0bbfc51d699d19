#include "engine/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"

#define SMALLEST_CAPACITY 256

/* Beyond this a buffer grows by an eighth, not twofold: spare capacity counts against --memory. */
#define DOUBLING_LIMIT (256 * KIB)

bool buffer_grow(struct buffer *buffer, size_t extra)
{
    size_t step = buffer->capacity < DOUBLING_LIMIT ? buffer->capacity : buffer->capacity / 8;
    size_t needed = extra < SIZE_MAX / 2 ? buffer->size + extra + 1 : SIZE_MAX;
    size_t capacity = size_max(size_max(buffer->capacity + step, SMALLEST_CAPACITY), needed);
    char *data = memory_resize(buffer->data, capacity);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    char *to = buffer_reserve(buffer, size + 1);
    if (!to)
        return;
    va_start(arguments, format);
    vsnprintf(to, size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

void buffer_shrink(struct buffer *buffer)
{
    char *data = buffer->size ? memory_resize(buffer->data, buffer->size + 1) : nullptr;
    if (data)
        *buffer = (struct buffer){data, buffer->size, buffer->size + 1};
}

void buffer_release(struct buffer *buffer)
{
    memory_free(buffer->data);
    *buffer = (struct buffer){};
}

void buffer_append_safely(struct buffer *out, const char *text)
{
    enum {
        STEP = 48
    };
    for (struct span rest = span_of(text); rest.size;) {
        size_t size = size_min(rest.size, STEP);
        while (size < size_min(rest.size, STEP + 3) && (rest.data[size] & 0xc0) == 0x80)
            size++;
        buffer_string(out, excerpt((struct span){rest.data, size}).text);
        rest = (struct span){rest.data + size, rest.size - size};
    }
}
