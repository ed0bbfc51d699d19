#include "engine/value/text.h"

#include <utf8proc.h>

#include "engine/base/memory.h"

#define HIGH_BITS 0x8080808080808080

enum {
    FIRST_COMBINING = 0x300, /* nothing below it changes in NFC */
    CHARACTER_MAX_BYTES = 4,
    CAPITAL_SIGMA = 0x3a3,
    FINAL_SIGMA = 0x3c2,
    SHARP_S = 0xdf,
    NOT_A_CHARACTER = -1,
};

/* Stretches of characters that NFC keeps as they are and never joins to the one before: the common
 * letters of the common scripts, punctuation and emoji. In rising order. */
static const struct {
    int32_t first;
    int32_t last;
} stable_ranges[] = {
    {0x0384, 0x0386}, {0x0388, 0x0482}, {0x048a, 0x058f},   {0x05d0, 0x060f}, {0x061b, 0x064a},
    {0x0660, 0x066f}, {0x0671, 0x06d5}, {0x0900, 0x093b},   {0x093d, 0x094c}, {0x0e01, 0x0e37},
    {0x0e3f, 0x0e47}, {0x1e00, 0x1eff}, {0x2002, 0x20cf},   {0x2100, 0x2125}, {0x2190, 0x2328},
    {0x2460, 0x27ff}, {0x3000, 0x3029}, {0x3041, 0x3096},   {0x309b, 0xa4ff}, {0xac00, 0xd7a3},
    {0xfe00, 0xfe0f}, {0xff00, 0xfffd}, {0x1f000, 0x1faff},
};

/* The character at `*at`, which it passes. An invalid byte is NOT_A_CHARACTER. */
static inline int32_t next_character(struct span text, size_t *at)
{
    const uint8_t *bytes = (const uint8_t *)text.data + *at;
    size_t left = text.size - *at;
    if (bytes[0] < 0x80) {
        ++*at;
        return bytes[0];
    }
    if (bytes[0] >= 0xc2 && bytes[0] < 0xe0 && left > 1 && (bytes[1] & 0xc0) == 0x80) {
        *at += 2;
        return (bytes[0] & 0x1f) << 6 | (bytes[1] & 0x3f);
    }
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate(bytes, (utf8proc_ssize_t)left, &character);
    *at += size > 0 ? (size_t)size : 1;
    return size > 0 ? character : NOT_A_CHARACTER;
}

bool text_is_ascii(struct span text)
{
    uint64_t seen = 0;
    if (text.size < sizeof seen) {
        for (size_t i = 0; i < text.size; i++)
            seen |= (uint8_t)text.data[i];
        return !(seen & HIGH_BITS);
    }
    uint64_t wide __attribute__((vector_size(16))) = {};
    size_t i = 0;
#pragma GCC unroll 4
    for (typeof(wide) next; i + sizeof wide <= text.size; i += sizeof wide) {
        memcpy(&next, text.data + i, sizeof next);
        wide |= next;
    }
    seen = wide[0] | wide[1];
    for (; i + sizeof seen < text.size; i += sizeof seen)
        seen |= load64(text.data + i);
    return !((seen | load64(text.data + text.size - sizeof seen)) & HIGH_BITS);
}

bool text_is_valid(struct span text)
{
    for (size_t at = 0; at < text.size;) {
        if (next_character(text, &at) == NOT_A_CHARACTER)
            return false;
    }
    return true;
}

bool text_is_surely_normal(struct span text)
{
    if (text_is_ascii(text))
        return true;
    /* Neighbours are mostly of one script, so the search starts at the range that held last. */
    size_t range = 0;
    for (size_t at = 0; at < text.size;) {
        int32_t character = next_character(text, &at);
        if (character < FIRST_COMBINING)
            continue;
        if (character < stable_ranges[range].first)
            range = 0;
        while (character > stable_ranges[range].last && range + 1 < COUNT_OF(stable_ranges))
            range++;
        if (character < stable_ranges[range].first || character > stable_ranges[range].last)
            return false;
    }
    return true;
}

/* Appends valid UTF-8 in NFC. utf8proc works in place on one code point for each 4 bytes. */
static void append_normal(struct span text, struct buffer *out)
{
    const utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    const uint8_t *bytes = (const uint8_t *)text.data;
    utf8proc_ssize_t size = (utf8proc_ssize_t)text.size;
    int32_t room[256];
    int32_t *points = room;
    utf8proc_ssize_t count = utf8proc_decompose(bytes, size, room, COUNT_OF(room) - 1, options);
    if (count >= (utf8proc_ssize_t)COUNT_OF(room)) {
        points = memory_alloc(((size_t)count + 1) * sizeof *points);
        if (!points)
            return;
        count = utf8proc_decompose(bytes, size, points, count, options);
    }
    size = count < 0 ? count : utf8proc_reencode(points, count, options);
    if (size < 0)
        buffer_append(out, text.data, text.size);
    else
        buffer_append(out, points, (size_t)size);
    if (points != room)
        memory_free(points);
}

/* The text in `out`, which it releases, as the new content of `value`. */
static struct value take_text(struct value value, struct buffer *out, struct arena *arena)
{
    struct value result = value;
    if (!out->data || !span_equal(buffer_span(out), value_span(value))) {
        result = out->size ? value_copy(value_text(out->data, out->size), arena) : value_missing();
        result.flags = result.kind ? value.flags : 0;
    }
    buffer_release(out);
    return result;
}

struct value text_normalize(struct value value, struct arena *arena)
{
    /* Long text goes in stretches, to bound the working memory. Nothing joins across the place
     * before a character below FIRST_COMBINING. */
    const size_t stretch_bytes = 200;
    if (value.kind != KIND_TEXT || text_is_surely_normal(value_span(value)))
        return value;
    struct span text = value_span(value);
    struct buffer out = {};
    size_t start = 0;
    for (size_t at = 0; at < text.size;) {
        size_t before = at;
        int32_t character = next_character(text, &at);
        bool is_invalid = character == NOT_A_CHARACTER;
        if (!is_invalid && (character >= FIRST_COMBINING || before - start < stretch_bytes))
            continue;
        append_normal((struct span){text.data + start, before - start}, &out);
        buffer_append(&out, text.data + before, is_invalid);
        start = is_invalid ? at : before;
    }
    append_normal((struct span){text.data + start, text.size - start}, &out);
    return take_text(value, &out, arena);
}

/* Flips the case of the 26 letters from `first`, eight bytes at a time. Adding 0x80 - c to an ASCII
 * byte sets its top bit exactly when it is at least c. */
static struct value flip_ascii(struct value value, char first, struct arena *arena)
{
    const uint64_t ones = HIGH_BITS >> 7;
    char *to = arena_alloc(arena, value.length);
    if (!to)
        return value_missing();
    for (size_t i = 0; i < value.length; i += sizeof(uint64_t)) {
        uint64_t word = load64(value.text + i) & ~HIGH_BITS;
        uint64_t from_first = word + ones * (uint64_t)(0x80 - first);
        uint64_t past_last = word + ones * (uint64_t)(0x80 - first - 26);
        store64(to + i, word ^ (from_first & ~past_last & HIGH_BITS) >> 2);
    }
    value.text = to;
    return value;
}

static bool is_cased(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LT;
}

/* Greek has its own small sigma for the end of a word. `at` is just after the character. */
static int32_t lower_character(int32_t previous, int32_t character, struct span text, size_t at)
{
    if (character == CAPITAL_SIGMA && is_cased(previous) &&
        (at == text.size || !is_cased(next_character(text, &at))))
        return FINAL_SIGMA;
    return utf8proc_tolower(character);
}

static struct value change_case(struct value value, bool to_upper, struct arena *arena)
{
    if (value.kind != KIND_TEXT)
        return value;
    struct span text = value_span(value);
    if (text_is_ascii(text))
        return flip_ascii(value, to_upper ? 'a' : 'A', arena);
    /* At worst a letter of two bytes becomes one of three. */
    uint8_t *start = arena_alloc(arena, text.size + text.size / 2 + CHARACTER_MAX_BYTES);
    if (!start)
        return value_missing();
    uint8_t *to = start;
    int32_t previous = 0;
    for (size_t at = 0; at < text.size;) {
        int32_t character = next_character(text, &at);
        if (character == NOT_A_CHARACTER)
            *to++ = (uint8_t)text.data[at - 1];
        else if (to_upper && character == SHARP_S)
            to = mempcpy(to, "SS", 2);
        else
            to += utf8proc_encode_char(to_upper ? utf8proc_toupper(character)
                                                : lower_character(previous, character, text, at),
                                       to);
        previous = character;
    }
    value.text = (const char *)start;
    value.length = (uint32_t)(to - start);
    return value;
}

struct value text_lower(struct value value, struct arena *arena)
{
    return change_case(value, false, arena);
}

struct value text_upper(struct value value, struct arena *arena)
{
    return change_case(value, true, arena);
}

size_t text_length(struct span text)
{
    if (text_is_ascii(text))
        return text.size;
    size_t count = 0;
    for (size_t at = 0; at < text.size; count++)
        next_character(text, &at);
    return count;
}

size_t text_prefix_size(struct span text, size_t characters)
{
    size_t at = size_min(text.size, characters);
    if (text_is_ascii((struct span){text.data, at}))
        return at;
    for (at = 0; at < text.size && characters; characters--)
        next_character(text, &at);
    return at;
}

size_t text_width(struct span text)
{
    if (text_is_ascii(text))
        return text.size;
    size_t width = 0;
    for (size_t at = 0; at < text.size;) {
        int32_t character = next_character(text, &at);
        width += character < 0x80 ? 1 : (size_t)utf8proc_charwidth(character);
    }
    return width;
}
