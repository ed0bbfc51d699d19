#include "cli/cluster/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wordexp.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/process.h"

enum {
    PRIVATE_FOLDER = 0700,
    PRIVATE_FILE = 0600,

    /* Pauses grow with the wait, so that a short job ends promptly and a long one polls little. */
    SHORTEST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 2000,
    PAUSE_GROWTH = 16,

    /* Tasks that are being stopped may still add files. */
    REMOVAL_TRIES = 50,
    REMOVAL_PAUSE_MS = 100,
};

/* In a session of its own, the program can be stopped with all its children, and ssh cannot wait
 * for a password that nobody will type. Returns an error number. */
static int spawn(pid_t *process, const char *const *words, const char *const *environment,
                 const char *output, const char *errors)
{
    const char *const files[] = {"/dev/null", output, errors};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    int code = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
                                                         POSIX_SPAWN_SETSIGDEF);
    for (int i = 0; i < (int)COUNT_OF(files) && !code; i++)
        code = posix_spawn_file_actions_addopen(
            &actions, i, files[i], i ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY, PRIVATE_FILE);
    if (!code)
        code = posix_spawnp(process, words[0], &actions, &attributes, (char *const *)words,
                            (char *const *)environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static int tidy_up(void *context, bool has_succeeded)
{
    const struct launcher *self = context;
    if (*self->process)
        kill(-*self->process, SIGTERM);
    pid_t canceller;
    if (!has_succeeded && self->canceller &&
        !spawn(&canceller, self->canceller, (const char *const *)environ, "/dev/null", "/dev/null"))
        process_reap(canceller);
    for (int tries = 0; tries < REMOVAL_TRIES && !access(self->folder, F_OK); tries++) {
        poll(nullptr, 0, tries ? REMOVAL_PAUSE_MS : 0);
        remove_tree(self->folder);
    }
    return 0;
}

bool launcher_init(struct launcher *launcher, const char *parent_folder)
{
    char parent[PATH_MAX];
    uint64_t random;
    if (getentropy(&random, sizeof random) || !realpath(parent_folder, parent))
        return fail_system("%s: cannot make a folder there", parent_folder);
    launcher->name = arena_printf(&launcher->arena, "groupx-%016llx", (unsigned long long)random);
    if (launcher->name)
        launcher->folder = arena_printf(&launcher->arena, "%s/.%s", parent, launcher->name);
    launcher->output = launcher_path(launcher, "output");
    launcher->errors = launcher_path(launcher, "errors");
    return !failed();
}

bool launcher_open(struct launcher *launcher, const char *const *canceller)
{
    launcher->canceller = canceller;
    launcher->process = memory_shared(sizeof *launcher->process);
    return launcher->process && guardian_start(&launcher->guardian, tidy_up, launcher) &&
           (!mkdir(launcher->folder, PRIVATE_FOLDER) ||
            fail_system("%s: cannot create; see --temp-dir", launcher->folder));
}

const char *launcher_path(struct launcher *launcher, const char *format, ...)
{
    char name[NAME_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    return failed() ? nullptr : arena_printf(&launcher->arena, "%s/%s", launcher->folder, name);
}

static void stop(struct launcher *self)
{
    pid_t process = self->process ? *self->process : 0;
    if (!process)
        return;
    kill(-process, SIGTERM);
    *self->process = 0;
    process_reap(process);
}

static void add_word(struct buffer *list, const char *word)
{
    buffer_append(list, (const void *)&word, sizeof word);
}

static void list_environment(const char *variable, struct buffer *list)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (!variable || strncmp(*entry, variable, strcspn(variable, "=") + 1) != 0)
            add_word(list, *entry);
    }
    add_word(list, variable);
    add_word(list, nullptr);
}

bool launcher_start(struct launcher *launcher, const char *program, const char *engine_args,
                    const char *const *words, const char *variable)
{
    stop(launcher);
    wordexp_t split = {};
    if (engine_args && wordexp(engine_args, &split, WRDE_NOCMD))
        return fail(STATUS_USAGE, "--engine-args takes words, quoted as in a shell, not '%s'",
                    excerpt(span_of(engine_args)).text);
    struct buffer command = {};
    struct buffer environment = {};
    add_word(&command, program);
    for (size_t i = 0; i < split.we_wordc; i++)
        add_word(&command, split.we_wordv[i]);
    for (; *words; words++)
        add_word(&command, *words);
    add_word(&command, nullptr);
    list_environment(variable, &environment);
    errno = failed() ? 0
                     : spawn(launcher->process, (const void *)command.data,
                             (const void *)environment.data, launcher->output, launcher->errors);
    if (errno)
        fail_system("--engine needs the program %s, which cannot be run", program);
    wordfree(&split);
    buffer_release(&command);
    buffer_release(&environment);
    return !failed();
}

bool launcher_await(struct launcher *launcher, bool (*look)(void *context), void *context)
{
    for (size_t waited = 0;;) {
        bool is_last = process_has_ended(*launcher->process);
        if (look(context) || is_last || failed())
            return !failed();
        size_t pause = size_min(SHORTEST_PAUSE_MS + waited / PAUSE_GROWTH, LONGEST_PAUSE_MS);
        poll(nullptr, 0, (int)pause);
        waited += pause;
    }
}

const char *launcher_last_line(struct launcher *launcher, const char *path, const char *prefix)
{
    const char *last = nullptr;
    char line[KIB];
    FILE *file = path && prefix ? fopen(path, "re") : nullptr;
    while (file && fgets(line, sizeof line, file)) {
        /* NOLINTNEXTLINE(*ArrayBound): strcspn() stops at the end */
        line[strcspn(line, "\r\n")] = '\0';
        if (!strncmp(line, prefix, strlen(prefix)) && line[strlen(prefix)])
            last = arena_string(&launcher->arena, span_of(line + strlen(prefix)));
    }
    if (file)
        fclose(file);
    return last ? last : "";
}

void launcher_release(struct launcher *launcher, bool has_succeeded)
{
    stop(launcher);
    guardian_end(&launcher->guardian, has_succeeded);
    memory_free_shared(launcher->process, sizeof *launcher->process);
    arena_release(&launcher->arena);
}
