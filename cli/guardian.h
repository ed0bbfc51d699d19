/* A small child process that tidies up after us, however we end: even after kill -9. */
#pragma once

#include <sys/types.h>

#include "engine/base/common.h"

/* A zeroed guardian is not running. */
struct guardian {
    pid_t process;
    int line; /* closes when we die */
};

/* `duty` runs in the child, once, with a copy of our memory as it is now. `has_succeeded` is false
 * unless guardian_end() said otherwise. It returns zero or an errno value. */
bool guardian_start(struct guardian *guardian, int (*duty)(void *context, bool has_succeeded),
                    void *context);

/* Has the duty done and waits for it. False, with errno set but no failure recorded, if that went
 * wrong. Does nothing if the guardian is not running. */
bool guardian_end(struct guardian *guardian, bool has_succeeded);

/* Removes a folder and all in it, without following links. */
void remove_tree(const char *path);
