#include "cli/describe_column.h"

#include "engine/value/number.h"

static bool is_mended_by(struct value value, const char *option)
{
    return value.kind == KIND_ERROR && value.error->remedy && strstr(value.error->remedy, option);
}

static enum content content_of_typed(struct value value)
{
    if (value_is_number(value) && (value.flags & VALUE_FLOAT))
        return CONTENT_FLOAT;
    if (value_is_number(value))
        return value.scale ? CONTENT_DECIMAL : CONTENT_INTEGER;
    if (value.kind == KIND_TIME)
        return value.scale == TIME_DAY ? CONTENT_DATE : CONTENT_TIME;
    if (value.kind == KIND_BOOL)
        return CONTENT_BOOLEAN;
    return value.kind == KIND_MISSING ? CONTENT_MISSING : CONTENT_UNREADABLE;
}

/* Such as 01/02/2026, perhaps with a time after it. */
static bool is_slashed_date(struct span text)
{
    size_t marks = 0;
    size_t at = 0;
    for (; at < text.size && text.data[at] != ' '; at++) {
        char byte = text.data[at];
        marks += byte == '/';
        if (byte != '/' && (byte < '0' || byte > '9'))
            return false;
    }
    return marks == 2 && at >= strlen("1/2/26") && at <= strlen("01/02/2026");
}

static enum content content_of(struct value cell, const struct calendar *calendar,
                               struct arena *scratch)
{
    if (cell.kind != KIND_TEXT)
        return content_of_typed(cell);
    if (text_is_marker(value_span(cell)))
        return CONTENT_MARKER;
    struct value number = number_from_value(cell, scratch);
    if (value_is_number(number))
        return content_of_typed(number);
    struct value time = time_from_value(cell, calendar, scratch);
    if (time.kind == KIND_TIME)
        return content_of_typed(time);
    if (is_mended_by(number, "--decimal"))
        return CONTENT_UNCLEAR_NUMBER;
    if (value_is_number(number_from_accounting(cell, scratch)))
        return CONTENT_AMOUNT;
    return is_slashed_date(value_span(cell)) ? CONTENT_UNCLEAR_DATE : CONTENT_TEXT;
}

static void keep_example(struct column_profile *profile, struct value cell, struct arena *scratch)
{
    struct value shown = value_to_text(cell, scratch);
    struct span text = shown.kind == KIND_TEXT ? value_span(shown) : span_of("");
    size_t size = size_min(text.size, EXAMPLE_SIZE);
    while (size && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    const char *ending = size < text.size ? "..." : "";
    memcpy(profile->example, text.data, size);
    memcpy(profile->example + size, ending, strlen(ending) + 1);
    profile->example_size = (uint8_t)(size + strlen(ending));
}

void column_profile_add(struct column_profile *profile, const struct value *cells, size_t count,
                        const struct calendar *calendar, struct arena *scratch)
{
    for (size_t i = 0; i < count; i++) {
        enum content content = content_of(cells[i], calendar, scratch);
        profile->counts[content]++;
        if (content == CONTENT_DECIMAL && cells[i].kind == KIND_TEXT)
            profile->notation = cells[i].flags & VALUE_NOTATION;
        if (content < CONTENT_MARKER &&
            (!profile->example_size || content > profile->example_content)) {
            profile->example_content = (uint8_t)content;
            keep_example(profile, cells[i], scratch);
        }
    }
}

static const char *content_name(const struct column_profile *profile, enum content content)
{
    static const char *const names[CONTENT_MARKER] = {
        [CONTENT_INTEGER] = "integer",
        [CONTENT_DECIMAL] = "decimal",
        [CONTENT_FLOAT] = "float",
        [CONTENT_AMOUNT] = "amount for number(x)",
        [CONTENT_UNCLEAR_NUMBER] = "number needing --decimal",
        [CONTENT_DATE] = "date",
        [CONTENT_TIME] = "date and time",
        [CONTENT_UNCLEAR_DATE] = "date needing --date-format",
        [CONTENT_BOOLEAN] = "boolean",
        [CONTENT_TEXT] = "text",
        [CONTENT_UNREADABLE] = "unreadable",
    };
    if (content == CONTENT_DECIMAL && profile->notation == NOTATION_COMMA)
        return "decimal (comma)";
    if (content == CONTENT_DECIMAL && profile->notation == NOTATION_POINT)
        return "decimal (point)";
    return names[content];
}

void column_profile_format(const struct column_profile *profile, struct buffer *out)
{
    uint32_t counts[CONTENT_MARKER];
    memcpy(counts, profile->counts, sizeof counts);
    if (counts[CONTENT_DECIMAL]) {
        counts[CONTENT_DECIMAL] += counts[CONTENT_INTEGER];
        counts[CONTENT_INTEGER] = 0;
    }
    size_t contents = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        contents += counts[i] > 0;
    if (!contents)
        buffer_string(out, "nothing");
    const char *separator = "";
    for (enum content content = 0; content < CONTENT_MARKER; content++) {
        if (!counts[content])
            continue;
        buffer_printf(out, "%s%s", separator, content_name(profile, content));
        if (contents > 1)
            buffer_printf(out, ": %u", counts[content]);
        separator = ", ";
    }
}
