/* --engine: a job whose workers are tasks on other machines. The engine schedules, transports and
 * retries. Each task is given an errand and leaves an answer; this process merges the answers. */
#pragma once

#include "cli/options.h"

bool cluster_run(const struct options *options);
