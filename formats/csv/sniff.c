#include "formats/csv/sniff.h"

#include <stdio.h>

#include "engine/base/error.h"
#include "formats/csv/boundary.h"

enum {
    ROWS_COMPARED = 20, /* with a header, to see whether a delimiter splits them evenly */
    TITLE_LINES = 20,   /* passed over without being asked */
    HINT_LINES = 100,   /* searched, so as to say which --skip would work */
    DELIMITER_COUNT = sizeof USUAL_DELIMITERS - 1,
};

struct delimiter_name delimiter_name(char delimiter)
{
    static const char *const words[] = {"comma", "semicolon", "tab", "bar"};
    static const char delimiters[] = USUAL_DELIMITERS;
    struct delimiter_name name = {"none"};
    const char *usual = memchr(delimiters, delimiter, DELIMITER_COUNT);
    if (usual)
        snprintf(name.text, sizeof name.text, "%s", words[usual - delimiters]);
    else if (delimiter != NO_MARK)
        snprintf(name.text, sizeof name.text, "'%.8s'", excerpt((struct span){&delimiter, 1}).text);
    return name;
}

struct names sniff_names(const struct csv_record *record, size_t count, struct arena *arena)
{
    const char **items = arena_zeroed(arena, count + 1, sizeof *items);
    for (size_t i = 0; items && i < count; i++) {
        items[i] = arena_string(arena, without_padding(csv_record_cell(record, i)));
        if (!items[i])
            items = nullptr;
    }
    return (struct names){items ? count : 0, items};
}

static const char *sample_end(const struct sniffer *sniffer)
{
    return sniffer->sample.data + sniffer->sample.size;
}

/* Moves `row` on to the next record that is neither blank nor a comment. */
static bool next_row(const struct sniffer *sniffer, const struct dialect *dialect, struct span *row)
{
    const char *end = sample_end(sniffer);
    do {
        const char *start = line_after(row->data + row->size, end);
        if (start == end)
            return false;
        *row = span_between(start, boundary_record_end(dialect, start, end));
    } while (dialect_is_blank(dialect, *row) || dialect_is_comment(dialect, *row));
    return true;
}

/* A header with a faulty quote has no width. */
static bool read_header(const struct sniffer *sniffer, const char *line, char delimiter,
                        struct reading *reading)
{
    struct csv_record *record = sniffer->record;
    *reading = (struct reading){.dialect = dialect_of(sniffer->request->options, delimiter)};
    const char *end = boundary_record_end(&reading->dialect, line, sample_end(sniffer));
    reading->header = span_between(line, end);
    if (!csv_record_parse(record, &reading->dialect, reading->header, 0))
        return false;
    reading->width = record->fault ? 0 : record->count;
    reading->named = record->filled ? size_min(record->filled, reading->width) : reading->width;
    return true;
}

static bool compare_rows(const struct sniffer *sniffer, struct reading *reading)
{
    struct csv_record *record = sniffer->record;
    struct span row = reading->header;
    reading->rows = 0;
    reading->even = 0;
    while (reading->rows < ROWS_COMPARED && next_row(sniffer, &reading->dialect, &row)) {
        if (!csv_record_parse(record, &reading->dialect, row, 0))
            return false;
        reading->rows++;
        if (record->fault || record->count < reading->named || record->filled > reading->width)
            continue;
        reading->even++;
        reading->filled = size_max(reading->filled, record->filled);
    }
    return true;
}

static bool is_mostly_even(const struct reading *reading)
{
    return 2 * reading->even >= reading->rows;
}

/* The readings of `line` as a header of several columns, or else its one reading. */
struct readings {
    size_t count;
    struct reading items[DELIMITER_COUNT];
};

static bool list_readings(const struct sniffer *sniffer, const char *line, struct readings *list)
{
    const char *end = sample_end(sniffer);
    struct dialect plain = dialect_of(sniffer->request->options, ',');
    size_t size = (size_t)(line_end(line, end) - line);
    bool may_go_on = plain.quotes == QUOTES_SPAN && memchr(line, plain.quote, size);
    char fallback = (char)(sniffer->delimiter ? sniffer->delimiter : NO_MARK);
    list->count = 0;
    for (const char *each = USUAL_DELIMITERS; *each && !sniffer->delimiter; each++) {
        if (!may_go_on && !memchr(line, *each, size))
            continue;
        if (!read_header(sniffer, line, *each, &list->items[list->count]))
            return false;
        list->count += list->items[list->count].width > 1;
        /* A faulty quote in a later cell must not turn the line into one name. */
        if (sniffer->record->fault && sniffer->record->count)
            fallback = *each;
    }
    if (list->count)
        return true;
    list->count = 1;
    return read_header(sniffer, line, fallback, list->items);
}

/* Above zero if `left` is the better reading, and zero if nothing tells them apart. */
static int compare_readings(const struct sniffer *sniffer, const struct reading *left,
                            const struct reading *right)
{
    size_t left_share = left->even * right->rows;
    size_t right_share = right->even * left->rows;
    if (left_share != right_share)
        return left_share > right_share ? 1 : -1;
    if (!left->rows && !right->rows)
        return left->width >= right->width ? 1 : -1;
    size_t given = sniffer->request->options->names.count;
    return (left->width == given) - (right->width == given);
}

/* The best reading of `line`. `rival` is the delimiter of another that is as good, or zero. */
static bool choose_reading(const struct sniffer *sniffer, const char *line, struct reading *best,
                           char *rival)
{
    struct readings list;
    if (!list_readings(sniffer, line, &list))
        return false;
    *rival = 0;
    *best = list.items[0];
    bool is_plain = list.count == 1 && best->named == best->width && line == sniffer->sample.data;
    for (size_t i = 0; i < list.count && !is_plain; i++) {
        struct reading *reading = &list.items[i];
        if (!compare_rows(sniffer, reading))
            return false;
        int order = i ? compare_readings(sniffer, reading, best) : 1;
        if (order > 0)
            *best = *reading;
        if (order >= 0)
            *rival = (char)(order ? 0 : reading->dialect.delimiter);
    }
    return true;
}

/* Whether the query finds its columns in the header. False too after a failure. */
static bool has_columns(const struct sniffer *sniffer, const struct reading *reading)
{
    struct header_test test = sniffer->request->header_test;
    struct csv_record *record = sniffer->record;
    if (!reading->width || reading->width > COLUMN_LIMIT ||
        !csv_record_parse(record, &reading->dialect, reading->header, reading->width))
        return false;
    struct names names = sniff_names(record, reading->width, &record->arena);
    return names.items && test.fits(test.context, names);
}

static bool any_has_columns(const struct sniffer *sniffer, const char *line)
{
    struct readings list;
    if (!list_readings(sniffer, line, &list))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        if (has_columns(sniffer, &list.items[i]))
            return true;
    }
    return false;
}

/* What the cells of one row look like. */
struct row_look {
    size_t filled;
    size_t numbers;
};

static struct row_look look_at(const struct sniffer *sniffer, const struct reading *reading,
                               struct span row)
{
    struct csv_record *record = sniffer->record;
    struct row_look look = {};
    if (!csv_record_parse(record, &reading->dialect, row, COLUMN_LIMIT))
        return look;
    for (size_t i = 0; i < size_min(record->count, COLUMN_LIMIT); i++) {
        struct span cell = csv_record_cell(record, i);
        look.filled += cell.size > 0;
        look.numbers += cell.size && strspn(cell.data, "0123456789+-.,:/ ") == cell.size;
    }
    return look;
}

enum verdict {
    VERDICT_TITLE,
    VERDICT_ROW,
    VERDICT_UNSURE,
};

/* `later` has the query's names. If `first` is mostly words and as wide, the query may have
 * named a value instead of a column; where the numbers start then tells. */
static enum verdict judge_first_line(const struct sniffer *sniffer, const struct reading *first,
                                     const struct reading *later)
{
    if (first->width < 2 || first->width != later->width ||
        first->dialect.delimiter != later->dialect.delimiter)
        return VERDICT_TITLE;
    struct row_look head = look_at(sniffer, first, first->header);
    if (2 * head.filled <= first->width || head.numbers)
        return VERDICT_TITLE;
    if (look_at(sniffer, later, later->header).numbers)
        return VERDICT_ROW;
    struct span below = later->header;
    bool tops_numbers =
        next_row(sniffer, &later->dialect, &below) && look_at(sniffer, later, below).numbers;
    return tops_numbers ? VERDICT_TITLE : VERDICT_UNSURE;
}

/* The start of the next line that could be a header, or null. Titles are taken line by line, since
 * a stray quote in one means nothing. */
static const char *next_line(const struct sniffer *sniffer, const struct dialect *dialect,
                             const char *line, uint64_t *passed)
{
    const char *end = sample_end(sniffer);
    do {
        line = line_after(line_end(line, end), end);
        if (line == end || ++*passed > HINT_LINES)
            return nullptr;
    } while (dialect_is_blank(dialect, span_between(line, end)) ||
             dialect_is_comment(dialect, span_between(line, end)));
    return line;
}

static bool refuse_title(const struct sniffer *sniffer, enum status status,
                         const struct reading *later)
{
    unsigned long long skip = sniffer->lines + later->title_lines;
    return fail(status,
                "%s:%llu: cannot tell whether '%s' is the header, under a title; "
                "say --skip %llu if so, or --skip %llu if not",
                sniffer->file, skip + 1, excerpt(later->header).text, skip,
                (unsigned long long)sniffer->lines);
}

/* Replaces `reading`, whose header lacks the query's columns, if a later line is the header. */
static bool find_header(const struct sniffer *sniffer, struct reading *reading, char *rival)
{
    uint64_t passed = 0;
    struct reading doubtful = {};
    const char *line = sniffer->sample.data;
    while ((line = next_line(sniffer, &reading->dialect, line, &passed))) {
        struct reading later;
        char later_rival;
        if (!any_has_columns(sniffer, line))
            continue;
        if (!choose_reading(sniffer, line, &later, &later_rival))
            return false;
        later.title_lines = passed;
        enum verdict verdict = judge_first_line(sniffer, reading, &later);
        if (verdict == VERDICT_ROW)
            return true;
        if (verdict == VERDICT_TITLE && passed <= TITLE_LINES && is_mostly_even(&later) &&
            (later_rival || has_columns(sniffer, &later))) {
            *reading = later;
            *rival = later_rival;
            return true;
        }
        if (!doubtful.title_lines)
            doubtful = later;
    }
    if (!doubtful.title_lines || sniffer->request->options->allow_missing_columns)
        return true;
    return refuse_title(sniffer, STATUS_USAGE, &doubtful);
}

/* Whether `later`, the first line with more cells than the first, heads a table: it is all words,
 * and numbers below it, a gap above it, or three names with no space after the delimiter tell it
 * from text with commas in it. Under a line that could well be a header only numbers do. */
static bool heads_table(const struct sniffer *sniffer, const struct reading *later,
                        bool follows_gap, bool needs_numbers)
{
    struct row_look look = look_at(sniffer, later, later->header);
    struct span below = later->header;
    if (look.numbers || 2 * look.filled <= later->named || !is_mostly_even(later) ||
        !next_row(sniffer, &later->dialect, &below))
        return false;
    const char pause[] = {later->dialect.delimiter, ' '};
    bool is_prose = memmem(later->header.data, later->header.size, pause, sizeof pause);
    return (!needs_numbers && (follows_gap || (later->width > 2 && !is_prose))) ||
           look_at(sniffer, later, below).numbers;
}

/* A query that names no column cannot tell a title from a header, and would count a row too many.
 * So it is refused a line of few names that stands above what looks like the real header, unless
 * the request settles for a guess. Lines such as `Account;1234;`, with which banks start, pass for
 * a header, so there it takes a blank line and then a wider table. */
static bool check_for_title(const struct sniffer *sniffer, struct reading *reading, char *rival)
{
    size_t names = look_at(sniffer, reading, reading->header).filled;
    bool is_plausible = reading->named > 1 && 2 * names >= reading->width;
    uint64_t passed = 0;
    const char *line = sniffer->sample.data;
    while ((line = next_line(sniffer, &reading->dialect, line, &passed)) && passed <= TITLE_LINES) {
        struct span above = span_between(line_before(sniffer->sample.data, line), line);
        if (is_plausible && !dialect_is_blank(&reading->dialect, above))
            continue;
        struct reading later;
        char later_rival;
        if (!choose_reading(sniffer, line, &later, &later_rival))
            return false;
        if (look_at(sniffer, &later, later.header).filled <= size_max(names, 1))
            continue;
        if (is_plausible && later.filled <= names)
            continue;
        later.title_lines = passed;
        if (!heads_table(sniffer, &later, dialect_is_blank(&later.dialect, above), is_plausible))
            return true;
        if (!sniffer->request->guesses_title)
            return refuse_title(sniffer, STATUS_DATA, &later);
        *reading = later;
        *rival = later_rival;
        return true;
    }
    return true;
}

static bool settle_title(const struct sniffer *sniffer, struct reading *reading, char *rival)
{
    const struct read_options *options = sniffer->request->options;
    struct header_test test = sniffer->request->header_test;
    if (options->no_header || options->names.count || options->has_skip)
        return true;
    if (!test.fits || test.fits(test.context, (struct names){}))
        return check_for_title(sniffer, reading, rival);
    return has_columns(sniffer, reading) || find_header(sniffer, reading, rival);
}

bool sniff_reading(const struct sniffer *sniffer, struct reading *reading)
{
    char rival;
    if (!choose_reading(sniffer, sniffer->sample.data, reading, &rival) ||
        !settle_title(sniffer, reading, &rival))
        return false;
    if (!rival)
        return true;
    return fail(STATUS_DATA, "%s:%llu: the delimiter could be %s or %s; choose one with -d",
                sniffer->file, (unsigned long long)sniffer->lines + reading->title_lines + 1,
                delimiter_name(reading->dialect.delimiter).text, delimiter_name(rival).text);
}
