/* A small table in memory, to run plans on without a file format. */
#pragma once

#include "engine/plan/scan.h"

enum {
    TABLE_ROWS = 12,
    TABLE_COLUMNS = 5,
};

/* Text, numbers, times, booleans, and a mixture. */
static const char *const table_names[TABLE_COLUMNS] = {"k", "v", "t", "b", "Unit Price"};
static const struct names table_header = {TABLE_COLUMNS, table_names};

struct small_table {
    struct value cells[TABLE_COLUMNS][TABLE_ROWS];
    size_t count;
};

/* Yields the table twice, so that whatever a scan keeps between batches is used. */
struct table_cursor {
    struct cursor cursor;
    struct row_judge judge;
    const struct small_table *table;
    const struct plan *plan;
    bool has_dictionaries;
    size_t start;
    size_t next;
    struct dictionary dictionaries[TABLE_COLUMNS];
    uint32_t codes[TABLE_COLUMNS][TABLE_ROWS];
    struct buffer *log;
};

static inline size_t table_place(const struct plan *plan, size_t column)
{
    size_t place = 0;
    while (strcmp(table_names[place], plan->columns.items[column]) != 0)
        place++;
    return place;
}

static inline bool table_next(struct cursor *cursor, struct batch *batch)
{
    struct table_cursor *self = CONTAINER_OF(cursor, struct table_cursor, cursor);
    size_t count = self->table->count;
    if (self->next == 2 * count)
        return false;
    self->start = self->next % count;
    *batch = (struct batch){.position = {0, self->next + 1}, .file = "table"};
    batch->count = size_min(count - self->start, self->plan->batch_rows);
    self->next += batch->count;
    return true;
}

static inline void table_read(struct cursor *cursor, size_t column, const uint16_t *rows,
                              size_t count, struct vector *out)
{
    struct table_cursor *self = CONTAINER_OF(cursor, struct table_cursor, cursor);
    size_t place = table_place(self->plan, column);
    self->dictionaries[place] =
        (struct dictionary){place + 1, self->table->count, self->table->cells[place]};
    *out = (struct vector){out->cells, 0, false, &self->dictionaries[place], self->codes[place]};
    for (size_t i = 0; i < count; i++) {
        self->codes[place][i] = (uint32_t)(self->start + (rows ? rows[i] : i));
        out->kinds |= KIND_BIT(self->table->cells[place][self->codes[place][i]].kind);
    }
    if (!self->has_dictionaries)
        vector_flatten(out, count);
}

static inline void table_locate(struct cursor *cursor, size_t row, struct row_origin *origin)
{
    struct table_cursor *self = CONTAINER_OF(cursor, struct table_cursor, cursor);
    *origin = (struct row_origin){.file = "table", .line = self->start + row + 1};
}

static inline bool table_reject(struct row_judge *judge, const struct row_origin *origin,
                                const char *reason)
{
    struct table_cursor *self = CONTAINER_OF(judge, struct table_cursor, judge);
    buffer_printf(self->log, "bad row %zu: %s\n", (size_t)origin->line, reason);
    return true;
}

static inline void log_vector(struct vector *vector, size_t count, struct buffer *log)
{
    vector_flatten(vector, count);
    for (size_t i = 0; i < count; i++)
        value_encode(vector->cells[i], log);
}

/* Appends all that the scan gives to `log`, and returns how many rows it kept. */
static inline size_t table_scan(const struct plan *plan, const struct small_table *table,
                                bool has_dictionaries, struct buffer *log)
{
    struct table_cursor self = {{table_next, table_read, table_locate, nullptr},
                                {table_reject},
                                table,
                                plan,
                                has_dictionaries,
                                .log = log};
    struct scan *scan = scan_new(plan, &self.cursor, &self.judge);
    struct scanned scanned;
    size_t kept = 0;
    buffer_printf(log, "%zu rows\n", table->count);
    while (scan && scan_next(scan, &scanned)) {
        kept += scanned.count;
        buffer_append(log, scanned.rows, scanned.count * sizeof *scanned.rows);
        for (size_t i = 0; i < plan->key_count; i++)
            log_vector(scanned.vectors[plan->keys[i].input], scanned.count, log);
        for (size_t i = 0; i < plan->state_count; i++)
            for (size_t k = 0; k < plan->states[i].input_count; k++)
                log_vector(scanned.vectors[plan->states[i].inputs[k]], scanned.count, log);
    }
    scan_free(scan);
    return kept;
}

static inline bool logs_agree(const struct buffer *left, const struct buffer *right)
{
    return left->data && right->data && span_equal(buffer_span(left), buffer_span(right));
}
