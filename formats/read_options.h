/* How the user wants the inputs read. Zeros are the defaults. */
#pragma once

#include "engine/batch.h"

enum quoting {
    QUOTING_DEFAULT,
    QUOTING_GIVEN, /* by `quote` */
    QUOTING_NONE,
};

struct read_options {
    struct names names;
    uint64_t skip;
    uint64_t skip_last;
    const char *comment;
    struct names nulls;
    const char *encoding;
    const char *zone; /* --tz, for timestamps that a format stores in UTC */
    const char *record;
    const char *temp_directory;
    enum quoting quoting;
    char delimiter;
    char quote;
    bool no_header;
    bool has_skip;
    bool has_skip_last;
    bool raw;
    char decimal;
    bool big_endian;
    bool allow_missing_columns;

    /* For a worker: only the inputs from `share_first` up to `share_past`, if that is not zero. */
    size_t share_first;
    size_t share_past;

    /* Only the rows of a plain file that start in these bytes, both ends from source.h's cut(). */
    bool has_range;
    uint64_t range_start;
    uint64_t range_end;
    uint64_t range_line; /* lines before range_start */
};
