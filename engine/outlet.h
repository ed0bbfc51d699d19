/* Brings rows from several threads to one sink in order. The rows come in numbered pieces, 0, 1,
 * 2, ... without gaps; each thread has an outlet and handles its pieces in rising order. */
#pragma once

#include "engine/base/threads.h"
#include "engine/sink.h"

/* Zero the rest. The outlets of one sink share `turns`. */
struct outlet {
    struct sink *sink;
    struct turns *turns;
    size_t capacity; /* bytes to hold before waiting for the piece's turn */
    struct buffer pending;
};

/* Both are false after a failure, or once an earlier piece was abandoned. A thread that fails in
 * any other way while it holds a piece must call turns_abandon(). */
bool outlet_add(struct outlet *outlet, uint64_t piece, const struct rows *rows);
bool outlet_end_piece(struct outlet *outlet, uint64_t piece);

/* For a caller that appends to `pending` itself: writes that out if it is time to. */
bool outlet_appended(struct outlet *outlet, uint64_t piece);

void outlet_release(struct outlet *outlet);
