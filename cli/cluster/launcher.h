/* Runs an engine's program beside a private folder for the files of one job. However the job ends,
 * even by kill -9, the program is stopped, its work cancelled and the folder removed.
 *
 * Call order: open, then start and await for each stage, then release. */
#pragma once

#include "cli/guardian.h"
#include "engine/batch.h"

/* A zeroed one can be released. It must not be moved. */
struct launcher {
    const char *name;   /* unique to the job */
    const char *folder; /* absolute */
    const char *output; /* files there, which take what the program writes */
    const char *errors;

    const char *const *canceller;
    pid_t *process; /* shared with the guardian; zero when none runs */
    struct guardian guardian;
    struct arena arena;
};

/* Chooses the names. */
bool launcher_init(struct launcher *launcher, const char *parent_folder);

/* Makes the folder. `canceller` is a command to run if the job does not succeed, or null. */
bool launcher_open(struct launcher *launcher, const char *const *canceller);

/* The path of a file in the folder; null on failure. */
PRINTF_LIKE(2) const char *launcher_path(struct launcher *launcher, const char *format, ...);

/* Runs `program` with the words of --engine-args (or null) and then `words`, which end with null.
 * `variable` is NAME=VALUE for its environment, or null. Stops the program of an earlier stage. */
bool launcher_start(struct launcher *launcher, const char *program, const char *engine_args,
                    const char *const *words, const char *variable);

/* Calls `look` from time to time until it returns true, and once more after the program has ended.
 */
bool launcher_await(struct launcher *launcher, bool (*look)(void *context), void *context);

/* The last line in a file that starts with `prefix`, without that; "" if there is none. */
const char *launcher_last_line(struct launcher *launcher, const char *path, const char *prefix);

void launcher_release(struct launcher *launcher, bool has_succeeded);
