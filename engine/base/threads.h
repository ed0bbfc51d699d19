/* Running one function on several threads, and letting them take turns. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "engine/base/common.h"

/* Calls work(context, 0..count-1), the first on this thread, and waits for all. Every index runs,
 * but not always at once: where the system refuses a thread, its call is made afterwards on this
 * one. Each call starts at this thread's error position, which is kept. Returns !failed(). */
bool threads_run(size_t count, void (*work)(void *context, size_t index), void *context);

/* Orders a short step among threads that hold tickets 0, 1, 2, ... Whoever draws a ticket must
 * wait for its turn and pass it on, or else abandon the line. */
struct turns {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    _Atomic uint64_t current;
    _Atomic uint64_t abandoned_from;
    atomic_size_t sleepers;
};

void turns_init(struct turns *turns);
void turns_release(struct turns *turns);

/* False when the line was abandoned at or before this ticket. */
bool turns_wait(struct turns *turns, uint64_t ticket);
bool turns_is_due(const struct turns *turns, uint64_t ticket);
void turns_pass(struct turns *turns);

/* Gives up on `ticket` and all later ones; earlier tickets still get their turns. */
void turns_abandon(struct turns *turns, uint64_t ticket);
