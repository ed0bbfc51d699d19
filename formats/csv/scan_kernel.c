#include "formats/csv/scan.h"

#include "formats/csv/shim.h"

typedef signed char signed_bytes __attribute__((vector_size(VECTOR)));

/* Matches are counted in a byte for each lane, which this many rounds cannot overflow. */
#define TALLY_ROUNDS 127

/* Blocks that are marked before their offsets are written. Marking has a long chain of dependent
 * steps, and in a loop of its own the chains of several blocks overlap. */
#define STRETCH_BLOCKS 64

/* Where the last batch's cells were longer than this, offsets are cheaper to find bit by bit. */
#define SPARSE_CELL 20

/* And where they were longer than this, most blocks lie within one. */
#define LONG_CELL 80

ALWAYS_INLINE signed_bytes vector_at(const char *at)
{
    signed_bytes bytes;
    memcpy(&bytes, at, VECTOR);
    return bytes;
}

ALWAYS_INLINE bool vector_any(signed_bytes matches)
{
    uint64_t any = 0;
    for (size_t i = 0; i < VECTOR; i += sizeof any)
        any |= load64((const char *)&matches + i);
    return any;
}

ALWAYS_INLINE size_t vector_sum(signed_bytes tally)
{
    const uint64_t even_bytes = 0x00ff00ff00ff00ff;
    uint64_t pairs = 0;
    for (size_t i = 0; i < VECTOR; i += sizeof pairs) {
        uint64_t word = load64((const char *)&tally + i);
        pairs += (word & even_bytes) + (word >> 8 & even_bytes);
    }
    return pairs * 0x0001000100010001 >> 48;
}

/* The highest byte that could still add to the census, other than by being beyond ASCII. */
static unsigned char highest_telling_byte(const struct census *census,
                                          const struct dialect *dialect)
{
    unsigned char highest = census->has_padding ? '\r' : ' ';
    unsigned char quote = (unsigned char)dialect->quote;
    return census->has_quotes || quote < highest ? highest : quote;
}

/* Takes the census if every byte is a line feed, `usual` or above `highest`. Most stretches of most
 * files are like that, and this takes half the work of telling the bytes apart. */
ALWAYS_INLINE bool census_plain(const char *at, const char *end, char usual, unsigned char highest,
                                struct census *census)
{
    signed_bytes feeds = {};
    signed_bytes all = {};
    unsigned_bytes lowest = ~(unsigned_bytes){};
#pragma GCC unroll 4
    for (; at < end; at += VECTOR) {
        signed_bytes bytes = vector_at(at);
        signed_bytes is_feed = bytes == '\n';
        feeds -= is_feed;
        all |= bytes;
        lowest =
            vector_least(lowest, (unsigned_bytes)(bytes | is_feed | (bytes == (signed char)usual)));
    }
    if (vector_any((signed_bytes)(lowest <= highest)))
        return false;
    census->lines += vector_sum(feeds);
    census->has_non_ascii |= vector_any(all < 0);
    return true;
}

/* Looks at the byte at `end` too. A CRLF counts at its LF. */
ALWAYS_INLINE void census_mixed(const char *at, const char *end, const struct dialect *dialect,
                                struct census *census)
{
    const signed char quote = (signed char)dialect->quote;
    const signed char space = dialect->delimiter == ' ' ? '\t' : ' ';
    const signed char tab = dialect->delimiter == '\t' ? ' ' : '\t';
    signed_bytes lines = {};
    signed_bytes quotes = {};
    signed_bytes padding = {};
    signed_bytes returns = {};
    signed_bytes all = {};
    for (; at < end; at += VECTOR) {
        signed_bytes bytes = vector_at(at);
        signed_bytes is_return = bytes == '\r';
        lines -= (bytes == '\n') | (is_return & ~(vector_at(at + 1) == '\n'));
        returns |= is_return;
        quotes |= bytes == quote;
        padding |= (bytes == space) | (bytes == tab);
        all |= bytes;
    }
    census->lines += vector_sum(lines);
    census->has_quotes |= vector_any(quotes);
    census->has_padding |= vector_any(padding);
    census->has_returns |= vector_any(returns);
    census->has_non_ascii |= vector_any(all < 0);
}

struct census KERNEL(csv_census)(struct span text, const struct dialect *dialect)
{
    struct census census = {};
    const char *at = text.data;
    size_t left = text.size;
    bool may_be_plain = true;
    while (left > VECTOR) {
        size_t size = size_min((left - 1) / VECTOR, TALLY_ROUNDS) * VECTOR;
        unsigned char highest = highest_telling_byte(&census, dialect);
        bool is_plain = may_be_plain && (dialect->delimiter == '\t'
                                             ? census_plain(at, at + size, '\t', highest, &census)
                                             : census_plain(at, at + size, '\n', highest, &census));
        if (!is_plain) {
            census_mixed(at, at + size, dialect, &census);
            may_be_plain = highest_telling_byte(&census, dialect) < highest;
        }
        at += size;
        left -= size;
    }
    char tail[VECTOR + 1] = {};
    if (left)
        memcpy(tail, at, left);
    census_mixed(tail, tail + VECTOR, dialect, &census);
    census.has_quotes &= dialect->quote != NO_MARK;
    return census;
}

size_t KERNEL(csv_drop_even_quotes)(struct span text, char quote)
{
    static_assert(BLOCK <= QUOTE_REACH, "the block that stops the search holds a quote");
    size_t size = text.size;
    for (; size >= BLOCK; size -= BLOCK) {
        /* The parity is odd after an odd run: on a byte that is no quote, or at the block's end. */
        uint64_t quotes = block_equal(text.data + size - BLOCK, quote);
        if (prefix_parity(quotes) & ~(quotes & UINT64_MAX >> 1))
            break;
    }
    return size;
}

/* What one block hands to the next. */
struct quoting_state {
    uint64_t inside;      /* all ones or none */
    uint64_t after_mark;  /* one if its last byte is a separator */
    uint64_t after_close; /* one if its last byte is a closing quote */
    uint64_t escapes;
};

/* Drops the quotes that stand within an unquoted cell. `expected` are the places where a cell
 * starts. Dropping one changes which of the later ones open, so they go from left to right. */
NEVER_INLINE static uint64_t drop_literal_quotes(struct separators *found, const char *block,
                                                 uint64_t quotes, uint64_t expected,
                                                 uint64_t inside)
{
    for (;;) {
        uint64_t opening = quotes & (prefix_parity(quotes) ^ inside);
        uint64_t doubtful = opening & ~expected & ~((quotes ^ opening) << 1);
        if (!doubtful)
            return quotes;
        uint64_t first = doubtful & -doubtful;
        const char *quote = block + __builtin_ctzll(first);
        if (dialect_starts_cell(found->dialect, found->text.data, quote)) {
            expected |= first;
            found->has_spaced_quotes |= quote[-1] == ' ';
        } else {
            quotes ^= first;
        }
    }
}

/* The bits before the first of `followers` that is not padding at the end of a cell. */
NEVER_INLINE static uint64_t before_stray_text(const struct dialect *dialect, const char *block,
                                               uint64_t followers)
{
    for (; followers; followers &= followers - 1) {
        const char *at = block + __builtin_ctzll(followers);
        while (dialect_pads(dialect, *at))
            at++;
        if (!dialect_separates(dialect, *at))
            return (followers & -followers) - 1;
    }
    return UINT64_MAX;
}

/* The mask of the bytes within quotes. `marks` are the delimiters and line ends. Clears the bits of
 * `valid` from text after a closing quote on. */
ALWAYS_INLINE uint64_t quoted_bytes(struct separators *found, const char *block, char quote,
                                    uint64_t marks, struct quoting_state *state, uint64_t *valid,
                                    bool has_spaces)
{
    uint64_t quotes = block_equal(block, quote) & *valid;
    uint64_t expected = marks << 1 | state->after_mark | state->after_close;
    if (has_spaces)
        expected |= ((marks << 1 | state->after_mark) & block_equal(block, ' ')) << 1;
    uint64_t inside = prefix_parity(quotes) ^ state->inside;
    if (UNLIKELY(quotes & inside & ~(expected | quotes << 1))) {
        quotes = drop_literal_quotes(found, block, quotes, expected, state->inside);
        inside = prefix_parity(quotes) ^ state->inside;
    }
    uint64_t closing = quotes & ~inside;
    uint64_t after_close = closing << 1 | state->after_close;
    uint64_t followers = after_close & ~(quotes | marks) & *valid;
    if (UNLIKELY(followers))
        *valid &= before_stray_text(found->dialect, block, followers);
    state->escapes |= after_close & quotes;
    state->inside = (uint64_t)((int64_t)inside >> (BLOCK - 1));
    state->after_mark = marks >> (BLOCK - 1);
    state->after_close = closing >> (BLOCK - 1);
    return inside;
}

/* Where a scan stands between stretches. */
struct progress {
    size_t at;
    uint64_t valid; /* the bytes of the last block that counted; unless all, the scan is over */
    struct quoting_state quoting;
};

/* Passes over the blocks that lie within a quoted cell, where quotes only come in pairs. */
ALWAYS_INLINE void skip_quoted(const struct separators *found, struct progress *progress)
{
    const char quote = found->dialect->quote;
    size_t at = progress->at;
    uint64_t half_pair = 0; /* one if the last block ended within a pair */
    uint64_t escapes = 0;
    for (; at + BLOCK < found->text.size; at += BLOCK) {
        uint64_t quotes = block_equal(found->text.data + at, quote);
        uint64_t firsts = quotes & ~(quotes << 1 | half_pair);
        if ((firsts | firsts << 1 | half_pair) != quotes)
            break;
        escapes |= quotes;
        half_pair = firsts >> (BLOCK - 1);
    }
    progress->at = at;
    progress->quoting = (struct quoting_state){.inside = half_pair - 1,
                                               .after_close = half_pair,
                                               .escapes = progress->quoting.escapes | escapes};
}

/* Stores the separators of each block of a stretch, adds them to the counts, and returns the number
 * of blocks. */
ALWAYS_INLINE size_t mark_stretch(struct separators *found, struct progress *progress, size_t limit,
                                  uint64_t *restrict masks, bool has_returns, bool has_quotes,
                                  bool has_spaces, bool has_long_cells)
{
    const char delimiter = found->dialect->delimiter;
    const char quote = found->dialect->quote;
    const char *block = found->text.data + progress->at;
    const size_t left = found->text.size - progress->at;
    const size_t most = size_min(left / BLOCK, has_long_cells ? 1 : STRETCH_BLOCKS);
    size_t count = found->count;
    size_t line_ends = found->line_ends;
    size_t blocks = 0;
    progress->valid = low_bits(left);
    do {
        uint64_t ends = block_equal(block, '\n') | (has_returns ? block_equal(block, '\r') : 0);
        uint64_t marks = ends | block_equal(block, delimiter);
        if (has_quotes)
            marks &= ~quoted_bytes(found, block, quote, marks, &progress->quoting, &progress->valid,
                                   has_spaces);
        marks &= progress->valid;
        masks[blocks++] = marks;
        count += (size_t)__builtin_popcountll(marks);
        line_ends += (size_t)__builtin_popcountll(marks & ends);
        block += BLOCK;
    } while (blocks < most && count < limit && (!has_quotes || progress->valid == UINT64_MAX));
    found->count = count;
    found->line_ends = line_ends;
    progress->at += blocks * BLOCK;
    return blocks;
}

ALWAYS_INLINE void write_stretch(uint32_t *to, uint32_t base, const uint64_t *masks, size_t blocks,
                                 bool is_sparse)
{
    for (size_t i = 0; i < blocks; i++, base += BLOCK) {
        if (is_sparse)
            write_offsets_by_bits(to, base, masks[i], 4);
        else
            write_offsets(to, base, masks[i]);
        to += __builtin_popcountll(masks[i]);
    }
}

ALWAYS_INLINE bool were_cells_over(const struct separators *found, size_t size)
{
    return found->starts[found->count] > found->count * size;
}

ALWAYS_INLINE void separate(struct separators *found, size_t limit, bool has_returns,
                            bool has_quotes, bool has_spaces, bool has_long_cells)
{
    const bool is_sparse = has_long_cells || were_cells_over(found, SPARSE_CELL);
    struct progress progress = {.valid = UINT64_MAX, .quoting.after_mark = 1};
    found->starts[0] = 0;
    found->count = 0;
    found->line_ends = 0;
    while (found->count < limit && progress.valid == UINT64_MAX) {
        if (has_long_cells && progress.quoting.inside)
            skip_quoted(found, &progress);
        uint64_t masks[STRETCH_BLOCKS];
        uint32_t *to = found->starts + found->count + 1;
        uint32_t base = (uint32_t)progress.at + 1;
        size_t blocks = mark_stretch(found, &progress, limit, masks, has_returns, has_quotes,
                                     has_spaces, has_long_cells);
        if (is_sparse)
            write_stretch(to, base, masks, blocks, true);
        else
            write_stretch(to, base, masks, blocks, false);
    }
    found->has_escapes = progress.quoting.escapes || found->dialect->quotes == QUOTES_WHOLE_CELL;
}

void KERNEL(csv_separate)(struct separators *found, size_t limit)
{
    bool has_returns = found->census.has_returns;
    bool has_quotes = found->census.has_quotes && found->dialect->quotes == QUOTES_SPAN;
    if (has_quotes && were_cells_over(found, LONG_CELL))
        separate(found, limit, true, true, false, true);
    else if (has_quotes && found->has_spaced_quotes)
        separate(found, limit, true, true, true, false);
    else if (has_quotes && has_returns)
        separate(found, limit, true, true, false, false);
    else if (has_quotes)
        separate(found, limit, false, true, false, false);
    else if (has_returns)
        separate(found, limit, true, false, false, false);
    else
        separate(found, limit, false, false, false, false);
}
