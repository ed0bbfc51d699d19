/* Which options need or exclude which others. */
#pragma once

#include "cli/options.h"

/* Fails with STATUS_USAGE where an option would be ignored or a file would be lost. */
bool conflicts_check(const struct options *options);
