/* A tree of losers with offset-value codes. A key is read as words of six bytes. Its code, relative
 * to a smaller key, packs the index of the first word that differs (inverted) with that word. Two
 * keys coded against the same key order as their codes do, so a match is one integer comparison,
 * however long the keys and whatever they share. Only equal codes need the bytes.
 *
 * Each loser is coded against the key that beat it. On the path of the entry that has just left the
 * tree, that is the entry itself, which is also what its run's next entry is prefix-coded against.
 * A loser that equals its winner, and ends within the coded word, keeps its code: no later key can
 * have so low a one, and it shows the repeat when it comes out. */
#include "spill/merge.h"

#include "engine/base/byte_test.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"

/* A player is one integer. From the top: the word's index, inverted; the word; two bits that say
 * how the key goes on; and its leaf. All but the leaf is its code. */
enum {
    WORD_SIZE = 6,
    LEAF_BITS = 10,
    WORD_SHIFT = LEAF_BITS + 2,
    INDEX_SHIFT = WORD_SHIFT + 8 * WORD_SIZE,
    LAST_WORD = 13, /* keys that first differ here or beyond all get one code */
    LEAF_MASK = (1 << LEAF_BITS) - 1,

    /* Equal codes with ENDS_HERE are equal keys, without a look at them. A range's bound has
     * neither bit, so that it comes before the keys that start with it. */
    ENDS_HERE = 1 << LEAF_BITS,
    GOES_ON = 2 << LEAF_BITS,

    PREFETCH_BYTES = 128,
    READY_ENTRIES = 64,
};

static_assert(MERGE_MOST_SOURCES <= LEAF_MASK, "a leaf's number must fit in a player");

#define CODE_SAME ENDS_HERE
#define CODE_END (~(uint64_t)LEAF_MASK)

/* Leaf zero holds the range's upper bound: when it wins, the range is over. */
struct leaf {
    struct reader block;
    struct buffer key;
    struct span payload;
    struct block_source *source;
};

struct tree {
    struct merge merge;
    size_t count;
    size_t width; /* the leaves, and empty ones after them */
    struct leaf *leaves;
    uint64_t *losers; /* node i plays nodes 2i and 2i + 1; leaf j is node width + j */
    uint64_t winner;
    uint64_t last_code; /* of the last key, when it first came out; without GOES_ON */
    bool has_started;
    struct merged ready[READY_ENTRIES];
    char ready_keys[READY_ENTRIES * SHORT_SIZE];
};

#define FIRST_BYTES(count) (((UINT64_C(1) << 8 * (count)) - 1) << (INDEX_SHIFT - 8 * (count)))

/* `bytes` holds the key from word `index` on, first byte lowest, and then anything. */
ALWAYS_INLINE uint64_t make_code(size_t index, uint64_t bytes, size_t key_size)
{
    static const uint64_t kept[WORD_SIZE + 2] = {
        ENDS_HERE,
        FIRST_BYTES(1) | ENDS_HERE,
        FIRST_BYTES(2) | ENDS_HERE,
        FIRST_BYTES(3) | ENDS_HERE,
        FIRST_BYTES(4) | ENDS_HERE,
        FIRST_BYTES(5) | ENDS_HERE,
        FIRST_BYTES(6) | ENDS_HERE,
        FIRST_BYTES(6) | GOES_ON,
    };
    if (UNLIKELY(index >= LAST_WORD))
        return UINT64_C(1) << INDEX_SHIFT | GOES_ON;
    uint64_t word = __builtin_bswap64(bytes) >> (64 - INDEX_SHIFT) | ENDS_HERE | GOES_ON;
    return (uint64_t)(LAST_WORD + 1 - index) << INDEX_SHIFT |
           (word & kept[size_min(key_size - index * WORD_SIZE, WORD_SIZE + 1)]);
}

/* The code of a leaf's key against one that shares `shared` bytes with it. */
static uint64_t code_of(const struct tree *tree, size_t leaf, size_t shared)
{
    const struct buffer *key = &tree->leaves[leaf].key;
    size_t index = shared / WORD_SIZE;
    uint64_t code = make_code(index, load64(key->data + index * WORD_SIZE), key->size);
    return leaf ? code : code & ~(uint64_t)ENDS_HERE;
}

static uint64_t leaf_damaged(struct leaf *leaf)
{
    fail(STATUS_DATA, "%s: damaged: an entry does not fit its block", leaf->source->name);
    reader_damage(&leaf->block);
    return CODE_END;
}

/* The key has room. The word is put together from the old key and the suffix: loading it from the
 * bytes just copied would stall. The block holds at least the shared bytes before the suffix. */
ALWAYS_INLINE uint64_t move_to(struct leaf *leaf, struct coded_entry entry)
{
    char *key = leaf->key.data;
    size_t size = entry.shared + entry.suffix.size;
    size_t index = (uint32_t)entry.shared / WORD_SIZE;
    size_t old_bytes = entry.shared - index * WORD_SIZE;
    uint64_t word = load64(entry.suffix.data - old_bytes);
    word ^= (word ^ load64(key + index * WORD_SIZE)) & load64(first_bytes_mask(old_bytes));
    uint64_t code = make_code(index, word, size);
    leaf->key.size = size;
    leaf->payload = entry.payload;
    copy_loosely(key + entry.shared, entry.suffix.data, entry.suffix.size);
    return entry.suffix.size ? code : CODE_SAME;
}

static uint64_t take_entry(struct leaf *leaf, struct coded_entry entry)
{
    if (entry.shared > leaf->key.size || leaf->block.damaged)
        return leaf_damaged(leaf);
    leaf->key.size = entry.shared;
    return buffer_reserve(&leaf->key, entry.suffix.size) ? move_to(leaf, entry) : CODE_END;
}

/* A block starts with a whole key, so what it shares with the last one must be found here. */
static uint64_t start_block(struct leaf *leaf)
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
static uint64_t advance(struct leaf *leaf)
{
    if (UNLIKELY(leaf->block.at == leaf->block.end))
        return start_block(leaf);
    return take_entry(leaf, block_read_entry(&leaf->block));
}

/* Returns the smaller, and leaves the other in `waiting`, coded against it. */
NEVER_INLINE static uint64_t break_tie(const struct tree *tree, uint64_t rising, uint64_t *waiting)
{
    struct span left = buffer_span(&tree->leaves[rising & LEAF_MASK].key);
    struct span right = buffer_span(&tree->leaves[*waiting & LEAF_MASK].key);
    size_t known = (LAST_WORD + 1 - (rising >> INDEX_SHIFT)) * WORD_SIZE;
    size_t shared = shared_prefix(left, right, known);
    bool is_same = shared == left.size && shared == right.size;
    bool swaps;
    if (shared < left.size && shared < right.size)
        swaps = (uint8_t)right.data[shared] < (uint8_t)left.data[shared];
    else
        swaps = is_same ? *waiting < rising : right.size < left.size;
    uint64_t change = (rising ^ *waiting) & -(uint64_t)swaps;
    size_t loser = (*waiting ^ change) & LEAF_MASK;
    *waiting = (is_same ? CODE_SAME : code_of(tree, loser, shared)) | loser;
    return rising ^ change;
}

/* Who wins cannot be predicted, so it is no branch. */
ALWAYS_INLINE uint64_t play(const struct tree *tree, uint64_t rising, uint64_t *waiting)
{
    uint64_t other = *waiting;
    uint64_t difference = rising ^ other;
    if (UNLIKELY((difference | (other & ENDS_HERE)) <= LEAF_MASK))
        return break_tie(tree, rising, waiting);
    uint64_t winner = rising < other ? rising : other;
    *waiting = winner ^ difference;
    return winner;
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

/* Returns the winner below `node`. The depth is the logarithm of the number of runs. */
static uint64_t play_subtree(struct tree *tree, size_t node)
{
    if (node >= tree->width) {
        size_t leaf = node - tree->width;
        bool has_key = leaf ? leaf < tree->count : tree->leaves->key.size != 0;
        return has_key ? code_of(tree, leaf, 0) | leaf : CODE_END;
    }
    tree->losers[node] = play_subtree(tree, 2 * node);
    return play(tree, play_subtree(tree, 2 * node + 1), &tree->losers[node]);
}

/* A run without a key in the range gets no leaf. Of the runs of sorted input, few have one. */
static bool add_leaf(struct tree *tree, struct block_source *source, struct key_range range)
{
    struct leaf leaf = {.source = source};
    bool has_room = buffer_reserve(&leaf.key, 2 * SHORT_SIZE);
    if (has_room && skip_below(&leaf, range.low) &&
        (!range.high.size || span_compare(buffer_span(&leaf.key), range.high) < 0))
        tree->leaves[tree->count++] = leaf;
    else
        buffer_release(&leaf.key);
    return has_room;
}

/* A power of two, since paths of one length are easy to predict. */
static size_t width_for(size_t leaves)
{
    size_t width = 1;
    while (width < leaves)
        width *= 2;
    return width;
}

struct merge *merge_new(struct block_source *const *sources, size_t count, struct key_range range)
{
    struct tree *tree = memory_alloc(sizeof *tree);
    if (!tree)
        return nullptr;
    tree->merge = (struct merge){};
    tree->last_code = CODE_END;
    tree->has_started = false;
    tree->leaves = memory_zeroed(count + 1, sizeof *tree->leaves);
    tree->losers = memory_zeroed(width_for(count + 1), sizeof *tree->losers);
    tree->count = tree->leaves != nullptr;
    bool is_whole = tree->leaves && tree->losers;
    for (size_t i = 0; is_whole && i < count; i++)
        is_whole = add_leaf(tree, sources[i], range);
    if (!is_whole) {
        merge_free(&tree->merge);
        return nullptr;
    }
    buffer_append(&tree->leaves->key, range.high.data, range.high.size);
    tree->width = width_for(tree->count);
    tree->winner = play_subtree(tree, 1);
    return &tree->merge;
}

void merge_free(struct merge *merge)
{
    if (!merge)
        return;
    struct tree *tree = CONTAINER_OF(merge, struct tree, merge);
    for (size_t i = 0; i < tree->count; i++)
        buffer_release(&tree->leaves[i].key);
    memory_free(tree->leaves);
    memory_free(tree->losers);
    memory_free(tree);
}

static inline bool is_over(uint64_t winner)
{
    return !(winner & LEAF_MASK) || winner >= CODE_END;
}

/* Plays a leaf, with its next entry's code, up to the root. */
ALWAYS_INLINE uint64_t replay(const struct tree *tree, size_t leaf, uint64_t code)
{
    uint64_t *losers = tree->losers;
    uint64_t rising = code | leaf;
    for (size_t node = (tree->width + leaf) / 2; node; node /= 2)
        rising = play(tree, rising, &losers[node]);
    return rising;
}

/* Goes on for as long as entries are short and no block ends, since the entries before point into
 * the blocks. The last is left in its leaf. */
static struct merged *fill_ready(struct tree *tree)
{
    uint64_t winner = tree->winner;
    uint64_t last_code = tree->last_code;
    struct merged *to = tree->ready;
    for (char *key = tree->ready_keys; !is_over(winner);) {
        struct leaf *leaf = &tree->leaves[winner & LEAF_MASK];
        struct merged *added = to++;
        uint64_t code = winner & ~(uint64_t)LEAF_MASK;
        code = code == CODE_SAME ? last_code : code;
        *added = (struct merged){{buffer_span(&leaf->key), leaf->payload}, code == last_code};
        last_code = code & ~(uint64_t)GOES_ON;
        if (UNLIKELY(to == tree->ready + READY_ENTRIES || leaf->key.size > SHORT_SIZE ||
                     !block_has_short_entry(&leaf->block)))
            break;
        struct coded_entry entry = block_read_short_entry(&leaf->block);
        if (UNLIKELY(entry.shared > leaf->key.size)) {
            leaf_damaged(leaf);
            break;
        }
        copy_loosely(key, leaf->key.data, leaf->key.size);
        added->entry.key.data = key;
        key += leaf->key.size;
        /* There are more runs than the processor follows by itself. */
        __builtin_prefetch(leaf->block.at + PREFETCH_BYTES);
        winner = replay(tree, winner & LEAF_MASK, move_to(leaf, entry));
    }
    tree->winner = winner;
    tree->last_code = last_code;
    return to;
}

bool merge_refill(struct merge *merge)
{
    struct tree *tree = CONTAINER_OF(merge, struct tree, merge);
    if (tree->has_started && !is_over(tree->winner)) {
        size_t leaf = tree->winner & LEAF_MASK;
        uint64_t code = advance(&tree->leaves[leaf]);
        /* A run that ends by failing must not pass for a shorter one. */
        tree->winner = code == CODE_END && failed_here() ? CODE_END : replay(tree, leaf, code);
    }
    tree->has_started = true;
    *merge = (struct merge){tree->ready, fill_ready(tree)};
    return merge->next != merge->end;
}
