/* --sorted, for grouping and for `cat`. */
#pragma once

#include "cli/job.h"

/* Runs or explains the rest of a job whose output is open. */
bool streaming_run(struct job *job);
