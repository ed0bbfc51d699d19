#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/conflicts.h"
#include "cli/machine.h"
#include "engine/base/error.h"

#define LEAST_MEMORY (16 * MIB)
#define MOST_MEMORY 0x1p60
#define DEFAULT_MEMORY_DIVISOR 4
#define DIGITS "0123456789"

enum {
    MOST_THREADS = 1024,
    MOST_PARTS = 100000, /* their names have five digits */
};

static bool refuse_value(const struct options *options, enum option_id option, const char *wanted)
{
    return fail(STATUS_USAGE, "--%s takes %s, not '%s'", option_table[option].name, wanted,
                excerpt(span_of(options->given[option])).text);
}

/* Leaves `count` as it is if the option was not given. */
static bool read_count(const struct options *options, enum option_id option, uint64_t least,
                       uint64_t *count)
{
    const char *text = options->given[option];
    if (!text)
        return true;
    errno = 0;
    *count = strtoull(text, nullptr, 10);
    if (!*text || text[strspn(text, DIGITS)] || errno || *count < least)
        return refuse_value(options, option, least ? "a whole number from 1 up" : "a whole number");
    return true;
}

static bool read_part_count(const struct options *options, enum option_id option, uint64_t *count)
{
    return read_count(options, option, 1, count) &&
           (*count <= MOST_PARTS || refuse_value(options, option, "at most 100000"));
}

/* The bytes in one K, MB, GiB and so on; zero for any other text. */
static double size_of_unit(const char *unit)
{
    static const char letters[] = "KMGT";
    if (!strcmp(unit, "%"))
        return (double)machine_memory() / 100;
    if (!*unit || !strcasecmp(unit, "B"))
        return 1;
    const char *letter = strchr(letters, toupper((unsigned char)*unit));
    if (!letter || (unit[1] && strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0))
        return 0;
    return (double)((uint64_t)KIB << 10 * (letter - letters));
}

static bool read_memory(struct options *options)
{
    const char *text = options->given[OPTION_MEMORY];
    if (!text) {
        options->memory = size_max(machine_memory() / DEFAULT_MEMORY_DIVISOR, LEAST_MEMORY);
        return true;
    }
    char *unit;
    double amount = strtod(text, &unit);
    double size = amount * size_of_unit(unit);
    if (unit != text + strspn(text, DIGITS ".") || !size_of_unit(unit) || unit == text ||
        size > MOST_MEMORY || (*unit == '%' && amount > 100))
        return refuse_value(options, OPTION_MEMORY, "a size such as 256M, 2G or 25%");
    options->memory = (size_t)size;
    return options->memory >= LEAST_MEMORY || refuse_value(options, OPTION_MEMORY, "at least 16M");
}

static bool read_resources(struct options *options)
{
    const char *directory = options->given[OPTION_TEMP_DIR];
    directory = directory ? directory : getenv("TMPDIR");
    options->temp_directory = directory && *directory ? directory : "/var/tmp";

    uint64_t threads = 0;
    if (!read_count(options, OPTION_THREADS, 1, &threads))
        return false;
    options->threads = size_min(threads ? threads : machine_processors(), MOST_THREADS);
    return read_memory(options) &&
           read_count(options, OPTION_BUFFER_ROWS, 1, &options->buffer_rows) &&
           read_count(options, OPTION_WORKERS, 1, &options->workers) &&
           read_part_count(options, OPTION_PARTS, &options->parts) &&
           read_part_count(options, OPTION_PARTITIONS, &options->partitions);
}

/* Every value of an option that repeats. */
static bool collect(struct arguments *arguments, enum option_id option, struct names *values)
{
    size_t count;
    const struct setting *settings = arguments_settings(arguments, &count);
    const char **items = (const char **)arena_zeroed(&arguments->arena, count, sizeof *items);
    if (!items)
        return false;
    *values = (struct names){0, items};
    for (size_t i = 0; i < count; i++) {
        if (settings[i].option == option)
            items[values->count++] = settings[i].value;
    }
    return true;
}

static bool is_set_to(const struct options *options, enum option_id option, const char *value)
{
    return options->given[option] && !strcmp(options->given[option], value);
}

static enum query_form form_of(const struct options *options)
{
    if (options->arguments->command->bit & (COMMAND_CAT | COMMAND_PARTITION))
        return QUERY_ROWS;
    if (options->given[OPTION_TOP])
        return QUERY_TOP;
    if (options->given[OPTION_BOTTOM])
        return QUERY_BOTTOM;
    return options->given[OPTION_DISTINCT] ? QUERY_DISTINCT : QUERY_AGGREGATE;
}

static bool read_query(struct options *options, struct arguments *arguments)
{
    const char *const *given = options->given;
    struct query *query = &options->query;
    *query = (struct query){
        .form = form_of(options),
        .by = given[OPTION_BY],
        .select = given[OPTION_SELECT],
        .rollup = given[OPTION_ROLLUP],
        .pivot = given[OPTION_PIVOT],
        .byte_order = is_set_to(options, OPTION_ORDER, "bytes"),
        .zone = given[OPTION_TZ],
        .date_format = given[OPTION_DATE_FORMAT],
        .raw = given[OPTION_RAW],
        .has_null_option = given[OPTION_NULL],
        .having = given[OPTION_HAVING],
        .sort = given[OPTION_SORT],
        .limit = NO_LIMIT,
    };
    return collect(arguments, OPTION_GROUP, &query->groups) &&
           collect(arguments, OPTION_AGG, &query->aggregates) &&
           collect(arguments, OPTION_WHERE, &query->filters) &&
           collect(arguments, OPTION_PARAM, &query->parameters) &&
           read_count(options, OPTION_TOP, 1, &query->best_count) &&
           read_count(options, OPTION_BOTTOM, 1, &query->best_count) &&
           read_count(options, OPTION_LIMIT, 0, &query->limit);
}

/* Leaves `character` as it is if the option was not given. */
static bool read_character(const struct options *options, enum option_id option, char *character)
{
    static const struct {
        const char *name;
        char character;
    } spellings[] = {{"\\t", '\t'},  {"tab", '\t'},      {"space", ' '},
                     {"comma", ','}, {"semicolon", ';'}, {"pipe", '|'}};
    const char *text = options->given[option];
    if (!text)
        return true;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (!strcasecmp(text, spellings[i].name)) {
            *character = spellings[i].character;
            return true;
        }
    }
    *character = *text;
    if (strlen(text) != 1 || !isascii(*text) || strchr("\r\n", *text))
        return refuse_value(options, option,
                            "one ASCII character that is not a line end, or 'tab'");
    return true;
}

static bool read_dialect(struct options *options)
{
    struct read_options *read = &options->read;
    if (is_set_to(options, OPTION_QUOTE, "none"))
        read->quoting = QUOTING_NONE;
    else if (options->given[OPTION_QUOTE])
        read->quoting = QUOTING_GIVEN;
    if (!read_character(options, OPTION_DELIMITER, &read->delimiter) ||
        (read->quoting == QUOTING_GIVEN && !read_character(options, OPTION_QUOTE, &read->quote)))
        return false;
    if (read->delimiter && read->delimiter == (read->quoting ? read->quote : '"'))
        return fail(STATUS_USAGE, "--delimiter and --quote cannot be the same character");
    return true;
}

bool options_split(const char *list, struct names *names, struct arena *arena)
{
    size_t count = 1;
    for (const char *at = list; *at; at++)
        count += *at == ',';
    const char **items = (const char **)arena_zeroed(arena, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        list += strspn(list, " ");
        struct span name = {list, strcspn(list, ",")};
        list += name.size + 1;
        while (name.size && name.data[name.size - 1] == ' ')
            name.size--;
        if (!name.size)
            return false;
        items[i] = arena_string(arena, name);
    }
    *names = (struct names){count, items};
    return !failed();
}

static bool read_names(struct options *options, struct arena *arena)
{
    const char *list = options->given[OPTION_NAMES];
    return !list || options_split(list, &options->read.names, arena) ||
           refuse_value(options, OPTION_NAMES, "names joined by commas");
}

static bool read_input(struct options *options, struct arguments *arguments)
{
    const char *const *given = options->given;
    struct read_options *read = &options->read;
    *read = (struct read_options){
        .no_header = given[OPTION_NO_HEADER] || given[OPTION_NAMES],
        .has_skip = given[OPTION_SKIP],
        .has_skip_last = given[OPTION_SKIP_LAST],
        .comment = given[OPTION_COMMENT],
        .raw = given[OPTION_RAW],
        .encoding = given[OPTION_ENCODING],
        .zone = given[OPTION_TZ],
        .record = given[OPTION_RECORD],
        .big_endian = given[OPTION_BIG_ENDIAN],
        .allow_missing_columns = given[OPTION_ALLOW_MISSING_COLUMNS],
        .temp_directory = options->temp_directory,
    };
    if (given[OPTION_DECIMAL])
        read->decimal = *given[OPTION_DECIMAL];
    return read_dialect(options) && read_names(options, &arguments->arena) &&
           collect(arguments, OPTION_NULL, &read->nulls) &&
           read_count(options, OPTION_SKIP, 0, &read->skip) &&
           read_count(options, OPTION_SKIP_LAST, 0, &read->skip_last);
}

/* An empty value is usually a shell variable that was never set. */
static bool check_not_empty(struct setting setting)
{
    const struct option_row *row = &option_table[setting.option];
    bool may_be_empty = !row->value || (row->traits & TRAIT_OPTIONAL) ||
                        setting.option == OPTION_NULL || setting.option == OPTION_ENGINE_ARGS;
    return *setting.value || may_be_empty || fail(STATUS_USAGE, "--%s is empty", row->name);
}

bool options_interpret(struct options *options, struct arguments *arguments)
{
    *options = (struct options){
        .arguments = arguments,
        .paths = arguments_paths(arguments),
        .max_errors = NO_LIMIT,
    };
    size_t count;
    const struct setting *settings = arguments_settings(arguments, &count);
    for (size_t i = 0; i < count; i++) {
        if (!check_not_empty(settings[i]))
            return false;
        options->given[settings[i].option] = settings[i].value;
    }
    options->skips_bad_rows = is_set_to(options, OPTION_ON_ERROR, "skip");
    return read_resources(options) && read_query(options, arguments) &&
           read_input(options, arguments) &&
           read_count(options, OPTION_MAX_ERRORS, 0, &options->max_errors) &&
           (arguments->is_task || conflicts_check(options));
}
