/* JSON as one array of objects, and JSON Lines. */
#include "engine/base/byte_test.h"
#include "engine/base/error.h"
#include "engine/names.h"
#include "formats/output/escape.h"
#include "formats/output/text_sink.h"

struct json_sink {
    struct text_sink text;
    struct buffer labels; /* what stands before each cell, such as {"name": or ,"name": */
    size_t label_ends[];
};

static bool escape_for_json(const struct character *character, struct buffer *out)
{
    static const char plain[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    int32_t code = character->code;
    if (code >= ' ' && code != '"' && code != '\\')
        return false;
    buffer_byte(out, '\\');
    const char *known = code > 0 ? strchr(plain, code) : nullptr;
    if (known)
        buffer_byte(out, letters[known - plain]);
    else if (!escape_invalid(character, out))
        buffer_printf(out, "u%04x", (unsigned)code);
    return true;
}

static inline sixteen_bytes needs_a_look(sixteen_bytes bytes)
{
    return (bytes < ' ') | (bytes == '"') | (bytes == '\\');
}

/* `text` is followed by READ_SLACK. */
static inline void append_string(struct span text, struct buffer *out)
{
    if (UNLIKELY(any_byte(text, needs_a_look))) {
        buffer_byte(out, '"');
        escape_text(text, escape_for_json, out);
        buffer_byte(out, '"');
        return;
    }
    char *to = buffer_reserve(out, text.size + 2);
    if (!to)
        return;
    to[0] = '"';
    copy_loosely(to + 1, text.data, text.size);
    to[text.size + 1] = '"';
    out->size += text.size + 2;
}

static inline void append_scalar(struct value cell, bool is_key, struct buffer *out)
{
    if (cell.kind == KIND_TEXT) {
        append_string(value_span(cell), out);
    } else if (cell.kind == KIND_MISSING) {
        buffer_string(out, "null");
    } else if (!is_key && (value_is_number(cell) || cell.kind == KIND_BOOL)) {
        value_format(cell, out);
    } else {
        struct buffer scratch = {};
        value_format(cell, &scratch);
        if (scratch.data)
            append_string(buffer_span(&scratch), out);
        buffer_release(&scratch);
    }
}

static void append_list(struct value list, struct buffer *out)
{
    struct arena arena = {};
    struct reader in = reader_of(value_span(list));
    value_decode(&in, &arena); /* the separator */
    buffer_byte(out, '[');
    for (bool is_first = true; reader_left(&in); is_first = false) {
        if (!is_first)
            buffer_byte(out, ',');
        append_scalar(value_decode(&in, &arena), false, out);
        arena_reset(&arena);
    }
    buffer_byte(out, ']');
    arena_release(&arena);
}

static inline void append_label(const struct json_sink *json, size_t column, struct buffer *out)
{
    size_t start = column ? json->label_ends[column - 1] : 0;
    size_t size = json->label_ends[column] - start;
    char *to = buffer_reserve(out, size);
    if (to) {
        copy_loosely(to, json->labels.data + start, size);
        out->size += size;
    }
}

static void encode(struct sink *sink, const struct rows *rows, struct buffer *out)
{
    const struct json_sink *json = CONTAINER_OF(sink, struct json_sink, text.sink);
    bool is_array = *json->text.joint;
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t column = 0; column < rows->width; column++) {
            struct value cell = rows->columns[column].cells[row];
            append_label(json, column, out);
            if (cell.kind == KIND_LIST)
                append_list(cell, out);
            else
                append_scalar(cell, column < json->text.columns->key_count, out);
        }
        buffer_byte(out, '}');
        if (!is_array)
            buffer_byte(out, '\n');
    }
}

/* A reader of JSON would keep only one of two members with the same name. */
static bool check_names_differ(struct names names)
{
    struct name_index index = {};
    bool differ = name_index_init(&index, names);
    for (size_t i = 0; differ && i < names.count; i++) {
        size_t place;
        struct span name = span_of(names.items[i]);
        if (name_index_find(&index, name, &place) == NAME_DUPLICATED)
            differ =
                fail(STATUS_USAGE, "JSON cannot hold two columns named '%s'; rename one with 'as'",
                     excerpt(name).text);
    }
    name_index_release(&index);
    return differ;
}

static void free_json(struct sink *sink)
{
    buffer_release(&CONTAINER_OF(sink, struct json_sink, text.sink)->labels);
    text_sink_free(sink);
}

/* `opening` starts each row. */
static struct json_sink *json_new(struct target *target, const struct result_columns *columns,
                                  const struct write_options *options, const char *opening)
{
    struct names names = columns->names;
    if (!check_names_differ(names))
        return nullptr;
    struct json_sink *json = text_sink_new(sizeof *json + names.count * sizeof *json->label_ends,
                                           target, columns, options);
    if (!json)
        return nullptr;
    json->text.sink.encode = encode;
    json->text.sink.free = free_json;
    for (size_t i = 0; i < names.count; i++) {
        buffer_printf(&json->labels, "%s\"", i ? "," : opening);
        escape_text(span_of(names.items[i]), escape_for_json, &json->labels);
        buffer_string(&json->labels, "\":");
        json->label_ends[i] = json->labels.size;
    }
    return json;
}

struct sink *json_sink_open(struct target *target, const struct result_columns *columns,
                            const struct write_options *options)
{
    struct json_sink *json = json_new(target, columns, options, ",\n{");
    if (!json)
        return nullptr;
    buffer_byte(&json->text.head, '[');
    json->text.joint = ",";
    json->text.tail = "\n]\n";
    return text_sink_ready(&json->text);
}

struct sink *jsonl_sink_open(struct target *target, const struct result_columns *columns,
                             const struct write_options *options)
{
    struct json_sink *json = json_new(target, columns, options, "{");
    return json ? text_sink_ready(&json->text) : nullptr;
}
