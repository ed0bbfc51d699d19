/* Reading a .gxp file or pipe by its path. */
#pragma once

#include "spill/partial/container.h"

/* "-" is standard input. Borrows `path`. NULL on failure. */
struct gxp_reader *partial_file_open(const char *path);
void partial_file_close(struct gxp_reader *reader);
