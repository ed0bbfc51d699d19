/* Finds whether each column of a file writes its decimals with a point or a comma. */
#pragma once

#include "formats/csv/reader.h"

/* Fills the binding's notations from `sample`, the bytes from the first row on. Unless `is_all`,
 * its last record may be cut short. */
bool notation_detect(struct csv_binding *binding, struct span sample, bool is_all);
