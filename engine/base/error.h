/* The one error convention. A function that fails calls fail(), then returns false or null; its
 * callers only clean up. The process keeps one failure, which main() prints.
 *
 * Code that cannot conveniently return a failure (a buffer that cannot grow, in a loop over cells)
 * may carry on with harmless values: nothing is committed once failed() is true. */
#pragma once

#include "engine/base/common.h"

enum status {
    STATUS_OK = 0,
    STATUS_DATA = 1,   /* bad, cut, mismatched or over-long input */
    STATUS_USAGE = 2,  /* a bad command or query */
    STATUS_SYSTEM = 3, /* a file, disk, memory or worker failed */
};

/* Records a failure and returns false. The message has no "groupx: " and no last line end. */
PRINTF_LIKE(2) bool fail(enum status status, const char *format, ...);

/* fail(STATUS_SYSTEM) with ": " and the text of errno appended. */
PRINTF_LIKE(1) bool fail_system(const char *format, ...);

/* If the failure has the status `old`, gives it another, and puts "FILE: CONTEXT: " before it. */
void error_reword(enum status old, enum status status, const char *file, const char *context);

/* Says where in the input this thread is. Of several failures the one at the earliest position is
 * kept, and of those the first, so the message does not depend on which thread ran ahead. */
void error_locate(struct position position);
struct position error_position();

bool failed();

/* Whether work at `position` is pointless, because a failure at or before it is known. */
bool failed_before(struct position position);

/* The same for this thread's own position. */
bool failed_here();

enum status error_status();
const char *error_message();
void error_clear();

/* Writes the failure to standard error, if there is one, and returns the exit status. */
enum status error_report();

/* Makes error_report() put the message there instead, for a worker whose parent shows it. */
void error_divert(char *to, size_t size);

/* One line on standard error that is not a failure. */
PRINTF_LIKE(1) void note(const char *format, ...);
void note_silence(bool silent);

/* Notes on one topic say much the same, so a job of several processes shows only the first. The
 * topic of a plain note is its text. */
PRINTF_LIKE(2) void note_about(const char *topic, const char *format, ...);

/* Decides, from any thread, whether a note is shown. Set one, or null, while no other thread notes.
 */
struct note_filter {
    bool (*admits)(struct note_filter *filter, const char *topic, const char *message);
};
void note_set_filter(struct note_filter *filter);

/* While a progress line is on the terminal, a message must erase it first. */
void note_erase_line_first(bool erases);

/* Users' text made fit for a message: cut short, with control characters escaped. The result lives
 * to the end of the expression: fail(STATUS_DATA, "'%s'", excerpt(cell).text). */
struct excerpt {
    char text[256];
};
struct excerpt excerpt(struct span text);
