/* Copied cells keep their text, but not what their file showed about its decimal mark. 1.234 is a
 * thousand and more beside 12,50, and would be read as one and a bit on its own. This watches the
 * rows of `cat` and `partition` for such cells, so that none changes its value unnoticed. */
#pragma once

#include <stdatomic.h>

#include "engine/plan/scan.h"

/* A zeroed one finds nothing. */
struct notation_watch {
    const struct plan *plan;
    atomic_uint *findings; /* for each result column */
    bool keeps_notations;  /* each column has one notation throughout */
};

bool notation_watch_init(struct notation_watch *watch, const struct plan *plan, bool has_one_input);
void notation_watch_release(struct notation_watch *watch);

/* From any thread. Takes null too. */
void notation_watch_rows(const struct notation_watch *watch, const struct scanned *scanned,
                         size_t count);

/* Whether a cell such as 1.234 came from a file where its point is not, or may not be, decimal. A
 * semicolon file keeps that doubt, so it is never misread. */
bool notation_watch_wants_semicolons(const struct notation_watch *watch);

enum notation_keeping {
    KEPT_IN_ONE_FILE,
    KEPT_IN_PARTS,
    KEPT_WITH_SEMICOLONS,
};

/* After the last row: fails if some cell could be read back as another number. A cell whose
 * own file left its value open has none to lose, and only gets a note. */
bool notation_watch_check(const struct notation_watch *watch, enum notation_keeping keeping);
