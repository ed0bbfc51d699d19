#include "formats/stream/origin.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/stats.h"

/* The most that Linux grants without privileges. At the default 64 KiB, the writer and the reader
 * spend their time waking each other. */
#define PIPE_CAPACITY ((int)MIB)

#define RELAY_CAPACITY ((int)(256 * KIB))

/* A shorter input is not worth the system calls for a relay. */
#define RELAY_AFTER MIB

#define PATIENCE_MILLISECONDS 50

const char *origin_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "(stdin)" : path;
}

bool origin_truncated(const struct origin *origin)
{
    return fail(STATUS_DATA, "%s: the file was truncated while it was being read",
                origin->feed.name);
}

bool origin_read_at(const struct origin *origin, char *to, size_t size, uint64_t offset)
{
    const char *name = origin->feed.name;
    ssize_t count = file_read_at(origin->descriptor, to, size, origin->start + offset, name);
    if (count < 0)
        return false;
    return (size_t)count == size || origin_truncated(origin);
}

static ssize_t read_regular(struct origin *origin, char *to, size_t size)
{
    size = size_min(size, origin->feed.most - size_min(origin->feed.most, origin->offset));
    return origin_read_at(origin, to, size, origin->offset) ? (ssize_t)size : -1;
}

static void open_relay(struct origin *origin)
{
    origin->wants_relay = false;
    origin->has_relay = pipe2(origin->relay, O_CLOEXEC) == 0;
    if (origin->has_relay)
        fcntl(origin->relay[0], F_SETPIPE_SZ, RELAY_CAPACITY);
}

/* read() copies while it holds the pipe's lock, so the writer and the reader take turns, and spin
 * as they wait. splice() only moves the pages to a pipe of our own, from which they are copied in
 * peace: a third less processor time for both. Plain reading reports the end and any error. */
static ssize_t read_relayed(struct origin *origin, char *to, size_t size)
{
    const char *name = origin->feed.name;
    size_t done = 0;
    while (done < size) {
        ssize_t count =
            splice(origin->descriptor, nullptr, origin->relay[1], nullptr, size - done, 0);
        if (count <= 0)
            break;
        if (file_read(origin->relay[0], to + done, (size_t)count, name) < 0)
            return -1;
        done += (size_t)count;
    }
    ssize_t rest = file_read(origin->descriptor, to + done, size - done, name);
    return rest < 0 ? -1 : rest + (ssize_t)done;
}

static ssize_t read_some(struct origin *origin, char *to, size_t size)
{
    if (origin->is_regular)
        return read_regular(origin, to, size);
    if (origin->wants_relay && origin->offset >= RELAY_AFTER)
        open_relay(origin);
    if (origin->has_relay)
        return read_relayed(origin, to, size);
    return file_read(origin->descriptor, to, size, origin->feed.name);
}

static ssize_t origin_produce(struct feed *feed, char *to, size_t size)
{
    struct origin *origin = CONTAINER_OF(feed, struct origin, feed);
    ssize_t count = read_some(origin, to, size);
    if (count < 0)
        return -1;
    origin->offset += (size_t)count;
    if (origin->is_counted)
        stats_add(STAT_BYTES_READ, (size_t)count);

    /* Reading again would make a terminal's user end the input twice. */
    feed->ended = (size_t)count < size;
    return count;
}

static void origin_release(struct feed *feed)
{
    struct origin *origin = CONTAINER_OF(feed, struct origin, feed);
    if (origin->is_owned)
        close(origin->descriptor);
    if (origin->has_relay) {
        close(origin->relay[0]);
        close(origin->relay[1]);
    }
}

/* Files under /proc claim to be empty and those under /sys to fill a page; neither has blocks. */
static bool has_true_size(int descriptor, const struct stat *status)
{
    char last[2];
    return status->st_size > 0 && (status->st_blocks > 0 ||
                                   pread(descriptor, last, sizeof last, status->st_size - 1) == 1);
}

/* The writer of a named pipe may never come once an earlier input has failed, so neither open() nor
 * the first read is allowed to wait for it. */
static bool prepare_pipe(struct origin *origin)
{
    origin->wants_relay = true;
    fcntl(origin->descriptor, F_SETPIPE_SZ, PIPE_CAPACITY);
    struct pollfd pipe = {.fd = origin->descriptor, .events = POLLIN};
    while (poll(&pipe, 1, PATIENCE_MILLISECONDS) <= 0) {
        if (failed_before(error_position()))
            return false;
    }
    if (origin->is_owned)
        fcntl(origin->descriptor, F_SETFL, 0);
    return true;
}

static bool inspect(struct origin *origin)
{
    struct stat status;
    /* NOLINTNEXTLINE(*StdCLibraryFunctions): a bad descriptor is reported here */
    if (fstat(origin->descriptor, &status) < 0)
        return fail_system("%s: cannot read", origin->feed.name);
    if (S_ISFIFO(status.st_mode))
        return prepare_pipe(origin);
    if (!S_ISREG(status.st_mode) || !has_true_size(origin->descriptor, &status))
        return true;
    off_t start = origin->is_owned ? 0 : lseek(origin->descriptor, 0, SEEK_CUR);
    origin->is_regular = start >= 0 && start <= status.st_size;
    if (origin->is_regular) {
        origin->start = (uint64_t)start;
        origin->feed.most = (uint64_t)(status.st_size - start);
    }
    return true;
}

static bool open_path(struct origin *origin, const char *path)
{
    do
        origin->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    while (origin->descriptor < 0 && errno == EINTR);
    if (origin->descriptor < 0)
        return fail_system("%s: cannot open", path);
    origin->is_owned = true;
    return true;
}

struct origin *origin_open(const char *path)
{
    struct origin *origin = feed_new(sizeof *origin, nullptr, origin_name(path));
    if (!origin)
        return nullptr;
    origin->feed.produce = origin_produce;
    origin->feed.release = origin_release;
    origin->descriptor = STDIN_FILENO;
    if ((strcmp(path, "-") == 0 || open_path(origin, path)) && inspect(origin))
        return origin;
    feed_free(&origin->feed);
    return nullptr;
}
