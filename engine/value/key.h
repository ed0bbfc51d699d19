/* Sort keys: bytes whose memcmp() order is the order of the values they stand for.
 *
 * No key is a prefix of another, so keys can be concatenated, and what follows a key in memory
 * never decides the order of two different ones. They are stored in .gxp files and hashed to choose
 * a partition: the bytes must never change. */
#pragma once

#include "engine/base/cpu.h"
#include "engine/value/value.h"

enum key_style {
    KEY_NATURAL = 0,    /* plain numbers by value, then text by bytes, then missing */
    KEY_BYTES = 1,      /* missing, then everything by bytes */
    KEY_DESCENDING = 2, /* the reverse of natural, but missing stays last */
    KEY_BY_VALUE = 4,   /* numbers lose their trailing zeros first */
    KEY_NORMALIZE = 8,  /* text is put in NFC first */
    KEY_DENSE = 16,     /* with KEY_BY_VALUE: sorts quicker, but cannot be decoded */
};

enum {
    KEY_POSITION_SIZE = 12,
    KEY_FRAMED_TEXT = 16,
};

/* Appends the key of the value's text. KIND_ALL sorts after everything. `style` is a sum of enum
 * key_style; `scratch` takes temporary text. */
void key_encode(struct value value, unsigned style, struct buffer *out, struct arena *scratch);

/* Most keys are just a short text between two bytes. This gives each such cell those two, the first
 * one lowest, and any other zero. `kinds` is as in a vector. */
KERNEL_DECLARE(void, key_find_frames,
               (const struct value *cells, size_t count, unsigned kinds, unsigned style,
                uint64_t *frames));

/* Appends the key of a cell with its frame; false if it has none, or the buffer must grow. */
static inline bool key_append_framed(const struct value *cell, uint64_t frame, struct buffer *out)
{
    if (UNLIKELY(!frame || !buffer_has_room(out, KEY_FRAMED_TEXT + 2)))
        return false;
    size_t length = cell->length;
    const char *text = cell->text;
    char *to = out->data + out->size;
    out->size += length + 2;
    to[0] = (char)frame;
    memcpy(to + 1, text, KEY_FRAMED_TEXT);
    to[length + 1] = (char)(frame >> 8);
    return true;
}

/* Reads one key back as text, missing or KIND_ALL. The text may borrow the reader's bytes,
 * which are followed by READ_SLACK. */
struct value key_decode(struct reader *in, unsigned style, struct arena *arena);

/* The same for one key, not a descending one, from each reader. Returns the cells' KIND_BITs. */
unsigned key_decode_column(struct reader *keys, size_t count, struct value *cells,
                           struct arena *arena);

/* Passes over one key. */
void key_skip(struct reader *in, unsigned style);

/* Positions as keys of KEY_POSITION_SIZE bytes. */
static inline void key_store_position(char *to, struct position position)
{
    store32(to, __builtin_bswap32((uint32_t)position.input));
    store64(to + sizeof(uint32_t), __builtin_bswap64(position.offset));
}

static inline void key_append_position(struct buffer *out, struct position position)
{
    char *to = buffer_reserve(out, KEY_POSITION_SIZE);
    if (!to)
        return;
    key_store_position(to, position);
    out->size += KEY_POSITION_SIZE;
}

static inline struct position key_load_position(const char *from)
{
    return (struct position){__builtin_bswap32(load32(from)),
                             __builtin_bswap64(load64(from + sizeof(uint32_t)))};
}
