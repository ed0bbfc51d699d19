#include "cli/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LIMIT_TEXT_SIZE = 64,
    PROC_TEXT_SIZE = 8192,
};

static const struct cgroup_place this_process = {"/proc/self/cgroup", "/sys/fs/cgroup"};

/* A file that cannot be read is empty: it sets no limit. */
static void read_small(const char *path, char *text, size_t capacity)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, capacity - 1);
    text[size > 0 ? size : 0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
}

/* The file's first or second number; SIZE_MAX for "max", -1 or nothing. */
static size_t read_limit(const char *group, const char *file, bool second)
{
    char path[PATH_MAX];
    char text[LIMIT_TEXT_SIZE] = "";
    if (snprintf(path, sizeof path, "%s/%s", group, file) < (int)sizeof path)
        read_small(path, text, sizeof text);
    long long limit = strtoll(text + (second ? strcspn(text, " ") : 0), nullptr, 10);
    return limit > 0 ? (size_t)limit : SIZE_MAX;
}

static size_t memory_of_group(const char *group, bool is_unified)
{
    if (!is_unified)
        return read_limit(group, "memory.limit_in_bytes", false);
    return size_min(read_limit(group, "memory.max", false),
                    read_limit(group, "memory.high", false));
}

static size_t processors_of_group(const char *group, bool is_unified)
{
    size_t quota = read_limit(group, is_unified ? "cpu.max" : "cpu.cfs_quota_us", false);
    if (quota == SIZE_MAX)
        return SIZE_MAX;
    size_t period = read_limit(group, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
    return period == SIZE_MAX ? SIZE_MAX : (quota + period - 1) / period;
}

struct controller {
    const char *name;
    size_t (*limit_of)(const char *group, bool is_unified);
};

/* A group is bound by all its ancestors. In a container, only the upper ones may be visible. */
static size_t least_on_path(const char *mount, struct controller controller, bool is_unified,
                            const char *path)
{
    char group[PATH_MAX];
    snprintf(group, sizeof group, "%s/%s%s", mount, is_unified ? "" : controller.name,
             strcmp(path, "/") ? path : "");
    size_t root_size = strlen(mount) + 1 + (is_unified ? 0 : strlen(controller.name));
    size_t least = controller.limit_of(group, is_unified);
    for (char *slash; (slash = strrchr(group + root_size, '/'));) {
        *slash = '\0';
        least = size_min(least, controller.limit_of(group, is_unified));
    }
    return least;
}

static bool is_listed(char *list, const char *name)
{
    for (const char *item; (item = strsep(&list, ","));) {
        if (!strcmp(item, name))
            return true;
    }
    return false;
}

/* Each line is "number:controllers:path"; version 2 lists no controllers. */
static size_t least_limit(struct cgroup_place place, struct controller controller)
{
    char text[PROC_TEXT_SIZE];
    read_small(place.membership, text, sizeof text);
    size_t least = SIZE_MAX;
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *list = strsep(&line, ":");
        if (!line)
            continue;
        bool is_unified = !*list;
        if (is_unified || is_listed(list, controller.name))
            least = size_min(least, least_on_path(place.mount, controller, is_unified, line));
    }
    return least;
}

size_t cgroup_memory(struct cgroup_place place)
{
    return least_limit(place, (struct controller){"memory", memory_of_group});
}

size_t cgroup_processors(struct cgroup_place place)
{
    return least_limit(place, (struct controller){"cpu", processors_of_group});
}

static size_t resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) ? SIZE_MAX : limit.rlim_cur;
}

size_t machine_memory()
{
    size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t limited = size_min(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
    return size_min(size_min(physical, limited), cgroup_memory(this_process));
}

size_t machine_processors()
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                                : CPU_COUNT(&allowed);
    return size_min(count > 0 ? (size_t)count : 1, cgroup_processors(this_process));
}

size_t machine_spare_descriptors()
{
    enum {
        TAKEN = 12
    };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur <= TAKEN)
        return 1;
    return limit.rlim_cur - TAKEN;
}

/* getrusage() also counts what the parent had resident when it started this program. */
size_t machine_peak_memory()
{
    static const char label[] = "VmHWM:";
    char status[PROC_TEXT_SIZE];
    read_small("/proc/self/status", status, sizeof status);
    const char *line = strstr(status, label);
    if (line)
        return strtoull(line + strlen(label), nullptr, 10) * KIB;
    struct rusage usage = {};
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * KIB;
}

void machine_spare_address_space()
{
    if (resource_limit(RLIMIT_AS) != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}
