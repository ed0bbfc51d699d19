/* A tree of losers with offset-value codes. A key is read as words of six bytes. Its code, relative
 * to a smaller key, packs the index of the first word that differs (inverted) with that word. Two
 * keys coded against the same key order as their codes do, so a match is one integer comparison,
 * however long the keys and whatever they share. Only equal codes need the bytes.
 *
 * Each loser is coded against the key that beat it. On the path of the entry that has just left the
 * tree, that is the entry itself, which is also what its run's next entry is prefix-coded against.
 */
#include "spill/merge.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

enum {
    WORD_SIZE = 6,
    WORD_BITS = 8 * WORD_SIZE,
    PREFETCH_BYTES = 128,
    LAST_WORD = 0xfff0, /* keys that first differ beyond it all get one code */
};

#define CODE_SAME 0
#define CODE_END UINT64_MAX

/* Leaf zero holds the range's upper bound: when it wins, the range is over. */
struct leaf {
    struct reader block;
    struct buffer key;
    struct span payload;
    struct block_source *source;
};

struct player {
    uint64_t code;
    uint64_t leaf;
};

struct merge {
    size_t count;
    struct leaf *leaves;
    struct player *losers; /* node i plays nodes 2i and 2i + 1; leaf j is node count + j */
    struct player winner;
    bool has_started;
};

/* `bytes` holds the key from word `index` on, first byte lowest, and then anything. */
ALWAYS_INLINE uint64_t make_code(size_t index, uint64_t bytes, size_t key_size)
{
    if (UNLIKELY(index >= LAST_WORD))
        return UINT64_C(1) << WORD_BITS;
    size_t present = size_min(key_size - index * WORD_SIZE, WORD_SIZE);
    uint64_t word = __builtin_bswap64(bytes & ((UINT64_C(1) << 8 * present) - 1)) >> 16;
    return (uint64_t)(LAST_WORD + 1 - index) << WORD_BITS | word;
}

static uint64_t code_of(struct span key, size_t shared)
{
    size_t index = shared / WORD_SIZE;
    return make_code(index, load64(key.data + index * WORD_SIZE), key.size);
}

static uint64_t leaf_damaged(struct leaf *leaf)
{
    fail(STATUS_DATA, "%s: damaged: an entry does not fit its block", leaf->source->name);
    reader_damage(&leaf->block);
    return CODE_END;
}

/* The word is put together from the old key and the suffix: loading it from the bytes just copied
 * would stall. */
ALWAYS_INLINE uint64_t take_entry(struct leaf *leaf, struct coded_entry entry)
{
    if (UNLIKELY(entry.shared > leaf->key.size || leaf->block.damaged))
        return leaf_damaged(leaf);
    leaf->key.size = entry.shared;
    char *to = buffer_reserve(&leaf->key, entry.suffix.size);
    if (UNLIKELY(!to))
        return CODE_END;
    size_t index = (uint32_t)entry.shared / WORD_SIZE;
    size_t old_bits = 8 * (entry.shared - index * WORD_SIZE);
    uint64_t old = load64(leaf->key.data + index * WORD_SIZE) & ((UINT64_C(1) << old_bits) - 1);
    uint64_t bytes = old | load64(entry.suffix.data) << old_bits;
    copy_loosely(to, entry.suffix.data, entry.suffix.size);
    leaf->key.size += entry.suffix.size;
    leaf->payload = entry.payload;
    return entry.suffix.size ? make_code(index, bytes, leaf->key.size) : CODE_SAME;
}

/* A block starts with a whole key, so what it shares with the last one must be found here. */
static NEVER_INLINE uint64_t start_block(struct leaf *leaf)
{
    struct span block;
    if (leaf->block.damaged || !leaf->source->next(leaf->source, &block))
        return CODE_END;
    leaf->block = reader_of(block);
    struct coded_entry entry = block_read_entry(&leaf->block);
    if (entry.shared)
        return leaf_damaged(leaf);
    entry.shared = shared_prefix(buffer_span(&leaf->key), entry.suffix, 0);
    entry.suffix.data += entry.shared;
    entry.suffix.size -= entry.shared;
    return take_entry(leaf, entry);
}

/* Moves to the next entry and returns its code against the one before. */
ALWAYS_INLINE uint64_t advance(struct leaf *leaf)
{
    if (UNLIKELY(leaf->block.at == leaf->block.end))
        return start_block(leaf);
    /* There are more runs than the processor follows by itself. */
    __builtin_prefetch(leaf->block.at + PREFETCH_BYTES);
    return take_entry(leaf, block_read_entry(&leaf->block));
}

/* Leaves the smaller in `winner`, and the other, coded against it, in `loser`. */
static NEVER_INLINE void break_tie(const struct merge *merge, struct player *winner,
                                   struct player *loser)
{
    struct span left = buffer_span(&merge->leaves[winner->leaf].key);
    struct span right = buffer_span(&merge->leaves[loser->leaf].key);
    size_t known = (LAST_WORD + 1 - (winner->code >> WORD_BITS)) * WORD_SIZE;
    size_t shared = shared_prefix(left, right, known);
    bool is_same = shared == left.size && shared == right.size;
    bool swaps;
    if (shared < left.size && shared < right.size)
        swaps = (uint8_t)right.data[shared] < (uint8_t)left.data[shared];
    else
        swaps = is_same ? !loser->leaf : right.size < left.size;
    uint64_t first = swaps ? loser->leaf : winner->leaf;
    loser->leaf ^= winner->leaf ^ first;
    winner->leaf = first;
    loser->code = is_same ? CODE_SAME : code_of(swaps ? left : right, shared);
}

/* Which side wins cannot be predicted, so the swap is done with masks. */
ALWAYS_INLINE struct player play(const struct merge *merge, struct player rising,
                                 struct player *waiting)
{
    struct player other = *waiting;
    if (UNLIKELY(rising.code == other.code) && rising.code != CODE_SAME &&
        rising.code != CODE_END) {
        struct player winner = rising;
        break_tie(merge, &winner, waiting);
        return winner;
    }
    uint64_t swaps = -(uint64_t)(other.code < rising.code);
    uint64_t codes = (rising.code ^ other.code) & swaps;
    uint64_t leaves = (rising.leaf ^ other.leaf) & swaps;
    *waiting = (struct player){other.code ^ codes, other.leaf ^ leaves};
    return (struct player){rising.code ^ codes, rising.leaf ^ leaves};
}

/* Moves to the first key that is not below `low`. Prefix coding shows most keys to be below it
 * without a comparison: they share more with a key below it than `low` does. */
static bool skip_below(struct leaf *leaf, struct span low)
{
    while (advance(leaf) != CODE_END) {
        struct span key = buffer_span(&leaf->key);
        size_t shared = shared_prefix(key, low, 0);
        if (shared == low.size ||
            (shared < key.size && (uint8_t)key.data[shared] > (uint8_t)low.data[shared]))
            return true;
        struct reader ahead = leaf->block;
        while (reader_left(&ahead) && block_read_entry(&ahead).shared > shared)
            leaf->block = ahead;
    }
    return false;
}

static struct player first_player(struct merge *merge, size_t index, struct key_range range)
{
    struct leaf *leaf = &merge->leaves[index];
    if (!index)
        buffer_append(&leaf->key, range.high.data, range.high.size);
    bool has_key = index ? skip_below(leaf, range.low) : leaf->key.size > 0;
    return (struct player){has_key ? code_of(buffer_span(&leaf->key), 0) : CODE_END, index};
}

/* Returns the winner below `node`. The depth is the logarithm of the number of runs. */
static struct player play_subtree(struct merge *merge, size_t node, struct key_range range)
{
    if (node >= merge->count)
        return first_player(merge, node - merge->count, range);
    merge->losers[node] = play_subtree(merge, 2 * node, range);
    return play(merge, play_subtree(merge, 2 * node + 1, range), &merge->losers[node]);
}

struct merge *merge_new(struct block_source *const *sources, size_t count, struct key_range range)
{
    struct merge *merge = memory_zeroed(1, sizeof *merge);
    if (!merge)
        return NULL;
    merge->leaves = memory_zeroed(count + 1, sizeof *merge->leaves);
    merge->losers = memory_zeroed(count + 1, sizeof *merge->losers);
    if (!merge->leaves || !merge->losers) {
        merge_free(merge);
        return NULL;
    }
    merge->count = count + 1;
    for (size_t i = 0; i < count; i++)
        merge->leaves[i + 1].source = sources[i];
    merge->winner = play_subtree(merge, 1, range);
    return merge;
}

void merge_free(struct merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->count; i++)
        buffer_release(&merge->leaves[i].key);
    memory_free(merge->leaves);
    memory_free(merge->losers);
    memory_free(merge);
}

static inline bool is_over(struct player winner)
{
    return !winner.leaf || winner.code == CODE_END;
}

bool merge_next(struct merge *merge, struct merged *merged)
{
    struct player winner = merge->winner;
    if (LIKELY(merge->has_started && !is_over(winner))) {
        winner.code = advance(&merge->leaves[winner.leaf]);
        /* A run that ends by failing must not pass for a shorter one. */
        bool is_broken = UNLIKELY(winner.code == CODE_END) && failed_here();
        for (size_t node = is_broken ? 0 : (merge->count + winner.leaf) / 2; node; node /= 2)
            winner = play(merge, winner, &merge->losers[node]);
        merge->winner = winner;
    }
    merge->has_started = true;
    const struct leaf *leaf = &merge->leaves[winner.leaf];
    *merged = (struct merged){{buffer_span(&leaf->key), leaf->payload}, winner.code == CODE_SAME};
    return !is_over(winner);
}
