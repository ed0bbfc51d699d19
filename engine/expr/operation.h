/* Operators and functions, as descriptors.
 *
 * To add a function, write what it does to one row, derive its loop with BATCH_OF(), and give it a
 * row in the table at the end of its file. Its arguments arrive converted as `takes` says. */
#pragma once

#include "engine/batch.h"
#include "engine/value/datetime.h"

#define MOST_OPERANDS 3

enum conversion {
    AS_IS,
    AS_NUMBER,
    AS_TIME,
    AS_TRUTH,
    AS_ORDERED,   /* as min and max see it */
    AS_NORMAL,    /* any value, text in NFC */
    AS_FORMATTED, /* text, as typed */
    AS_TEXT,      /* text in NFC */
};

/* What the query says a value is used as. It only chooses how to compare: a key comes back from the
 * merge as text whatever its type, so operands are always converted. */
enum type {
    TYPE_CELL, /* the query does not say */
    TYPE_NULL,
    TYPE_NUMBER,
    TYPE_TEXT,
    TYPE_TIME,
    TYPE_PERIOD, /* a week, month, quarter or year */
    TYPE_TRUTH,
};

struct settings {
    struct calendar *calendar;
    bool raw;
};

struct graph;
struct node;

/* One operation on one batch. */
struct work {
    const struct node *node;
    size_t count;
    const struct vector *in[MOST_OPERANDS]; /* flat */
    struct vector *out;                     /* fill its cells and kinds, or copy an input over it */
    const struct settings *settings;
    struct arena *arena;    /* for the results */
    struct buffer *scratch; /* to use within one row */
    void *local;            /* for a loop to hand something to its rows */
};

struct operation {
    const char *name;
    const char *usage; /* "round(x [, n])" */
    void (*run)(const struct work *work);
    size_t arity;
    enum conversion takes[MOST_OPERANDS];
    enum type gives;
    unsigned detail;      /* for operations that share a `run` */
    bool is_chain;        /* takes any number of arguments, two at a time */
    bool is_lazy;         /* an error in an operand after the first may not count */
    const char *fallback; /* stands in for the last argument, if that may be left out */

    /* Optional: a value that is good for any operand. The constants of a call are tried with it. */
    const char *stand_in;

    /* Optional: checks a new node and sets its `data` or `type`. */
    bool (*prepare)(struct graph *graph, struct node *node);

    /* Optional: makes a call's node in some other way than applying this operation. */
    struct node *(*build)(struct graph *graph, const struct operation *operation,
                          struct node *const *operands);
};

typedef struct value row_function(const struct value *operands, const struct work *work);

/* Calls `row` for each row, whatever its operands are. */
ALWAYS_INLINE void map_rows(const struct work *work, size_t arity, row_function *row)
{
    const struct value *first = work->in[0]->cells;
    const struct value *second = work->in[arity > 1]->cells;
    const struct value *third = work->in[arity - 1]->cells;
    struct value *results = work->out->cells;
    unsigned kinds = 0;
    for (size_t i = 0, count = work->count; i < count; i++) {
        struct value operands[MOST_OPERANDS] = {copy_by_words(&first[i]), copy_by_words(&second[i]),
                                                copy_by_words(&third[i])};
        struct value result = row(operands, work);
        results[i] = copy_by_words(&result);
        kinds |= KIND_BIT(result.kind);
    }
    work->out->kinds = kinds;
}

/* Spreads an error in any operand, and a missing value in the first `required`. */
ALWAYS_INLINE struct value apply_strictly(const struct value *operands, const struct work *work,
                                          size_t arity, size_t required, row_function *row)
{
    if (UNLIKELY(operands[0].kind == KIND_ERROR))
        return operands[0];
    if (UNLIKELY(arity > 1 && operands[1].kind == KIND_ERROR))
        return operands[1];
    if (UNLIKELY(arity > 2 && operands[2].kind == KIND_ERROR))
        return operands[2];
    if (UNLIKELY((required > 0 && !operands[0].kind) || (required > 1 && !operands[1].kind) ||
                 (required > 2 && !operands[2].kind)))
        return value_missing();
    return row(operands, work);
}

/* Defines NAME_batch() from the row function NAME(), which sees every row. */
#define LAZY_BATCH_OF(name, arity)                    \
    static void name##_batch(const struct work *work) \
    {                                                 \
        map_rows(work, arity, name);                  \
    }

/* The same, but NAME() sees no error, and no missing value among its first `required` operands. */
#define BATCH_OF(name, arity, required)                                      \
    ALWAYS_INLINE struct value name##_strictly(const struct value *operands, \
                                               const struct work *work)      \
    {                                                                        \
        return apply_strictly(operands, work, arity, required, name);        \
    }                                                                        \
    static void name##_batch(const struct work *work)                        \
    {                                                                        \
        map_rows(work, arity, name##_strictly);                              \
    }

static inline bool value_is_true(struct value value)
{
    return (value.kind == KIND_BOOL) & (value.units != 0);
}

static inline struct value truth_or_missing(bool truth, bool is_known)
{
    return (struct value){.units = truth, .shape = value_bool(true).shape * is_known};
}

bool operand_to_integer_slowly(struct value number, int64_t *integer, struct arena *arena);

/* False unless the number is whole. One beyond 32 bits is clamped to them. */
static inline bool operand_to_integer(struct value number, int64_t *integer, struct arena *arena)
{
    *integer = number.units;
    return (number.shape == value_number(0, 0).shape && number.units == (int32_t)number.units) ||
           operand_to_integer_slowly(number, integer, arena);
}

struct value operand_not_whole(struct value number, struct arena *arena);

/* Fails if a text of this size is too long for a cell. */
bool text_size_is_allowed(size_t size);

/* A copy of the scratch buffer as text, if its size is allowed. */
struct value work_scratch_text(const struct work *work);

/* The tables of functions, each ending with a row that has no name. */
extern const struct operation logic_functions[], number_functions[], power_functions[],
    order_functions[], string_functions[], regex_functions[], time_functions[];

/* By name, ignoring case, or null. */
const struct operation *function_find(struct span name);

/* Appends a `const char *` for each function's name. */
void function_names(struct buffer *out);

/* Leaves, whose vectors come from outside. A node's `detail` tells which one it is. */
extern const struct operation operation_constant, operation_column, operation_filename,
    operation_call, operation_variable;

extern const struct operation operation_to_number, operation_to_time, operation_to_truth,
    operation_to_ordered, operation_to_sortable, operation_normalize, operation_format;
extern const struct operation operation_and, operation_or, operation_not, operation_if,
    operation_coalesce, operation_is_null, operation_is_empty;
extern const struct operation operation_add, operation_subtract, operation_multiply,
    operation_divide, operation_remainder, operation_negate, operation_concatenate, operation_like;
