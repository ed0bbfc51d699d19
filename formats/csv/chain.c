#include "formats/csv/chain.h"

#include <time.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "formats/csv/boundary.h"
#include "formats/csv/footer.h"

/* Old DOS programs end a file with this byte. */
#define END_OF_FILE_MARK '\x1a'

#define LOAN_POLL_NANOSECONDS 200000

/* What a thread can learn about its chunk before its turn. The body is its whole lines. */
struct survey {
    struct span chunk;
    struct census census;
    size_t body_start;
    size_t body_end; /* zero if there is no line end */
    struct quote_effect effect;
};

void csv_chain_init(struct csv_chain *chain, struct source_cut start)
{
    turns_init(&chain->turns);
    if (chain->chunk_size > SAMPLE_SIZE / 2)
        chain->chunk_size -= chain->chunk_size % CACHE_LINE;
    chain->first_offset = start.offset;
    chain->start = start;
    chain->lines = start.lines;
}

void csv_chain_release(struct csv_chain *chain)
{
    turns_release(&chain->turns);
    buffer_release(&chain->carry);
}

/* Room in front of a chunk, for the carry. */
static size_t headroom(const struct csv_chain *chain)
{
    return chain->chunk_size / 4;
}

static void return_loan(struct csv_chain *chain, struct csv_piece *piece)
{
    if (!piece->oversized.data)
        return;
    size_t size = piece->oversized.size;
    buffer_release(&piece->oversized);
    chain->lent -= size;
}

/* The kernel's copy from the page cache is up to five times slower on some processors unless both
 * sides stand alike within a cache line. */
char *csv_piece_room(struct csv_chain *chain, struct csv_piece *piece)
{
    return_loan(chain, piece);
    if (piece->space)
        return piece->room;
    piece->space = memory_alloc(headroom(chain) + CACHE_LINE + chain->chunk_size + sizeof "\n");
    if (!piece->space)
        return nullptr;
    piece->room = piece->space + headroom(chain);
    piece->room += (chain->first_offset - (uintptr_t)piece->room) % CACHE_LINE;
    return piece->room;
}

void csv_piece_release(struct csv_chain *chain, struct csv_piece *piece)
{
    return_loan(chain, piece);
    memory_free(piece->space);
}

/* A CR at the very end does not end a line yet, since the next chunk may start with its LF. */
static const char *after_last_line(struct span text)
{
    const char *end = text.data + text.size;
    return line_start(text.data, end - (text.size && end[-1] == '\r'));
}

static struct survey survey_chunk(const struct dialect *dialect, struct span chunk)
{
    struct survey survey = {
        .chunk = chunk,
        .census = KERNEL_PICK(csv_census)(chunk, dialect),
        .effect = NO_QUOTE_EFFECT,
    };
    const char *end = survey.census.lines ? after_last_line(chunk) : chunk.data;
    if (end == chunk.data)
        return survey;
    const char *start = line_end(chunk.data, end) + 1;
    survey.body_start = (size_t)(start - chunk.data);
    survey.body_end = (size_t)(end - chunk.data);
    if (survey.census.has_quotes)
        survey.effect = boundary_effect(dialect, start, end);
    return survey;
}

/* The size of the whole records in `text`, which ends with the surveyed chunk. */
static size_t whole_size(const struct dialect *dialect, struct span text,
                         const struct survey *survey)
{
    size_t carried = text.size - survey->chunk.size;
    if (survey->body_end) {
        const char *body = text.data + carried + survey->body_start;
        if (!survey->effect.from[boundary_effect(dialect, text.data, body).from[0]])
            return carried + survey->body_end;
    }
    return (size_t)(boundary_record_start(dialect, text.data, after_last_line(text)) - text.data);
}

/* Fails if a record in `text`, or the `held` bytes that must wait for the next chunk, are over the
 * limit. Returns the size of what may still be read. */
static size_t check_limit(const struct csv_chain *chain, struct span text, size_t whole,
                          size_t settled)
{
    const struct csv_layout *layout = chain->layout;
    const char *end = text.data + text.size;
    size_t limit = memory_record_limit();
    struct position here = error_position();
    size_t good = SIZE_MAX;
    for (const char *at = text.data; (size_t)(end - at) > limit && good == SIZE_MAX;) {
        const char *stop = boundary_record_end(&layout->dialect, at, end);
        if ((size_t)(stop - at) > limit) {
            good = (size_t)(at - text.data);
            uint64_t line = chain->start.lines + line_count(span_between(text.data, at)) + 1;
            error_locate((struct position){chain->input, chain->start.offset + good});
            csv_layout_refuse_record(layout, span_between(at, stop), line);
        }
        at = line_after(stop, end);
    }
    if (good == SIZE_MAX && whole - settled > limit + sizeof "\r\n") {
        good = settled;
        error_locate((struct position){chain->input, chain->start.offset + good});
        fail(STATUS_DATA,
             "%s: the lines held back for --skip-last, or in case they end the file, take more "
             "than an eighth of --memory; raise --memory",
             layout->file);
    }
    error_locate(here);
    return good;
}

/* Ends the last line, for which there is room. */
static struct span finish_text(char *text, size_t size, bool ends_file)
{
    if (ends_file && size && text[size - 1] == END_OF_FILE_MARK)
        size--;
    if (size && !is_line_end(text[size - 1]))
        text[size++] = '\n';
    return (struct span){text, size};
}

/* Decides how much of `text` the piece gets. False if no piece may follow it. */
static bool take_records(struct csv_chain *chain, struct csv_piece *piece, struct span text,
                         const struct survey *survey, bool is_last)
{
    const struct csv_layout *layout = chain->layout;
    size_t whole = text.size;
    size_t size = text.size;
    if (!is_last) {
        whole = whole_size(&layout->dialect, text, survey);
        size = footer_settled_size(layout, (struct span){text.data, whole});
    } else if (chain->ends_file) {
        struct footer footer = footer_find(layout, text);
        whole = size = footer.rows_size;
        if (footer.is_total)
            piece->total = span_between(text.data + size, text.data + text.size);
    }
    size_t good = check_limit(chain, text, whole, size);
    piece->text = (struct span){text.data, size_min(size, good)};
    return good == SIZE_MAX;
}

/* Each oversized piece may take an eighth of the memory, so they wait for each other. */
static void borrow_carry(struct csv_chain *chain, struct csv_piece *piece)
{
    while (chain->lent && chain->lent + chain->carry.size > memory_record_limit() && !failed())
        nanosleep(&(struct timespec){.tv_nsec = LOAN_POLL_NANOSECONDS}, nullptr);
    piece->oversized = chain->carry;
    chain->lent += chain->carry.size;
    chain->carry = (struct buffer){};
}

static bool leave_over(struct csv_chain *chain, struct span rest)
{
    chain->carry.size = 0;
    buffer_append(&chain->carry, rest.data, rest.size);
    chain->start.lines = chain->lines - line_count(rest);
    return chain->carry.size == rest.size;
}

/* The carry and the chunk in one stretch, with room for a byte more. null on failure. */
static char *join(struct csv_chain *chain, char *chunk, size_t size, bool is_oversized)
{
    struct buffer *carry = &chain->carry;
    if (!is_oversized)
        return carry->size ? memcpy(chunk - carry->size, carry->data, carry->size) : chunk;
    char *to = buffer_reserve(carry, size + sizeof "\n");
    if (!to)
        return nullptr;
    memcpy(to, chunk, size);
    carry->size += size;
    return carry->data;
}

/* False if the chain ends here; the piece may still have rows. */
static bool take_turn(struct csv_chain *chain, struct csv_piece *piece, const struct survey *survey,
                      bool is_last)
{
    char *chunk = piece->room;
    size_t carried = chain->carry.size;
    size_t size = carried + survey->chunk.size;
    bool is_oversized = carried > headroom(chain);
    char *joined = join(chain, chunk, survey->chunk.size, is_oversized);
    if (!joined)
        return false;
    bool splits_pair = carried && size > carried && !memcmp(joined + carried - 1, "\r\n", 2);
    chain->lines += survey->census.lines - splits_pair;

    /* Searching a long record again only when it has doubled keeps the work linear. */
    if (is_oversized && !is_last && size < 2 * chain->stuck && size <= memory_record_limit())
        return true;
    struct span text = {joined, size};
    if (is_last)
        text = finish_text(joined, size, chain->ends_file);
    bool goes_on = take_records(chain, piece, text, survey, is_last);
    struct span rest = span_between(joined + piece->text.size, joined + text.size);
    chain->stuck = rest.size;
    if (is_oversized && !piece->text.size && !is_last)
        return goes_on;
    if (is_oversized)
        borrow_carry(chain, piece);
    chain->start.offset += piece->text.size;
    return goes_on && (is_last || leave_over(chain, rest));
}

static struct census census_of_both(struct census left, struct census right)
{
    left.has_quotes |= right.has_quotes;
    left.has_padding |= right.has_padding;
    left.has_returns |= right.has_returns;
    left.has_non_ascii |= right.has_non_ascii;
    return left;
}

bool csv_chain_link(struct csv_chain *chain, struct csv_piece *piece, const struct chunk *chunk)
{
    const struct dialect *dialect = &chain->layout->dialect;
    struct span bytes = {piece->room, chunk->size};
    struct survey survey = survey_chunk(dialect, bytes);
    piece->text = (struct span){bytes.data, 0};
    piece->total = (struct span){};
    piece->index = chunk->index;
    if (!turns_wait(&chain->turns, chunk->index))
        return false;
    size_t carried = chain->carry.size;
    piece->start = chain->start;
    chain->pieces++;
    bool goes_on = take_turn(chain, piece, &survey, chunk->is_last);
    if (goes_on)
        turns_pass(&chain->turns);
    else
        turns_abandon(&chain->turns, chunk->index + 1);
    struct span head = {piece->text.data, size_min(carried, piece->text.size)};
    piece->census = census_of_both(survey.census, KERNEL_PICK(csv_census)(head, dialect));
    return goes_on || piece->text.size;
}
