/* Finding a host's own files from the names and patterns of a job. */
#pragma once

#include "cli/arguments.h"

/* Adds to the paths, for each pattern, the file of exactly that name, or else its matches in the
 * order of their bytes. Fails if nothing at all is found. `unmatched` borrows the arguments. */
bool patterns_expand(struct names patterns, struct arguments *arguments, struct names *unmatched);
