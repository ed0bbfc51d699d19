/* Functions on text. Positions count characters from one; negative ones count from the end. */
#include "engine/expr/graph.h"
#include "engine/value/text.h"

#define LONGEST_CHARACTER 4

/* Part of a text, which keeps the notation of its column's digits. */
static struct value slice(struct value whole, const char *from, const char *to)
{
    struct value part = value_text(from, (size_t)(to - from));
    part.flags = part.kind ? whole.flags : 0;
    return part.kind ? part : value_missing();
}

static const char *end_of(struct value text)
{
    return text.text + text.length;
}

static const char *find(const char *from, const char *end, struct value needle)
{
    size_t size = (size_t)(end - from);
    return needle.length == 1 ? memchr(from, needle.text[0], size)
                              : memmem(from, size, needle.text, needle.length);
}

/* Missing is the empty text, so it adds nothing. */
static struct value concatenate(const struct value *operands, const struct work *work)
{
    if (!operands[0].kind || !operands[1].kind)
        return operands[0].kind ? operands[0] : operands[1];
    size_t size = (size_t)operands[0].length + operands[1].length;
    char *joined = text_size_is_allowed(size) ? arena_alloc(work->arena, size) : nullptr;
    if (!joined)
        return value_missing();
    memcpy(joined, operands[0].text, operands[0].length);
    memcpy(joined + operands[0].length, operands[1].text, operands[1].length);
    return value_text(joined, size);
}
BATCH_OF(concatenate, 2, 0)

const struct operation operation_concatenate = {
    .name = "||", .run = concatenate_batch, .arity = 2, .takes = {AS_FORMATTED, AS_FORMATTED}};

static void hand_on(const struct work *work)
{
    *work->out = *work->in[0];
}

static struct value lower(const struct value *operands, const struct work *work)
{
    return text_lower(operands[0], work->arena);
}
BATCH_OF(lower, 1, 1)

static struct value upper(const struct value *operands, const struct work *work)
{
    return text_upper(operands[0], work->arena);
}
BATCH_OF(upper, 1, 1)

static bool holds(struct value characters, const char *character, size_t size)
{
    return characters.kind && memmem(characters.text, characters.length, character, size);
}

static struct value trim(const struct value *operands, const struct work *)
{
    const char *from = operands[0].text;
    const char *to = end_of(operands[0]);
    while (from < to) {
        size_t size = text_prefix_size((struct span){from, (size_t)(to - from)}, 1);
        if (!holds(operands[1], from, size))
            break;
        from += size;
    }
    while (from < to) {
        const char *last = to - 1;
        while (last > from && to - last < LONGEST_CHARACTER && (*last & 0xc0) == 0x80)
            last--;
        if (!holds(operands[1], last, (size_t)(to - last)))
            break;
        to = last;
    }
    return slice(operands[0], from, to);
}
BATCH_OF(trim, 2, 1)

static inline size_t characters_in(struct value text, const struct work *work)
{
    return work->in[0]->is_ascii ? text.length : text_length(value_span(text));
}

static inline struct value length(const struct value *operands, const struct work *work)
{
    return value_number((int64_t)characters_in(operands[0], work), 0);
}
BATCH_OF(length, 1, 1)

static inline const char *skip(const char *from, const char *end, int64_t characters,
                               const struct work *work)
{
    struct span rest = {from, (size_t)(end - from)};
    size_t count = characters > 0 ? (size_t)characters : 0;
    return from +
           (work->in[0]->is_ascii ? size_min(count, rest.size) : text_prefix_size(rest, count));
}

static inline struct value substring(const struct value *operands, const struct work *work)
{
    int64_t start;
    int64_t count;
    if (!operand_to_integer(operands[1], &start, work->arena))
        return operand_not_whole(operands[1], work->arena);
    if (!operand_to_integer(operands[2], &count, work->arena))
        return operand_not_whole(operands[2], work->arena);
    int64_t before = start < 0 ? start + (int64_t)characters_in(operands[0], work) : start - 1;
    const char *end = end_of(operands[0]);
    const char *from = skip(operands[0].text, end, before, work);
    bool is_cut = before < 0 && count < INT32_MAX;
    return slice(operands[0], from, skip(from, end, is_cut ? count + before : count, work));
}
BATCH_OF(substring, 3, 3)

static int64_t count_parts(struct value text, struct value separator)
{
    int64_t count = 1;
    for (const char *at = text.text; (at = find(at, end_of(text), separator)); count++)
        at += separator.length;
    return count;
}

static struct value split(const struct value *operands, const struct work *work)
{
    int64_t wanted;
    if (!operand_to_integer(operands[2], &wanted, work->arena))
        return operand_not_whole(operands[2], work->arena);
    if (!wanted)
        return value_error(operands[2], "names no part", "split() counts from 1", work->arena);
    if (wanted < 0)
        wanted += count_parts(operands[0], operands[1]) + 1;
    const char *from = operands[0].text;
    const char *end = end_of(operands[0]);
    for (; wanted > 0; wanted--) {
        const char *to = find(from, end, operands[1]);
        if (wanted == 1)
            return slice(operands[0], from, to ? to : end);
        if (!to)
            break;
        from = to + operands[1].length;
    }
    return value_missing();
}
BATCH_OF(split, 3, 3)

static bool has_decimal_sign(struct value text)
{
    return holds(text, ".", 1) || holds(text, ",", 1);
}

static struct value replace(const struct value *operands, const struct work *work)
{
    const char *from = operands[0].text;
    const char *end = end_of(operands[0]);
    const char *found = operands[1].kind ? find(from, end, operands[1]) : nullptr;
    if (!found)
        return operands[0];
    struct buffer *out = work->scratch;
    out->size = 0;
    for (; found && text_size_is_allowed(out->size); found = find(from, end, operands[1])) {
        buffer_append(out, from, (size_t)(found - from));
        buffer_append(out, operands[2].text, operands[2].length);
        from = found + operands[1].length;
    }
    buffer_append(out, from, (size_t)(end - from));
    struct value result = work_scratch_text(work);

    /* Whoever rewrites points or commas has left the column's notation behind. */
    if (result.kind && !has_decimal_sign(operands[1]) && !has_decimal_sign(operands[2]))
        result.flags = operands[0].flags;
    return result;
}
BATCH_OF(replace, 3, 1)

enum side {
    SIDE_START,
    SIDE_END,
};

static inline struct value has_affix(const struct value *operands, const struct work *work)
{
    if (operands[1].length > operands[0].length)
        return value_bool(false);
    size_t offset = work->node->detail == SIDE_END ? operands[0].length - operands[1].length : 0;
    struct span edge = {operands[0].text + offset, operands[1].length};
    return value_bool(span_equal(edge, value_span(operands[1])));
}
BATCH_OF(has_affix, 2, 1)

const struct operation string_functions[] = {
    {"text", "text(x)", hand_on, 1, {AS_TEXT}, .gives = TYPE_TEXT},
    {"lower", "lower(x)", lower_batch, 1, .takes = {AS_TEXT}},
    {"upper", "upper(x)", upper_batch, 1, .takes = {AS_TEXT}},
    {"trim",
     "trim(x [, characters])",
     trim_batch,
     2,
     {AS_TEXT, AS_TEXT},
     .fallback = " \t\r\n\u00a0\u3000"},
    {"length", "length(x)", length_batch, 1, {AS_TEXT}, .gives = TYPE_NUMBER},
    {"substr",
     "substr(x, start [, length])",
     substring_batch,
     3,
     {AS_TEXT, AS_NUMBER, AS_NUMBER},
     .fallback = "2147483647",
     .stand_in = "1"},
    {"split", "split(x, sep, n)", split_batch, 3, {AS_TEXT, AS_TEXT, AS_NUMBER}, .stand_in = "1"},
    {"replace", "replace(x, old, new)", replace_batch, 3, .takes = {AS_TEXT, AS_TEXT, AS_TEXT}},
    {"starts_with",
     "starts_with(x, prefix)",
     has_affix_batch,
     2,
     {AS_TEXT, AS_TEXT},
     TYPE_TRUTH,
     .detail = SIDE_START},
    {"ends_with",
     "ends_with(x, suffix)",
     has_affix_batch,
     2,
     {AS_TEXT, AS_TEXT},
     TYPE_TRUTH,
     .detail = SIDE_END},
    {},
};
