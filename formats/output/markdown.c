/* A Markdown table, as GitHub reads it. No cell can become markup, HTML or a link. */
#include <ctype.h>
#include <strings.h>

#include "formats/output/escape.h"
#include "formats/output/text_sink.h"

static bool is_inside_word(const struct character *character)
{
    const unsigned char *at = (const unsigned char *)character->text.data + character->start;
    return character->start && character->start + 1 < character->text.size && isalnum(at[-1]) &&
           isalnum(at[1]);
}

static bool is_markup(const struct character *character)
{
    const char *at = character->text.data + character->start;
    switch (character->code) {
    case '_':
        return !is_inside_word(character);
    case ':': /* http: and :smile:, but not 13:07 */
        return character->start + 1 < character->text.size && at[1] != ' ' &&
               !isdigit((unsigned char)at[1]);
    case '.':
        return character->start >= strlen("www") &&
               !strncasecmp(at - strlen("www"), "www", strlen("www"));
    default:
        return character->code > 0 && isascii(character->code) &&
               strchr("\\`*[]|~$@", character->code);
    }
}

static bool escape_for_markdown(const struct character *character, struct buffer *out)
{
    int32_t code = character->code;
    size_t next = character->start + 1;
    if (code == '\r' && next < character->text.size && character->text.data[next] == '\n')
        return true;
    if (code == '\n' || code == '\r')
        buffer_string(out, "<br>");
    else if (code == '<' || code == '>' || code == '&')
        buffer_string(out, code == '<' ? "&lt;" : code == '>' ? "&gt;" : "&amp;");
    else if (!is_markup(character))
        return escape_for_terminal(character, out);
    else
        buffer_append(out, (char[]){'\\', (char)code}, 2);
    return true;
}

static void append_cell(struct span text, struct buffer *out)
{
    buffer_string(out, "| ");
    escape_text(text, escape_for_markdown, out);
    buffer_byte(out, ' ');
}

static void encode(struct sink *, const struct rows *rows, struct buffer *out)
{
    struct buffer scratch = {};
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t column = 0; column < rows->width; column++)
            append_cell(cell_text(rows->columns[column].cells[row], &scratch), out);
        buffer_string(out, "|\n");
    }
    buffer_release(&scratch);
}

static void append_header(struct names names, struct buffer *out)
{
    for (size_t i = 0; i < names.count; i++)
        append_cell(span_of(names.items[i]), out);
    buffer_string(out, "|\n");
    for (size_t i = 0; i < names.count; i++)
        buffer_string(out, "| --- ");
    buffer_string(out, "|\n");
}

struct sink *markdown_sink_open(struct target *target, const struct result_columns *columns,
                                const struct write_options *options)
{
    struct text_sink *text = text_sink_new(sizeof *text, target, columns, options);
    if (!text)
        return nullptr;
    text->sink.encode = encode;
    if (!options->no_header)
        append_header(columns->names, &text->head);
    return text_sink_ready(text);
}
