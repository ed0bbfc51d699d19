/* Shell completion scripts, made from the tables of options and commands. */
#include "cli/help.h"
#include "formats/output/writer.h"

static bool has_value(const struct option_row *row, const char *name)
{
    return row->value && !strcmp(row->value, name);
}

static bool has_words(const struct option_row *row)
{
    return (row->traits & TRAIT_CHOICE) || row == &option_table[OPTION_TO];
}

/* What may follow the option, joined by spaces. */
static void append_words(const struct option_row *row, struct buffer *out)
{
    if (row->traits & TRAIT_CHOICE) {
        for (const char *at = row->value; *at; at++)
            buffer_byte(out, *at == '|' ? ' ' : *at);
        return;
    }
    for (const struct output_format *format = output_formats; format->name; format++)
        buffer_printf(out, "%s%s", format == output_formats ? "" : " ", format->name);
}

/* A shell's `case` must end with the command that needs no word, which is the table's first. */
static void append_each_command(void (*append)(const struct command *, const char *,
                                               struct buffer *),
                                struct buffer *out)
{
    for (const struct command *command = command_table + 1; command->name; command++)
        append(command, command->name, out);
    append(command_table, "*", out);
}

static void append_command_words(struct buffer *out)
{
    for (const struct command *command = command_table + 1; command->name; command++)
        buffer_printf(out, "%s%s", command == command_table + 1 ? "" : " ", command->name);
}

static void append_bash_value(const struct option_row *row, struct buffer *out)
{
    buffer_string(out, "    ");
    if (row->letter)
        buffer_printf(out, "-%c | ", row->letter);
    buffer_printf(out, "--%s) ", row->name);
    if (has_words(row)) {
        buffer_string(out, "offer=(-W '");
        append_words(row, out);
        buffer_string(out, "')");
    } else if (has_value(row, "FILE") || has_value(row, "DIR")) {
        buffer_string(out, has_value(row, "DIR") ? "offer=(-d)" : "offer=(-f)");
    } else {
        buffer_string(out, "return 0");
    }
    buffer_string(out, " ;;\n");
}

static void append_bash_command(const struct command *command, const char *pattern,
                                struct buffer *out)
{
    buffer_printf(out, "    %s) options='", pattern);
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        if (row->commands & command->bit)
            buffer_printf(out, " --%s", row->name);
    }
    buffer_string(out, "' ;;\n");
}

void completion_for_bash(struct buffer *out)
{
    buffer_string(out, "# shellcheck shell=bash\n"
                       "# Made by: groupx --completion bash\n"
                       "_groupx() {\n"
                       "    local current=$2 previous=$3 options offer=(-f)\n"
                       "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                       "    case ${COMP_WORDS[1]} in\n");
    append_each_command(append_bash_command, out);
    buffer_string(out, "    esac\n    ((COMP_CWORD == 1)) && offer+=(-W '");
    append_command_words(out);
    buffer_string(out, "')\n"
                       "    [[ $current == -* ]] && offer=(-W \"$options\")\n"
                       "    case $previous in\n");
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        if (row->value && !(row->traits & TRAIT_OPTIONAL))
            append_bash_value(row, out);
    }
    buffer_string(out, "    esac\n"
                       "    mapfile -t COMPREPLY < <(compgen \"${offer[@]}\" -- \"$current\")\n"
                       "}\n"
                       "complete -o filenames -F _groupx groupx\n");
}

static void append_zsh_option(const struct option_row *row, struct buffer *out)
{
    bool is_optional = row->traits & TRAIT_OPTIONAL;
    const char *joint = is_optional ? "=-" : row->value ? "=" : "";
    buffer_string(out, row->traits & TRAIT_REPEATS ? "        '*'" : "        ");
    if (row->letter)
        buffer_printf(out, "{-%c%s,--%s%s}'[", row->letter, row->value && !is_optional ? "+" : "",
                      row->name, joint);
    else
        buffer_printf(out, "'--%s%s[", row->name, joint);
    for (const char *at = row->help; *at; at++) {
        if (*at == ':')
            buffer_byte(out, '\\');
        buffer_byte(out, *at == '\'' ? '"' : *at);
    }
    buffer_byte(out, ']');
    if (row->value && !(is_optional && row->letter)) {
        buffer_printf(out, "%s:%s:", is_optional ? ":" : "", row->value);
        if (has_words(row)) {
            buffer_byte(out, '(');
            append_words(row, out);
            buffer_byte(out, ')');
        } else if (has_value(row, "FILE") || has_value(row, "DIR")) {
            buffer_string(out, has_value(row, "DIR") ? "_files -/" : "_files");
        }
    }
    buffer_string(out, "' \\\n");
}

static void append_zsh_command(const struct command *command, const char *pattern,
                               struct buffer *out)
{
    buffer_printf(out, "%s)\n", pattern);
    if (*command->name)
        buffer_string(out, "    shift words\n    ((CURRENT--))\n");
    buffer_string(out, "    _arguments -s -S \\\n");
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        if (row->commands & command->bit)
            append_zsh_option(row, out);
    }
    buffer_string(out, "        '*:input:_files'\n    ;;\n");
}

void completion_for_zsh(struct buffer *out)
{
    buffer_string(out, "#compdef groupx\n"
                       "# Made by: groupx --completion zsh\n"
                       "((CURRENT == 2)) && compadd ");
    append_command_words(out);
    buffer_string(out, "\ncase ${words[CURRENT > 2 ? 2 : 1]} in\n");
    append_each_command(append_zsh_command, out);
    buffer_string(out, "esac\n");
}
