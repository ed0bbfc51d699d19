/* What inputs.c, which sizes up the inputs, shares with inputs_cursor.c, which reads them. */
#pragma once

#include <pthread.h>

#include "formats/inputs.h"

/* Bytes that are worth another thread. Lower starts threads and buffers for too little work. */
#define BYTES_PER_THREAD (256 * KIB)

#define MOST_OPEN 256

enum stage {
    STAGE_WAITING,
    STAGE_OPENING,
    STAGE_OPEN,
    STAGE_DRAINED, /* its last readers are finishing their pieces */
    STAGE_DONE,
};

struct input {
    const char *path;
    uint64_t weight;      /* about how many bytes there are to parse */
    uint64_t weight_left; /* of this and all later inputs */
    bool is_plain;

    enum stage stage;
    struct source *source;
    size_t readers;
    uint64_t pieces;
    const char *empty_name; /* set if it turned out to be empty */
};

struct sought {
    bool is_lacking;     /* in every input so far */
    const char *nearest; /* in the first */
};

struct inputs {
    struct source_request request;
    struct source_request later_request;
    const struct demand *demand;
    enum reading_order order;
    size_t first; /* the one that gave the header */
    bool has_pipes;
    size_t stream_footprint; /* the largest */
    size_t reader_footprint; /* the largest */
    size_t held_at_start;    /* by the first stream, and so no longer available anyway */
    size_t most_open;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t cursors;
    size_t head;            /* all inputs before it are done */
    uint64_t head_piece;    /* how many pieces they had */
    size_t next;            /* to be opened */
    size_t end;             /* nothing from here on is wanted any more */
    size_t open[MOST_OPEN]; /* in rising order */
    size_t open_count;
    struct sought *sought; /* for each demanded column */
    struct arena arena;

    size_t count;
    struct input list[];
};

/* Once every input has been bound: fails if none had one of the demanded columns. */
bool inputs_check_found(const struct inputs *inputs);
