#include "cli/guardian.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/process.h"

#define TREE_DESCRIPTORS 4

/* It leaves our session, so that an interrupt for the whole pipeline does not reach it, and lets go
 * of our descriptors, so that no pipe stays open on its account. */
[[noreturn]] static void keep_watch(int line, int (*duty)(void *context, bool has_succeeded),
                                    void *context)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    setsid();
    dup2(line, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    bool has_succeeded = false;
    if (recv(STDIN_FILENO, &has_succeeded, 1, 0) != 1)
        has_succeeded = false;
    _exit(duty(context, has_succeeded));
}

bool guardian_start(struct guardian *guardian, int (*duty)(void *context, bool has_succeeded),
                    void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return fail_system("cannot start a process");
    pid_t process = fork();
    if (!process)
        keep_watch(ends[0], duty, context);
    if (process < 0) {
        fail_system("cannot start a process");
        close(ends[1]);
    } else {
        *guardian = (struct guardian){process, ends[1]};
    }
    close(ends[0]);
    return process > 0;
}

bool guardian_end(struct guardian *guardian, bool has_succeeded)
{
    if (!guardian->process)
        return true;
    int code = send(guardian->line, &has_succeeded, 1, MSG_NOSIGNAL) == 1 ? 0 : errno;
    close(guardian->line);
    int status = process_reap(guardian->process);
    guardian->process = 0;
    if (!code)
        code = WIFEXITED(status) ? WEXITSTATUS(status) : ECHILD;
    errno = code;
    return !code;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    (void)remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, TREE_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}
