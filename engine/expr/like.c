/* `x like pattern`, where % is any text and _ is any one character. */
#include "engine/expr/graph.h"
#include "engine/value/digits.h"
#include "engine/value/text.h"

/* Beyond this memmem() skips ahead faster, and bounds the worst case. */
#define LONGEST_SIEVED 32

/* A constant pattern that is plain text, with or without a % at each end. */
struct plain_pattern {
    struct span text;
    bool has_open_start;
    bool has_open_end;
};

static size_t character_size(struct span text, size_t at)
{
    if (!(text.data[at] & 0x80))
        return 1;
    return text_prefix_size((struct span){text.data + at, text.size - at}, 1);
}

static bool is_escape(struct span pattern, size_t at, struct span escape)
{
    return escape.size && pattern.size - at > escape.size &&
           !memcmp(pattern.data + at, escape.data, escape.size);
}

/* After a mismatch only the latest % needs to take one more character, so no pattern takes longer
 * than the product of the two lengths. */
static bool matches(struct span text, struct span pattern, struct span escape)
{
    size_t at = 0;
    size_t next = 0;
    size_t retry_at = 0;
    size_t retry_next = 0;
    while (at < text.size || next < pattern.size) {
        bool is_escaped = is_escape(pattern, next, escape);
        next += is_escaped ? escape.size : 0;
        bool has_both = next < pattern.size && at < text.size;
        if (next < pattern.size && !is_escaped && pattern.data[next] == '%') {
            retry_next = ++next;
            retry_at = at;
        } else if (has_both && !is_escaped && pattern.data[next] == '_') {
            at += character_size(text, at);
            next++;
        } else if (has_both && pattern.data[next] == text.data[at]) {
            at++;
            next++;
        } else if (retry_next && retry_at < text.size) {
            retry_at += character_size(text, retry_at);
            at = retry_at;
            next = retry_next;
        } else {
            return false;
        }
    }
    return true;
}

static struct value like(const struct value *operands, const struct work *)
{
    return value_bool(
        matches(value_span(operands[0]), value_span(operands[1]), value_span(operands[2])));
}
BATCH_OF(like, 3, 2)

/* Compares a word at a time, reading into the slack after both. */
static inline bool starts_alike(const char *text, struct span wanted)
{
    size_t word = sizeof(uint64_t);
    if (wanted.size > word)
        return load64(text) == load64(wanted.data) && !memcmp(text, wanted.data, wanted.size);
    return !((load64(text) ^ load64(wanted.data)) << 8 * (word - wanted.size));
}

/* Tries eight places at once by the first and last byte wanted, and checks those that pass. */
static inline bool contains(struct span text, struct span wanted)
{
    size_t word = sizeof(uint64_t);
    if (wanted.size > LONGEST_SIEVED)
        return memmem(text.data, text.size, wanted.data, wanted.size);
    uint64_t first = EACH_BYTE((uint8_t)wanted.data[0]);
    uint64_t last = EACH_BYTE((uint8_t)wanted.data[wanted.size - 1]);
    for (size_t at = 0; at + wanted.size <= text.size; at += word) {
        const char *start = text.data + at;
        uint64_t unlike = (load64(start) ^ first) | (load64(start + wanted.size - 1) ^ last);
        uint64_t places = word_bytes_above(unlike, 0) ^ EACH_BYTE(0x80);
        for (; places; places &= places - 1) {
            size_t offset = (size_t)__builtin_ctzll(places) / 8;
            if (at + offset + wanted.size <= text.size && starts_alike(start + offset, wanted))
                return true;
        }
    }
    return false;
}

ALWAYS_INLINE struct value like_plain(const struct value *operands, const struct work *work)
{
    const struct plain_pattern *pattern = work->node->data;
    struct span text = value_span(operands[0]);
    if (pattern->has_open_start && pattern->has_open_end)
        return value_bool(contains(text, pattern->text));
    if (text.size < pattern->text.size)
        return value_bool(false);
    size_t spare = text.size - pattern->text.size;
    if (pattern->has_open_start)
        return value_bool(starts_alike(text.data + spare, pattern->text));
    return value_bool(starts_alike(text.data, pattern->text) & (pattern->has_open_end | !spare));
}
BATCH_OF(like_plain, 1, 1)

static void run_like(const struct work *work)
{
    if (work->node->data)
        like_plain_batch(work);
    else
        like_batch(work);
}

static bool prepare_like(struct graph *graph, struct node *node)
{
    const struct node *pattern = node->operands[1];
    const struct node *escape = node->operands[2];
    if (!node_is_constant(pattern) || !pattern->constant.kind || !node_is_constant(escape) ||
        escape->constant.kind)
        return true;
    struct plain_pattern plain = {.text = value_span(pattern->constant)};
    plain.has_open_start = plain.text.data[0] == '%';
    plain.text.data += plain.has_open_start;
    plain.text.size -= plain.has_open_start;
    plain.has_open_end = plain.text.size && plain.text.data[plain.text.size - 1] == '%';
    plain.text.size -= plain.has_open_end;
    if (!plain.text.size || memchr(plain.text.data, '%', plain.text.size) ||
        memchr(plain.text.data, '_', plain.text.size))
        return true;
    struct plain_pattern *copy = arena_alloc(&graph->arena, sizeof *copy);
    if (copy)
        *copy = plain;
    node->data = copy;
    return copy;
}

const struct operation operation_like = {.name = "like",
                                         .run = run_like,
                                         .arity = 3,
                                         .takes = {AS_TEXT, AS_TEXT, AS_TEXT},
                                         .gives = TYPE_TRUTH,
                                         .prepare = prepare_like};
