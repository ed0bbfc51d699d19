/* A file is written without a name, linked under a hidden one when it is complete, and renamed into
 * place. Where the file system lacks O_TMPFILE, it has the hidden name from the start. */
#include "formats/output/target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "formats/output/leftover.h"

enum {
    MOST_LINKS = 40,
    ACCESS_LIST_SIZE = 4096,
    NEW_FILE_MODE = 0666,
    PRIVATE_MODE = 0600,
};

#define ACCESS_LIST "system.posix_acl_access"
#define OWN_DESCRIPTORS "/proc/self/fd"

struct target {
    const char *name;
    int descriptor;
    char *path;   /* with links followed; null if it is written in place */
    char *hidden; /* beside `path` */
    bool has_hidden_name;
    struct leftover leftover;
};

static bool is_standard(const char *path)
{
    return !path || !strcmp(path, "-");
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* `name` in the directory that holds `path`. Sets errno if it does not fit. */
static bool beside(char to[PATH_MAX], const char *path, const char *name)
{
    int size = snprintf(to, PATH_MAX, "%.*s%s", (int)(last_part(path) - path), path, name);
    errno = ENAMETOOLONG;
    return size < PATH_MAX;
}

/* Links under /proc, which is where /dev/stdout leads, stand for open files and not for names. */
static bool is_in_proc(const char *path)
{
    char directory[PATH_MAX];
    struct statfs system;
    return beside(directory, path, ".") && !statfs(directory, &system) &&
           system.f_type == PROC_SUPER_MAGIC;
}

/* Follows links to where the file is or would be. Sets errno on failure. */
static bool follow_links(const char *path, char resolved[PATH_MAX])
{
    if (!beside(resolved, "", path))
        return false;
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        char link[PATH_MAX];
        char next[PATH_MAX];
        ssize_t size = readlink(resolved, link, sizeof link - 1);
        if (size < 0 || is_in_proc(resolved))
            return true;
        link[size] = '\0';
        if (!beside(next, *link == '/' ? "" : resolved, link))
            return false;
        memcpy(resolved, next, strlen(next) + 1);
    }
    errno = ELOOP;
    return false;
}

static bool is_same_file(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

/* One of our own descriptors is shared rather than opened again, so that it keeps its offset. */
static int open_in_place(const char *path, const struct stat *status)
{
    struct stat own;
    int descriptor = (int)strtol(last_part(path), nullptr, 10);
    if (is_in_proc(path) && !fstat(descriptor, &own) && is_same_file(&own, status))
        return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC | (S_ISREG(status->st_mode) ? O_APPEND : 0));
}

static bool choose_names(struct target *target, const char *path)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char name[NAME_MAX];
    char hidden[PATH_MAX];
    snprintf(name, sizeof name, ".groupx-%x-%lx-%" PRIxPTR, (unsigned)getpid(),
             (unsigned long)now.tv_nsec, (uintptr_t)target % MIB);
    if (!beside(hidden, path, name))
        return fail_system("%s: cannot create", target->name);
    target->path = memory_string(span_of(path));
    target->hidden = memory_string(span_of(hidden));
    if (!target->path || !target->hidden)
        return false;
    target->leftover.path = target->hidden;
    leftover_watch(&target->leftover);
    return true;
}

static int open_unfinished(struct target *target, mode_t mode)
{
    char directory[PATH_MAX];
    if (!access(OWN_DESCRIPTORS, X_OK) && beside(directory, target->path, ".")) {
        int descriptor = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
        if (descriptor >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
            return descriptor;
    }
    int descriptor = open(target->hidden, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    target->has_hidden_name = descriptor >= 0;
    return descriptor;
}

static bool open_path(struct target *target, const char *given)
{
    char path[PATH_MAX];
    struct stat older;
    if (!follow_links(given, path))
        return fail_system("%s: cannot create", target->name);
    bool exists = !stat(path, &older);
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return fail_system("%s: cannot write", target->name);
    if (exists && (!S_ISREG(older.st_mode) || is_in_proc(path)))
        target->descriptor = open_in_place(path, &older);
    else if (choose_names(target, path))
        target->descriptor = open_unfinished(target, exists ? PRIVATE_MODE : NEW_FILE_MODE);
    return target->descriptor >= 0 || fail_system("%s: cannot create", target->name);
}

struct target *target_open(const char *path)
{
    return target_open_as(path, path);
}

struct target *target_open_as(const char *path, const char *name)
{
    struct target *target = memory_alloc(sizeof *target);
    if (!target)
        return nullptr;
    if (is_standard(path)) {
        *target = (struct target){.name = "standard output", .descriptor = STDOUT_FILENO};
        return target;
    }
    *target = (struct target){.name = name, .descriptor = -1};
    if (open_path(target, path))
        return target;
    target_free(target);
    return nullptr;
}

const char *target_name(const struct target *target)
{
    return target->name;
}

bool target_is_terminal(const struct target *target)
{
    return isatty(target->descriptor);
}

bool target_is_file(const struct target *target)
{
    struct stat status;
    return !fstat(target->descriptor, &status) && S_ISREG(status.st_mode);
}

size_t target_columns(const struct target *target)
{
    struct winsize window;
    return ioctl(target->descriptor, TIOCGWINSZ, &window) ? 0 : window.ws_col;
}

bool target_write(struct target *target, struct span bytes)
{
    return file_write(target->descriptor, bytes, target->name);
}

/* Only root may give a file away. Where even the group cannot be kept, the new group gets no more
 * than everybody had. */
static bool keep_permissions(const struct target *target, const struct stat *older)
{
    int descriptor = target->descriptor;
    mode_t mode = older->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    if (fchown(descriptor, older->st_uid, older->st_gid) &&
        fchown(descriptor, (uid_t)-1, older->st_gid))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    char list[ACCESS_LIST_SIZE];
    ssize_t size = getxattr(target->path, ACCESS_LIST, list, sizeof list);
    if (size <= 0)
        fremovexattr(descriptor, ACCESS_LIST);
    else if (fsetxattr(descriptor, ACCESS_LIST, list, (size_t)size, 0))
        return false;
    /* File systems without modes, such as FAT, refuse. */
    return !fchmod(descriptor, mode) || errno == EPERM || errno == EOPNOTSUPP;
}

/* A crash must not leave an empty file where a good one was; a new file has nothing to lose. */
static bool prepare_to_replace(const struct target *target)
{
    struct stat older;
    if (stat(target->path, &older))
        return true;
    if (!keep_permissions(target, &older))
        return fail_system("%s: cannot keep its permissions", target->name);
    return !fsync(target->descriptor) || errno == EINVAL ||
           fail_system("%s: cannot write", target->name);
}

static bool give_hidden_name(struct target *target)
{
    char own[sizeof OWN_DESCRIPTORS "/2147483647"];
    snprintf(own, sizeof own, OWN_DESCRIPTORS "/%d", target->descriptor);
    if (!target->has_hidden_name &&
        linkat(AT_FDCWD, own, AT_FDCWD, target->hidden, AT_SYMLINK_FOLLOW))
        return fail_system("%s: cannot create", target->name);
    target->has_hidden_name = true;
    return true;
}

static bool close_checked(struct target *target)
{
    int descriptor = target->descriptor;
    target->descriptor = -1;
    return file_close(descriptor, target->name);
}

bool target_commit(struct target *target)
{
    if (failed())
        return false;
    if (!target->path)
        return close_checked(target);
    if (!prepare_to_replace(target) || !give_hidden_name(target) || !close_checked(target))
        return false;
    if (rename(target->hidden, target->path))
        return fail_system("%s: cannot put it in place", target->name);
    target->has_hidden_name = false;
    return true;
}

void target_free(struct target *target)
{
    if (!target)
        return;
    if (target->descriptor > STDERR_FILENO)
        close(target->descriptor);
    if (target->has_hidden_name)
        unlink(target->hidden);
    if (target->leftover.path)
        leftover_forget(&target->leftover);
    memory_free(target->path);
    memory_free(target->hidden);
    memory_free(target);
}

bool target_print(struct span text)
{
    struct target *target = failed() ? nullptr : target_open(nullptr);
    bool printed = target && target_write(target, text) && target_commit(target);
    target_free(target);
    return printed;
}

/* A file that exists is known by its inode, and one that does not by its directory and name. */
struct identity {
    struct stat status;
    char new_name[NAME_MAX + 1];
};

static bool identify(const char *path, struct identity *identity)
{
    identity->new_name[0] = '\0';
    if (is_standard(path))
        return !fstat(STDOUT_FILENO, &identity->status);
    if (!stat(path, &identity->status))
        return true;
    char resolved[PATH_MAX];
    char directory[PATH_MAX];
    if (!follow_links(path, resolved) || !beside(directory, resolved, "."))
        return false;
    snprintf(identity->new_name, sizeof identity->new_name, "%.*s", NAME_MAX, last_part(resolved));
    return !stat(directory, &identity->status);
}

bool target_paths_clash(const char *left, const char *right)
{
    struct identity one;
    struct identity other;
    if (is_standard(left) && is_standard(right))
        return true;
    return identify(left, &one) && identify(right, &other) && !S_ISCHR(one.status.st_mode) &&
           is_same_file(&one.status, &other.status) && !strcmp(one.new_name, other.new_name);
}
