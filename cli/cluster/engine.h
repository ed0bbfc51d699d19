/* What the engines share. Adding one is one file and one row in cluster.c. */
#pragma once

#include "cli/cluster/answer.h"
#include "cli/cluster/launcher.h"
#include "cli/outcome.h"

struct cluster {
    struct job job;
    struct outcome outcome;
    struct launcher launcher;
    struct arena arena;

    /* Of the latest stage, in input order. */
    struct answer *answers;
    size_t answer_count;
    bool is_written; /* the tasks have written the job's output themselves */
};

/* Each checks the options and then either prints --explain, or runs its tasks to their end. */
bool parallel_run(struct cluster *cluster);
bool slurm_run(struct cluster *cluster);

/* Begins a stage. The caller names the answers. */
bool cluster_expect(struct cluster *cluster, size_t count);

/* Adds up the reports of the tasks that read the inputs, and passes their notes on. */
bool cluster_tally(struct cluster *cluster);
