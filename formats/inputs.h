/* All the inputs of a job, read as if concatenated. Only a few are open at a time.
 *
 * Call order: open, plan the query from the header, bind, then a cursor for each thread. */
#pragma once

#include "formats/source.h"

/* Opens inputs up to the first that has a header. Borrows its arguments; no path means standard
 * input. null on failure, as when all input is empty. */
struct inputs *inputs_open(struct names paths, const struct source_request *request);
void inputs_free(struct inputs *inputs);

/* That first source, and its header, until the first cursor is made. */
struct source *inputs_first(const struct inputs *inputs);

enum reading_order {
    READ_ANY_ORDER, /* threads spread over several inputs where that is faster */
    READ_IN_ORDER,  /* pieces are numbered across the inputs, for outlet.h */
};

/* Each input's own header is matched with the demanded columns when it is opened. */
bool inputs_bind(struct inputs *inputs, const struct demand *demand, enum reading_order order);

/* How many threads the inputs can keep busy: one for a small file. */
size_t inputs_useful_threads(const struct inputs *inputs, size_t allowed);

/* Further memory that reading takes on `threads` threads, decompressors included. */
size_t inputs_footprint(const struct inputs *inputs, size_t threads);

/* From any thread; free it before the inputs. Its positions only rise. A thread that stops before
 * the end must free its cursor at once, which also ends the reading of later inputs. */
struct cursor *inputs_cursor(struct inputs *inputs);

/* Instead of inputs_cursor(), on one thread: a cursor over just one input, which it opens now and
 * closes at its end. Ask for each input once, in order. null on failure. */
struct cursor *inputs_cursor_of(struct inputs *inputs, size_t index);
size_t inputs_footprint_of_one(const struct inputs *inputs);

bool inputs_have_pipes(const struct inputs *inputs);

/* Whether all that has been read so far can be read again, which a pipe cannot. */
bool inputs_can_reopen(const struct inputs *inputs);

/* After the last cursor is freed: whether no input had this one of the demanded columns. */
bool inputs_lack(const struct inputs *inputs, size_t column);
