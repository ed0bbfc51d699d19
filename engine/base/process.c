#include "engine/base/process.h"

#include <errno.h>
#include <sys/wait.h>

int process_reap(pid_t process)
{
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

bool process_has_ended(pid_t process)
{
    siginfo_t news = {};
    return waitid(P_PID, (id_t)process, &news, WEXITED | WNOHANG | WNOWAIT) || news.si_pid;
}
