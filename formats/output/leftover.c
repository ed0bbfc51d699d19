#include "formats/output/leftover.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                    SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2};

/* A thread takes `is_busy` only with signals blocked, so a handler never waits for its own thread.
 */
static atomic_flag is_busy = ATOMIC_FLAG_INIT;
static struct leftover *watched;
static bool has_handlers;

static void take_list()
{
    while (atomic_flag_test_and_set(&is_busy))
        continue;
}

static void remove_and_die(int number)
{
    take_list();
    for (const struct leftover *leftover = watched; leftover; leftover = leftover->next)
        unlink(leftover->path);
    atomic_flag_clear(&is_busy);
    signal(number, SIG_DFL);
    raise(number);
}

/* A signal that is ignored, as under nohup, or that has a handler is left as it is. */
static void install_handlers()
{
    struct sigaction action = {.sa_handler = remove_and_die};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction before;
        if (!sigaction(fatal_signals[i], nullptr, &before) && before.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i], &action, nullptr);
    }
    has_handlers = true;
}

static sigset_t lock()
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    take_list();
    return before;
}

static void unlock(const sigset_t *before)
{
    atomic_flag_clear(&is_busy);
    pthread_sigmask(SIG_SETMASK, before, nullptr);
}

void leftover_watch(struct leftover *leftover)
{
    sigset_t before = lock();
    if (!has_handlers)
        install_handlers();
    leftover->next = watched;
    watched = leftover;
    unlock(&before);
}

void leftover_forget(struct leftover *leftover)
{
    sigset_t before = lock();
    struct leftover **link = &watched;
    while (*link && *link != leftover)
        link = &(*link)->next;
    if (*link)
        *link = leftover->next;
    unlock(&before);
}
