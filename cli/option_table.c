#include "cli/option_table.h"

enum {
    GROUPING = COMMAND_GROUP | COMMAND_MERGE,
    QUERYING = COMMAND_GROUP | COMMAND_PARTITION | COMMAND_CAT,
    READING = QUERYING | COMMAND_DESCRIBE,
    WRITING = QUERYING | COMMAND_MERGE,
    PRINTING = GROUPING | COMMAND_CAT,
    ALL = READING | WRITING,
};

const struct option_row option_table[OPTION_COUNT] = {
    [OPTION_GROUP] = {"group", "EXPRS", "the keys", QUERYING, TRAIT_REPEATS | TRAIT_COMMON, 'g'},
    [OPTION_AGG] = {"agg", "EXPRS", "the aggregates (default: count())", COMMAND_GROUP,
                    TRAIT_REPEATS | TRAIT_COMMON, 'a'},
    [OPTION_WHERE] = {"where", "COND", "keep only these rows", QUERYING,
                      TRAIT_REPEATS | TRAIT_COMMON, 'w'},
    [OPTION_HAVING] = {"having", "COND", "keep only these groups", GROUPING, TRAIT_COMMON, 0},
    [OPTION_SORT] = {"sort", "COLUMNS", "order the result, as in 'total desc, name'", GROUPING,
                     TRAIT_COMMON, 0},
    [OPTION_LIMIT] = {"limit", "N", "write at most N rows", PRINTING, TRAIT_COMMON, 0},
    [OPTION_TOP] = {"top", "N", "each group's N rows with the highest --by", COMMAND_GROUP, 0, 0},
    [OPTION_BOTTOM] = {"bottom", "N", "each group's N rows with the lowest --by", COMMAND_GROUP, 0,
                       0},
    [OPTION_BY] = {"by", "EXPR", "what --top and --bottom rank rows by", COMMAND_GROUP, 0, 0},
    [OPTION_SELECT] = {"select", "EXPRS", "the columns to write for each row", QUERYING, 0, 0},
    [OPTION_DISTINCT] = {"distinct", nullptr, "only the distinct keys, or rows without -g",
                         COMMAND_GROUP, 0, 0},
    [OPTION_ROLLUP] = {"rollup", nullptr, "add subtotals and a total", COMMAND_GROUP, 0, 0},
    [OPTION_PIVOT] = {"pivot", "KEY", "spread one of the keys into columns", COMMAND_GROUP, 0, 0},
    [OPTION_PARAM] = {"param", "NAME=VALUE", "the value of :NAME in the query", WRITING,
                      TRAIT_REPEATS, 0},
    [OPTION_ORDER] = {"order", "natural|bytes", "how keys are ordered (default: natural)", QUERYING,
                      TRAIT_CHOICE, 0},
    [OPTION_SORTED] = {"sorted", nullptr, "each input is in key order, so stream them",
                       COMMAND_GROUP | COMMAND_CAT, 0, 0},
    [OPTION_QUERY_FILE] = {"query-file", "FILE", "read long options from FILE, one a line", ALL,
                           TRAIT_REPEATS, 'f'},
    [OPTION_EXPLAIN] = {"explain", nullptr, "print the plan and stop", WRITING, 0, 0},

    [OPTION_DELIMITER] = {"delimiter", "CHAR", "the cell separator (default: detected)", READING, 0,
                          'd'},
    [OPTION_QUOTE] = {"quote", "CHAR", "the quote character, or none", READING, 0, 0},
    [OPTION_NO_HEADER] = {"no-header", nullptr, "there is no header; columns are c1, c2, ...",
                          READING, 0, 0},
    [OPTION_NAMES] = {"names", "LIST", "there is no header; columns have these names", READING, 0,
                      0},
    [OPTION_SKIP] = {"skip", "N", "pass over the first N lines of each file", READING, 0, 0},
    [OPTION_SKIP_LAST] = {"skip-last", "N", "pass over the last N lines of each file", READING, 0,
                          0},
    [OPTION_COMMENT] = {"comment", "PREFIX", "pass over lines that start with PREFIX", READING, 0,
                        0},
    [OPTION_RAW] = {"raw", nullptr, "neither trim cells nor normalise Unicode", READING, 0, 0},
    [OPTION_NULL] = {"null", "TEXT", "read cells with this text as missing", READING, TRAIT_REPEATS,
                     0},
    [OPTION_DECIMAL] = {"decimal", ".|,", "the decimal mark (default: detected)", READING,
                        TRAIT_CHOICE, 0},
    [OPTION_DATE_FORMAT] = {"date-format", "FORMAT", "how dates are written, as in %d/%m/%Y",
                            READING, 0, 0},
    [OPTION_TZ] = {"tz", "ZONE", "move times with an offset here (default: UTC)", READING, 0, 0},
    [OPTION_ENCODING] = {"encoding", "NAME", "the text encoding (default: UTF-8)", READING, 0, 0},
    [OPTION_RECORD] = {"record", "LAYOUT", "binary records, as in 'id:u32, price:f64'", READING, 0,
                       0},
    [OPTION_BIG_ENDIAN] = {"big-endian", nullptr, "the numbers of --record are big-endian", READING,
                           0, 0},
    [OPTION_FILES_FROM] = {"files-from", "FILE", "read the names of inputs from FILE", ALL, 0, 0},
    [OPTION_ALLOW_MISSING_COLUMNS] = {"allow-missing-columns", nullptr,
                                      "a column that an input lacks is missing there", QUERYING, 0,
                                      0},

    [OPTION_ON_ERROR] = {"on-error", "fail|skip", "what to do with a bad row (default: fail)",
                         QUERYING, TRAIT_CHOICE, 0},
    [OPTION_REJECTS] = {"rejects", "FILE", "write the skipped rows to FILE", QUERYING, 0, 0},
    [OPTION_MAX_ERRORS] = {"max-errors", "N", "fail if more than N rows are bad", QUERYING, 0, 0},
    [OPTION_FAIL_EMPTY] = {"fail-empty", nullptr, "fail if no row is left to work on", WRITING, 0,
                           0},

    [OPTION_OUTPUT] = {"output", "FILE", "write here; the ending chooses the format", WRITING,
                       TRAIT_COMMON, 'o'},
    [OPTION_TO] = {"to", "FORMAT", "csv tsv json jsonl markdown table parquet xlsx", WRITING,
                   TRAIT_COMMON, 0},
    [OPTION_NO_OUTPUT_HEADER] = {"no-output-header", nullptr, "write no line of column names",
                                 PRINTING, 0, 0},
    [OPTION_CHART] = {"chart", nullptr, "draw bars beside the table", PRINTING, 0, 0},

    [OPTION_MEMORY] = {"memory", "SIZE", "a hard limit, as in 256M, 2G or 25%", ALL,
                       TRAIT_LAST_WINS | TRAIT_COMMON, 'm'},
    [OPTION_THREADS] = {"threads", "N", "threads in all (default: the CPUs allowed)", ALL,
                        TRAIT_LAST_WINS, 'j'},
    [OPTION_TEMP_DIR] = {"temp-dir", "DIR", "where to spill (default: $TMPDIR or /var/tmp)", ALL,
                         TRAIT_LAST_WINS, 'T'},
    [OPTION_BUFFER_ROWS] = {"buffer-rows", "N", "also spill whenever a table holds N groups",
                            WRITING, TRAIT_LAST_WINS, 0},

    [OPTION_WORKERS] = {"workers", "N", "share the inputs among N processes", COMMAND_GROUP,
                        TRAIT_LAST_WINS, 'P'},
    [OPTION_ENGINE] = {"engine", "slurm|parallel", "run the workers on a cluster", COMMAND_GROUP,
                       TRAIT_CHOICE, 0},
    [OPTION_ENGINE_ARGS] = {"engine-args", "ARGS", "further arguments for the engine",
                            COMMAND_GROUP, 0, 0},
    [OPTION_HOSTS] = {"hosts", "LIST", "the hosts of --engine parallel", COMMAND_GROUP, 0, 0},
    [OPTION_PARTIAL] = {"partial", nullptr, "write states for groupx merge, not results", GROUPING,
                        0, 0},
    [OPTION_PARTS] = {"parts", "N", "split the states by key into N files", GROUPING, 0, 0},
    [OPTION_KEEP_RUNS] = {"keep-runs", "DIR", "also leave each spilled run in DIR", COMMAND_GROUP,
                          0, 0},
    [OPTION_PARTITIONS] = {"partitions", "N", "how many parts (default: one for each input)",
                           COMMAND_PARTITION, 0, 'n'},
    [OPTION_RANGES] = {"ranges", "KEYS", "cut at these keys, or auto, and not by hash",
                       COMMAND_PARTITION, 0, 0},

    [OPTION_QUIET] = {"quiet", nullptr, "no notes on standard error", ALL, 0, 'q'},
    [OPTION_PROGRESS] = {"progress", nullptr, "show progress on standard error at once", WRITING, 0,
                         0},
    [OPTION_STATS] = {"stats", "text|json", "report rows, spills, memory and time", WRITING,
                      TRAIT_CHOICE | TRAIT_OPTIONAL | TRAIT_LAST_WINS, 0},
    [OPTION_COMPLETION] = {"completion", "bash|zsh", "print the completion script for a shell",
                           COMMAND_GROUP, TRAIT_CHOICE, 0},
    [OPTION_HELP] = {"help", "all", "print help; with =all, on every option", ALL,
                     TRAIT_CHOICE | TRAIT_OPTIONAL | TRAIT_LAST_WINS, 'h'},
    [OPTION_VERSION] = {"version", nullptr, "print the version", ALL, 0, 0},
};

const char *option_heading(enum option_id option)
{
    static const char *const headings[OPTION_COUNT] = {
        [OPTION_GROUP] = "Query",       [OPTION_DELIMITER] = "Input",
        [OPTION_ON_ERROR] = "Bad rows", [OPTION_OUTPUT] = "Output",
        [OPTION_MEMORY] = "Resources",  [OPTION_WORKERS] = "Shards",
        [OPTION_QUIET] = "Information",
    };
    return headings[option];
}

enum option_id option_named(struct span name)
{
    enum option_id option = 0;
    while (option < OPTION_COUNT && !span_equal(name, span_of(option_table[option].name)))
        option++;
    return option;
}
