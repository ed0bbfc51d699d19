/* Waiting for child processes. */
#pragma once

#include <sys/types.h>

#include "engine/base/common.h"

/* Waits for its end, through signals, and returns its status as waitpid() gives it. */
int process_reap(pid_t process);

/* Does not wait, and leaves it to be reaped, so that its number stays ours to signal. */
bool process_has_ended(pid_t process);
