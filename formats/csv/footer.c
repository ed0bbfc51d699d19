#include "formats/csv/footer.h"

#include "formats/csv/boundary.h"

/* Steps back from `at` over records that are blank or, if asked, comments or `sep=` lines. */
static const char *before_blanks(const struct csv_layout *layout, const char *text, const char *at,
                                 bool and_comments)
{
    const struct dialect *dialect = &layout->dialect;
    while (at > text) {
        struct span record = span_between(boundary_record_before(dialect, text, at), at);
        bool is_remark =
            dialect_is_comment(dialect, record) || csv_layout_is_announced_again(layout, record);
        if (!dialect_is_blank(dialect, record) && !(and_comments && is_remark))
            break;
        at = record.data;
    }
    return at;
}

static const char *before_records(const struct dialect *dialect, const char *text, const char *at,
                                  uint64_t count)
{
    for (; count && at > text; count--)
        at = boundary_record_before(dialect, text, at);
    return at;
}

static bool is_total(const struct dialect *dialect, struct span record)
{
    static const char *const labels[] = {"total", "grand total"};
    size_t size = 0;
    while (size < record.size && !dialect_separates(dialect, record.data[size]))
        size++;
    struct span cell = without_padding((struct span){record.data, size});
    if (cell.size >= 2 && cell.data[0] == dialect->quote &&
        cell.data[cell.size - 1] == cell.data[0])
        cell = without_padding((struct span){cell.data + 1, cell.size - 2});
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (cell.size == strlen(labels[i]) && !strncasecmp(cell.data, labels[i], cell.size))
            return true;
    }
    return false;
}

/* The footer, supposing that the file's rows end at `end`. */
static struct footer footer_at(const struct csv_layout *layout, const char *text, const char *end)
{
    const struct dialect *dialect = &layout->dialect;
    const struct read_options *options = layout->options;
    struct footer none = {(size_t)(end - text), false};
    if (layout->columns.count == 1)
        return (struct footer){(size_t)(before_blanks(layout, text, end, true) - text), false};
    if (!layout->header.size || (options->has_skip_last && !options->skip_last))
        return none;
    end = before_blanks(layout, text, end, true);
    const char *last = before_records(dialect, text, end, 1);
    return is_total(dialect, span_between(last, end)) ? (struct footer){(size_t)(last - text), true}
                                                      : none;
}

size_t footer_settled_size(const struct csv_layout *layout, struct span text)
{
    const struct dialect *dialect = &layout->dialect;
    const char *end = text.data + text.size;
    if (layout->options->skip_last) {
        end = before_blanks(layout, text.data, end, false);
        end = before_records(dialect, text.data, end, layout->options->skip_last);
    }
    return footer_at(layout, text.data, end).rows_size;
}

struct footer footer_find(const struct csv_layout *layout, struct span text)
{
    const struct dialect *dialect = &layout->dialect;
    const char *end = text.data + text.size;
    uint64_t count = layout->options->skip_last;

    /* An unclosed quote makes no record, so its lines count one by one. */
    const char *closed = boundary_record_start(dialect, text.data, end);
    bool is_closed = closed == end;
    for (; count && end > closed; count--)
        end = line_before(text.data, end);
    if (end > closed)
        return (struct footer){(size_t)(end - text.data), false};

    /* Blank lines count, but nobody asks to skip nothing except the blank lines at the very end. */
    const char *filled = is_closed ? before_blanks(layout, text.data, end, false) : end;
    end = before_records(dialect, text.data, end, count);
    if (count && end >= filled)
        end = before_records(dialect, text.data, filled, count);
    return footer_at(layout, text.data, end);
}
