/* Reads the same text with groupx and with libcsv, and compares the transcripts. The unit test and
 * the fuzzer share it. A transcript has an entry for each row and each bad row, with its line. */
#pragma once

#include <csv.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/base/cpu.h"
#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/base/threads.h"
#include "formats/source.h"

enum {
    TRIAL_WIDTH = 4,
    TRIAL_THREADS = 3,
    TRIAL_PARTS = 4,
};

/* How to read. The oracle needs the names and the delimiter to be given. */
struct trial {
    struct read_options options;
    struct header_test header_test;
    const char *target;
    size_t reader_memory;
    size_t batch_rows;
    size_t threads;
    size_t parts;
};

static inline struct trial trial_of(uint32_t choices)
{
    static const char *const names[TRIAL_WIDTH] = {"a", "b", "c", "d"};
    static const char *const targets[] = {"portable", "avx2", "avx512", "neon"};
    static const size_t memories[] = {2, 6, 14, 50, 130, 300, 2000, MIB};
    static const size_t batches[] = {1, 3, 50, BATCH_ROWS};
    struct trial trial = {
        .options.names = {1 + choices % TRIAL_WIDTH, names},
        .options.delimiter = (choices >> 2) % 4 ? ',' : '\t',
        .options.raw = (choices >> 4) % 4 == 0,
        .options.comment = (choices >> 6) % 4 ? nullptr : "#",
        .options.quoting = (choices >> 8) % 8 ? QUOTING_DEFAULT : QUOTING_NONE,
        .options.temp_directory = "/tmp",
        .target = targets[(choices >> 11) % COUNT_OF(targets)],
        .reader_memory = memories[(choices >> 13) % COUNT_OF(memories)],
        .batch_rows = batches[(choices >> 16) % COUNT_OF(batches)],
        .threads = (choices >> 18) % 16 ? 1 : TRIAL_THREADS,
        .parts = (choices >> 22) % 4 ? 1 : TRIAL_PARTS,
    };
    return trial;
}

static inline void transcribe_cell(struct buffer *out, struct span cell)
{
    buffer_printf(out, "%zu<", cell.size);
    buffer_append(out, cell.data, cell.size);
    buffer_byte(out, '>');
}

/* The oracle: libcsv, fed one byte at a time. */
struct oracle {
    const struct read_options *options;
    struct csv_parser parser;
    struct buffer *out;
    size_t kept;      /* of `out`, if only blank lines follow */
    bool has_started; /* blank lines at the start are no missing values */
    bool has_stopped;
    uint64_t line;

    /* The record so far. */
    struct buffer cells;
    size_t count;
    size_t filled;
    uint64_t first_line;
    uint64_t cell_line;
    uint64_t fault_line;
    uint64_t last_line; /* that is not empty */
    bool is_blank;
    bool has_ended;
};

static inline bool oracle_unquote(struct span cell, struct buffer *out)
{
    if (cell.size < 2 || cell.data[0] != '"' || cell.data[cell.size - 1] != '"')
        return false;
    for (size_t i = 1; i < cell.size - 1; i++) {
        buffer_byte(out, cell.data[i]);
        if (cell.data[i] == '"' && (++i == cell.size - 1 || cell.data[i] != '"'))
            return false;
    }
    return true;
}

static inline void oracle_cell(void *data, size_t size, void *context)
{
    struct oracle *oracle = context;
    struct span cell = {data, size};
    struct buffer unquoted = {};
    if (oracle->options->delimiter == '\t' && oracle->options->quoting == QUOTING_DEFAULT &&
        oracle_unquote(cell, &unquoted))
        cell = buffer_span(&unquoted);
    if (++oracle->count <= oracle->options->names.count)
        transcribe_cell(&oracle->cells, cell);
    if (cell.size)
        oracle->filled = oracle->count;
    oracle->cell_line = oracle->line;
    buffer_release(&unquoted);
}

static inline void oracle_record_end(int, void *context)
{
    ((struct oracle *)context)->has_ended = true;
}

static inline int oracle_no_space(unsigned char)
{
    return 0;
}

static inline void oracle_restart(struct oracle *oracle)
{
    const struct read_options *options = oracle->options;
    csv_free(&oracle->parser);
    csv_init(&oracle->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&oracle->parser, (unsigned char)options->delimiter);
    if (options->delimiter == '\t' || options->quoting == QUOTING_NONE)
        csv_set_quote(&oracle->parser, 0); /* which no trial's text holds */
    if (options->raw)
        csv_set_space_func(&oracle->parser, oracle_no_space);
}

static inline void oracle_feed(struct oracle *oracle, char byte)
{
    struct csv_parser *parser = &oracle->parser;
    if (csv_parse(parser, &byte, 1, oracle_cell, oracle_record_end, oracle))
        return;
    if (parser->quoted) {
        oracle->fault_line = oracle->fault_line ? oracle->fault_line : oracle->cell_line;
        oracle_restart(oracle);
        byte = 'x';
    }
    csv_set_opts(parser, 0);
    csv_parse(parser, &byte, 1, oracle_cell, oracle_record_end, oracle);
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
}

static inline void oracle_judge(struct oracle *oracle)
{
    size_t width = oracle->options->names.count;
    if (oracle->is_blank && (width > 1 || oracle->count > 1 || !oracle->has_started))
        return;
    oracle->has_started = true;
    if (!oracle->count)
        oracle_cell(nullptr, 0, oracle);
    oracle->has_stopped = oracle->fault_line && oracle->fault_line != oracle->last_line;
    if (oracle->has_stopped) {
        buffer_printf(oracle->out, "stop %llu\n", (unsigned long long)oracle->fault_line);
    } else if (oracle->fault_line || oracle->count < width || oracle->filled > width) {
        uint64_t line = oracle->fault_line ? oracle->fault_line : oracle->first_line;
        buffer_printf(oracle->out, "bad %llu\n", (unsigned long long)line);
    } else {
        buffer_printf(oracle->out, "row %llu ", (unsigned long long)oracle->first_line);
        buffer_append(oracle->out, oracle->cells.data, oracle->cells.size);
        buffer_byte(oracle->out, '\n');
    }
    if (!oracle->is_blank)
        oracle->kept = oracle->out->size;
}

/* Reads one record or comment, and returns where the next starts. */
static inline const char *oracle_record(struct oracle *oracle, const char *at, const char *end)
{
    const struct read_options *options = oracle->options;
    bool is_comment = options->comment && *at == options->comment[0];
    oracle->cells.size = oracle->count = oracle->filled = oracle->fault_line = 0;
    oracle->first_line = oracle->cell_line = oracle->line;
    oracle->is_blank = true;
    oracle->has_ended = false;
    for (; at < end && !oracle->has_ended; at++) {
        bool ends_line = *at == '\n' || *at == '\r';
        if (is_comment)
            oracle->has_ended = ends_line;
        else
            oracle_feed(oracle, *at);
        if (!ends_line) {
            oracle->last_line = oracle->line;
            oracle->is_blank &=
                *at == options->delimiter ? !options->raw : *at == ' ' || *at == '\t';
        }
        bool is_pair = *at == '\r' && at + 1 < end && at[1] == '\n';
        at += is_pair && oracle->has_ended;
        oracle->line += ends_line && !is_pair && !oracle->has_ended;
    }
    if (!oracle->has_ended && csv_fini(&oracle->parser, oracle_cell, nullptr, oracle))
        oracle->fault_line = oracle->fault_line ? oracle->fault_line : oracle->cell_line;
    if (!is_comment)
        oracle_judge(oracle);
    oracle->line++;
    return at;
}

static inline void oracle_read(const struct trial *trial, struct span text, struct buffer *out)
{
    struct oracle oracle = {.options = &trial->options, .out = out, .line = 1};
    oracle_restart(&oracle);
    for (const char *at = text.data; at < text.data + text.size && !oracle.has_stopped;)
        at = oracle_record(&oracle, at, text.data + text.size);
    out->size = oracle.kept;
    csv_free(&oracle.parser);
    buffer_release(&oracle.cells);
}

/* The product. Each entry is filed under its position, which must therefore be its own. */
struct subject {
    struct row_judge judge;
    struct source *source;
    size_t width;
    struct buffer *entries;
};

static inline bool subject_reject(struct row_judge *judge, const struct row_origin *origin,
                                  const char *)
{
    struct buffer *entry =
        &CONTAINER_OF(judge, struct subject, judge)->entries[origin->position.offset];
    buffer_printf(entry, "bad %llu\n", (unsigned long long)origin->line);
    return true;
}

/* Reads each column whole, and each cell again by itself. */
static inline void subject_batch(struct subject *subject, struct cursor *cursor,
                                 const struct batch *batch)
{
    struct buffer *entries = subject->entries + batch->position.offset;
    struct value cells[BATCH_ROWS];
    for (size_t row = batch->count; row-- > 0;) {
        struct row_origin origin;
        cursor->locate(cursor, row, &origin);
        buffer_printf(&entries[row], "row %llu ", (unsigned long long)origin.line);
    }
    for (size_t column = 0; column < subject->width; column++) {
        struct vector whole = {.cells = cells};
        cursor->read(cursor, column, nullptr, batch->count, &whole);
        for (size_t row = 0; row < batch->count; row++) {
            struct value cell;
            cursor->read(cursor, column, &(uint16_t){(uint16_t)row}, 1,
                         &(struct vector){.cells = &cell});
            bool is_ascii = true;
            for (size_t i = 0; i < cell.length; i++)
                is_ascii &= !(cell.text[i] & 0x80);
            if (cell.shape != cells[row].shape || !(whole.kinds & KIND_BIT(cell.kind)) ||
                (cell.kind == KIND_MISSING) != !cell.length || (whole.is_ascii && !is_ascii))
                buffer_string(&entries[row], "inconsistent");
            transcribe_cell(&entries[row], value_span(cells[row]));
        }
    }
    for (size_t row = 0; row < batch->count; row++)
        buffer_byte(&entries[row], '\n');
}

static inline void subject_work(void *context, size_t)
{
    struct subject *subject = context;
    struct cursor *cursor = subject->source->reader(subject->source);
    struct batch batch;
    while (cursor->next(cursor, &batch))
        subject_batch(subject, cursor, &batch);
    cursor->free(cursor);
}

/* Reads the rows or, if `cuts` is given, only finds them. */
static inline void subject_open(struct subject *subject, const struct trial *trial,
                                const char *path, struct source_cut *cuts)
{
    static const size_t columns[TRIAL_WIDTH] = {0, 1, 2, 3};
    struct source_request request = {.options = &trial->options,
                                     .header_test = trial->header_test,
                                     .reader_memory = trial->reader_memory};
    struct demand demand = {.batch_rows = trial->batch_rows, .judge = &subject->judge};
    struct stream *stream = stream_open(path, &trial->options);
    struct source *source = stream ? csv_open(stream, &request) : nullptr;
    subject->source = source;
    subject->width = source ? size_min(source->header.count, TRIAL_WIDTH) : 0;
    demand.columns = (struct names){subject->width, trial->options.names.items};
    if (subject->width && cuts && source->cut)
        source->cut(source, trial->parts, cuts);
    else if (subject->width && !cuts && source->bind(source, &demand, columns, 0))
        threads_run(trial->threads, subject_work, subject);
    if (source)
        source->free(source);
    if (stream)
        stream_free(stream);
}

static inline void subject_read_parts(struct subject *subject, struct trial trial, const char *path)
{
    struct source_cut cuts[TRIAL_PARTS + 1] = {};
    trial.options.has_range = trial.parts > 1;
    if (trial.options.has_range)
        subject_open(subject, &trial, path, cuts);
    for (size_t i = 0; i < trial.parts && !failed(); i++) {
        trial.options.range_start = cuts[i].offset;
        trial.options.range_line = cuts[i].lines;
        trial.options.range_end = cuts[i + 1].offset;
        subject_open(subject, &trial, path, nullptr);
    }
}

static inline void subject_read(const struct trial *trial, struct span text, struct buffer *out)
{
    char path[sizeof "/proc/self/fd/2147483647"];
    int descriptor = memfd_create("csv", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct subject subject = {
        .judge = {subject_reject},
        .entries = memory_zeroed(text.size + 2, sizeof(struct buffer)),
    };
    if (cpu_choose(trial->target) && file_write(descriptor, text, path))
        subject_read_parts(&subject, *trial, path);
    for (size_t i = 0; i < text.size + 2; i++) {
        buffer_append(out, subject.entries[i].data, subject.entries[i].size);
        bool stops = failed_before((struct position){0, i});
        if (stops && strstr(error_message(), " quote"))
            buffer_printf(out, "stop %ld\n",
                          strtol(error_message() + strlen(path) + 1, nullptr, 10));
        else if (stops)
            buffer_string(out, error_message());
        if (stops)
            break;
    }
    for (size_t i = 0; i < text.size + 2; i++)
        buffer_release(&subject.entries[i]);
    memory_free(subject.entries);
    close(descriptor);
    error_locate((struct position){});
    error_clear();
}

/* Shows both transcripts if they differ. */
static inline bool trial_agrees(const struct trial *trial, struct span text)
{
    struct buffer wanted = {};
    struct buffer got = {};
    oracle_read(trial, text, &wanted);
    subject_read(trial, text, &got);
    bool agrees = wanted.data && got.data ? span_equal(buffer_span(&wanted), buffer_span(&got))
                                          : wanted.size == got.size;
    if (!agrees)
        fprintf(stderr, "text:\n%.*s\nlibcsv:\n%.*s\ngroupx:\n%.*s\n", (int)text.size, text.data,
                (int)wanted.size, wanted.data, (int)got.size, got.data);
    buffer_release(&wanted);
    buffer_release(&got);
    return agrees;
}
