#include "spill/partial/ledger.h"

#include "engine/base/error.h"

#define NO_SHIFT UINT64_MAX

struct ledger_line {
    struct holding holding;
    const char *name;
    uint64_t shift; /* NO_SHIFT if its partial held other jobs too */
};

static struct ledger_line *lines_of(const struct ledger *ledger)
{
    return (struct ledger_line *)(void *)ledger->lines.data;
}

static size_t line_count(const struct ledger *ledger)
{
    return ledger->lines.size / sizeof(struct ledger_line);
}

static int compare_jobs(const struct holding *left, const struct holding *right)
{
    return memcmp(left->job, right->job, sizeof left->job);
}

/* Where the lines of this holding's job start, or would. */
static size_t first_line_of(const struct ledger *ledger, const struct holding *holding)
{
    size_t first = 0;
    for (size_t past = line_count(ledger); first < past;) {
        size_t middle = (first + past) / 2;
        if (compare_jobs(&lines_of(ledger)[middle].holding, holding) < 0)
            first = middle + 1;
        else
            past = middle;
    }
    return first;
}

static bool overlap(struct interval left, struct interval right)
{
    return size_max(left.low, right.low) <= size_min(left.high, right.high);
}

/* The parts and kept runs of one job share its positions, so they must share a shift. */
static uint64_t known_shift(const struct ledger *ledger, const struct holding *holding)
{
    const struct ledger_line *lines = lines_of(ledger);
    for (size_t at = first_line_of(ledger, holding);
         at < line_count(ledger) && !compare_jobs(&lines[at].holding, holding); at++) {
        if (lines[at].shift != NO_SHIFT)
            return lines[at].shift;
    }
    return NO_SHIFT;
}

static bool enter_line(struct ledger *ledger, struct ledger_line line)
{
    if (!buffer_reserve(&ledger->lines, sizeof line))
        return false;
    struct ledger_line *place = lines_of(ledger) + first_line_of(ledger, &line.holding);
    struct ledger_line *end = lines_of(ledger) + line_count(ledger);
    for (; place < end && !compare_jobs(&place->holding, &line.holding); place++) {
        if (overlap(place->holding.hashes, line.holding.hashes) &&
            overlap(place->holding.runs, line.holding.runs))
            return fail(STATUS_DATA,
                        "%s: its rows are already in %s; merging it would count them twice",
                        line.name, place->name);
    }
    memmove(place + 1, place, (size_t)(end - place) * sizeof line);
    *place = line;
    ledger->lines.size += sizeof line;
    return true;
}

bool ledger_enter(struct ledger *ledger, const struct partial_header *header, const char *name,
                  uint64_t *shift)
{
    struct partial_header *total = &ledger->total;
    bool is_one_job = true;
    for (size_t i = 1; i < header->holding_count; i++)
        is_one_job &= !compare_jobs(header->holdings, &header->holdings[i]);
    *shift = is_one_job ? known_shift(ledger, header->holdings) : NO_SHIFT;
    if (*shift == NO_SHIFT) {
        *shift = total->input_count;
        total->input_count += header->input_count;
    }
    if (total->input_count > UINT32_MAX)
        return fail(STATUS_DATA, "%s: a merge can span at most 4,294,967,295 inputs", name);
    total->rows_read += header->rows_read;
    total->rows_kept += header->rows_kept;
    total->rows_skipped += header->rows_skipped;
    struct ledger_line line = {.name = arena_string(&ledger->arena, span_of(name)),
                               .shift = is_one_job ? *shift : NO_SHIFT};
    for (size_t i = 0; i < header->holding_count; i++) {
        line.holding = header->holdings[i];
        if (!line.name || !enter_line(ledger, line))
            return false;
    }
    return true;
}

static bool is_same(struct interval left, struct interval right)
{
    return left.low == right.low && left.high == right.high;
}

static bool extend(struct interval *interval, struct interval next)
{
    bool is_next = interval->low <= interval->high && next.low <= next.high && next.low &&
                   interval->high == next.low - 1;
    interval->high = is_next ? next.high : interval->high;
    return is_next;
}

/* Joins neighbouring shares or parts of a job, so that headers stay small however it was cut. */
static bool join(struct holding *holding, const struct holding *next)
{
    return !compare_jobs(holding, next) &&
           ((is_same(holding->hashes, next->hashes) && extend(&holding->runs, next->runs)) ||
            (is_same(holding->runs, next->runs) && extend(&holding->hashes, next->hashes)));
}

bool ledger_sum_up(struct ledger *ledger, struct partial_header *header)
{
    ledger->holdings.size = 0;
    for (size_t i = 0; i < line_count(ledger);) {
        struct holding holding = lines_of(ledger)[i++].holding;
        while (i < line_count(ledger) && join(&holding, &lines_of(ledger)[i].holding))
            i++;
        buffer_append(&ledger->holdings, &holding, sizeof holding);
    }
    struct partial_header total = ledger->total;
    total.query = header->query;
    total.columns = header->columns;
    total.holding_count = ledger->holdings.size / sizeof(struct holding);
    total.holdings = (const void *)ledger->holdings.data;
    *header = total;
    return !failed();
}

void ledger_release(struct ledger *ledger)
{
    buffer_release(&ledger->lines);
    buffer_release(&ledger->holdings);
    arena_release(&ledger->arena);
}
