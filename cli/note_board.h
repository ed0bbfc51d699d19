/* Lets only the first note on each topic through, in this process and in those forked from it. */
#pragma once

/* Takes effect at once. null on failure. */
struct note_board *note_board_new();

/* Takes null too. */
void note_board_free(struct note_board *board);
