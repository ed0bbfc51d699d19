/* fold(), the user's own aggregate. The planner picks one of these and sets the state's `fold` and
 * its inputs, which are the cells that STEP reads. */
#pragma once

#include "engine/aggregate/aggregate.h"

/* Without MERGE: keeps each row's inputs, and folds them in input order when the group ends. */
extern const struct aggregate aggregate_fold;

/* With MERGE: folds each unbroken stretch of input as it is read, then merges left to right. */
extern const struct aggregate aggregate_fold_merged;
