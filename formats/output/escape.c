#include "formats/output/escape.h"

#include <ctype.h>
#include <utf8proc.h>

static struct character character_at(struct span text, size_t start)
{
    const uint8_t *bytes = (const uint8_t *)text.data + start;
    int32_t code = *bytes;
    ssize_t size = isascii(code) ? 1 : utf8proc_iterate(bytes, (ssize_t)(text.size - start), &code);
    return (struct character){size > 0 ? code : -*bytes, start, size > 0 ? (size_t)size : 1, text};
}

void escape_text(struct span text, escaper *escape, struct buffer *out)
{
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        while (at < text.size && (isalnum((unsigned char)text.data[at]) || text.data[at] == ' '))
            at++;
        buffer_append(out, text.data + start, at - start);
        if (at == text.size)
            return;
        struct character character = character_at(text, at);
        if (!escape(&character, out))
            buffer_append(out, text.data + at, character.size);
        at += character.size;
    }
}

bool escape_invalid(const struct character *character, struct buffer *out)
{
    if (character->code < 0)
        buffer_printf(out, "\\x%02x", (unsigned)-character->code);
    return character->code < 0;
}

/* Line and paragraph separators, and the marks that reorder the text around them. */
static bool moves_text(int32_t code)
{
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

bool escape_for_terminal(const struct character *character, struct buffer *out)
{
    int32_t code = character->code;
    if (code < 0)
        return escape_invalid(character, out);
    if (code == '\n' || code == '\r' || code == '\t')
        buffer_string(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
    else if (code < ' ' || code == 0x7f)
        buffer_printf(out, "\\x%02x", (unsigned)code);
    else if ((code >= 0x80 && code < 0xa0) || moves_text(code))
        buffer_printf(out, "\\u%04x", (unsigned)code);
    else
        return false;
    return true;
}
