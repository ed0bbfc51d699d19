#include "cli/arguments.h"

#include <fcntl.h>
#include <getopt.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/names.h"

enum {
    LONG_OPTION_BASE = 256, /* getopt_long() returns this plus the option_id */
};

#define READ_STEP (16 * KIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t"

const struct setting *arguments_settings(const struct arguments *arguments, size_t *count)
{
    *count = arguments->settings.size / sizeof(struct setting);
    return (const void *)arguments->settings.data;
}

struct names arguments_paths(const struct arguments *arguments)
{
    return (struct names){arguments->paths.size / sizeof(char *), (void *)arguments->paths.data};
}

bool arguments_add_path(struct arguments *arguments, const char *path)
{
    buffer_append(&arguments->paths, (const void *)&path, sizeof path);
    return !failed();
}

static bool is_among(const char *choices, const char *value)
{
    for (const char *at = choices;; at++) {
        size_t size = strcspn(at, "|");
        if (span_equal((struct span){at, size}, span_of(value)))
            return true;
        at += size;
        if (!*at)
            return false;
    }
}

static bool check_setting(const struct command *command, struct setting setting)
{
    const struct option_row *row = &option_table[setting.option];
    if (!(row->commands & command->bit))
        return fail(STATUS_USAGE, "--%s is not an option of '%s'; see '%s --help'", row->name,
                    command->title, command->title);
    bool is_left_out = (row->traits & TRAIT_OPTIONAL) && !*setting.value;
    if ((row->traits & TRAIT_CHOICE) && !is_left_out && !is_among(row->value, setting.value))
        return fail(STATUS_USAGE, "--%s takes %s, not '%s'", row->name, row->value,
                    excerpt(span_of(setting.value)).text);
    return true;
}

/* Whether only one of the two can hold. */
static bool are_rivals(struct setting left, struct setting right)
{
    if (left.option != right.option)
        return false;
    if (left.option == OPTION_PARAM)
        return !strncmp(left.value, right.value, strcspn(left.value, "=") + 1);
    return !(option_table[left.option].traits & TRAIT_REPEATS);
}

static bool settle(struct setting *earlier, struct setting later)
{
    const struct option_row *row = &option_table[later.option];
    if (later.is_default && !earlier->is_default)
        return true;
    if (later.is_default == earlier->is_default && !(row->traits & TRAIT_LAST_WINS) &&
        strcmp(earlier->value, later.value) != 0)
        return fail(STATUS_USAGE, "--%s is given twice, as '%s' and as '%s'", row->name,
                    excerpt(span_of(earlier->value)).text, excerpt(span_of(later.value)).text);
    *earlier = later;
    return true;
}

bool arguments_add(struct arguments *arguments, struct setting setting)
{
    if (!check_setting(arguments->command, setting))
        return false;
    struct setting *settings = (void *)arguments->settings.data;
    for (size_t i = 0; i < arguments->settings.size / sizeof *settings; i++) {
        if (are_rivals(settings[i], setting))
            return settle(&settings[i], setting);
    }
    buffer_append(&arguments->settings, &setting, sizeof setting);
    return !failed();
}

/* `place` starts the message. */
static bool refuse_unknown(const char *place, struct span name)
{
    const char *known[OPTION_COUNT];
    for (size_t i = 0; i < OPTION_COUNT; i++)
        known[i] = option_table[i].name;
    const char *nearest = names_nearest((struct names){OPTION_COUNT, known}, name);
    if (nearest)
        return fail(STATUS_USAGE, "%sunknown option --%s; did you mean --%s?", place,
                    excerpt(name).text, nearest);
    return fail(STATUS_USAGE, "%sunknown option --%s; see 'groupx --help=all'", place,
                excerpt(name).text);
}

static bool read_all(int descriptor, const char *path, struct buffer *text)
{
    for (;;) {
        char *to = buffer_reserve(text, READ_STEP);
        ssize_t count = to ? file_read(descriptor, to, READ_STEP, path) : -1;
        if (count < 0)
            return false;
        text->size += (size_t)count;
        if (memchr(to, '\0', (size_t)count))
            return fail(STATUS_USAGE, "%s: holds a NUL byte; it must be lines of UTF-8", path);
        if ((size_t)count < READ_STEP)
            return true;
    }
}

char *arguments_read_text(const char *path, struct arena *arena)
{
    bool is_standard = !strcmp(path, "-");
    int descriptor = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail_system("%s: cannot open", path);
        return nullptr;
    }
    struct buffer bytes = {};
    char *text =
        read_all(descriptor, path, &bytes) ? arena_string(arena, buffer_span(&bytes)) : nullptr;
    buffer_release(&bytes);
    if (!is_standard)
        close(descriptor);
    if (text && !strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        text += strlen(BYTE_ORDER_MARK);
    return text;
}

/* Cuts the next line off `*rest`; null at the end. */
static char *next_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return nullptr;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t size = strlen(text);
    while (size && strchr(BLANKS, text[size - 1]))
        text[--size] = '\0';
    return text;
}

/* A line is `--name value` or `--name=value`, and the value is the rest of it, as it stands. */
/* Cuts off a remark: a # outside quotes, with blanks on both sides and text before it. */
static char *without_remark(char *value)
{
    char quote = 0;
    for (char *at = value; *at; at++) {
        if (*at == '\'' || *at == '"')
            quote = (char)(*at == quote ? 0 : quote ? quote : *at);
        else if (!quote && *at == '#' && at > value && strspn(at - 1, BLANKS) &&
                 strspn(at + 1, BLANKS)) {
            *at = '\0';
            return trim(value);
        }
    }
    return value;
}

/* A value copied from a command line keeps the shell's quotes, which would make it a constant. */
static char *without_quotes(char *value)
{
    char *closing = *value == '\'' || *value == '"' ? strchr(value + 1, *value) : nullptr;
    if (!closing || closing[1])
        return value;
    *closing = '\0';
    return value + 1;
}

static bool add_line(struct arguments *arguments, char *line, const char *place)
{
    if (strncmp(line, "--", 2) != 0)
        return fail(STATUS_USAGE, "%s'%s' is not a long option such as --group", place,
                    excerpt(span_of(line)).text);
    struct span name = {line + 2, strcspn(line + 2, "=" BLANKS)};
    enum option_id option = option_named(name);
    if (option == OPTION_COUNT)
        return refuse_unknown(place, name);
    const struct option_row *row = &option_table[option];
    char *rest = line + 2 + name.size;
    if (option == OPTION_QUERY_FILE)
        return fail(STATUS_USAGE, "%sa query file cannot name another", place);
    if ((!row->value || row->traits & TRAIT_OPTIONAL) && rest[strspn(rest, BLANKS)] == '#')
        *rest = '\0';
    if (*rest && !row->value)
        return fail(STATUS_USAGE, "%s--%s takes no value", place, row->name);
    if (!*rest && row->value && !(row->traits & TRAIT_OPTIONAL))
        return fail(STATUS_USAGE, "%s--%s needs a value", place, row->name);
    char *value = *rest == '=' ? rest + 1 : rest + strspn(rest, BLANKS);
    if (option != OPTION_PARAM)
        value = without_remark(value);
    return arguments_add(arguments, (struct setting){option, true, without_quotes(value)});
}

static bool add_query_file(struct arguments *arguments, const char *path)
{
    char *rest = arguments_read_text(path, &arguments->arena);
    if (!rest)
        return false;
    size_t number = 1;
    for (char *line; (line = next_line(&rest)); number++) {
        line = trim(line);
        if (!*line || *line == '#')
            continue;
        const char *place = arena_printf(&arguments->arena, "%s:%zu: ", path, number);
        if (!place || !add_line(arguments, line, place))
            return false;
    }
    return true;
}

static bool add_listed_paths(struct arguments *arguments, const char *list)
{
    char *rest = arguments_read_text(list, &arguments->arena);
    if (!rest)
        return false;
    for (char *line; (line = next_line(&rest));) {
        if (*line && !arguments_add_path(arguments, line))
            return false;
    }
    return arguments->paths.size || fail(STATUS_DATA, "%s: --files-from names no input", list);
}

/* Replaces the --files-from setting by the paths that it lists. */
static bool expand_file_list(struct arguments *arguments)
{
    struct setting *settings = (void *)arguments->settings.data;
    size_t count = arguments->settings.size / sizeof *settings;
    for (size_t i = 0; i < count; i++) {
        if (settings[i].option != OPTION_FILES_FROM)
            continue;
        const char *list = settings[i].value;
        memmove(settings + i, settings + i + 1, (count - i - 1) * sizeof *settings);
        arguments->settings.size -= sizeof *settings;
        return add_listed_paths(arguments, list);
    }
    return true;
}

struct getopt_tables {
    char letters[2 * OPTION_COUNT + 3];
    struct option names[OPTION_COUNT + 1];
};

static void fill_getopt_tables(struct getopt_tables *tables)
{
    /* Paths come back in place, whatever POSIXLY_CORRECT says, and the messages are ours. */
    char *letter = stpcpy(tables->letters, "-:");
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_row *row = &option_table[i];
        int takes = row->traits & TRAIT_OPTIONAL ? optional_argument : row->value != nullptr;
        tables->names[i] = (struct option){row->name, takes, nullptr, LONG_OPTION_BASE + i};
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && takes == required_argument)
            *letter++ = ':';
    }
}

/* OPTION_COUNT for a code that stands for no option. */
static enum option_id option_of_code(int code)
{
    if (code >= LONG_OPTION_BASE)
        return (enum option_id)(code - LONG_OPTION_BASE);
    enum option_id option = 0;
    while (option < OPTION_COUNT && (!code || option_table[option].letter != code))
        option++;
    return option;
}

static bool refuse_word(int code, const char *word)
{
    enum option_id option = option_of_code(optopt);
    if (option != OPTION_COUNT)
        return fail(STATUS_USAGE, "--%s %s", option_table[option].name,
                    code == ':' ? "needs a value" : "takes no value");
    if (optopt)
        return fail(STATUS_USAGE, "unknown option -%c; see 'groupx --help=all'", optopt);
    return refuse_unknown("", (struct span){word + 2, strcspn(word + 2, "=")});
}

static bool add_word(struct arguments *arguments, int code, const char *word)
{
    const char *value = optarg ? optarg : "";
    if (code == 1)
        return arguments_add_path(arguments, value);
    enum option_id option = option_of_code(code);
    if (option == OPTION_COUNT)
        return refuse_word(code, word);
    if (option == OPTION_QUERY_FILE)
        return add_query_file(arguments, value);
    return arguments_add(arguments, (struct setting){option, false, value});
}

bool arguments_parse(struct arguments *arguments, int count, char **words)
{
    struct getopt_tables tables = {};
    fill_getopt_tables(&tables);
    optind = 0;
    for (int code;
         (code = getopt_long(count, words, tables.letters, tables.names, nullptr)) != -1;) {
        if (!add_word(arguments, code, words[optind - 1]))
            return false;
    }
    for (int i = optind; i < count; i++) {
        if (!arguments_add_path(arguments, words[i]))
            return false;
    }
    return expand_file_list(arguments);
}

void arguments_release(struct arguments *arguments)
{
    buffer_release(&arguments->settings);
    buffer_release(&arguments->paths);
    arena_release(&arguments->arena);
}
