/* Time zones, from the system's tzdata through the C library. Threads may share one. */
#pragma once

#include "engine/base/common.h"

/* A name such as Europe/Oslo, or an offset such as +02:00. An unknown one fails with STATUS_USAGE.
 * A named zone sets TZ for the process, so make it before starting threads. */
struct zone *zone_new(const char *name);
void zone_free(struct zone *zone);

/* Seconds east of UTC at an instant. null is UTC. */
int zone_offset(struct zone *zone, int64_t seconds);
