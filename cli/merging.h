/* Finishing a job from partial results, wherever they come from. The query is the first one's, with
 * the job's own --having, --sort and --limit. */
#pragma once

#include "cli/outcome.h"
#include "spill/partial/load.h"

/* The job is started and its outcome open. `streams.first` is not set. */
bool merging_run(struct job *job, struct outcome *outcome, struct partial_streams streams);
