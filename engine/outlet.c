#include "engine/outlet.h"

#include "engine/base/error.h"
#include "engine/base/stats.h"

/* A piece whose turn has come is written in stretches this large, while they are still in cache. */
#define DUE_STRETCH (256 * KIB)

/* Only a piece's last stretch is compressed while others go on, so most pieces should be just one.
 */
#define DUE_SLOW_STRETCH (16 * MIB)

static bool write_in_turn(struct outlet *outlet, bool ends_piece)
{
    struct sink *sink = outlet->sink;
    struct span stretch = buffer_span(&outlet->pending);
    if (stretch.size && ends_piece && sink->write_and_pass)
        return sink->write_and_pass(sink, stretch, outlet->turns);
    if (stretch.size && !sink->write(sink, stretch))
        return false;
    if (ends_piece)
        turns_pass(outlet->turns);
    return true;
}

static bool drain(struct outlet *outlet, uint64_t piece, bool ends_piece)
{
    struct buffer *pending = &outlet->pending;
    bool written =
        turns_wait(outlet->turns, piece) && !failed_here() && write_in_turn(outlet, ends_piece);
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
    size_t due_stretch = outlet->sink->write_and_pass ? DUE_SLOW_STRETCH : DUE_STRETCH;
    if (held >= outlet->capacity || (held >= due_stretch && turns_is_due(outlet->turns, piece)))
        return drain(outlet, piece, false);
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
    return drain(outlet, piece, true);
}

void outlet_release(struct outlet *outlet)
{
    buffer_release(&outlet->pending);
}
