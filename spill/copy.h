/* `groupx cat`: the selected cells of the rows that pass the filter, in input order. */
#pragma once

#include "spill/reading.h"

/* The cursors must number their pieces across the inputs. */
bool rows_copy(const struct plan *plan, const struct spill_options *options,
               struct cursor_maker cursors, struct row_judge *judge, struct sink_opener *opener);
