#include "engine/outlet.h"

#include "engine/base/error.h"
#include "engine/base/stats.h"

/* A piece whose turn has come is written in stretches this large, while they are still in cache. */
#define DUE_STRETCH (256 * KIB)

static bool drain(struct outlet *outlet, uint64_t piece)
{
    struct sink *sink = outlet->sink;
    struct buffer *pending = &outlet->pending;
    bool sealed = !pending->size || !sink->seal || sink->seal(sink, pending);
    bool written = sealed && turns_wait(outlet->turns, piece) && !failed_here() &&
                   (!pending->size || sink->write(sink, buffer_span(pending)));
    pending->size = 0;
    /* A buffer that a huge row has blown up is not kept. */
    if (pending->capacity / 2 > size_max(outlet->capacity, MIB))
        buffer_release(pending);
    if (!written)
        turns_abandon(outlet->turns, piece);
    return written;
}

bool outlet_appended(struct outlet *outlet, uint64_t piece)
{
    size_t held = outlet->pending.size;
    if (held >= outlet->capacity || (held >= DUE_STRETCH && turns_is_due(outlet->turns, piece)))
        return drain(outlet, piece);
    return true;
}

bool outlet_add(struct outlet *outlet, uint64_t piece, const struct rows *rows)
{
    if (!rows->count)
        return true;
    outlet->sink->encode(outlet->sink, rows, &outlet->pending);
    stats_add(STAT_ROWS_WRITTEN, rows->count);
    return outlet_appended(outlet, piece);
}

bool outlet_end_piece(struct outlet *outlet, uint64_t piece)
{
    if (!drain(outlet, piece))
        return false;
    turns_pass(outlet->turns);
    return true;
}

void outlet_release(struct outlet *outlet)
{
    buffer_release(&outlet->pending);
}
