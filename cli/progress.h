/* The progress line on standard error, which a thread of its own draws from stats.h. A process has
 * at most one. Call these from one thread at a time. */
#pragma once

#include "cli/options.h"

/* Starts it if --progress or a terminal calls for it. */
void progress_start(const struct options *options);

/* All input is read: from now on, it follows the merge. */
void progress_end_reading();

/* Erases it for good. Harmless when there is none. */
void progress_stop();
