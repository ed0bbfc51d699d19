#include "cli/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/output/plain_sink.h"

#define FOLDER_MODE 0777
#define NUMBER_DIGITS 5

/* A sink over one file of a folder, which it owns. */
struct file_sink {
    struct sink sink;
    struct sink *inner;
    struct target *target;
    char name[PATH_MAX]; /* that it will have */
};

static struct file_sink *file_of(struct sink *sink)
{
    return CONTAINER_OF(sink, struct file_sink, sink);
}

static void encode_file(struct sink *sink, const struct rows *rows, struct buffer *out)
{
    file_of(sink)->inner->encode(file_of(sink)->inner, rows, out);
}

static bool write_file(struct sink *sink, struct span stretch)
{
    return file_of(sink)->inner->write(file_of(sink)->inner, stretch);
}

static bool finish_file(struct sink *sink)
{
    struct file_sink *file = file_of(sink);
    return file->inner->finish(file->inner) && target_commit(file->target);
}

static void free_file(struct sink *sink)
{
    struct file_sink *file = file_of(sink);
    if (file->inner)
        file->inner->free(file->inner);
    target_free(file->target);
    memory_free(file);
}

static bool name_file(const struct folder *folder, const char *place, size_t number,
                      char path[PATH_MAX])
{
    const char *slash = place[strlen(place) - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s-%0*zu.%s", place, slash, folder->stem, NUMBER_DIGITS,
                    number, folder->ending) < PATH_MAX ||
           fail(STATUS_SYSTEM, "%s: the path is too long", excerpt(span_of(folder->path)).text);
}

static struct sink *open_file(struct part_opener *files, size_t number)
{
    const struct folder *folder = CONTAINER_OF(files, struct folder, files);
    struct file_sink *file = memory_zeroed(1, sizeof *file);
    if (!file)
        return nullptr;
    file->sink = (struct sink){encode_file, nullptr, write_file, finish_file, free_file};
    char path[PATH_MAX];
    if (name_file(folder, folder->hidden, number, path) &&
        name_file(folder, folder->path, number, file->name))
        file->target = target_open_as(path, file->name);
    if (file->target)
        file->inner = folder->columns ? writer_open(file->target, folder->columns, folder->writing)
                                      : plain_sink_new(file->target);
    if (file->inner)
        return &file->sink;
    free_file(&file->sink);
    return nullptr;
}

static bool holds_states(const char *ending)
{
    return !strcmp(ending, "gxp");
}

/* Parts of rows replace those of any format, but they and partial results leave each other be. */
static bool is_numbered(const struct folder *folder, const char *name)
{
    size_t stem = strlen(folder->stem);
    if (strncmp(name, folder->stem, stem) != 0 || name[stem] != '-')
        return false;
    size_t digits = strspn(name + stem + 1, "0123456789");
    const char *dot = name + stem + 1 + digits;
    return digits >= NUMBER_DIGITS && *dot == '.' &&
           holds_states(dot + 1) == holds_states(folder->ending);
}

/* The two folders, and a step to take for each numbered file of one of them. */
struct placing {
    const struct folder *folder;
    DIR *hidden;
    DIR *visible;
};

static bool for_each_file(const struct placing *placing, DIR *listed,
                          bool (*step)(int hidden, int visible, const char *name))
{
    int hidden = dirfd(placing->hidden);
    int visible = dirfd(placing->visible);
    if (hidden < 0 || visible < 0)
        return false;
    rewinddir(listed);
    for (const struct dirent *entry; (entry = readdir(listed));) {
        if (is_numbered(placing->folder, entry->d_name) && !step(hidden, visible, entry->d_name))
            return false;
    }
    return true;
}

static bool prepare_to_replace(int hidden, int visible, const char *name)
{
    struct stat older;
    if (fstatat(visible, name, &older, 0))
        return true;
    int file = openat(hidden, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    (void)fchmod(file, older.st_mode & ACCESSPERMS);
    bool is_synced = !fsync(file);
    close(file);
    return is_synced;
}

/* An earlier run's extra parts would be counted twice by whoever reads the folder. */
static bool remove_if_stale(int hidden, int visible, const char *name)
{
    return !faccessat(hidden, name, F_OK, 0) || !unlinkat(visible, name, 0);
}

static bool move_file(int hidden, int visible, const char *name)
{
    return !renameat(hidden, name, visible, name);
}

static bool place_files(const struct folder *folder)
{
    if (folder->is_new)
        return !rename(folder->hidden, folder->path);
    struct placing placing = {folder, opendir(folder->hidden), opendir(folder->path)};
    return placing.hidden && placing.visible &&
           for_each_file(&placing, placing.hidden, prepare_to_replace) &&
           for_each_file(&placing, placing.visible, remove_if_stale) &&
           for_each_file(&placing, placing.hidden, move_file);
}

/* The guardian does the placing too, so that a signal to us cannot stop it halfway. */
static int settle(void *context, bool has_succeeded)
{
    const struct folder *folder = context;
    int code = !has_succeeded || place_files(folder) ? 0 : errno;
    remove_tree(folder->hidden);
    return code;
}

/* It stands inside an existing folder, which may be a mount point, and beside a new one. */
static char *hidden_path(const struct folder *folder)
{
    uint64_t random = 0;
    if (getentropy(&random, sizeof random))
        random = (uint64_t)getpid();
    int size = (int)strlen(folder->path);
    while (folder->is_new && size && folder->path[size - 1] == '/')
        size--;
    while (folder->is_new && size && folder->path[size - 1] != '/')
        size--;
    struct buffer path = {};
    buffer_printf(&path, "%.*s%s.groupx-%016llx", size, folder->path, folder->is_new ? "" : "/",
                  (unsigned long long)random);
    return path.data;
}

bool folder_open(struct folder *folder, const char *path, const char *stem, const char *ending)
{
    *folder = (struct folder){.files = {open_file}, .path = path, .stem = stem, .ending = ending};
    struct stat status;
    folder->is_new = stat(path, &status) != 0;
    if (!folder->is_new && !S_ISDIR(status.st_mode))
        return fail(STATUS_USAGE, "%s: it is a file, but a folder is needed here", path);
    folder->hidden = hidden_path(folder);
    if (!folder->hidden || !guardian_start(&folder->guardian, settle, folder))
        return false;
    return !mkdir(folder->hidden, FOLDER_MODE) || fail_system("%s: cannot create", path);
}

bool folder_commit(struct folder *folder)
{
    return !failed() && (guardian_end(&folder->guardian, true) ||
                         fail_system("%s: cannot put the files in place", folder->path));
}

void folder_release(struct folder *folder)
{
    guardian_end(&folder->guardian, false);
    memory_free(folder->hidden);
}
