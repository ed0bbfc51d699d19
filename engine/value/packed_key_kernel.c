/* Packs and hashes keys, a few at a time in the lanes of a vector. */
#include "engine/value/packed_key.h"

#include "engine/value/lanes_text.h"

/* Known to mix well. */
#define HASH_FACTOR 0x9e3779b1

/* What a column holds, which says how much of the work can be left out. */
enum mix {
    ONLY_TEXT,
    SOME_TEXT,
    NO_TEXT,
};

/* Two independent chains, so that long keys are not bound by the multiplier's latency. */
ALWAYS_INLINE struct packed_key pack_long(const struct value *text, struct hash_seed seed)
{
    const char *at = text->text;
    const char *last = at + text->length - 16;
    uint64_t even = seed.high + text->length;
    uint64_t odd = hash_fold(load64(last) ^ seed.low, load64(last + 8) ^ ~even);
    for (; at < last; at += 16) {
        uint64_t mixed = hash_fold(load64(at) ^ seed.low, load64(at + 8) ^ even);
        even = odd;
        odd = mixed;
    }
    uint64_t length = (uint64_t)text->length << PACKED_LENGTH_SHIFT;
    return (struct packed_key){.long_text = text->text,
                               .high = PACKED_LONG | length | (uint32_t)(even + odd)};
}

/* Returns the lanes_bits() of the long texts, which it leaves undone. */
ALWAYS_INLINE uint64_t pack_lanes(const struct value *cells, struct packed_key *keys, enum mix mix)
{
    struct lane_pair cell = lanes_load_cells(cells);
    lanes kind = cell.second & KIND_FIELD(UINT8_MAX);
    lanes is_plain = mix == ONLY_TEXT ? each_lane(0) : kind > KIND_FIELD(KIND_TEXT);
    struct short_texts text = {};
    if (mix != NO_TEXT)
        text = lanes_load_texts(cells, mix == ONLY_TEXT);
    lanes_store_cells(keys, (cell.first & is_plain) | text.bytes.first,
                      ((cell.second | (int64_t)PACKED_PLAIN) & is_plain) |
                          with_top_byte(text.bytes.second, text.length));
    return lanes_bits(text.length > PACKED_TEXT_MAX);
}

/* Long texts wait until a word's worth of rows is done, since no branch could predict them. */
ALWAYS_INLINE void pack_stretch(const struct value *cells, size_t count, struct packed_key *keys,
                                struct hash_seed seed, enum mix mix)
{
    uint64_t longs = 0;
    size_t row = 0;
#pragma GCC unroll 2
    for (; row + LANES <= count; row += LANES)
        longs |= pack_lanes(cells + row, keys + row, mix) << row;
    if (row < count) {
        struct value last[LANES] = {};
        memcpy(last, cells + row, (count - row) * sizeof *cells);
        longs |= pack_lanes(last, keys + row, SOME_TEXT) << row;
    }
    for (longs = lanes_in_cell_order(longs); longs; longs &= longs - 1) {
        row = (size_t)__builtin_ctzll(longs);
        keys[row] = pack_long(&cells[row], seed);
    }
}

void KERNEL(packed_keys_pack)(const struct vector *column, size_t count, struct packed_key *keys,
                              struct hash_seed seed)
{
    for (size_t row = 0; row < count; row += LANES_MASK_ROWS) {
        size_t rows = size_min(count - row, LANES_MASK_ROWS);
        if (column->kinds == KIND_BIT(KIND_TEXT))
            pack_stretch(column->cells + row, rows, keys + row, seed, ONLY_TEXT);
        else if (column->kinds & KIND_BIT(KIND_TEXT))
            pack_stretch(column->cells + row, rows, keys + row, seed, SOME_TEXT);
        else
            pack_stretch(column->cells + row, rows, keys + row, seed, NO_TEXT);
    }
}

/* Clears and returns some bits of one byte. It takes none where `at` is negative. */
ALWAYS_INLINE lanes take_bits(struct lane_pair *key, lanes at, int64_t mask)
{
    lanes low = key->first & lanes_left(each_lane(mask), at);
    lanes high = key->second & lanes_left(each_lane(mask), at - 64);
    key->first ^= low;
    key->second ^= high;
    return lanes_right(low, at) | lanes_right(high, at - 64);
}

/* Four bits of a text's last byte, which tell digits apart, and two of the byte before. */
ALWAYS_INLINE lanes take_ending(struct lane_pair *key)
{
    lanes is_long = key->second < 0;
    lanes length = (lanes)((unsigned_lanes)key->second >> 56);
    lanes is_short_text = length <= PACKED_TEXT_MAX;
    lanes last = (((length << 3) - 8) & is_short_text) | is_long;
    lanes before = choose(is_short_text, last - 8, is_long | 4);
    return take_bits(key, last, 0xf) | take_bits(key, before, 3) << 4;
}

void KERNEL(packed_keys_split)(struct packed_key *keys, size_t count, bool has_text,
                               uint64_t *members)
{
    for (size_t row = 0; row < count; row += LANES) {
        struct lane_pair key = lanes_load_cells(keys + row);
        lanes index = key.first & 63;
        if (has_text)
            index = take_ending(&key);
        else
            key.first ^= index;
        lanes_store_cells(keys + row, key.first, key.second);
        lanes_store_words(members + row, lanes_left(each_lane(1), index));
    }
}

ALWAYS_INLINE unsigned_lanes product_of_halves(lanes words)
{
    return (unsigned_lanes)lanes_multiply(words, (lanes)((unsigned_lanes)words >> 32));
}

/* Products of seeded halves tell any keys apart, but keep the patterns of keys that count upward.
 * The last product, between two foldings, takes those out. */
ALWAYS_INLINE unsigned_lanes hash_lanes(const struct packed_key *keys, unsigned_lanes before,
                                        struct hash_seed seed)
{
    struct lane_pair key = lanes_load_cells(keys);
    lanes low = key.first & ~(key.second < 0); /* not a long text's address */
    unsigned_lanes sum = before + product_of_halves(low ^ (int64_t)seed.low) +
                         product_of_halves(key.second ^ (int64_t)seed.high);
    sum = (unsigned_lanes)lanes_multiply((lanes)(sum ^ sum >> 32), each_lane(HASH_FACTOR));
    return sum ^ sum >> 32;
}

ALWAYS_INLINE void hash_rows(struct packed_rows rows, size_t count, struct hash_seed seed,
                             uint64_t *hashes)
{
#pragma GCC unroll 2
    for (size_t row = 0; row < count; row += LANES) {
        unsigned_lanes hash = {};
        for (size_t key = 0; key < rows.width; key++)
            hash = hash_lanes(packed_column(rows, key) + row, hash, seed);
        lanes_store_words(hashes + row, (lanes)hash);
    }
}

void KERNEL(packed_rows_hash)(struct packed_rows rows, size_t count, struct hash_seed seed,
                              uint64_t *hashes)
{
    if (rows.width == 1)
        hash_rows((struct packed_rows){rows.keys, rows.pitch, 1}, count, seed, hashes);
    else
        hash_rows(rows, count, seed, hashes);
}
