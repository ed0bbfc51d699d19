/* A date or time held in one value, with enough about its spelling to write the cell again. Where a
 * group's cells are all spelt alike, as is usual, its earliest or latest needs no copy of any text.
 */
#pragma once

#include "engine/value/datetime.h"

/* A KIND_TIME, or missing if the cell is neither a time nor one in a common ISO spelling. */
struct value stamp_of(struct value cell);
void stamps_of(const struct value *cells, size_t count, struct value *stamps);

/* The cell that it was made from. Its text is put in `room`. */
#define STAMP_ROOM (TIME_TEXT_MAX + READ_SLACK)
struct value stamp_cell(struct value stamp, char room[STAMP_ROOM]);

/* Only such stamps can go to time_compare(). Of those, equal ones are of equal cells. */
static inline bool stamps_are_alike(struct value left, struct value right)
{
    return left.shape_halves[1] == right.shape_halves[1];
}

/* It is stored like a time, but as this kind, and with its spelling for a unit. */
#define STAMP_KIND 0x0f

static inline bool stamp_follows(const struct reader *in)
{
    return reader_left(in) && (*in->at & STAMP_KIND) == STAMP_KIND;
}

void stamp_encode(struct value stamp, struct buffer *out);
struct value stamp_decode(struct reader *in);
