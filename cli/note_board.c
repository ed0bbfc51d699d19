#include "cli/note_board.h"

#include <stdatomic.h>
#include <xxhash.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"

/* Once there are more topics than this, the further ones may repeat. */
#define TOPICS 1024

struct note_board {
    struct note_filter filter;
    _Atomic uint64_t hashes[TOPICS]; /* zero where free */
};

static bool admit_first(struct note_filter *filter, const char *topic, const char *)
{
    struct note_board *board = CONTAINER_OF(filter, struct note_board, filter);
    uint64_t hash = XXH3_64bits(topic, strlen(topic)) | 1;
    for (size_t i = 0; i < TOPICS; i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&board->hashes[i], &found, hash) || found == hash)
            return !found;
    }
    return true;
}

struct note_board *note_board_new()
{
    struct note_board *board = memory_shared(sizeof *board);
    if (!board)
        return nullptr;
    board->filter.admits = admit_first;
    note_set_filter(&board->filter);
    return board;
}

void note_board_free(struct note_board *board)
{
    note_set_filter(nullptr);
    memory_free_shared(board, sizeof *board);
}
