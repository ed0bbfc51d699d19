/* `x in (a, b, ...)`. It means x = a or x = b and so on, but the constants that are compared with
 * the same conversion of x become one lookup. */
#include <xxhash.h>

#include "engine/expr/comparison.h"
#include "engine/value/decimal.h"

#define MIXER 0x9e3779b97f4a7c15u

/* As numbers, as typed text and as text in NFC. */
#define MOST_SETS 3

/* More slots for each member make a miss likelier to end at its first probe. */
#define SLOTS_PER_MEMBER 3
#define FEWEST_SLOTS 256

/* Fewer items are faster as separate tests. */
#define FEWEST_GATHERED 3

struct gathering {
    struct node *subject;
    struct buffer members; /* of struct value */
};

/* All of a number or a short text; else a hash. With its size, it is what a slot is known by. */
static inline uint64_t fingerprint(struct value value)
{
    if (value.kind != KIND_TEXT)
        return (uint64_t)value.units;
    if (value.length <= sizeof(uint64_t))
        return load64(value.text) << 8 * (sizeof(uint64_t) - value.length);
    return XXH3_64bits(value.text, value.length);
}

/* Whether the value is a member is hard to predict, so the only branch is on a collision. */
ALWAYS_INLINE size_t slot_for(const struct member_set *set, struct value value)
{
    uint64_t print = fingerprint(value);
    uint64_t shape = value.shape & ~value_shape(KIND_MISSING, 0, 0, UINT8_MAX);
    for (size_t at = (print ^ print >> 32) * MIXER >> 32;; at++) {
        const struct member *member = &set->slots[at & set->mask];
        uint64_t difference = (member->print ^ print) | (member->value.shape ^ shape);
        uint64_t is_taken = -(uint64_t)(member->value.shape != 0);
        if (UNLIKELY(difference & is_taken))
            continue;
        if (value.length <= sizeof(uint64_t) || !is_taken ||
            !memcmp(member->value.text, value.text, value.length))
            return at & set->mask;
    }
}

ALWAYS_INLINE struct value is_member(const struct value *operands, const struct work *work)
{
    const struct member_set *set = work->node->data;
    struct value value = operands[0].scale ? decimal_trim(operands[0], work->arena) : operands[0];
    if (UNLIKELY(value.kind == KIND_BIG || !value.kind))
        return value_bool(false);
    return value_bool(set->slots[slot_for(set, value)].value.shape != 0);
}
BATCH_OF(is_member, 1, 1)

const struct operation operation_in_set = {
    .name = "in", .run = is_member_batch, .arity = 1, .gives = TYPE_TRUTH};

static struct node *build_set(struct graph *graph, const struct gathering *gathering)
{
    const struct value *members = (const void *)gathering->members.data;
    size_t count = gathering->members.size / sizeof *members;
    size_t capacity = FEWEST_SLOTS;
    while (capacity < SLOTS_PER_MEMBER * count)
        capacity *= 2;
    struct member_set *set =
        arena_zeroed(&graph->arena, 1, sizeof *set + capacity * sizeof *set->slots);
    struct node draft;
    if (!set || !graph_draft(graph, &operation_in_set, 0, &gathering->subject, &draft))
        return nullptr;
    set->mask = capacity - 1;
    for (size_t i = 0; i < count; i++) {
        struct member member = {members[i], fingerprint(members[i])};
        member.value.flags = 0;
        set->slots[slot_for(set, member.value)] = member;
        digest_value(&draft.digest, members[i], &graph->scratch);
    }
    draft.data = set;
    return graph_intern(graph, draft);
}

/* False if the test has to stand by itself. */
static bool gather(struct graph *graph, struct gathering *gatherings, const struct node *test)
{
    bool is_numeric = test->operation == &operation_compare_numbers;
    if ((!is_numeric && test->operation != &operation_compare_texts) ||
        !node_is_constant(test->operands[1]))
        return false;
    struct value member = test->operands[1]->constant;
    if (value_is_number(member))
        member = decimal_trim(member, &graph->arena);
    if (member.kind != KIND_NUMBER && member.kind != KIND_TEXT)
        return false;
    for (size_t i = 0; i < MOST_SETS; i++) {
        if (!gatherings[i].subject || gatherings[i].subject == test->operands[0]) {
            gatherings[i].subject = test->operands[0];
            buffer_append(&gatherings[i].members, &member, sizeof member);
            return true;
        }
    }
    return false;
}

/* Adds one more way for the whole to be true. */
static bool offer(struct graph *graph, struct node **whole, struct node *test)
{
    *whole = *whole ? graph_binary(graph, &operation_or, *whole, test) : test;
    return *whole;
}

struct node *graph_in(struct graph *graph, struct node *subject, struct node *const *items,
                      size_t count)
{
    struct gathering gatherings[MOST_SETS] = {};
    struct node *whole = nullptr;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count; i++) {
        struct node *test = graph_compare(graph, ORDER_EQUAL, subject, items[i]);
        is_sound = test && ((count >= FEWEST_GATHERED && gather(graph, gatherings, test)) ||
                            offer(graph, &whole, test));
    }
    for (size_t i = 0; i < MOST_SETS; i++) {
        if (is_sound && gatherings[i].subject)
            is_sound = offer(graph, &whole, build_set(graph, &gatherings[i]));
        buffer_release(&gatherings[i].members);
    }
    return is_sound ? whole : nullptr;
}
