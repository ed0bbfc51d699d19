/* One thread's progress through one column. It only moves forward within a chunk, and does no more
 * than it must: a page is loaded, and a batch decoded, when cells are first asked of it.
 *
 * Call order: start a chunk; then for each batch seek, frame, and read any number of times. */
#pragma once

#include "formats/parquet/convert.h"
#include "formats/parquet/decoder.h"
#include "formats/parquet/page.h"

/* What the columns of one thread share. */
struct parquet_workspace {
    struct parquet_loader loader;
    size_t batch_rows;
    size_t dictionary_memory; /* that one column's dictionary of numbers may take as cells */
    struct arena arena;       /* lives until the next batch */
    struct value picked[BATCH_ROWS];
    struct value slack[READ_SLACK / sizeof(struct value)];
};

/* Set `rule` and `workspace`, and zero the rest. Rows count from the start of the chunk. */
struct parquet_column {
    const struct parquet_rule *rule;
    struct parquet_workspace *workspace;

    enum page_codec codec;
    uint64_t chunk_rows;
    uint64_t chunk_end;
    uint64_t next_header;

    struct parquet_page dictionary_page; /* its offset is zero if there is none */
    bool has_dictionary_loaded;
    bool is_dictionary_ascii;
    unsigned dictionary_kinds;
    size_t longest_entry;
    struct buffer dictionary_bytes;
    struct buffer dictionary_cells;
    struct arena dictionary_arena;
    struct dictionary dictionary; /* has no cells if the entries stay as they are stored */

    struct parquet_page page;
    uint64_t page_end; /* the row after its last */
    bool has_page_loaded;
    struct buffer page_bytes;
    struct hybrid_reader levels;
    struct parquet_decoder decoder;
    uint64_t decoded_end; /* the row that the levels and the decoder have reached */

    uint64_t batch_start;
    size_t batch_size;
    const void *values; /* of the batch's rows that are not null, in decoder.h's form */
    size_t value_count;
    bool has_nulls;
    uint32_t *places; /* with nulls: each row's index in `values`, or UINT32_MAX */
    void *scratch;
};

void parquet_column_start(struct parquet_column *column, const struct parquet_chunk *chunk);

/* Finds the page that holds `row`. A batch may not pass its `page_end`. */
bool parquet_column_seek(struct parquet_column *column, uint64_t row);

/* About the most bytes of text that a row of this page stands for. */
size_t parquet_column_row_size(const struct parquet_column *column);

/* About the memory that reading takes, if the other pages are like this one. */
size_t parquet_column_footprint(const struct parquet_column *column);

static inline void parquet_column_frame(struct parquet_column *column, uint64_t row, size_t count)
{
    column->batch_start = row;
    column->batch_size = count;
}

/* As a cursor's read(), but it leaves `out` undefined when it fails. */
bool parquet_column_read(struct parquet_column *column, const uint16_t *rows, size_t count,
                         struct vector *out);

/* Leaves it zeroed. */
void parquet_column_release(struct parquet_column *column);
