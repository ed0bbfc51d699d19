/* Aggregates, as descriptors.
 *
 * A state type says how rows are gathered; an aggregate says how a result is read from a state.
 * Calls that need the same state of the same input share it: sum(x) and avg(x), median(x) and
 * p95(x). A state's life is
 *
 *     update*  ->  encode  ->  (a run)  ->  absorb*  ->  take*  ->  finish
 *
 * A group may have any number of partial states, and they are absorbed in any order and grouping,
 * so a state that depends on input order must carry positions. Zero bytes are the empty state.
 * States are 8-byte aligned, may be moved by memcpy(), and own only arena memory. What encode()
 * and item_key() write is stored in .gxp files. */
#pragma once

#include "engine/aggregate/bag.h"
#include "engine/batch.h"

/* What an argument is turned into before update() sees it. Rows with errors are gone by then. */
enum argument {
    ARGUMENT_NONE,
    ARGUMENT_CELL,    /* any value, text in NFC */
    ARGUMENT_TYPED,   /* any value, text as typed */
    ARGUMENT_NUMBER,  /* a number or missing */
    ARGUMENT_ORDERED, /* by ordered_from_value() */
    ARGUMENT_TRUTH,   /* a boolean or missing */
};

struct state;
struct call;

/* One batch for one state: row i goes into the state at records[i] + state->offset. */
struct update {
    const struct state *state;
    size_t count;
    char *const *records;
    bool is_one_group; /* all the records are the same, so rows can be united in registers first */
    const struct vector *const *inputs; /* flat */
    struct position position;           /* of the batch; see update_position() */
    const uint16_t *rows;
    struct position stretch; /* equal for batches that follow each other without a gap */
    struct arena *arena;     /* lives as long as the states */
    struct arena *scratch;   /* lives as long as the batch */

    /* `cache_size` bytes, zeroed whenever the records move or go; null where each row has a record
     * of its own. */
    void *cache;
};

/* Where absorbed states keep their memory. */
struct absorption {
    struct arena *arena;
    uint64_t input_shift; /* to add to each position's input, when saved partials are merged */
};

struct state_type {
    const char *name; /* for --explain, and to tell saved states apart */
    size_t size;
    size_t cache_size;
    bool has_positions;
    bool has_bag; /* the state starts with a struct bag, which encode() and absorb() leave alone */

    void (*update)(const struct update *update);

    /* Optional: called once before the state is encoded and its bag unloaded. */
    void (*settle)(const struct state *state, void *data, struct arena *arena);

    /* Appends the state. absorb() merges that into `data`, copying what it keeps; it must survive
     * any bytes. Both are null if the bag is all there is. */
    void (*encode)(const struct state *state, const void *data, struct buffer *out);
    void (*absorb)(const struct state *state, void *data, struct reader *in,
                   const struct absorption *absorption);

    /* Appends the sort key of a bag's item; no key may be a prefix of another. null if items are
     * their own keys. */
    void (*item_key)(const struct state *state, struct span item, struct buffer *out,
                     struct arena *scratch);

    /* Where in an item's key its position stands, if it has one. A damaged key may be too
     * short to hold a position there. */
    size_t (*position_in_key)(const struct state *state, struct span key);
};

/* A state type as one query uses it. */
struct state {
    const struct state_type *type;
    size_t offset; /* in a group's record */
    size_t input_count;
    const size_t *inputs;            /* indexes into struct scanned's vectors */
    struct value parameter;          /* see `shapes_state` */
    const struct fold *fold;         /* for fold() only */
    const struct calendar *calendar; /* places times without an offset; null is UTC */
    bool is_computed; /* the first input is no bare column: its numbers count by value */
};

/* One group's state and one call's `work_size` bytes, which start as zeros. */
struct finishing {
    const struct call *call;
    void *data;
    void *work;
    struct arena *arena;    /* lives until the result is written */
    struct buffer *scratch; /* the thread's, to use within one function */

    /* If not zero, take_all() has the memory to copy its bag, and may use this many threads. */
    size_t copying_threads;
};

struct aggregate {
    const char *name;
    const char *usage; /* "quantile(x, q)" */
    const struct state_type *state;
    enum argument arguments[2];

    /* A constant after the arguments, such as q or n. check_parameter() returns null or what the
     * constant must be; it gets the missing value if none was given, and may replace it. */
    const char *(*check_parameter)(struct value *parameter);
    bool shapes_state; /* the state needs the parameter, so other parameters cannot share it */

    const struct aggregate *distinct; /* stands in where the call says `distinct` */
    size_t work_size;

    /* For a state with a bag: called for each different item key, in order, with how often it came.
     * All partial states have been absorbed by then. `key` lives only for the call. */
    void (*take)(const struct finishing *finishing, struct span key, uint64_t repeats);

    /* Optional: the same outcome as take(), from the whole bag, unsorted, where it never left
     * memory. May use TAKE_ALL_BYTES of scratch for each item, and rearrange the bag. */
    void (*take_all)(const struct finishing *finishing, struct bag *bag);

    /* An error value fails the job. */
    struct value (*finish)(const struct finishing *finishing);

    /* Instead of that, for a state without a bag: up to BATCH_ROWS groups, `stride` bytes apart. */
    void (*finish_many)(const struct finishing *first, size_t stride, size_t count,
                        struct vector *results);
};

#define TAKE_ALL_BYTES 48

/* No smaller bag is worth copying. */
#define LARGE_BAG_ITEMS (512 * KIB)

/* An aggregate as one query uses it. */
struct call {
    const struct aggregate *aggregate;
    const struct state *state;
    struct value parameter;
    bool has_parameter; /* tells a constant that is empty from none */
    const char *text;   /* as typed */
    size_t work_offset; /* in a group's record while it is finished */
};

/* By name, ignoring case, or null. p1 to p99 are quantile() and set `parameter`. count() without an
 * argument is aggregate_count_rows. */
const struct aggregate *aggregate_find(struct span name, struct value *parameter);

/* The table of all that have a name, ending with null. */
extern const struct aggregate *const aggregates[];

extern const struct aggregate aggregate_count_rows;

/* --top and --bottom. The state's inputs are --by (ARGUMENT_ORDERED) and then the selected cells
 * (ARGUMENT_TYPED); its parameter is N. take() is not used: the merge hands each item key, best
 * first, to best_row_cells(), and keeps the first N. */
extern const struct state_type state_top_rows;
extern const struct state_type state_bottom_rows;

/* The selected cells in an item key, each as value_encode() wrote it. */
struct span best_row_cells(const struct state *state, struct span key);

/* False for a row to pass over: its --by is a marker, and the group has numbers or dates. */
bool best_row_counts(const void *data, struct span key);

/* An error value if the group's --by cells cannot be ordered, else missing. */
struct value best_rows_verdict(const struct state *state, const void *data, struct arena *arena);

static inline struct position update_position(const struct update *update, size_t row)
{
    return (struct position){update->position.input, update->position.offset + update->rows[row]};
}

static inline void *update_state(const struct update *update, size_t row)
{
    return update->records[row] + update->state->offset;
}
