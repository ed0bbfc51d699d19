#include "cli/help.h"

#include <unistd.h>

#include "cli/version.h"
#include "formats/output/target.h"

enum {
    HELP_COLUMN = 32, /* where an option's description starts */
};

static void append_option(const struct option_row *row, struct buffer *out)
{
    size_t start = out->size;
    if (row->letter)
        buffer_printf(out, "  -%c, --%s", row->letter, row->name);
    else
        buffer_printf(out, "      --%s", row->name);
    if (row->traits & TRAIT_OPTIONAL)
        buffer_printf(out, "[=%s]", row->value);
    else if (row->value)
        buffer_printf(out, " %s", row->value);
    buffer_printf(out, "%*s%s\n", HELP_COLUMN - (int)(out->size - start), "", row->help);
}

static void append_all_options(const struct command *command, struct buffer *out)
{
    const char *heading = nullptr;
    for (enum option_id option = 0; option < OPTION_COUNT; option++) {
        heading = option_heading(option) ? option_heading(option) : heading;
        if (!(option_table[option].commands & command->bit))
            continue;
        if (heading)
            buffer_printf(out, "\n%s:\n", heading);
        heading = nullptr;
        append_option(&option_table[option], out);
    }
}

/* The common options, and those that make another command what it is. */
static void append_main_options(const struct command *command, struct buffer *out)
{
    buffer_byte(out, '\n');
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        bool is_own = command != command_table && row->commands == command->bit;
        if ((row->commands & command->bit) && (is_own || (row->traits & TRAIT_COMMON)))
            append_option(row, out);
    }
}

static void append_commands(struct buffer *out)
{
    buffer_byte(out, '\n');
    for (const struct command *command = command_table + 1; command->name; command++)
        buffer_printf(out, "  %-*s%s\n", HELP_COLUMN - 2, command->title, command->summary);
}

static void append_help(const struct command *command, bool is_full, struct buffer *out)
{
    buffer_printf(out, "%s: %s\n\n%s\nUsage: %s [OPTION]... [FILE]...", command->title,
                  command->summary, command->examples, command->title);
    if (is_full) {
        buffer_byte(out, '\n');
        append_all_options(command, out);
    } else {
        append_main_options(command, out);
    }
    if (command == command_table)
        append_commands(out);
    buffer_byte(out, '\n');
    if (!is_full)
        buffer_printf(out, "Every option: %s --help=all    ", command->title);
    buffer_printf(out, "The manual: man groupx%s%s\n", *command->name ? "-" : "", command->name);
}

static bool append_answer(const struct command *command, struct setting setting, struct buffer *out)
{
    if (setting.option == OPTION_HELP)
        append_help(command, *setting.value, out);
    else if (setting.option == OPTION_VERSION)
        buffer_string(out, "groupx " GROUPX_VERSION "\n");
    else if (setting.option == OPTION_COMPLETION && !strcmp(setting.value, "bash"))
        completion_for_bash(out);
    else if (setting.option == OPTION_COMPLETION)
        completion_for_zsh(out);
    else
        return false;
    return true;
}

bool help_answer(const struct arguments *arguments)
{
    size_t count;
    const struct setting *settings = arguments_settings(arguments, &count);
    struct buffer text = {};
    bool is_asked = !count && !arguments->paths.size && isatty(STDIN_FILENO);
    if (is_asked)
        append_help(arguments->command, false, &text);
    for (size_t i = 0; i < count && !is_asked; i++)
        is_asked = append_answer(arguments->command, settings[i], &text);
    if (is_asked)
        target_print(buffer_span(&text));
    buffer_release(&text);
    return is_asked;
}
