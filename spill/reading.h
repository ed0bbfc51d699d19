/* What every job over the input shares: its resources, and a scan on each thread. */
#pragma once

#include "spill/notation_watch.h"

struct spill_options {
    size_t threads;
    size_t memory;        /* for tables, runs and merging on all threads together */
    uint64_t buffer_rows; /* also spill at this many groups; zero for never */
    const char *temp_directory;
    struct run_witness *witness;            /* for --keep-runs; may be null */
    const struct notation_watch *notations; /* sees the rows that are copied; may be null */
};

/* Makes the cursor of one thread. */
struct cursor_maker {
    struct cursor *(*make)(void *context);
    void *context;
};

struct reading {
    const struct plan *plan;
    struct cursor_maker cursors;
    struct row_judge *judge;

    /* Gets each batch until it returns false, and then null, however the thread's reading ended. */
    bool (*take)(void *context, size_t thread, const struct scanned *scanned);
    void *context;
};

bool reading_run(struct reading *reading, size_t threads);

/* Flattens the vectors of the plan's keys. */
void scanned_flatten_keys(const struct plan *plan, const struct scanned *scanned);

/* Appends a row's keys, which must be flat, by key_encode(). */
void scanned_encode_keys(const struct plan *plan, const struct scanned *scanned, size_t row,
                         struct buffer *out, struct arena *scratch);

/* Appends a row's position as a key. */
void scanned_encode_position(const struct scanned *scanned, size_t row, struct buffer *out);

/* Appends a row's selected cells by value_encode(). */
void scanned_encode_cells(const struct plan *plan, const struct scanned *scanned, size_t row,
                          struct buffer *out);
