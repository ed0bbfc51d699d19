/* Exact quantiles: median(x), quantile(x, q) and p1 to p99.
 *
 * An ordinary number's item is one word that orders as the number does: a sign, an exponent and 17
 * digits, which is enough for any float. Any other number's item is its rank key. */
#include <math.h>

#include "engine/aggregate/catalog.h"
#include "engine/aggregate/interpolation.h"
#include "engine/aggregate/kept.h"
#include "engine/aggregate/parameter.h"
#include "engine/aggregate/rank.h"
#include "engine/aggregate/selection.h"

enum {
    WORD_SIZE = sizeof(int64_t),
    WORD_DIGIT_BITS = 57,
    WORD_EXPONENTS = 64,
    WORD_EXPONENT_BIAS = 32,
    WORD_DROPPED = 100, /* the last two of RANK_DIGITS */

    SAMPLED_BAG = 16 * 1024, /* items, at least */
    SAMPLE_STEP = 61,
};

struct numbers {
    struct bag bag;
    uint64_t count; /* also of those that have left the bag for a run */
};

/* The two values that a quantile lies between. */
struct neighbours {
    struct interpolation place;
    uint64_t passed;
    struct value low;
    struct value high;
};

ALWAYS_INLINE bool word_of(struct value cell, int64_t *word)
{
    struct scientific number = scientific_of(cell);
    uint64_t exponent = (uint64_t)number.exponent + WORD_EXPONENT_BIAS;
    uint64_t digits = number.digits / WORD_DROPPED;
    uint64_t magnitude = (exponent << WORD_DIGIT_BITS | digits) & -(uint64_t)(digits != 0);
    uint64_t sign = -(uint64_t)number.is_negative;
    *word = (int64_t)((magnitude ^ sign) - sign);
    return cell.kind == KIND_NUMBER && exponent < WORD_EXPONENTS &&
           digits * WORD_DROPPED == number.digits;
}

static struct scientific number_in(int64_t word)
{
    uint64_t magnitude = magnitude_of(word);
    return (struct scientific){
        .digits = magnitude % (UINT64_C(1) << WORD_DIGIT_BITS) * WORD_DROPPED,
        .exponent = (int)(magnitude >> WORD_DIGIT_BITS) - WORD_EXPONENT_BIAS,
        .is_negative = word < 0,
    };
}

NEVER_INLINE static void add_key(const struct update *update, size_t row, struct buffer *key)
{
    struct numbers *numbers = update_state(update, row);
    key->size = 0;
    rank_encode(update->inputs[0]->cells[row], key, update->scratch);
    char *item = key->size ? bag_add(&numbers->bag, key->size, update->arena) : nullptr;
    if (item)
        memcpy(item, key->data, key->size);
    numbers->count++;
}

static void update_numbers(const struct update *update)
{
    char *const *records = update->records;
    const struct value *cells = update->inputs[0]->cells;
    size_t offset = update->state->offset;
    struct buffer key = {};
    prefetch_bags(update, WORD_SIZE);
    for (size_t row = 0, count = update->count; row < count; row++) {
        struct numbers *numbers = (void *)(records[row] + offset);
        int64_t word;
        if (LIKELY(word_of(cells[row], &word))) {
            char *item = bag_add(&numbers->bag, WORD_SIZE, update->arena);
            if (LIKELY(item))
                store64(item, (uint64_t)word);
            numbers->count++;
        } else if (cells[row].kind != KIND_MISSING) {
            add_key(update, row, &key);
        }
    }
    buffer_release(&key);
}

static void encode_count(const struct state *, const void *data, struct buffer *out)
{
    const struct numbers *numbers = data;
    buffer_varint(out, numbers->count);
}

static void absorb_count(const struct state *, void *data, struct reader *in,
                         const struct absorption *)
{
    struct numbers *numbers = data;
    numbers->count += reader_varint(in);
}

static void number_key(const struct state *, struct span item, struct buffer *out, struct arena *)
{
    if (item.size != WORD_SIZE) {
        buffer_append(out, item.data, item.size);
        return;
    }
    char *key = buffer_reserve(out, RANK_NUMBER_SIZE);
    if (!key)
        return;
    scientific_store_key(key, number_in((int64_t)load64(item.data)));
    out->size += RANK_NUMBER_SIZE;
}

static struct interpolation place_of(const struct finishing *finishing)
{
    const struct numbers *numbers = finishing->data;
    bool is_median = finishing->call->aggregate == &aggregate_median;
    struct value q = is_median ? value_number(5, 1) : finishing->call->parameter;
    return interpolation_at(q, size_max(numbers->count, 1));
}

static void take_number(const struct finishing *finishing, struct span key, uint64_t repeats)
{
    struct neighbours *found = finishing->work;
    uint64_t first = found->passed;
    if (!first)
        found->place = place_of(finishing);
    found->passed += repeats;
    if (found->passed <= found->place.index || first > found->place.index + 1)
        return;
    struct reader in = reader_of(key);
    found->high = rank_decode_number(&in, finishing->arena);
    item_check(&in);
    if (first <= found->place.index)
        found->low = found->high;
}

/* For a bag in which some items are keys already. Only the words take new room. */
static void take_sorted_keys(const struct finishing *finishing, const struct bag *bag)
{
    size_t size = bag->count * (sizeof(struct span) + RANK_NUMBER_SIZE);
    struct span *keys = (void *)buffer_reserve(finishing->scratch, size);
    if (!keys)
        return;
    char *room = (char *)(keys + bag->count);
    size_t count = 0;
    for (struct bag_walk walk = bag_walk(bag); count < bag->count && bag_next(&walk, &keys[count]);
         count++) {
        if (keys[count].size != WORD_SIZE)
            continue;
        scientific_store_key(room, number_in((int64_t)load64(keys[count].data)));
        keys[count] = (struct span){room, RANK_NUMBER_SIZE};
        room += RANK_NUMBER_SIZE;
    }
    sort_within_budget(keys, count, sizeof *keys, compare_spans);
    for (size_t i = 0; i < count; i++)
        take_number(finishing, keys[i], 1);
}

/* The words from `low` to `high`, of those in a bag. */
struct window {
    int64_t low;
    int64_t high;
    size_t below;
    size_t count;
};

/* Takes every `step`th item. False unless all that it meets are words, each of which then follows
 * its one byte of length. */
ALWAYS_INLINE bool gather_words(const struct bag *bag, size_t step, struct window *window,
                                int64_t *words)
{
    struct window found = {window->low, window->high, 0, 0};
    size_t size = bag->size;
    size_t at = 0;
    for (const struct bag_chunk *chunk = bag->newest; chunk; chunk = chunk->older) {
        if (step == 1)
            bag_prefetch_older(chunk);
        for (; at < size; at += step * (1 + WORD_SIZE)) {
            if (UNLIKELY(chunk->bytes[at] != WORD_SIZE || (step > 1 && found.count == bag->count)))
                return false;
            int64_t word = (int64_t)load64(chunk->bytes + at + 1);
            words[found.count] = word;
            found.count += (word >= found.low) & (word <= found.high);
            found.below += word < found.low;
        }
        at = step > 1 ? at - size : 0;
        size = chunk->older_size;
    }
    *window = found;
    return true;
}

/* Gathers only the words that a sample puts near `index`, and says whether it and the next are
 * among them. That saves most of the copying and selecting. */
static bool gather_near(const struct bag *bag, size_t index, struct window *window, int64_t *words)
{
    struct window sample = *window;
    if (bag->count < SAMPLED_BAG || !gather_words(bag, SAMPLE_STEP, &sample, words))
        return false;
    size_t middle = size_min(index / SAMPLE_STEP, sample.count - 1);
    size_t margin = 2 * (size_t)sqrt((double)sample.count);
    struct window near = *window;
    if (middle > margin)
        near.low = select_word(words, sample.count, middle - margin);
    if (middle + margin < sample.count)
        near.high = select_word(words, sample.count, middle + margin);
    if (!gather_words(bag, 1, &near, words) || index < near.below ||
        size_min(index + 2, bag->count) > near.below + near.count)
        return false;
    *window = near;
    return true;
}

static void take_all_numbers(const struct finishing *finishing, struct bag *bag)
{
    struct neighbours *found = finishing->work;
    found->place = place_of(finishing);
    size_t index = found->place.index;
    finishing->scratch->size = 0;
    int64_t *words = (void *)buffer_reserve(finishing->scratch, bag->count * WORD_SIZE);
    if (!words || index >= bag->count)
        return;
    struct window window = {.low = INT64_MIN, .high = INT64_MAX};
    if (!gather_near(bag, index, &window, words) && !gather_words(bag, 1, &window, words)) {
        take_sorted_keys(finishing, bag);
        return;
    }
    index -= window.below;
    int64_t low = select_word(words, window.count, index);
    found->low = scientific_value(number_in(low), finishing->arena);
    if (found->place.fraction.units && index + 1 < window.count) {
        int64_t high = least_word(words + index + 1, window.count - index - 1);
        found->high = scientific_value(number_in(high), finishing->arena);
    }
}

static struct value finish_quantile(const struct finishing *finishing)
{
    const struct neighbours *found = finishing->work;
    return interpolate(found->low, found->high, found->place.fraction, finishing->arena);
}

static const struct state_type state_numbers = {
    .name = "numbers",
    .size = sizeof(struct numbers),
    .has_bag = true,
    .update = update_numbers,
    .encode = encode_count,
    .absorb = absorb_count,
    .item_key = number_key,
};

const struct aggregate aggregate_median = {
    .name = "median",
    .usage = "median(x)",
    .state = &state_numbers,
    .arguments = {ARGUMENT_NUMBER},
    .work_size = sizeof(struct neighbours),
    .take = take_number,
    .take_all = take_all_numbers,
    .finish = finish_quantile,
};

const struct aggregate aggregate_quantile = {
    .name = "quantile",
    .usage = "quantile(x, q)",
    .state = &state_numbers,
    .arguments = {ARGUMENT_NUMBER},
    .check_parameter = parameter_check_fraction,
    .work_size = sizeof(struct neighbours),
    .take = take_number,
    .take_all = take_all_numbers,
    .finish = finish_quantile,
};
