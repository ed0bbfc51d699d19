/* Faults on demand. The linker's --wrap puts these functions between groupx and libc in a binary
 * that only the tests build. The environment chooses the fault:
 *
 *     FAULT_CALLS    the calls that count, of: allocate read write close open spawn
 *     FAULT_AT       which of them is hit, from 1, over all threads and worker processes
 *     FAULT_ACTION   fail         that call fails
 *                    break        it and all later ones fail
 *                    stutter      from then on, calls are interrupted or move only a few bytes
 *                    truncate     the file FAULT_FILE is cut to FAULT_SIZE bytes; only its calls
 * count signal       the first process gets the signal FAULT_SIGNAL kill-worker  a worker that
 * makes the call is killed; only workers' calls count FAULT_STATE    a file of zeros, which holds
 * `struct shared` and is locked by every process */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/memory.h"

enum {
    STATUS_LEAK = 98,
    STUTTER_BYTES = 61,
};

struct shared {
    _Atomic int64_t calls;
    _Atomic pid_t first_process;
};

static struct shared *shared;

/* Declares both names of a wrapped function, and opens the definition of the wrapper. */
#define WRAP(result, name, ...)        \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

static const char *setting(const char *name)
{
    const char *text = getenv(name);
    return text ? text : "";
}

static long number_setting(const char *name)
{
    return strtol(setting(name), nullptr, 10);
}

static bool action_is(const char *name)
{
    return !strcmp(setting("FAULT_ACTION"), name);
}

static bool is_counted(const char *kind)
{
    return shared && strstr(setting("FAULT_CALLS"), kind) &&
           !(action_is("kill-worker") && getpid() == shared->first_process);
}

static void disturb()
{
    if (action_is("signal"))
        kill(shared->first_process, (int)number_setting("FAULT_SIGNAL"));
    if (action_is("kill-worker"))
        kill(getpid(), SIGKILL);
    if (action_is("truncate") && truncate(setting("FAULT_FILE"), number_setting("FAULT_SIZE")))
        abort();
}

/* Counts a call. If it is to fail, sets errno and returns true. */
static bool fails(const char *kind, int reason)
{
    if (!is_counted(kind))
        return false;
    int64_t past = ++shared->calls - number_setting("FAULT_AT");
    if (past == 0)
        disturb();
    if (!(past == 0 && action_is("fail")) && !(past >= 0 && action_is("break")))
        return false;
    errno = reason;
    return true;
}

static bool is_file_to_cut(int descriptor)
{
    struct stat opened;
    struct stat named;
    return !fstat(descriptor, &opened) && !stat(setting("FAULT_FILE"), &named) &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/* The same for a read or write, which may also be interrupted or have its size cut. */
static bool transfer_fails(const char *kind, int reason, int descriptor, size_t *size)
{
    static thread_local bool interrupted;
    if (action_is("truncate") && !is_file_to_cut(descriptor))
        return false;
    if (fails(kind, reason))
        return true;
    if (!is_counted(kind) || !action_is("stutter") || shared->calls < number_setting("FAULT_AT"))
        return false;
    *size = size_min(*size, STUTTER_BYTES);
    interrupted = !interrupted;
    if (interrupted)
        errno = EINTR;
    return interrupted;
}

WRAP(void *, memalign, size_t alignment, size_t size)
{
    return fails("allocate", ENOMEM) ? nullptr : __real_memalign(alignment, size);
}

WRAP(ssize_t, read, int descriptor, void *to, size_t size)
{
    return transfer_fails("read", EIO, descriptor, &size) ? -1 : __real_read(descriptor, to, size);
}

WRAP(ssize_t, pread, int descriptor, void *to, size_t size, off_t offset)
{
    return transfer_fails("read", EIO, descriptor, &size)
               ? -1
               : __real_pread(descriptor, to, size, offset);
}

WRAP(ssize_t, write, int descriptor, const void *from, size_t size)
{
    return transfer_fails("write", ENOSPC, descriptor, &size)
               ? -1
               : __real_write(descriptor, from, size);
}

WRAP(ssize_t, pwrite, int descriptor, const void *from, size_t size, off_t offset)
{
    if (transfer_fails("write", ENOSPC, descriptor, &size))
        return -1;
    return __real_pwrite(descriptor, from, size, offset);
}

WRAP(int, fsync, int descriptor)
{
    return fails("write", EIO) ? -1 : __real_fsync(descriptor);
}

WRAP(int, fdatasync, int descriptor)
{
    return fails("write", EIO) ? -1 : __real_fdatasync(descriptor);
}

/* Linux releases the descriptor even when close() fails. */
WRAP(int, close, int descriptor)
{
    int result = __real_close(descriptor);
    return fails("close", EIO) ? -1 : result;
}

WRAP(int, open, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails("open", EMFILE) ? -1 : __real_open(path, flags, mode);
}

WRAP(int, pipe2, int ends[2], int flags)
{
    return fails("open", EMFILE) ? -1 : __real_pipe2(ends, flags);
}

WRAP(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return fails("open", ENOSPC) ? -1 : __real_linkat(from_folder, from, to_folder, to, flags);
}

WRAP(int, rename, const char *from, const char *to)
{
    return fails("open", ENOSPC) ? -1 : __real_rename(from, to);
}

WRAP(pid_t, fork, void)
{
    return fails("spawn", EAGAIN) ? -1 : __real_fork();
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*start)(void *), void *argument)
{
    if (fails("spawn", EAGAIN))
        return EAGAIN;
    return __real_pthread_create(thread, attributes, start, argument);
}

/* The mapping holds the lock until the process ends, however it ends. */
static struct shared *attach(const char *path)
{
    int descriptor = __real_open(path, O_RDWR);
    struct shared *state =
        mmap(nullptr, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (state == MAP_FAILED || flock(descriptor, LOCK_SH) || __real_close(descriptor))
        abort();
    if (!state->first_process)
        state->first_process = getpid();
    return state;
}

WRAP(int, main, int count, char **arguments)
{
    if (*setting("FAULT_STATE"))
        shared = attach(setting("FAULT_STATE"));
    int status = __real_main(count, arguments);
    if (!memory_used())
        return status;
    fprintf(stderr, "leak: %zu bytes are still charged to the budget\n", memory_used());
    return STATUS_LEAK;
}
