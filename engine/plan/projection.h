/* One thread's last step: from finished groups to result rows, through --having. */
#pragma once

#include "engine/plan/plan.h"

struct projection *projection_new(const struct plan *plan);
void projection_free(struct projection *projection);

/* `groups` has at most plan->batch_rows rows: the keys, then one column for each call, or with
 * --top the selected cells. `results` gets plan->projection_width columns for the groups that pass,
 * at most `most` of them, and `kept` their indexes; both live until the next call. An error value
 * in one of those groups fails with STATUS_DATA, naming the group. */
bool projection_run(struct projection *projection, const struct rows *groups, uint64_t most,
                    struct rows *results, const uint16_t **kept);
