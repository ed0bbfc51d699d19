#include "formats/parquet/spool.h"

#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/stats.h"

bool parquet_spool_append(struct parquet_spool *spool, struct span bytes)
{
    uint64_t offset = spool->size;
    spool->size += bytes.size;
    if (spool->size <= spool->memory) {
        buffer_append(&spool->head, bytes.data, bytes.size);
        return spool->head.size == spool->size;
    }
    if (!spool->has_file) {
        spool->descriptor = file_temporary(spool->directory);
        if (spool->descriptor < 0)
            return false;
        spool->has_file = true;
    }
    stats_add(STAT_BYTES_SPILLED, bytes.size);
    return file_write_at(spool->descriptor, bytes, offset - spool->head.size, spool->directory);
}

const char *parquet_spool_view(const struct parquet_spool *spool, uint64_t offset, size_t size,
                               struct buffer *scratch)
{
    const struct buffer *head = &spool->head;
    if (offset + size <= head->size)
        return head->data + offset;
    char *to = buffer_reserve(scratch, size);
    if (!to)
        return nullptr;
    size_t held = offset < head->size ? head->size - offset : 0;
    if (held)
        memcpy(to, head->data + offset, held);
    ssize_t count = file_read_at(spool->descriptor, to + held, size - held,
                                 offset + held - head->size, spool->directory);
    if (count == (ssize_t)(size - held))
        return to;
    fail(STATUS_SYSTEM, "%s: a temporary file was cut short", spool->directory);
    return nullptr;
}

void parquet_spool_release(struct parquet_spool *spool)
{
    buffer_release(&spool->head);
    if (spool->has_file)
        close(spool->descriptor);
}
