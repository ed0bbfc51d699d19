/* Rewriting the characters of a cell that a format cannot hold as they are. */
#pragma once

#include "engine/base/buffer.h"

/* One character of `text`. */
struct character {
    int32_t code; /* negative for a byte that is not valid UTF-8: minus that byte */
    size_t start;
    size_t size;
    struct span text;
};

/* Appends what stands for the character and returns true, or returns false to keep it. */
typedef bool escaper(const struct character *character, struct buffer *out);

/* Letters, digits and the space of ASCII are always kept, without asking `escape`. */
void escape_text(struct span text, escaper *escape, struct buffer *out);

/* Shows a byte that is not UTF-8 as \xe9, so that different texts stay different. */
bool escape_invalid(const struct character *character, struct buffer *out);

/* Also shows whatever a terminal would obey: \n, \x1b, \u202e. */
bool escape_for_terminal(const struct character *character, struct buffer *out);
