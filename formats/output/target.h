/* Where output bytes go: standard output, a device or pipe written in place, or a file that appears
 * whole or not at all. */
#pragma once

#include "engine/base/common.h"

/* NULL or "-" is standard output. Borrows `path`. NULL on failure. */
struct target *target_open(const char *path);
const char *target_name(const struct target *target);
bool target_is_terminal(const struct target *target);

bool target_write(struct target *target, struct span bytes);

/* Puts the file in place, unless failed(). */
bool target_commit(struct target *target);

/* Discards what was not committed. */
void target_free(struct target *target);
