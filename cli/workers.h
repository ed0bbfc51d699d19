/* -P: worker processes on this machine. Each is a fork that runs the job's plan over its share of
 * the inputs, and sends a partial result down a pipe. They share --memory with their parent.
 *
 * Call order: plan, job_share_memory(), start, collect, free. */
#pragma once

#include "cli/job.h"
#include "spill/partial/header.h"

struct workers;

/* Sets `*workers` to null where this process had better do the work itself. Otherwise closes the
 * job's inputs and lowers this process's memory limit to its share. */
bool workers_plan(struct job *job, struct workers **workers);

/* Appends a line for --explain, if -P is given. */
void workers_explain(const struct job *job, const struct workers *workers, struct buffer *out);

bool workers_start(struct workers *workers, const struct partial_header *header);

/* Loads what they send. The first to fail stops the others, and its failure becomes ours. */
bool workers_collect(struct workers *workers, struct groupby *groupby);

/* Ends any that still run. Takes null too. */
void workers_free(struct workers *workers);
