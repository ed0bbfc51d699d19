#include "formats/record_layout.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

enum {
    MOST_FIELDS = 65536,
    MOST_WIDTH_DIGITS = 12,
};

static const struct {
    const char *name;
    enum field_type type;
    size_t size; /* zero where it follows the name */
} types[] = {
    {"i8", FIELD_SIGNED, 1},    {"i16", FIELD_SIGNED, 2},   {"i32", FIELD_SIGNED, 4},
    {"i64", FIELD_SIGNED, 8},   {"u8", FIELD_UNSIGNED, 1},  {"u16", FIELD_UNSIGNED, 2},
    {"u32", FIELD_UNSIGNED, 4}, {"u64", FIELD_UNSIGNED, 8}, {"f32", FIELD_FLOAT, 4},
    {"f64", FIELD_FLOAT, 8},    {"char", FIELD_TEXT, 0},    {"pad", FIELD_PADDING, 0},
};

static struct span trimmed(const char *start, const char *end)
{
    while (start < end && (uint8_t)*start <= ' ')
        start++;
    while (start < end && (uint8_t)end[-1] <= ' ')
        end--;
    return (struct span){start, (size_t)(end - start)};
}

/* Zero unless `digits` is a positive number. */
static size_t parse_width(const char *digits)
{
    size_t length = strspn(digits, "0123456789");
    if (digits[length] || length > MOST_WIDTH_DIGITS)
        return 0;
    size_t width = 0;
    for (size_t i = 0; i < length; i++)
        width = width * 10 + (size_t)(digits[i] - '0');
    return width;
}

static bool parse_type(struct field *field)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        size_t length = strlen(types[i].name);
        if (strncmp(field->type_name, types[i].name, length) != 0)
            continue;
        const char *rest = field->type_name + length;
        field->type = types[i].type;
        field->size = types[i].size && !*rest ? types[i].size : 0;
        if (!types[i].size)
            field->size = parse_width(rest);
    }
    return field->size ||
           fail(STATUS_USAGE,
                "--record: '%s' is not a type; use i8, i16, i32, i64, u8 to u64, f32, f64, charN "
                "or padN",
                excerpt(span_of(field->type_name)).text);
}

/* Padding needs no name. */
static bool parse_field(struct span item, struct field *field, const char **name,
                        struct arena *arena)
{
    const char *colon = memrchr(item.data, ':', item.size);
    *name = arena_string(arena, trimmed(item.data, colon ? colon : item.data));
    field->type_name =
        arena_string(arena, trimmed(colon ? colon + 1 : item.data, item.data + item.size));
    if (!*name || !field->type_name)
        return false;
    if (!**name && strncmp(field->type_name, "pad", strlen("pad")) != 0)
        return fail(STATUS_USAGE, "--record: '%s' is not NAME:TYPE, as in 'id:u32, code:char8'",
                    excerpt(item).text);
    return parse_type(field);
}

static bool check_unique(struct names names)
{
    const char *last = names.items[names.count - 1];
    for (size_t i = 0; i + 1 < names.count; i++) {
        if (strcmp(names.items[i], last) == 0)
            return fail(STATUS_USAGE, "--record: two fields are called '%s'",
                        excerpt(span_of(last)).text);
    }
    return true;
}

bool record_layout_parse(struct record_layout *layout, const char *text)
{
    size_t items = 1;
    for (const char *at = text; *at; at++)
        items += *at == ',';
    if (items > MOST_FIELDS)
        return fail(STATUS_USAGE, "--record: it has more than 65,536 columns");
    struct field *fields = arena_zeroed(&layout->arena, items, sizeof *fields);
    const char **names = arena_zeroed(&layout->arena, items, sizeof *names);
    if (!fields || !names)
        return false;
    layout->fields = fields;
    layout->names.items = names;
    for (size_t i = 0; i < items; i++) {
        const char *end = strchrnul(text, ',');
        struct field *field = &fields[layout->names.count];
        *field = (struct field){.offset = layout->size};
        if (!parse_field(trimmed(text, end), field, &names[layout->names.count], &layout->arena))
            return false;
        layout->size += field->size;
        layout->names.count += field->type != FIELD_PADDING;
        if (field->type != FIELD_PADDING && !check_unique(layout->names))
            return false;
        text = end + 1;
    }
    if (!layout->names.count)
        return fail(STATUS_USAGE, "--record: it has nothing but padding");
    return layout->size <= memory_record_limit() ||
           fail(STATUS_DATA, "--record: a record of %zu bytes is over an eighth of --memory",
                layout->size);
}
