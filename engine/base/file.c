#include "engine/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/base/error.h"

#define NO_OFFSET UINT64_MAX

/* A descriptor inherited from the shell may be non-blocking. */
static bool should_retry(int descriptor, short event)
{
    if (errno != EAGAIN)
        return errno == EINTR;
    poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, -1);
    return true;
}

ssize_t file_read_at(int descriptor, void *to, size_t size, uint64_t offset, const char *name)
{
    size_t done = 0;
    while (done < size) {
        char *rest = (char *)to + done;
        ssize_t count = offset == NO_OFFSET
                            ? read(descriptor, rest, size - done)
                            : pread(descriptor, rest, size - done, (off_t)(offset + done));
        if (count == 0)
            break;
        if (count > 0) {
            done += (size_t)count;
        } else if (!should_retry(descriptor, POLLIN)) {
            fail_system("%s: cannot read", name);
            return -1;
        }
    }
    return (ssize_t)done;
}

ssize_t file_read(int descriptor, void *to, size_t size, const char *name)
{
    return file_read_at(descriptor, to, size, NO_OFFSET, name);
}

bool file_write_at(int descriptor, struct span bytes, uint64_t offset, const char *name)
{
    size_t done = 0;
    while (done < bytes.size) {
        const char *rest = bytes.data + done;
        ssize_t count = offset == NO_OFFSET
                            ? write(descriptor, rest, bytes.size - done)
                            : pwrite(descriptor, rest, bytes.size - done, (off_t)(offset + done));
        if (count >= 0)
            done += (size_t)count;
        else if (!should_retry(descriptor, POLLOUT))
            return fail_system("%s: cannot write", name);
    }
    return true;
}

bool file_write(int descriptor, struct span bytes, const char *name)
{
    return file_write_at(descriptor, bytes, NO_OFFSET, name);
}

bool file_close(int descriptor, const char *name)
{
    return close(descriptor) == 0 || errno == EINTR || fail_system("%s: cannot close", name);
}

/* For file systems without O_TMPFILE, such as NFS. */
static int create_and_unlink(const char *directory)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/groupx-XXXXXX", directory);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

int file_temporary(const char *directory)
{
    int descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0 && (errno == EOPNOTSUPP || errno == EISDIR))
        descriptor = create_and_unlink(directory);
    if (descriptor < 0)
        fail_system("%s: cannot make a temporary file (see --temp-dir)", directory);
    return descriptor;
}
