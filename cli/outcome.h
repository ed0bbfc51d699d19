/* Where a group-by ends up: a result, one partial, or a folder of parts. */
#pragma once

#include "cli/folder.h"
#include "cli/job.h"
#include "spill/partial/header.h"

/* The name of a file of --parts, for printf(). */
#define PART_FILE "part-%05zu.gxp"

/* A zeroed one can be released. It points into itself, so it must not be moved. */
struct outcome {
    struct job *job;
    struct folder parts;
};

/* Stands in for job_open_output(). */
bool outcome_open(struct outcome *outcome, struct job *job);

/* Writes and commits. `header` is only read with --partial. */
bool outcome_write(struct outcome *outcome, struct groupby *groupby,
                   const struct partial_header *header);

void outcome_release(struct outcome *outcome);

/* The header of a job that reads its own inputs, without the row counts. It borrows `holding`. */
bool partial_header_of_job(const struct job *job, struct holding *holding,
                           struct partial_header *header);

/* Fills in the counts, once all is read. */
void partial_header_count_rows(struct partial_header *header);
