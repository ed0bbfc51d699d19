/* Real keys waste most of their bits: shared prefixes, separators, digits that use 10 values of
 * 256. So each round first finds the range of every byte in a window of the keys, then reads the
 * bytes that vary as one mixed-radix number, and sorts those dense codes. Entries with equal codes
 * go through another round, further into their keys.
 *
 * A window may reach past the end of a short key. As no key is a prefix of another, what it finds
 * there can only reorder equal keys. */
#include "spill/radix.h"

enum {
    WINDOW = 32,
    DIGIT_BITS = 13,    /* more buckets than this overflow the second cache */
    FEW = 12,           /* entries that an insertion sort orders faster */
    CODE_SURPLUS = 512, /* codes for each entry: higher costs passes, lower leaves ties */
    WIDE_BYTE = 128,
    CHEAP_CODES = 128,
    PREFETCH_AHEAD = 16,
    TIES_AT_ONCE = 16,
};

/* Entries that agree on their first `depth` bytes. */
struct stretch {
    uint64_t *handles;
    size_t count;
    size_t depth;
};

struct window_survey {
    uint8_t lowest[WINDOW];
    uint8_t highest[WINDOW];
    size_t longest_key;
};

/* code = sum of window[offsets[i]] * weights[i], less `bias`, in wrapping arithmetic. */
struct code_layout {
    size_t count;
    uint8_t offsets[WINDOW];
    uint32_t weights[WINDOW];
    uint32_t bias;
    uint64_t codes;
    size_t covered; /* bytes of the window that equal codes agree on */
};

static inline const uint8_t *window_of(const char *entries, uint64_t handle, size_t depth)
{
    return (const uint8_t *)entries + (uint32_t)handle + sizeof(struct entry_sizes) + depth;
}

/* Half a window fits in a register of any target. */
typedef uint8_t half_window __attribute__((vector_size(WINDOW / 2)));

/* The compiler makes this loop two instructions. */
ALWAYS_INLINE void widen_range(half_window *lowest, half_window *highest, const uint8_t *bytes)
{
    half_window low = *lowest;
    half_window high = *highest;
    half_window lower;
    half_window higher;
    for (size_t at = 0; at < sizeof low; at++) {
        lower[at] = bytes[at] < low[at] ? bytes[at] : low[at];
        higher[at] = bytes[at] > high[at] ? bytes[at] : high[at];
    }
    *lowest = lower;
    *highest = higher;
}

static struct window_survey survey(const char *entries, struct stretch stretch)
{
    half_window lowest[2] = {~(half_window){}, ~(half_window){}};
    half_window highest[2] = {};
    size_t longest_key = 0;
    for (size_t i = 0; i < stretch.count; i++) {
        size_t ahead = size_min(i + PREFETCH_AHEAD, stretch.count - 1);
        __builtin_prefetch(window_of(entries, stretch.handles[ahead], stretch.depth));
        const uint8_t *window = window_of(entries, stretch.handles[i], stretch.depth);
        widen_range(&lowest[0], &highest[0], window);
        widen_range(&lowest[1], &highest[1], window + sizeof(half_window));
        longest_key = size_max(longest_key, entry_at(entries, stretch.handles[i]).key.size);
    }
    struct window_survey result = {.longest_key = longest_key};
    memcpy(result.lowest, lowest, sizeof lowest);
    memcpy(result.highest, highest, sizeof highest);
    return result;
}

static struct code_layout lay_out(const struct window_survey *found, struct stretch stretch)
{
    uint64_t most_codes = size_min(stretch.count * CODE_SURPLUS, (size_t)1 << 32);
    size_t width = size_min(found->longest_key - stretch.depth, WINDOW);
    struct code_layout layout = {.codes = 1};
    for (; layout.covered < width; layout.covered++) {
        unsigned values = found->highest[layout.covered] - found->lowest[layout.covered] + 1U;
        /* Keys of several lengths make later bytes look wide. Once a cheap pass has parted them,
         * they may well be dense. */
        bool may_narrow = values > WIDE_BYTE && layout.count && layout.codes <= CHEAP_CODES;
        if (may_narrow || layout.codes * values > most_codes)
            break;
        layout.codes *= values;
        layout.offsets[layout.count] = (uint8_t)layout.covered;
        layout.count += values > 1;
    }
    uint32_t weight = 1;
    for (size_t i = layout.count; i-- > 0;) {
        size_t at = layout.offsets[i];
        layout.weights[i] = weight;
        layout.bias += found->lowest[at] * weight;
        weight *= found->highest[at] - found->lowest[at] + 1U;
    }
    return layout;
}

/* Several entries at once share the loading of each offset and weight. */
static void assign_codes(const char *entries, struct stretch stretch,
                         const struct code_layout *layout)
{
    enum {
        AT_ONCE = 4
    };
    for (size_t first = 0; first < stretch.count; first += AT_ONCE) {
        const uint8_t *windows[AT_ONCE];
        uint64_t *handles[AT_ONCE];
        uint32_t codes[AT_ONCE];
#pragma GCC unroll 4
        for (size_t i = 0; i < AT_ONCE; i++) {
            handles[i] = &stretch.handles[size_min(first + i, stretch.count - 1)];
            windows[i] = window_of(entries, *handles[i], stretch.depth);
            codes[i] = -layout->bias;
        }
        for (size_t digit = 0; digit < layout->count; digit++) {
#pragma GCC unroll 4
            for (size_t i = 0; i < AT_ONCE; i++)
                codes[i] += windows[i][layout->offsets[digit]] * layout->weights[digit];
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < AT_ONCE; i++)
            store32((char *)handles[i] + sizeof(uint32_t), codes[i]);
    }
}

static unsigned bits_of(uint64_t number)
{
    return 64 - (unsigned)__builtin_clzll(number | 1);
}

static void scatter(const uint64_t *from, uint64_t *to, size_t count, unsigned shift, unsigned bits)
{
    uint32_t starts[1 << DIGIT_BITS];
    size_t mask = ((size_t)1 << bits) - 1;
    memset(starts, 0, (mask + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[from[i] >> shift & mask]++;
    uint32_t before = 0;
    for (size_t digit = 0; digit <= mask; digit++) {
        before += starts[digit];
        starts[digit] = before - starts[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i] >> shift & mask]++] = from[i];
}

static void sort_codes(struct stretch stretch, uint64_t *spare, uint64_t codes)
{
    unsigned bits = bits_of(codes - 1);
    unsigned widest = (unsigned)size_min(bits_of(stretch.count) + 1, DIGIT_BITS);
    unsigned passes = (bits + widest - 1) / widest;
    unsigned digit_bits = (bits + passes - 1) / passes;
    uint64_t *from = stretch.handles;
    for (unsigned done = 0; done < bits; done += digit_bits) {
        uint64_t *to = from == spare ? stretch.handles : spare;
        scatter(from, to, stretch.count, 32 + done, digit_bits);
        from = to;
    }
    if (from == spare)
        memcpy(stretch.handles, spare, stretch.count * sizeof *spare);
}

static bool comes_before(struct span left, struct span right, size_t depth)
{
    size_t shared = shared_prefix(left, right, depth);
    return shared < left.size && (uint8_t)left.data[shared] < (uint8_t)right.data[shared];
}

static void insertion_sort(const char *entries, struct stretch stretch)
{
    uint64_t *handles = stretch.handles;
    for (size_t i = 1; i < stretch.count; i++) {
        uint64_t handle = handles[i];
        struct span key = entry_at(entries, handle).key;
        size_t at = i;
        for (; at && comes_before(key, entry_at(entries, handles[at - 1]).key, stretch.depth); at--)
            handles[at] = handles[at - 1];
        handles[at] = handle;
    }
}

static void sort_stretch(const char *entries, struct stretch stretch, uint64_t *spare);

static inline bool codes_equal(uint64_t left, uint64_t right)
{
    return !((left ^ right) >> 32);
}

/* Takes the next few sets of equal codes off the front of `rest`, and starts to fetch them. */
static size_t take_ties(const char *entries, struct stretch *rest, struct stretch *ties)
{
    uint64_t *at = rest->handles;
    const uint64_t *end = at + rest->count;
    size_t found = 0;
    while (at + 1 < end && found < TIES_AT_ONCE) {
        uint64_t *first = at++;
        while (at < end && codes_equal(*first, *at))
            at++;
        if (at == first + 1)
            continue;
        ties[found++] = (struct stretch){first, (size_t)(at - first), rest->depth};
        for (size_t i = 0; i < size_min((size_t)(at - first), FEW); i++)
            __builtin_prefetch(window_of(entries, first[i], 0));
    }
    *rest = (struct stretch){at, (size_t)(end - at), rest->depth};
    return found;
}

/* Sorts every set of equal codes but the largest, which it returns. Leaving that one to the
 * caller's loop bounds the recursion by the logarithm of the count. */
static struct stretch sort_ties(const char *entries, struct stretch coded, uint64_t *spare)
{
    struct stretch largest = {.depth = coded.depth};
    while (coded.count > 1) {
        struct stretch ties[TIES_AT_ONCE];
        size_t found = take_ties(entries, &coded, ties);
        for (size_t i = 0; i < found; i++) {
            sort_stretch(entries, ties[i].count > largest.count ? largest : ties[i], spare);
            largest = ties[i].count > largest.count ? ties[i] : largest;
        }
    }
    return largest;
}

static void sort_stretch(const char *entries, struct stretch stretch, uint64_t *spare)
{
    while (stretch.count > 1 && entry_at(entries, *stretch.handles).key.size > stretch.depth) {
        if (stretch.count <= FEW) {
            insertion_sort(entries, stretch);
            return;
        }
        struct window_survey found = survey(entries, stretch);
        struct code_layout layout = lay_out(&found, stretch);
        if (layout.count) {
            assign_codes(entries, stretch, &layout);
            sort_codes(stretch, spare, layout.codes);
        }
        stretch.depth += layout.covered;
        if (stretch.depth >= found.longest_key)
            return;
        if (layout.count)
            stretch = sort_ties(entries, stretch, spare);
    }
}

/* As the groups of sorted input are. Other entries show at once that they are not. */
static bool are_in_order(const char *entries, const uint64_t *handles, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (comes_before(entry_at(entries, handles[i]).key, entry_at(entries, handles[i - 1]).key,
                         0))
            return false;
    }
    return true;
}

void radix_sort(const char *entries, uint64_t *handles, uint64_t *spare, size_t count)
{
    if (!are_in_order(entries, handles, count))
        sort_stretch(entries, (struct stretch){handles, count, 0}, spare);
}
