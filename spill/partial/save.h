/* Saving a group-by's states instead of finishing them. The files are sinks of plain bytes. */
#pragma once

#include "spill/groupby.h"
#include "spill/partial/header.h"

/* As one partial, in file 0. */
bool partial_save(struct groupby *groupby, const struct spill_options *options,
                  const struct partial_header *header, struct part_opener *files);

/* As `parts` partials, split by the partition hash of their keys. */
bool partial_save_parts(struct groupby *groupby, const struct spill_options *options,
                        const struct partial_header *header, size_t parts,
                        struct part_opener *files);

/* For --keep-runs: a witness that saves each run as a partial of its own. */
struct run_keeper {
    struct run_witness witness;
    struct partial_header header; /* of one whole job */
    struct part_opener *files;
    _Atomic size_t count;
};

void run_keeper_init(struct run_keeper *keeper, const struct partial_header *header,
                     struct part_opener *files);

/* Saves an empty run if the job had none, so that there is something to merge. */
bool run_keeper_finish(struct run_keeper *keeper);
