#include "spill/notation_watch.h"

#include "engine/base/byte_test.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/digits.h"
#include "engine/value/number.h"
#include "engine/value/numeral.h"

enum finding {
    SHOWS_POINT = 1,
    SHOWS_COMMA = 2,
    NEEDS_POINT = 4,     /* 1.234 or 1,234 from a file with decimal points */
    NEEDS_COMMA = 8,     /* the same from a file with decimal commas */
    GROUPING_POINT = 16, /* 1.234 from such a file, which no reader would stop at */
    DOUBTFUL_POINT = 32, /* 1.234 from a semicolon file that shows neither */
};

enum {
    GROUP_DIGITS = 3,
    LONGEST_AMBIGUOUS = 24, /* with a sign, a currency and spaces */
};

bool notation_watch_init(struct notation_watch *watch, const struct plan *plan, bool has_one_input)
{
    watch->plan = plan;
    watch->keeps_notations = has_one_input && !plan->query->select;
    watch->findings = memory_zeroed(plan->results.names.count, sizeof *watch->findings);
    return watch->findings != nullptr;
}

void notation_watch_release(struct notation_watch *watch)
{
    memory_free(watch->findings);
}

/* The mark of a cell that is a number under both conventions, but not the same one; or zero. */
static int ambiguous_mark(struct span cell)
{
    size_t end = cell.size > LONGEST_AMBIGUOUS ? 0 : cell.size;
    while (end > GROUP_DIGITS && !is_digit(cell.data[end - 1]))
        end--;
    int mark = end > GROUP_DIGITS ? (uint8_t)cell.data[end - GROUP_DIGITS - 1] : 0;
    if (mark != '.' && mark != ',')
        return 0;
    struct span text = numeral_undress(cell).digits;
    struct numeral numeral;
    bool fits_both =
        text.size && numeral_scan(text, '.', &numeral) && numeral_scan(text, ',', &numeral);
    return fits_both ? mark : 0;
}

static inline sixteen_bytes is_mark(sixteen_bytes bytes)
{
    return (bytes == '.') | (bytes == ',');
}

static unsigned add_findings(unsigned known, struct value cell)
{
    enum notation notation = cell.flags & VALUE_NOTATION;
    bool is_comma = notation == NOTATION_COMMA;
    unsigned shows = is_comma ? SHOWS_COMMA : notation == NOTATION_POINT ? SHOWS_POINT : 0;
    if ((shows & ~known) && number_notation_shown(value_span(cell)) == notation)
        return known | shows;
    unsigned with_point = is_comma                                 ? NEEDS_COMMA | GROUPING_POINT
                          : notation == NOTATION_UNSHOWN_SEMICOLON ? DOUBTFUL_POINT
                                                                   : NEEDS_POINT;
    int mark = with_point & ~known ? ambiguous_mark(value_span(cell)) : 0;
    if (mark == '.')
        return known | with_point;
    return mark && shows ? known | (is_comma ? NEEDS_COMMA : NEEDS_POINT) : known;
}

/* Cells that were read with a point are read so again, unless they get among others. */
static bool is_harmless(const struct notation_watch *watch, const struct value *cells, size_t count)
{
    size_t row = 0;
    while (row < count && cells[row].kind != KIND_TEXT)
        row++;
    return row == count || (watch->keeps_notations && !value_point_may_group(cells[row]));
}

void notation_watch_rows(const struct notation_watch *watch, const struct scanned *scanned,
                         size_t count)
{
    if (!watch || !count)
        return;
    const struct plan *plan = watch->plan;
    for (size_t column = 0; column < plan->results.names.count; column++) {
        const struct value *cells = scanned->vectors[plan->selected[column]]->cells;
        if (is_harmless(watch, cells, count))
            continue;
        unsigned before = watch->findings[column];
        unsigned found = before;
        for (size_t row = 0; row < count; row++) {
            if (cells[row].kind == KIND_TEXT && any_byte(value_span(cells[row]), is_mark))
                found = add_findings(found, cells[row]);
        }
        if (found != before)
            watch->findings[column] |= found;
    }
}

bool notation_watch_wants_semicolons(const struct notation_watch *watch)
{
    bool wants = false;
    for (size_t column = 0; watch->findings && column < watch->plan->results.names.count; column++)
        wants |= (watch->findings[column] & (GROUPING_POINT | DOUBTFUL_POINT)) != 0;
    return wants;
}

static bool has_both(unsigned findings, unsigned both)
{
    return (findings & both) == both;
}

bool notation_watch_check(const struct notation_watch *watch, enum notation_keeping keeping)
{
    struct names names = watch->findings ? watch->plan->results.names : (struct names){};
    for (size_t column = 0; column < names.count; column++) {
        unsigned found = watch->findings[column];
        bool is_mixed = has_both(found, NEEDS_POINT | SHOWS_COMMA) ||
                        has_both(found, NEEDS_COMMA | SHOWS_POINT);
        bool is_safe = keeping == KEPT_WITH_SEMICOLONS ||
                       (keeping == KEPT_IN_ONE_FILE && (found & SHOWS_COMMA));
        if (is_mixed || ((found & GROUPING_POINT) && !is_safe))
            return fail(STATUS_DATA,
                        "column %s has cells such as 1.234 that would read back as other numbers, "
                        "as %s; convert them with number() in --select",
                        excerpt(span_of(names.items[column])).text,
                        is_mixed ? "the inputs differ in their decimal marks"
                                 : "nothing shows that their point groups digits");
        if ((found & DOUBTFUL_POINT) && keeping != KEPT_WITH_SEMICOLONS)
            note("column %s has cells such as 1.234, whose point may group digits; the copy "
                 "will be read with a decimal %s, so if that is wrong, give --decimal and convert "
                 "them with number() in --select",
                 excerpt(span_of(names.items[column])).text,
                 found & SHOWS_COMMA ? "comma" : "point");
    }
    return true;
}
