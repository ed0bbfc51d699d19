/* Descriptor I/O that finishes the job: it resumes after signals and short transfers, and on
 * failure calls fail_system() with `name`. */
#pragma once

#include <sys/types.h>

#include "engine/base/common.h"

/* These return the bytes read, fewer than `size` only at the end of the file, or -1. */
ssize_t file_read(int descriptor, void *to, size_t size, const char *name);
ssize_t file_read_at(int descriptor, void *to, size_t size, uint64_t offset, const char *name);

bool file_write(int descriptor, struct span bytes, const char *name);
bool file_write_at(int descriptor, struct span bytes, uint64_t offset, const char *name);
bool file_close(int descriptor, const char *name);

/* A read-write file without a name, which vanishes however the process ends; or -1. */
int file_temporary(const char *directory);
