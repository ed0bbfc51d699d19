/* Where output bytes go: standard output, a device or pipe written in place, or a file that appears
 * whole or not at all. */
#pragma once

#include "engine/base/common.h"

/* null or "-" is standard output. Borrows `path`. null on failure. */
struct target *target_open(const char *path);

/* The same, but messages call a file `name`. */
struct target *target_open_as(const char *path, const char *name);

const char *target_name(const struct target *target);
bool target_is_terminal(const struct target *target);
bool target_is_file(const struct target *target);

/* The terminal's width, or zero. */
size_t target_columns(const struct target *target);

bool target_write(struct target *target, struct span bytes);

/* Puts the file in place, unless failed(). */
bool target_commit(struct target *target);

/* Discards what was not committed. Takes null too. */
void target_free(struct target *target);

/* Makes `text` the whole of standard output, unless failed(). */
bool target_print(struct span text);

/* Whether writing to one path would replace, or get mixed into, the file or pipe at the other. */
bool target_paths_clash(const char *left, const char *right);
