/* Turns chunks of bytes, which any number of threads hold, into pieces of whole records.
 *
 * Each thread surveys its chunk, then takes a short turn: it puts what the last chunk left over in
 * front of its own, and leaves over its unfinished record, along with any lines that would be the
 * footer if the file ended there. So every piece starts at a true record, on a known line. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/threads.h"
#include "formats/csv/layout.h"
#include "formats/csv/scan.h"

struct csv_chain {
    const struct csv_layout *layout;
    uint64_t input;
    size_t chunk_size;
    bool ends_file; /* the last chunk is not just the end of a range */

    struct turns turns;
    uint64_t first_offset;
    atomic_size_t lent; /* bytes of oversized pieces that are still in use */

    /* Only for the thread whose turn it is. */
    struct buffer carry;
    struct source_cut start; /* of the carry */
    uint64_t lines;          /* before its end */
    size_t stuck;            /* its size when it was last searched for a record's end */
    uint64_t pieces;
};

/* A zeroed piece is ready. */
struct csv_piece {
    struct span text; /* ends with a line end, unless it is empty */
    struct census census;
    struct source_cut start;
    uint64_t index;
    struct span total; /* a totals row that ends the file, just after `text` */

    char *space;
    char *room;              /* for a chunk, within the space */
    struct buffer oversized; /* holds the text instead, after a long record */
};

/* The caller has set the fields above `turns`, and zeroed the rest. */
void csv_chain_init(struct csv_chain *chain, struct source_cut start);
void csv_chain_release(struct csv_chain *chain);

/* Ends the life of the piece's text, and gives room for the next chunk. null on failure. */
char *csv_piece_room(struct csv_chain *chain, struct csv_piece *piece);
void csv_piece_release(struct csv_chain *chain, struct csv_piece *piece);

/* Makes a piece of the chunk in that room. False on failure, here or in an earlier chunk. */
bool csv_chain_link(struct csv_chain *chain, struct csv_piece *piece, const struct chunk *chunk);
