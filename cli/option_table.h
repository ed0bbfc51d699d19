/* The one table of options. It drives parsing, query files, --help and shell completion. */
#pragma once

#include "engine/base/common.h"

enum command_bit {
    COMMAND_GROUP = 1,
    COMMAND_MERGE = 2,
    COMMAND_PARTITION = 4,
    COMMAND_CAT = 8,
    COMMAND_DESCRIBE = 16,
};

/* In the order of --help. */
enum option_id {
    OPTION_GROUP,
    OPTION_AGG,
    OPTION_WHERE,
    OPTION_HAVING,
    OPTION_SORT,
    OPTION_LIMIT,
    OPTION_TOP,
    OPTION_BOTTOM,
    OPTION_BY,
    OPTION_SELECT,
    OPTION_DISTINCT,
    OPTION_ROLLUP,
    OPTION_PIVOT,
    OPTION_PARAM,
    OPTION_ORDER,
    OPTION_SORTED,
    OPTION_QUERY_FILE,
    OPTION_EXPLAIN,

    OPTION_DELIMITER,
    OPTION_QUOTE,
    OPTION_NO_HEADER,
    OPTION_NAMES,
    OPTION_SKIP,
    OPTION_SKIP_LAST,
    OPTION_COMMENT,
    OPTION_RAW,
    OPTION_NULL,
    OPTION_DECIMAL,
    OPTION_DATE_FORMAT,
    OPTION_TZ,
    OPTION_ENCODING,
    OPTION_RECORD,
    OPTION_BIG_ENDIAN,
    OPTION_FILES_FROM,
    OPTION_ALLOW_MISSING_COLUMNS,

    OPTION_ON_ERROR,
    OPTION_REJECTS,
    OPTION_MAX_ERRORS,
    OPTION_FAIL_EMPTY,

    OPTION_OUTPUT,
    OPTION_TO,
    OPTION_NO_OUTPUT_HEADER,
    OPTION_CHART,

    OPTION_MEMORY,
    OPTION_THREADS,
    OPTION_TEMP_DIR,
    OPTION_BUFFER_ROWS,

    OPTION_WORKERS,
    OPTION_ENGINE,
    OPTION_ENGINE_ARGS,
    OPTION_HOSTS,
    OPTION_PARTIAL,
    OPTION_PARTS,
    OPTION_KEEP_RUNS,
    OPTION_PARTITIONS,
    OPTION_RANGES,

    OPTION_QUIET,
    OPTION_PROGRESS,
    OPTION_STATS,
    OPTION_COMPLETION,
    OPTION_HELP,
    OPTION_VERSION,

    OPTION_COUNT,
};

enum option_trait {
    TRAIT_REPEATS = 1,   /* every value counts */
    TRAIT_LAST_WINS = 2, /* it cannot change a result, so a later value may replace an earlier */
    TRAIT_OPTIONAL = 4,  /* its value may be left out */
    TRAIT_COMMON = 8,    /* shown by the short help */
    TRAIT_CHOICE = 16,   /* `value` lists what is allowed, joined by | */
};

struct option_row {
    const char *name;
    const char *value; /* how help calls it; null for a flag. FILE and DIR complete as paths */
    const char *help;
    unsigned commands; /* the command_bits that take it */
    unsigned traits;
    char letter;
};

extern const struct option_row option_table[OPTION_COUNT];

/* The heading that --help puts above this option, or null if it continues a section. */
const char *option_heading(enum option_id option);

/* OPTION_COUNT if no option has exactly this long name. */
enum option_id option_named(struct span name);
