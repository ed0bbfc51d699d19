/* The best of a group's cells that are not numbers. Most groups have none, so a state holds only a
 * pointer, which starts as null. `direction` is 1 where the largest is best and -1 otherwise. */
#pragma once

#include "engine/aggregate/kept.h"
#include "engine/value/datetime.h"

struct words;

/* `rank` is rank_of(cell). Returns whether the cell is a marker. */
bool words_add(struct words **words, struct value cell, struct value rank, int direction,
               struct arena *arena);

/* Whether a glance shows that words_add() would change nothing, as for most cells. */
bool words_outrank(const struct words *words, const struct value *cell, int direction);

void words_encode(const struct words *words, struct buffer *out);

/* The cells borrow the reader's bytes. */
struct saved_words {
    bool has_dates;
    struct value word;
    struct value marker;
};

void words_decode_cells(struct reader *in, unsigned seen, struct saved_words *saved,
                        struct arena *arena);

/* False if the state had no words, as most have not. */
static inline bool words_decode(struct reader *in, struct saved_words *saved, struct arena *arena)
{
    unsigned seen = reader_byte(in);
    if (seen)
        words_decode_cells(in, seen, saved, arena);
    return seen;
}

void words_absorb(struct words **words, const struct saved_words *saved, int direction,
                  const struct calendar *calendar, struct arena *arena);

/* Markers are text among text, but stand for missing values among numbers or dates. */
bool words_markers_count(const struct words *words, bool has_numbers);

/* The best where the group has no numbers, or missing. */
struct value words_best(const struct words *words, int direction);

/* An error if numbers would have to be ordered against other text, else missing. */
struct value words_verdict(const struct words *words, bool has_numbers, struct arena *arena);
