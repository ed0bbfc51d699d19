#include "engine/names.h"

#include <xxhash.h>

#include "engine/base/error.h"
#include "engine/value/text.h"

/* Suggestions look only at this much of a name. */
#define COMPARED_BYTES 64

struct name_slot {
    struct span name;
    uint32_t place;
    uint32_t uses;
};

static int ascii_lower(char byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\t';
}

struct span name_loosen(struct span name, struct arena *arena)
{
    while (name.size && is_space(name.data[0]))
        name = (struct span){name.data + 1, name.size - 1};
    while (name.size && is_space(name.data[name.size - 1]))
        name.size--;
    const char *copy = arena_string(arena, name);
    if (!copy)
        return (struct span){};
    struct value text = text_normalize(value_text(copy, name.size), arena);
    return value_span(text_lower(text_upper(text, arena), arena));
}

static struct name_slot *slot_for(struct name_slot *slots, size_t mask, struct span name)
{
    size_t at = XXH3_64bits(name.data, name.size) & mask;
    while (slots[at].uses && !span_equal(slots[at].name, name))
        at = (at + 1) & mask;
    return &slots[at];
}

static void enter(struct name_slot *slots, size_t mask, struct span name, size_t place)
{
    struct name_slot *slot = slot_for(slots, mask, name);
    if (!slot->uses)
        *slot = (struct name_slot){name, (uint32_t)place, 0};
    slot->uses++;
}

bool name_index_init(struct name_index *index, struct names names)
{
    size_t capacity = 4;
    while (capacity < names.count + names.count / 2)
        capacity *= 2;
    *index = (struct name_index){.names = names, .mask = capacity - 1};
    index->exact = arena_zeroed(&index->arena, 2 * capacity, sizeof *index->exact);
    if (!index->exact)
        return false;
    index->loose = index->exact + capacity;
    for (size_t i = 0; i < names.count; i++) {
        struct span name = span_of(names.items[i]);
        enter(index->exact, index->mask, name, i);
        enter(index->loose, index->mask, name_loosen(name, &index->arena), i);
    }
    return !failed_before(error_position());
}

void name_index_release(struct name_index *index)
{
    arena_release(&index->arena);
    *index = (struct name_index){};
}

enum name_match name_index_find(const struct name_index *index, struct span name, size_t *place)
{
    if (!index->exact)
        return NAME_UNKNOWN;
    const struct name_slot *slot = slot_for(index->exact, index->mask, name);
    if (!slot->uses) {
        struct arena scratch = {};
        slot = slot_for(index->loose, index->mask, name_loosen(name, &scratch));
        arena_release(&scratch);
    }
    if (!slot->uses)
        return NAME_UNKNOWN;
    *place = slot->place;
    return slot->uses == 1 ? NAME_FOUND : NAME_DUPLICATED;
}

/* The fewest bytes to add, drop, change or swap with a neighbour, ignoring ASCII case. */
static size_t edit_distance(struct span left, struct span right)
{
    size_t rows[3][COMPARED_BYTES + 1];
    for (size_t j = 0; j <= right.size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= left.size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        int byte = ascii_lower(left.data[i - 1]);
        row[0] = i;
        for (size_t j = 1; j <= right.size; j++) {
            int other = ascii_lower(right.data[j - 1]);
            row[j] = size_min(size_min(above[j], row[j - 1]) + 1, above[j - 1] + (byte != other));
            if (i > 1 && j > 1 && byte == ascii_lower(right.data[j - 2]) &&
                other == ascii_lower(left.data[i - 2]))
                row[j] = size_min(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[left.size % 3][right.size];
}

const char *names_nearest(struct names names, struct span name)
{
    const char *nearest = nullptr;
    size_t least = SIZE_MAX;
    name.size = size_min(name.size, COMPARED_BYTES);
    for (size_t i = 0; i < names.count; i++) {
        struct span other = {names.items[i], strnlen(names.items[i], COMPARED_BYTES)};
        size_t distance = edit_distance(name, other);
        size_t longer = size_max(name.size, other.size);
        size_t shorter = size_min(name.size, other.size);
        bool is_abbreviation = shorter >= 3 && distance == longer - shorter;
        if (distance < least && (2 * distance <= longer || is_abbreviation)) {
            least = distance;
            nearest = names.items[i];
        }
    }
    return nearest;
}

void names_encode(struct names names, struct buffer *out)
{
    buffer_varint(out, names.count);
    for (size_t i = 0; i < names.count; i++)
        buffer_sized(out, span_of(names.items[i]));
}

void names_encode_optional(const char *text, struct buffer *out)
{
    names_encode((struct names){text != nullptr, &text}, out);
}

struct names names_decode(struct reader *in, struct arena *arena)
{
    uint64_t count = reader_varint(in);
    const char **items = nullptr;
    if (count <= reader_left(in))
        items = (const char **)arena_zeroed(arena, count, sizeof *items);
    if (!items) {
        reader_damage(in);
        return (struct names){};
    }
    for (size_t i = 0; i < count; i++) {
        items[i] = arena_string(arena, reader_sized(in));
        if (!items[i])
            reader_damage(in);
    }
    return (struct names){count, items};
}

const char *names_decode_optional(struct reader *in, struct arena *arena)
{
    struct names names = names_decode(in, arena);
    return names.count ? names.items[0] : nullptr;
}
