/* Named temporary files that must go if a signal ends the process. */
#pragma once

#include "engine/base/common.h"

struct leftover {
    const char *path;
    struct leftover *next;
};

/* From now on, a fatal signal that can be caught first removes the file. Both the struct and its
 * path must stay in place until it is forgotten. */
void leftover_watch(struct leftover *leftover);
void leftover_forget(struct leftover *leftover);
