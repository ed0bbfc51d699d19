/* Reading a .gxp file or pipe by its path. */
#pragma once

#include "spill/partial/container.h"

/* "-" is standard input. Borrows `path`. null on failure. */
struct gxp_reader *partial_file_open(const char *path);

/* Only `size` bytes of a file, which messages call `name`. */
struct gxp_reader *partial_file_open_slice(const char *path, const char *name, uint64_t start,
                                           uint64_t size);

/* Fits struct partial_streams. */
void partial_file_close(void *unused, struct gxp_reader *reader);
