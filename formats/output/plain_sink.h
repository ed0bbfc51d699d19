/* A sink for bytes that need no format. */
#pragma once

#include "engine/sink.h"
#include "formats/output/target.h"

/* Writes its stretches to a borrowed target as they are. */
struct sink *plain_sink_new(struct target *target);

/* Opens such a sink as the only part. */
struct target_opener {
    struct part_opener files;
    struct target *target;
};

struct target_opener target_opener(struct target *target);
