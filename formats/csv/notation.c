#include "formats/csv/notation.h"

#include "engine/base/memory.h"
#include "engine/value/number.h"
#include "formats/csv/boundary.h"
#include "formats/csv/footer.h"

/* Rows that are looked at between checks of whether a column is settled. */
#define ROWS_AT_ONCE 64

/* The first cell that shows a notation decides; a later one that differs is then an error. */
static enum notation first_shown(const struct csv_rows *rows, size_t column, struct arena *arena)
{
    struct value cells[ROWS_AT_ONCE];
    struct column_request request = {.count = rows->count, .column = column, .arena = arena};
    csv_rows_read(rows, &request, cells);
    for (size_t i = 0; i < rows->count; i++) {
        enum notation shown =
            cells[i].length ? number_notation_shown(value_span(cells[i])) : NOTATION_UNSHOWN;
        if (shown != NOTATION_UNSHOWN)
            return shown;
    }
    return NOTATION_UNSHOWN;
}

static bool search(struct csv_binding *binding, struct span text)
{
    struct census census = KERNEL_PICK(csv_census)(text, &binding->chain.layout->dialect);
    struct csv_rows rows = {};
    struct arena arena = {};
    bool fine = csv_binding_init_rows(binding, &rows);
    rows.most_rows = size_min(rows.most_rows, ROWS_AT_ONCE);
    for (bool is_open = true; fine && is_open && text.size;) {
        fine = csv_rows_split(&rows, &text, census) != STRETCH_FAILED;
        is_open = false;
        for (size_t i = 0; i < binding->demand->columns.count; i++) {
            uint8_t *notation = &binding->notations[i];
            if (binding->columns[i] == COLUMN_ABSENT || *notation != NOTATION_UNSHOWN)
                continue;
            *notation = (uint8_t)first_shown(&rows, binding->columns[i], &arena);
            is_open |= *notation == NOTATION_UNSHOWN;
        }
        arena_reset(&arena);
    }
    arena_release(&arena);
    csv_rows_release(&rows);
    return fine;
}

static bool search_sample(struct csv_binding *binding, struct span sample, bool is_all)
{
    const struct csv_layout *layout = binding->chain.layout;
    const char *end = sample.data + sample.size;
    if (!sample.size ||
        (!memchr(sample.data, '.', sample.size) && !memchr(sample.data, ',', sample.size)))
        return true;
    if (!is_all) {
        end = boundary_record_start(&layout->dialect, sample.data, line_start(sample.data, end));
        return search(binding, span_between(sample.data, end));
    }
    char *copy = memory_alloc(sample.size + 1);
    if (!copy)
        return false;
    memcpy(copy, sample.data, sample.size);
    copy[sample.size] = '\n';
    struct span text = {copy, sample.size + !is_line_end(end[-1])};
    text.size = footer_find(layout, text).rows_size;
    bool fine = search(binding, text);
    memory_free(copy);
    return fine;
}

bool notation_detect(struct csv_binding *binding, struct span sample, bool is_all)
{
    const struct csv_layout *layout = binding->chain.layout;
    size_t count = binding->demand->columns.count;
    char decimal = layout->options->decimal;
    if (decimal) {
        memset(binding->notations, decimal == ',' ? NOTATION_COMMA : NOTATION_POINT, count);
        return true;
    }
    memset(binding->notations, NOTATION_UNSHOWN, count);
    if (count && !search_sample(binding, sample, is_all))
        return false;
    for (size_t i = 0; i < count && layout->dialect.delimiter == ';'; i++) {
        if (binding->notations[i] == NOTATION_UNSHOWN)
            binding->notations[i] = NOTATION_UNSHOWN_SEMICOLON;
    }
    return true;
}
