#include "cli/cluster/patterns.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>

#include "engine/base/error.h"

static bool means_absent(int code)
{
    return code == ENOENT || code == ENOTDIR;
}

/* A folder that cannot be listed may hold matches, so passing over it could lose rows. */
static int stop_at_folder(const char *path, int code)
{
    errno = code;
    return !means_absent(code) && !fail_system("%s: cannot list", path);
}

static bool expand(const char *pattern, struct arguments *arguments)
{
    struct stat status;
    if (!lstat(pattern, &status) || !means_absent(errno))
        return arguments_add_path(arguments, pattern);
    glob_t found = {};
    if (glob(pattern, 0, stop_at_folder, &found) == GLOB_NOSPACE)
        fail(STATUS_SYSTEM, "%s: no memory to list its matches", pattern);
    for (size_t i = 0; i < found.gl_pathc && !failed(); i++) {
        const char *match = found.gl_pathv[i];
        arguments_add_path(arguments, arena_printf(&arguments->arena, "%s%s",
                                                   strcmp(match, "-") ? "" : "./", match));
    }
    globfree(&found);
    return !failed();
}

bool patterns_expand(struct names patterns, struct arguments *arguments, struct names *unmatched)
{
    const char **items =
        (const char **)arena_zeroed(&arguments->arena, patterns.count, sizeof *items);
    *unmatched = (struct names){0, items};
    for (size_t i = 0; i < patterns.count && !failed(); i++) {
        size_t before = arguments->paths.size;
        if (expand(patterns.items[i], arguments) && arguments->paths.size == before)
            items[unmatched->count++] = patterns.items[i];
    }
    if (failed() || arguments->paths.size)
        return !failed();
    return fail(STATUS_SYSTEM, "it holds no file that matches '%s'%s",
                patterns.count ? patterns.items[0] : "",
                patterns.count > 1 ? " or the other names" : "");
}
