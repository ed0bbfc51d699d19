#include "engine/aggregate/words.h"

#include "engine/aggregate/rank.h"
#include "engine/base/byte_test.h"
#include "engine/value/compare.h"
#include "engine/value/digits.h"
#include "engine/value/number.h"

#define WORD_KINDS (KIND_BIT(KIND_TEXT) | KIND_BIT(KIND_TIME) | KIND_BIT(KIND_BOOL))

enum {
    SEEN_WORDS = 1,
    SEEN_DATES = 2,
};

struct candidate {
    struct slot cell;
    struct value rank; /* where it is text, that is in `cell` or is a boolean's name */
};

struct words {
    struct candidate word;
    struct candidate marker;
    bool has_dates;
};

/* Between two spellings of one time, or two notations of one text, any fixed choice will do. */
static int break_tie(struct value left, struct value right)
{
    bool are_texts = left.kind == KIND_TEXT && right.kind == KIND_TEXT;
    int order = are_texts ? span_compare(value_span(left), value_span(right)) : 0;
    return order ? order : (left.shape > right.shape) - (left.shape < right.shape);
}

static bool beats(struct value cell, struct value rank, const struct candidate *holder,
                  int direction)
{
    if (holder->cell.value.kind == KIND_MISSING)
        return true;
    int order = rank_compare_words(rank, holder->rank);
    if (!order)
        order = break_tie(cell, holder->cell.value);
    return direction > 0 ? order > 0 : order < 0;
}

bool words_add(struct words **words, struct value cell, struct value rank, int direction,
               struct arena *arena)
{
    bool is_marker = cell.kind == KIND_TEXT && text_is_marker(value_span(cell));
    if (!*words && !(*words = arena_zeroed(arena, 1, sizeof **words)))
        return is_marker;
    (*words)->has_dates |= rank.kind == KIND_TIME;
    struct candidate *holder = is_marker ? &(*words)->marker : &(*words)->word;
    if (beats(cell, rank, holder, direction)) {
        slot_set(&holder->cell, cell, arena);
        bool is_own_rank = cell.kind == KIND_TEXT && rank.kind == KIND_TEXT;
        holder->rank = is_own_rank ? holder->cell.value : value_copy(rank, arena);
    }
    return is_marker;
}

/* Up to sixteen bytes, as a number that orders as they do. */
ALWAYS_INLINE uint128 opening_of(const struct value *text)
{
    const signed char *mask = first_bytes_mask(size_min(text->length, sizeof(uint128)));
    uint128 high = __builtin_bswap64(load64(text->text) & load64(mask));
    return high << 64 | __builtin_bswap64(load64(text->text + 8) & load64(mask + 8));
}

bool words_outrank(const struct words *words, const struct value *cell, int direction)
{
    const struct value *best = &words->word.cell.value;
    struct value time;
    /* The first byte and the length spare most cells the calls. */
    if (cell->kind != KIND_TEXT || best->kind != KIND_TEXT || words->has_dates ||
        (is_digit(*cell->text) && ordered_time(*cell, &time)) ||
        (cell->length <= LONGEST_MARKER && text_is_marker(value_span(*cell))))
        return false;
    uint128 offered = opening_of(cell);
    uint128 held = opening_of(best);
    if (offered != held)
        return (offered < held) == (direction > 0);
    int order = span_compare(value_span(*cell), value_span(*best));
    return order ? (order < 0) == (direction > 0) : cell->shape == best->shape;
}

void words_encode(const struct words *words, struct buffer *out)
{
    buffer_byte(out, words ? SEEN_WORDS | (words->has_dates ? SEEN_DATES : 0) : 0);
    if (!words)
        return;
    value_encode(words->word.cell.value, out);
    value_encode(words->marker.cell.value, out);
}

static struct value decode_cell(struct reader *in, struct arena *arena)
{
    struct value cell = value_decode(in, arena);
    if (KIND_BIT(cell.kind) & (WORD_KINDS | KIND_BIT(KIND_MISSING)))
        return cell;
    reader_damage(in);
    return value_missing();
}

void words_decode_cells(struct reader *in, unsigned seen, struct saved_words *saved,
                        struct arena *arena)
{
    saved->has_dates = seen & SEEN_DATES;
    saved->word = decode_cell(in, arena);
    saved->marker = decode_cell(in, arena);
}

void words_absorb(struct words **words, const struct saved_words *saved, int direction,
                  const struct calendar *calendar, struct arena *arena)
{
    if (saved->word.kind)
        words_add(words, saved->word, rank_of(saved->word, calendar, arena), direction, arena);
    if (saved->marker.kind)
        words_add(words, saved->marker, rank_of(saved->marker, calendar, arena), direction, arena);
    if (*words && saved->has_dates)
        (*words)->has_dates = true;
}

bool words_markers_count(const struct words *words, bool has_numbers)
{
    return !has_numbers && !(words && words->has_dates);
}

struct value words_best(const struct words *words, int direction)
{
    if (!words)
        return value_missing();
    const struct candidate *marker = &words->marker;
    bool marker_wins = marker->cell.value.kind != KIND_MISSING && !words->has_dates &&
                       beats(marker->cell.value, marker->rank, &words->word, direction);
    return marker_wins ? marker->cell.value : words->word.cell.value;
}

struct value words_verdict(const struct words *words, bool has_numbers, struct arena *arena)
{
    if (!has_numbers || !words || words->word.cell.value.kind == KIND_MISSING)
        return value_missing();
    return value_error(words->word.cell.value, "cannot be ordered against the numbers in its group",
                       "use text(x) to order them all as text, or --null if it stands for no value",
                       arena);
}
