/* approx_quantile(x, q): a DDSketch that never collapses, with buckets on decimal digits.
 *
 * A number is rounded to three digits: to a multiple of 2 below 250, of 5 below 500, and of 10
 * above. That moves it by 1% at most, leaves numbers of two digits as they are, and takes only
 * integer arithmetic, so every machine agrees. A bucket's key orders as its numbers do. */
#include "engine/aggregate/catalog.h"
#include "engine/aggregate/counters.h"
#include "engine/aggregate/interpolation.h"
#include "engine/aggregate/kept.h"
#include "engine/aggregate/parameter.h"
#include "engine/aggregate/rank.h"

enum {
    LEAST_LEAD = 100,
    LEAD_LIMIT = 1000,
    EXPONENT_BIAS = DECIMAL_MAX_COMPUTED + 1,
    LARGEST_MAGNITUDE = (2 * EXPONENT_BIAS + 1) * LEAD_LIMIT,
    KEY_OF_ZERO = LARGEST_MAGNITUDE,
};

/* Of the last of the three leading digits, among RANK_DIGITS. */
#define LEAD_UNIT UINT64_C(10'000'000'000'000'000)

ALWAYS_INLINE uint32_t bucket_of(struct scientific number)
{
    unsigned halves = (unsigned)(number.digits / (LEAD_UNIT / 2));
    unsigned step = 2 + 3 * (halves >= 2 * 250) + 5 * (halves >= 2 * 500);
    unsigned lead = (halves + step) / (2 * step) * step;
    /* Rounding up to 1000 gives the next exponent's 100. */
    lead += lead == LEAD_LIMIT ? LEAST_LEAD : 0;
    uint32_t magnitude = lead ? (uint32_t)(number.exponent + EXPONENT_BIAS) * LEAD_LIMIT + lead : 0;
    return number.is_negative ? KEY_OF_ZERO - magnitude : KEY_OF_ZERO + magnitude;
}

static struct value bucket_value(uint32_t key, struct arena *arena)
{
    uint32_t magnitude = key < KEY_OF_ZERO ? KEY_OF_ZERO - key : key - KEY_OF_ZERO;
    struct scientific number = {
        .digits = magnitude % LEAD_LIMIT * LEAD_UNIT,
        .exponent = (int)(magnitude / LEAD_LIMIT) - EXPONENT_BIAS,
        .is_negative = key < KEY_OF_ZERO,
    };
    return scientific_value(number, arena);
}

static void update_buckets(const struct update *update)
{
    const struct value *cells = update->inputs[0]->cells;
    for (size_t row = 0; row < update->count; row++) {
        if (cells[row].kind == KIND_MISSING)
            continue;
        uint32_t key = bucket_of(scientific_cut(cells[row], update->scratch));
        counters_add(update_state(update, row), key, 1, update->arena);
    }
}

/* Each bucket's count and key, and then a count of zero. */
static void encode_buckets(const struct state *, const void *data, struct buffer *out)
{
    const struct counters *buckets = data;
    for (size_t i = 0; i < buckets->capacity; i++) {
        if (!buckets->slots[i].count)
            continue;
        buffer_varint(out, buckets->slots[i].count);
        buffer_varint(out, buckets->slots[i].key);
    }
    buffer_varint(out, 0);
}

static void absorb_buckets(const struct state *, void *data, struct reader *in,
                           const struct absorption *absorption)
{
    for (uint64_t count = reader_varint(in); count; count = reader_varint(in)) {
        uint64_t key = reader_varint(in);
        if (key > KEY_OF_ZERO + LARGEST_MAGNITUDE)
            reader_damage(in);
        else
            counters_add(data, (uint32_t)key, count, absorption->arena);
    }
}

static int compare_buckets(const void *left, const void *right)
{
    uint32_t first = ((const struct counter *)left)->key;
    uint32_t second = ((const struct counter *)right)->key;
    return (first > second) - (first < second);
}

static uint32_t key_at(const struct counter *sorted, size_t count, uint64_t index)
{
    size_t at = 0;
    for (; at + 1 < count && index >= sorted[at].count; at++)
        index -= sorted[at].count;
    return sorted[at].key;
}

static struct value finish_buckets(const struct finishing *finishing)
{
    const struct counters *buckets = finishing->data;
    finishing->scratch->size = 0;
    struct counter *sorted =
        (void *)buffer_reserve(finishing->scratch, buckets->used * sizeof *sorted);
    size_t count = 0;
    uint64_t total = 0;
    for (size_t i = 0; sorted && i < buckets->capacity; i++) {
        total += buckets->slots[i].count;
        if (buckets->slots[i].count)
            sorted[count++] = buckets->slots[i];
    }
    if (!count || !total)
        return value_missing();
    sort_within_budget(sorted, count, sizeof *sorted, compare_buckets);
    struct interpolation place = interpolation_at(finishing->call->parameter, total);
    struct value low = bucket_value(key_at(sorted, count, place.index), finishing->arena);
    struct value high = bucket_value(key_at(sorted, count, place.index + 1), finishing->arena);
    return interpolate(low, high, place.fraction, finishing->arena);
}

static const struct state_type state_buckets = {
    .name = "DDSketch",
    .size = sizeof(struct counters),
    .update = update_buckets,
    .encode = encode_buckets,
    .absorb = absorb_buckets,
};

const struct aggregate aggregate_approx_quantile = {
    .name = "approx_quantile",
    .usage = "approx_quantile(x, q)",
    .state = &state_buckets,
    .arguments = {ARGUMENT_NUMBER},
    .check_parameter = parameter_check_fraction,
    .finish = finish_buckets,
};
