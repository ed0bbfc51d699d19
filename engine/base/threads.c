#include "engine/base/threads.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

/* Room for the deepest expression; only the pages that are touched become resident. */
#define STACK_SIZE (1 * MIB)

/* Checks of the turn before sleeping. Turns are short, and waking a thread takes tens of
 * microseconds; more spinning wastes a core that is shared. */
#define SPINS 20000

struct thread {
    pthread_t handle;
    bool started;
    void (*work)(void *context, size_t index);
    void *context;
    size_t index;
    struct position position;
};

static void *thread_main(void *argument)
{
    struct thread *thread = argument;
    error_locate(thread->position);
    thread->work(thread->context, thread->index);
    error_locate(thread->position);
    return nullptr;
}

bool threads_run(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct thread *threads = memory_zeroed(count, sizeof *threads);
    if (!threads)
        return false;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    for (size_t i = 0; i < count; i++) {
        struct thread *thread = &threads[i];
        *thread = (struct thread){
            .work = work, .context = context, .index = i, .position = error_position()};
        thread->started = i && !pthread_create(&thread->handle, &attributes, thread_main, thread);
    }
    pthread_attr_destroy(&attributes);
    for (size_t i = 0; i < count; i++) {
        if (threads[i].started)
            pthread_join(threads[i].handle, nullptr);
        else
            thread_main(&threads[i]);
    }
    memory_free(threads);
    return !failed();
}

void turns_init(struct turns *turns)
{
    *turns = (struct turns){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .abandoned_from = UINT64_MAX,
    };
}

void turns_release(struct turns *turns)
{
    pthread_cond_destroy(&turns->changed);
    pthread_mutex_destroy(&turns->lock);
}

bool turns_is_due(const struct turns *turns, uint64_t ticket)
{
    return turns->current == ticket;
}

static bool is_settled(const struct turns *turns, uint64_t ticket)
{
    return turns_is_due(turns, ticket) || ticket >= turns->abandoned_from;
}

bool turns_wait(struct turns *turns, uint64_t ticket)
{
    for (int spin = 0; spin < SPINS; spin++) {
        if (is_settled(turns, ticket))
            return ticket < turns->abandoned_from;
    }
    pthread_mutex_lock(&turns->lock);
    turns->sleepers++;
    while (!is_settled(turns, ticket))
        pthread_cond_wait(&turns->changed, &turns->lock);
    turns->sleepers--;
    pthread_mutex_unlock(&turns->lock);
    return ticket < turns->abandoned_from;
}

void turns_pass(struct turns *turns)
{
    turns->current++;
    if (!turns->sleepers)
        return;
    pthread_mutex_lock(&turns->lock);
    pthread_cond_broadcast(&turns->changed);
    pthread_mutex_unlock(&turns->lock);
}

void turns_abandon(struct turns *turns, uint64_t ticket)
{
    pthread_mutex_lock(&turns->lock);
    if (ticket < turns->abandoned_from)
        turns->abandoned_from = ticket;
    pthread_cond_broadcast(&turns->changed);
    pthread_mutex_unlock(&turns->lock);
}
