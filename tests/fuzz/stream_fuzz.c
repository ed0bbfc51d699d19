/* Any bytes as an input: claims of two sizes must give the same bytes, or both fail. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/base/buffer.h"
#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "formats/stream/stream.h"

#define MOST_OUTPUT (256 * KIB)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* False after a failure, or if there is too much to compare. */
static bool read_all(const char *path, size_t step, struct buffer *out)
{
    static const struct read_options options;
    error_clear();
    struct stream *stream = stream_open(path, &options);
    struct chunk chunk = {};
    while (stream && !chunk.is_last && out->size < MOST_OUTPUT) {
        char *to = buffer_reserve(out, step);
        if (!to || stream_claim(stream, to, step, &chunk) != CLAIM_TAKEN)
            break;
        out->size += chunk.size;
    }
    stream_free(stream);
    return !failed() && out->size < MOST_OUTPUT;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error_clear();
    memory_set_limit(64 * MIB, MIB);
    struct span bytes = {(const char *)data, size};
    int descriptor = memfd_create("input", MFD_CLOEXEC);
    if (descriptor < 0 || !file_write(descriptor, bytes, "input"))
        abort();
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct buffer small = {};
    struct buffer large = {};
    bool is_small_read = read_all(path, 61, &small);
    bool is_large_read = read_all(path, 64 * KIB, &large);
    if (is_small_read != is_large_read || (is_small_read && small.data && large.data &&
                                           !span_equal(buffer_span(&small), buffer_span(&large))))
        abort();
    buffer_release(&small);
    buffer_release(&large);
    close(descriptor);
    return 0;
}
