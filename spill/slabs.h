/* Memory for one thread's blocks. It is cut from slabs, as in an arena, but a slab goes back to the
 * system once all its blocks are discarded. A zeroed set is empty and ready. */
#pragma once

#include "engine/base/common.h"

struct slabs {
    struct slab *newest;
    size_t footprint; /* of all the slabs that it has had */
};

/* Followed by READ_SLACK; null after a failure. */
char *slabs_alloc(struct slabs *slabs, size_t size);

/* From any thread, and at most once for a block. */
void slabs_discard(const char *block);

void slabs_release(struct slabs *slabs);
