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
};

static long read_file(struct gxp_reader *reader, char *to, size_t size)
{
    const struct partial_file *file = CONTAINER_OF(reader, struct partial_file, reader);
    long got = file_read(file->descriptor, to, size, reader->source.name);
    stats_add(STAT_BYTES_READ, got > 0 ? (uint64_t)got : 0);
    return got;
}

struct gxp_reader *partial_file_open(const char *path)
{
    struct partial_file *file = memory_zeroed(1, sizeof *file);
    if (!file)
        return NULL;
    bool is_standard = !strcmp(path, "-");
    file->reader.read = read_file;
    file->reader.source.name = is_standard ? "standard input" : path;
    file->descriptor = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor >= 0)
        return &file->reader;
    fail_system("%s: cannot open", path);
    memory_free(file);
    return NULL;
}

void partial_file_close(struct gxp_reader *reader)
{
    struct partial_file *file = CONTAINER_OF(reader, struct partial_file, reader);
    if (file->descriptor != STDIN_FILENO)
        close(file->descriptor);
    gxp_reader_release(reader);
    memory_free(file);
}
