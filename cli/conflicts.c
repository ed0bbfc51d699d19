#include "cli/conflicts.h"

#include "engine/base/error.h"
#include "formats/output/target.h"

typedef uint128 option_set __attribute__((aligned(8)));
static_assert(OPTION_COUNT <= 128, "a set of options is one integer");
#define ONE(name) ((uint128)1 << OPTION_##name)

static const struct exclusion {
    enum option_id option;
    option_set others;
} exclusions[] = {
    {OPTION_TOP, ONE(BOTTOM) | ONE(AGG) | ONE(DISTINCT) | ONE(ROLLUP) | ONE(PIVOT)},
    {OPTION_BOTTOM, ONE(AGG) | ONE(DISTINCT) | ONE(ROLLUP) | ONE(PIVOT)},
    {OPTION_DISTINCT, ONE(AGG) | ONE(PIVOT)},
    {OPTION_RECORD,
     ONE(DELIMITER) | ONE(QUOTE) | ONE(NAMES) | ONE(COMMENT) | ONE(ENCODING) | ONE(SKIP_LAST)},
    {OPTION_SORTED, ONE(PIVOT) | ONE(PARTIAL) | ONE(KEEP_RUNS) | ONE(WORKERS) | ONE(ENGINE)},
    {OPTION_ENGINE, ONE(REJECTS) | ONE(KEEP_RUNS)},
    {OPTION_PARTIAL,
     ONE(HAVING) | ONE(SORT) | ONE(LIMIT) | ONE(TO) | ONE(CHART) | ONE(NO_OUTPUT_HEADER)},
};

static const struct need {
    enum option_id option;
    unsigned commands; /* where the rule holds; zero for everywhere */
    option_set one_of;
    const char *wording;
} needs[] = {
    {OPTION_TOP, 0, ONE(BY), "--by"},
    {OPTION_BOTTOM, 0, ONE(BY), "--by"},
    {OPTION_BY, 0, ONE(TOP) | ONE(BOTTOM), "--top or --bottom"},
    {OPTION_SELECT, COMMAND_GROUP, ONE(TOP) | ONE(BOTTOM), "--top, --bottom or 'groupx cat'"},
    {OPTION_ROLLUP, 0, ONE(GROUP), "--group"},
    {OPTION_PIVOT, 0, ONE(GROUP), "--group"},
    {OPTION_GROUP, COMMAND_CAT, ONE(SORTED), "--sorted in 'groupx cat'"},
    {OPTION_SORTED, COMMAND_CAT, ONE(GROUP), "--group"},
    {OPTION_BIG_ENDIAN, 0, ONE(RECORD), "--record"},
    {OPTION_PARTS, 0, ONE(PARTIAL) | ONE(ENGINE), "--partial or --engine slurm"},
    {OPTION_ENGINE_ARGS, 0, ONE(ENGINE), "--engine"},
    {OPTION_HOSTS, 0, ONE(ENGINE), "--engine parallel"},
};

/* The first option of the set that was given, or OPTION_COUNT. */
static enum option_id first_given(const struct options *options, option_set set)
{
    enum option_id option = 0;
    while (option < OPTION_COUNT && !(options->given[option] && (set >> option & 1)))
        option++;
    return option;
}

static bool check_exclusions(const struct options *options)
{
    for (const struct exclusion *rule = exclusions; rule < exclusions + COUNT_OF(exclusions);
         rule++) {
        enum option_id other = first_given(options, rule->others);
        if (options->given[rule->option] && other != OPTION_COUNT)
            return fail(STATUS_USAGE, "--%s cannot be used with --%s", option_table[other].name,
                        option_table[rule->option].name);
    }
    return true;
}

static bool check_needs(const struct options *options)
{
    for (const struct need *rule = needs; rule < needs + COUNT_OF(needs); rule++) {
        bool applies = !rule->commands || (rule->commands & options->arguments->command->bit);
        if (applies && options->given[rule->option] &&
            first_given(options, rule->one_of) == OPTION_COUNT)
            return fail(STATUS_USAGE, "--%s needs %s", option_table[rule->option].name,
                        rule->wording);
    }
    enum option_id option = first_given(options, ONE(REJECTS) | ONE(MAX_ERRORS));
    if (option != OPTION_COUNT && !options->skips_bad_rows)
        return fail(STATUS_USAGE, "--%s needs --on-error skip", option_table[option].name);
    return true;
}

static bool check_rejects(const struct options *options)
{
    const char *rejects = options->given[OPTION_REJECTS];
    if (!rejects)
        return true;
    if (target_paths_clash(rejects, options->given[OPTION_OUTPUT]))
        return fail(STATUS_USAGE, "--rejects %s is also the output", rejects);
    for (size_t i = 0; i < size_max(options->paths.count, 1); i++) {
        const char *path = options->paths.count ? options->paths.items[i] : "-";
        if (target_paths_clash(rejects, strcmp(path, "-") ? path : "/dev/stdin"))
            return fail(STATUS_USAGE, "--rejects %s is also an input", rejects);
    }
    return true;
}

bool conflicts_check(const struct options *options)
{
    return check_exclusions(options) && check_needs(options) && check_rejects(options);
}
