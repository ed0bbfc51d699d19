/* xz and bzip2, through their programs. One socket is both the input and the output of the program,
 * which therefore ends as soon as this process does, and a write to it cannot raise SIGPIPE. What
 * it says goes to a file in memory, and becomes part of our message. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/base/process.h"
#include "engine/base/reader.h"
#include "formats/stream/magic.h"

/* Resident memory of either program before it decodes anything, and our buffer for it. */
#define PROGRAM_OVERHEAD (2 * MIB + 2 * FEED_BLOCK)
#define BZIP2_TABLES (3700 * KIB)

#define XZ_USUAL_DICTIONARY (8 * MIB)
#define XZ_LARGEST_PRESET (64 * MIB)
#define XZ_TABLES (256 * KIB)

enum {
    XZ_STREAM_HEADER = 12,
    XZ_FILTER_COUNT = 3,
    XZ_HAS_PACKED_SIZE = 0x40,
    XZ_HAS_UNPACKED_SIZE = 0x80,
    XZ_LZMA2 = 0x21,
    XZ_LARGEST_DICTIONARY_CODE = 40,

    /* A later xz stream of a file may have a larger dictionary than the first. Up to this fraction
     * of the memory is allowed for that. */
    XZ_SPARE_SHARE = 16,
    COMPLAINT_SIZE = 400,
};

struct program {
    struct feed feed;
    const char *name;
    size_t charged;
    pid_t process; /* zero when it is not running */
    int socket;
    int complaints;
    bool is_fed;
};

static bool fail_talking(const struct program *program)
{
    return fail_system("%s: cannot exchange data with %s", program->feed.name, program->name);
}

/* Sends what the socket takes without waiting. */
static bool send_some(struct program *program)
{
    struct span bytes;
    if (!feed_some(program->feed.below, &bytes))
        return false;
    if (!bytes.size) {
        program->is_fed = true;
        return shutdown(program->socket, SHUT_WR) == 0 || fail_talking(program);
    }
    ssize_t count = send(program->socket, bytes.data, bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0)
        feed_consume(program->feed.below, (size_t)count);
    else if (errno == EPIPE || errno == ECONNRESET)
        program->is_fed = true; /* it has given up, and its complaint says why */
    else if (errno != EAGAIN && errno != EINTR)
        return fail_talking(program);
    return true;
}

static int reap(struct program *program)
{
    int status = process_reap(program->process);
    program->process = 0;
    return status;
}

/* The first line of a complaint, without the names that the program puts before it. */
static const char *gist(char *complaint)
{
    complaint += strspn(complaint, "\n");
    complaint[strcspn(complaint, "\n")] = '\0';
    const char *colon = strrchr(complaint, ':');
    return colon ? colon + 1 + strspn(colon + 1, " ") : complaint;
}

/* Waits for the program. Any complaint is a failure, since bzip2 only warns of trailing garbage. */
static bool has_succeeded(struct program *program)
{
    const struct feed *feed = &program->feed;
    int status = reap(program);
    char complaint[COMPLAINT_SIZE] = "";
    if (file_read_at(program->complaints, complaint, sizeof complaint - 1, 0, feed->name) < 0)
        return false;
    if (!status && !complaint[0])
        return true;
    if (WIFSIGNALED(status))
        fail(STATUS_SYSTEM, "%s: %s was ended by signal %d", feed->name, program->name,
             WTERMSIG(status));
    else if (strcasestr(complaint, "memory"))
        fail(STATUS_SYSTEM, "%s: %s has too little memory (%s); see --memory", feed->name,
             program->name, gist(complaint));
    else if (strcasestr(complaint, "unexpected"))
        feed_fail_truncated(feed, program->name);
    else
        feed_fail_damaged(feed, program->name, gist(complaint));
    return false;
}

static ssize_t program_produce(struct feed *feed, char *to, size_t size)
{
    struct program *program = CONTAINER_OF(feed, struct program, feed);
    do {
        struct pollfd socket = {program->socket, program->is_fed ? POLLIN : POLLIN | POLLOUT, 0};
        if (poll(&socket, 1, -1) < 0)
            continue;
        if ((socket.revents & POLLOUT) && !send_some(program))
            return -1;
        ssize_t count = recv(program->socket, to, size, MSG_DONTWAIT);
        if (count > 0)
            return count;
        if (count == 0 || errno == ECONNRESET)
            return has_succeeded(program) ? 0 : -1;
    } while (errno == EAGAIN || errno == EINTR);
    fail_talking(program);
    return -1;
}

static void program_release(struct feed *feed)
{
    struct program *program = CONTAINER_OF(feed, struct program, feed);
    if (program->process) {
        kill(program->process, SIGKILL);
        reap(program);
    }
    if (program->socket >= 0)
        close(program->socket);
    if (program->complaints >= 0)
        close(program->complaints);
    memory_refund(program->charged);
}

/* Returns an error number. The environment is withheld, since variables such as XZ_OPT would change
 * what the program does and the language that it complains in. */
static int spawn(struct program *program, int socket, const char *const *arguments)
{
    static char *const environment[] = {nullptr};
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code)
        return code;
    const int standard[] = {socket, socket, program->complaints};
    for (int i = 0; i < (int)COUNT_OF(standard) && !code; i++)
        code = posix_spawn_file_actions_adddup2(&actions, standard[i], i);
    pid_t process = 0;
    if (!code)
        code = posix_spawnp(&process, program->name, &actions, nullptr, (char *const *)arguments,
                            environment);
    program->process = code ? 0 : process;
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static bool start(struct program *program, const char *const *arguments, size_t footprint)
{
    const char *file = program->feed.name;
    if (footprint > memory_available())
        return fail(STATUS_SYSTEM,
                    "%s: the %zu MiB that %s needs for it do not fit; raise --memory", file,
                    size_round_up(footprint, MIB) / MIB, program->name);
    if (!memory_charge(footprint))
        return false;
    program->charged = footprint;

    int ends[2];
    program->complaints = memfd_create("complaints", MFD_CLOEXEC);
    if (program->complaints < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_system("%s: cannot start %s", file, program->name);
    program->socket = ends[0];
    int code = spawn(program, ends[1], arguments);
    close(ends[1]);
    errno = code;
    return !code || fail_system("%s: reading it takes the program %s, which cannot be run", file,
                                program->name);
}

static struct feed *program_feed(struct feed *below, const char *const *arguments, size_t footprint)
{
    struct program *program = feed_new(sizeof *program, below, below->name);
    if (!program)
        return nullptr;
    program->feed.produce = program_produce;
    program->feed.release = program_release;
    program->name = arguments[0];
    program->socket = -1;
    program->complaints = -1;
    if (start(program, arguments, footprint))
        return &program->feed;
    feed_free(&program->feed);
    return nullptr;
}

size_t bzip2_footprint(struct span)
{
    return PROGRAM_OVERHEAD + BZIP2_TABLES;
}

struct feed *bzip2_feed(struct feed *below)
{
    const char *const arguments[] = {"bzip2", "-dc", nullptr};
    return program_feed(below, arguments, bzip2_footprint((struct span){}));
}

/* From the filters in the header of the first block. */
static size_t xz_dictionary(struct span head)
{
    struct reader in = reader_of(head);
    reader_bytes(&in, XZ_STREAM_HEADER);
    bool has_block = reader_byte(&in) != 0;
    unsigned flags = reader_byte(&in);
    if (flags & XZ_HAS_PACKED_SIZE)
        reader_varint(&in);
    if (flags & XZ_HAS_UNPACKED_SIZE)
        reader_varint(&in);
    for (unsigned i = 0; has_block && i <= (flags & XZ_FILTER_COUNT); i++) {
        uint64_t filter = reader_varint(&in);
        struct span properties = reader_sized(&in);
        unsigned code = properties.size == 1 ? (uint8_t)properties.data[0] : UINT8_MAX;
        if (filter == XZ_LZMA2 && code <= XZ_LARGEST_DICTIONARY_CODE)
            return (2 * KIB * (2 | (code & 1))) << (code / 2);
    }
    return XZ_USUAL_DICTIONARY;
}

size_t xz_footprint(struct span head)
{
    size_t spare = size_min(memory_limit() / XZ_SPARE_SHARE, XZ_LARGEST_PRESET);
    return PROGRAM_OVERHEAD + XZ_TABLES + size_max(xz_dictionary(head), spare);
}

struct feed *xz_feed(struct feed *below)
{
    struct span head;
    if (!feed_peek(below, MAGIC_SIZE, &head))
        return nullptr;
    size_t footprint = xz_footprint(head);
    char limit[sizeof "--memlimit-decompress=18446744073709551615"];
    snprintf(limit, sizeof limit, "--memlimit-decompress=%zu", footprint - PROGRAM_OVERHEAD);
    const char *const arguments[] = {"xz", "-dc", "--threads=1", limit, nullptr};
    return program_feed(below, arguments, footprint);
}
