/* The far side of a cluster job: runs one errand and writes its answer. */
#pragma once

#include "cli/options.h"

/* `prepare` sets the process up for the errand's options. A failure is part of the answer, and is
 * also left recorded. */
void task_run(const char *version, const char *digits, bool (*prepare)(const struct options *));
