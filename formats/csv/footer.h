/* The rules about a file's last lines: --skip-last, a totals row, and trailing blank lines.
 * Text is whole records, except that the last of a file may have an unclosed quote. */
#pragma once

#include "formats/csv/layout.h"

/* How much of `text` these rules cannot touch, whatever follows it. */
size_t footer_settled_size(const struct csv_layout *layout, struct span text);

struct footer {
    size_t rows_size; /* of the text before it */
    bool is_total;    /* it starts with a totals row, which is an error */
};

/* `text` ends the file. */
struct footer footer_find(const struct csv_layout *layout, struct span text);
