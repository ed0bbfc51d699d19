#include "cli/partial_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"

struct partial_file {
    struct gxp_reader reader;
    int descriptor;
    uint64_t left;
};

static long read_file(struct gxp_reader *reader, char *to, size_t size)
{
    struct partial_file *file = CONTAINER_OF(reader, struct partial_file, reader);
    long got = file_read(file->descriptor, to, size_min(size, file->left), reader->source.name);
    if (got > 0) {
        file->left -= (uint64_t)got;
        stats_add(STAT_BYTES_READ, (uint64_t)got);
    }
    return got;
}

struct gxp_reader *partial_file_open_slice(const char *path, const char *name, uint64_t start,
                                           uint64_t size)
{
    struct partial_file *file = memory_zeroed(1, sizeof *file);
    if (!file)
        return nullptr;
    file->reader.read = read_file;
    file->reader.source.name = name;
    file->left = size;
    file->descriptor = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    if (file->descriptor >= 0 && (!start || lseek(file->descriptor, (off_t)start, SEEK_SET) >= 0))
        return &file->reader;
    fail_system("%s: cannot open", name);
    partial_file_close(nullptr, &file->reader);
    return nullptr;
}

struct gxp_reader *partial_file_open(const char *path)
{
    return partial_file_open_slice(path, strcmp(path, "-") ? path : "standard input", 0,
                                   UINT64_MAX);
}

void partial_file_close(void *, struct gxp_reader *reader)
{
    struct partial_file *file = CONTAINER_OF(reader, struct partial_file, reader);
    if (file->descriptor > STDIN_FILENO)
        close(file->descriptor);
    gxp_reader_release(reader);
    memory_free(file);
}
