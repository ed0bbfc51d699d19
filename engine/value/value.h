/* One cell, in 16 bytes. A value borrows what it points to: from a cursor until its next batch, or
 * from the arena that it was made in. Zero bytes are the missing value. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/reader.h"

enum kind {
    KIND_MISSING,
    KIND_TEXT,   /* `length` bytes at `text`, never empty, followed by READ_SLACK readable bytes */
    KIND_NUMBER, /* units / 10^scale, with scale >= 0 */
    KIND_BIG,    /* the same, where the units do not fit in 64 bits; see decimal.h */
    KIND_BOOL,   /* units is 0 or 1 */
    KIND_TIME,   /* units is seconds since 1970 on the wall clock; see datetime.h */
    KIND_LIST,   /* `length` bytes at `text`: a separator and the items, each by value_encode() */
    KIND_ALL,    /* the key of a --rollup subtotal; prints as (all) */
    KIND_ERROR,  /* could not be computed. It spreads through operators like missing does, and
                    only counts if it reaches a result, so an untaken branch cannot fail a row */
};

#define KIND_BIT(kind) (1u << (kind))

/* How the digits in a text cell are to be read; the cursor knows this for its file and column. */
enum notation {
    NOTATION_UNSHOWN,           /* a point, but 1,234 is ambiguous */
    NOTATION_UNSHOWN_SEMICOLON, /* a point, but 1,234 and 1.234 are ambiguous */
    NOTATION_POINT,
    NOTATION_COMMA,
};

enum value_flag {
    VALUE_NOTATION = 3, /* text: the bits that hold its enum notation */
    VALUE_FLOAT = 4,    /* number: the shortest decimal of a binary float, or computed from one. It
                           prints without trailing zeros, and its sums are rounded */
    VALUE_INSTANT = 8,  /* time: in UTC, and yet to be moved to --tz */
};

struct value_error {
    const char *problem; /* follows the quoted cell: "is not a number" */
    const char *remedy;  /* the option or function that mends it, or null */
    struct span cell;
    const char *column; /* filled in by the evaluator; null until then */
};

struct value {
    union {
        int64_t units;
        const char *text;
        const struct big *big;
        struct value_error *error;
    };
    union {
        struct {
            uint32_t length; /* for a time, its nanoseconds; zero for a number */
            uint16_t scale;  /* for a time, its enum time_unit */
            uint8_t kind;
            uint8_t flags;
        };
        uint32_t shape_halves[2];
        uint64_t shape; /* the four at once: one store in a hot loop */
    };
};

static inline uint64_t value_shape(enum kind kind, uint32_t length, unsigned scale, unsigned flags)
{
    return length | (uint64_t)scale << 32 | (uint64_t)kind << 48 | (uint64_t)flags << 56;
}

static inline struct value value_missing()
{
    return (struct value){};
}

/* Empty text is missing. */
static inline struct value value_text(const char *text, size_t length)
{
    uint64_t shape = value_shape(length ? KIND_TEXT : KIND_MISSING, (uint32_t)length, 0, 0);
    return (struct value){.text = text, .shape = shape};
}

static inline struct value value_number(int64_t units, unsigned scale)
{
    return (struct value){.units = units, .shape = value_shape(KIND_NUMBER, 0, scale, 0)};
}

static inline struct value value_bool(bool truth)
{
    return (struct value){.units = truth, .shape = value_shape(KIND_BOOL, 0, 0, 0)};
}

/* Whole words only. Given a plain copy, GCC splits the value into fields and stores them back one
 * by one, and the next load of a whole word stalls on those stores. */
ALWAYS_INLINE struct value copy_by_words(const struct value *value)
{
    return (struct value){.units = value->units, .shape = value->shape};
}

static inline bool value_is_number(struct value value)
{
    return value.kind == KIND_NUMBER || value.kind == KIND_BIG;
}

/* Whether a text's file has, or may have, points between groups of digits. */
static inline bool value_point_may_group(struct value text)
{
    enum notation notation = text.flags & VALUE_NOTATION;
    return notation == NOTATION_COMMA || notation == NOTATION_UNSHOWN_SEMICOLON;
}

/* The bytes of a text or a list. */
static inline struct span value_span(struct value value)
{
    return (struct span){value.text, value.length};
}

/* Functions that take an arena return the missing value if it fails; see error.h. */

/* `problem` and `remedy` must outlive the value; `cause` is the cell to show. */
struct value value_error(struct value cause, const char *problem, const char *remedy,
                         struct arena *arena);

/* Appends "'12x' in column v is not a number; remedy", NUL-terminated. */
void value_error_describe(const struct value_error *error, struct buffer *out);

/* The same value, owning nothing outside `arena`. */
struct value value_copy(struct value value, struct arena *arena);

/* Appends the text that a result shows for it; nothing for missing. */
void value_format(struct value value, struct buffer *out);

/* That text as a value. Text, missing and errors come back as they are. */
struct value value_to_text(struct value value, struct arena *arena);

/* An encoded value starts with a byte that has its kind below these bits, and its flags above. */
#define VALUE_FLAGS_SHIFT 4

/* A self-delimiting form that is the same on every machine. Decoded text borrows the reader's
 * bytes, which are followed by READ_SLACK. Errors can be encoded too. */
void value_encode(struct value value, struct buffer *out);
struct value value_decode(struct reader *in, struct arena *arena);

/* The same for one value from each reader. Returns the cells' KIND_BITs. */
unsigned value_decode_column(struct reader *rows, size_t count, struct value *cells,
                             struct arena *arena);

/* The loop of such a function. Each has its own copy, with `read` inlined. */
ALWAYS_INLINE unsigned value_read_column(struct reader *rows, size_t count, struct value *cells,
                                         struct arena *arena,
                                         struct value (*read)(struct reader *, struct arena *))
{
    unsigned kinds = 0;
    for (size_t row = 0; row < count; row++) {
        struct value cell = read(&rows[row], arena);
        cells[row] = copy_by_words(&cell);
        kinds |= KIND_BIT(cell.kind);
    }
    return kinds;
}
