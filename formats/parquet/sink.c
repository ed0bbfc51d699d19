/* Writes a result as Parquet. Rows are staged as they come; once the last has settled the types,
 * threads turn them into row groups. Where those, their pages and their dictionaries end depends on
 * the rows alone, so the file is the same whatever the threads or the memory. */
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/threads.h"
#include "formats/output/writer.h"
#include "formats/parquet/chunk_writer.h"

/* Higher makes the footer smaller; lower lets readers skip more and share the work more evenly. */
#define MOST_GROUP_ROWS ((size_t)128 * 1024)
#define MOST_GROUP_SIZE (256 * MIB)

/* A thread writes what it holds once that is this much and its turn has come. */
#define DUE_SIZE (1 * MIB)
#define FOOTER_STEP (256 * KIB)

enum {
    TASK_COLUMNS = 64,
    LONG_CELL_COPIES = 3, /* staged, in the page, and compressed */
    FORMAT_VERSION = 2,
};

struct parquet_sink {
    struct sink sink;
    struct target *target;
    const struct write_options *options;
    struct parquet_schema schema;
    struct parquet_staging staging;

    size_t group_rows;
    size_t tasks_per_group;
    uint64_t task_count;
    size_t held_limit; /* pages that a thread may hold before it waits for its turn */

    pthread_mutex_t lock; /* guards the next two */
    uint64_t next_task;
    struct staged_row group_start;

    struct turns turns; /* whose turn it is may use the rest */
    uint64_t offset;    /* of the next chunk to be described */
    uint64_t group_size;
    struct parquet_spool footer;
};

/* Neighbouring columns of one row group. */
struct task {
    uint64_t ticket;
    struct staged_row start;
    size_t rows;
    size_t first_column;
    size_t width;
};

struct worker {
    struct chunk_writer writer;
    struct parquet_sink *parquet;
    struct task task;
    struct chunk_summary summaries[TASK_COLUMNS];
};

static void sink_encode(struct sink *, const struct rows *rows, struct buffer *out)
{
    parquet_stage(rows, out);
}

static bool sink_write(struct sink *sink, struct span stretch)
{
    return parquet_staging_add(&CONTAINER_OF(sink, struct parquet_sink, sink)->staging, stretch);
}

static bool take_task(struct parquet_sink *parquet, struct task *task)
{
    pthread_mutex_lock(&parquet->lock);
    uint64_t ticket = parquet->next_task;
    uint64_t first_row = ticket / parquet->tasks_per_group * parquet->group_rows;
    size_t first_column = ticket % parquet->tasks_per_group * TASK_COLUMNS;
    bool taken = ticket < parquet->task_count && !failed();
    if (taken && first_row && !first_column)
        taken =
            parquet_staging_advance(&parquet->staging, &parquet->group_start, parquet->group_rows);
    *task = (struct task){
        .ticket = ticket,
        .start = parquet->group_start,
        .rows = size_min(parquet->group_rows, parquet->staging.rows - first_row),
        .first_column = first_column,
        .width = size_min(TASK_COLUMNS, parquet->schema.count - first_column),
    };
    parquet->next_task += taken;
    pthread_mutex_unlock(&parquet->lock);
    return taken;
}

static bool write_held(struct worker *worker)
{
    struct span held = buffer_span(&worker->writer.out);
    worker->writer.out.size = 0;
    return turns_wait(&worker->parquet->turns, worker->task.ticket) &&
           (!held.size || target_write(worker->parquet->target, held));
}

static bool page_added(struct chunk_writer *writer)
{
    struct worker *worker = CONTAINER_OF(writer, struct worker, writer);
    bool is_due = turns_is_due(&worker->parquet->turns, worker->task.ticket);
    size_t limit = worker->parquet->held_limit;
    return writer->out.size < (is_due ? size_min(DUE_SIZE, limit) : limit) || write_held(worker);
}

/* Moves `bytes` to the footer. */
static bool extend_footer(struct parquet_sink *parquet, struct buffer *bytes)
{
    bool ok = !failed() && parquet_spool_append(&parquet->footer, buffer_span(bytes));
    buffer_release(bytes);
    return ok;
}

static bool describe_task(const struct worker *worker)
{
    struct parquet_sink *parquet = worker->parquet;
    const struct task *task = &worker->task;
    struct buffer bytes = {};
    struct thrift_writer group = {.out = &bytes};
    if (!task->first_column) {
        thrift_put_list(&group, ROW_GROUP_CHUNKS, THRIFT_STRUCT, parquet->schema.count);
        parquet->group_size = 0;
    }
    for (size_t i = 0; i < task->width; i++) {
        chunk_summary_write(&worker->summaries[i], parquet->offset, &bytes);
        parquet->offset += worker->summaries[i].stored_size;
        parquet->group_size += worker->summaries[i].size;
    }
    if (task->first_column + task->width == parquet->schema.count) {
        group.last_id = ROW_GROUP_CHUNKS;
        thrift_put_i64(&group, ROW_GROUP_SIZE, (int64_t)parquet->group_size);
        thrift_put_i64(&group, ROW_GROUP_ROWS, (int64_t)task->rows);
        thrift_put_stop(&group);
    }
    return extend_footer(parquet, &bytes);
}

static bool run_task(struct worker *worker)
{
    const struct task *task = &worker->task;
    for (size_t i = 0; i < task->width; i++) {
        size_t column = task->first_column + i;
        worker->summaries[i] = (struct chunk_summary){
            .field = &worker->parquet->schema.fields[column],
            .rows = task->rows,
        };
        if (!chunk_writer_write(&worker->writer, column, task->start, &worker->summaries[i]))
            return false;
    }
    return write_held(worker) && describe_task(worker);
}

static void work(void *context, size_t)
{
    struct parquet_sink *parquet = context;
    struct worker *worker = memory_zeroed(1, sizeof *worker);
    if (!worker)
        return;
    worker->parquet = parquet;
    worker->writer.page_added = page_added;
    bool ok = chunk_writer_init(&worker->writer, &parquet->staging, parquet->group_rows);
    while (ok && take_task(parquet, &worker->task)) {
        ok = run_task(worker);
        if (ok)
            turns_pass(&parquet->turns);
        else
            turns_abandon(&parquet->turns, worker->task.ticket);
    }
    chunk_writer_release(&worker->writer);
    memory_free(worker);
}

/* Returns how many row groups there are. */
static uint64_t plan_row_groups(struct parquet_sink *parquet)
{
    const struct parquet_staging *staging = &parquet->staging;
    if (!staging->rows)
        return 0;
    size_t row_size = staging->text_size / staging->rows + staging->width;
    size_t rows = MOST_GROUP_ROWS;
    while (rows > 1 && rows * row_size > MOST_GROUP_SIZE)
        rows /= 2;
    uint64_t count = (staging->rows + rows - 1) / rows;
    parquet->group_rows = size_min(rows, staging->rows);
    parquet->tasks_per_group = (staging->width + TASK_COLUMNS - 1) / TASK_COLUMNS;
    parquet->task_count = count * parquet->tasks_per_group;
    return count;
}

/* By now the rest of the job has given back most of its memory, so all that is free can be used. */
static bool write_row_groups(struct parquet_sink *parquet)
{
    if (!parquet->task_count)
        return true;
    size_t memory = memory_available() - size_min(memory_available(), parquet->footer.memory);
    size_t each = CHUNK_WRITER_FOOTPRINT + LONG_CELL_COPIES * parquet->staging.largest_segment;
    size_t threads = size_min(parquet->options->threads, parquet->task_count);
    threads = size_max(size_min(threads, memory / (each + DUE_SIZE)), 1);
    parquet->held_limit = (size_max(memory / threads, each) - each) / 2;
    return threads_run(threads, work, parquet);
}

static bool start_footer(struct parquet_sink *parquet, uint64_t row_groups)
{
    struct buffer bytes = {};
    struct thrift_writer footer = {.out = &bytes};
    thrift_put_i32(&footer, FOOTER_VERSION, FORMAT_VERSION);
    parquet_schema_write(&parquet->schema, &footer);
    thrift_put_i64(&footer, FOOTER_ROWS, (int64_t)parquet->staging.rows);
    thrift_put_list(&footer, FOOTER_ROW_GROUPS, THRIFT_STRUCT, row_groups);
    return extend_footer(parquet, &bytes);
}

static void put_trimmed_marks(const struct parquet_schema *schema, struct thrift_writer *footer)
{
    bool has_any = false;
    for (size_t i = 0; i < schema->count; i++)
        has_any |= schema->fields[i].is_trimmed;
    if (!has_any)
        return;
    thrift_put_list(footer, FOOTER_PAIRS, THRIFT_STRUCT, 1);
    struct thrift_writer pair = {.out = footer->out};
    thrift_put_binary(&pair, PAIR_KEY, span_of(PARQUET_TRIMMED_KEY));
    thrift_put_field(&pair, PAIR_VALUE, THRIFT_BINARY);
    buffer_varint(pair.out, schema->count);
    for (size_t i = 0; i < schema->count; i++)
        buffer_byte(pair.out, schema->fields[i].is_trimmed ? '1' : '0');
    thrift_put_stop(&pair);
}

static bool end_footer(struct parquet_sink *parquet)
{
    struct buffer bytes = {};
    struct thrift_writer footer = {.out = &bytes, .last_id = FOOTER_ROW_GROUPS};
    put_trimmed_marks(&parquet->schema, &footer);
    thrift_put_binary(&footer, FOOTER_CREATED_BY, span_of("groupx"));
    thrift_put_list(&footer, FOOTER_COLUMN_ORDERS, THRIFT_STRUCT, parquet->schema.count);
    for (size_t i = 0; i < parquet->schema.count; i++)
        thrift_put_variant((struct thrift_writer){.out = &bytes}, ORDER_BY_TYPE);
    thrift_put_stop(&footer);
    uint64_t size = parquet->footer.size + bytes.size;
    if (size > INT32_MAX)
        fail(STATUS_DATA, "%s: too many rows and columns for one Parquet file; use partition",
             target_name(parquet->target));
    buffer_append(&bytes, &size, PARQUET_LENGTH_SIZE);
    buffer_string(&bytes, PARQUET_MAGIC);
    return extend_footer(parquet, &bytes);
}

static bool write_footer(struct parquet_sink *parquet)
{
    struct buffer scratch = {};
    bool ok = true;
    for (uint64_t done = 0; ok && done < parquet->footer.size; done += FOOTER_STEP) {
        size_t size = size_min(FOOTER_STEP, parquet->footer.size - done);
        const char *bytes = parquet_spool_view(&parquet->footer, done, size, &scratch);
        ok = bytes && target_write(parquet->target, (struct span){bytes, size});
    }
    buffer_release(&scratch);
    return ok;
}

static bool sink_finish(struct sink *sink)
{
    struct parquet_sink *parquet = CONTAINER_OF(sink, struct parquet_sink, sink);
    struct parquet_field *fields = parquet->schema.fields;
    for (size_t i = 0; i < parquet->schema.count; i++)
        fields[i] = parquet_profile_field(parquet->staging.profiles[i], fields[i].name);
    parquet->offset = PARQUET_MAGIC_SIZE;
    return start_footer(parquet, plan_row_groups(parquet)) &&
           target_write(parquet->target, span_of(PARQUET_MAGIC)) && write_row_groups(parquet) &&
           end_footer(parquet) && write_footer(parquet);
}

static void sink_free(struct sink *sink)
{
    struct parquet_sink *parquet = CONTAINER_OF(sink, struct parquet_sink, sink);
    parquet_spool_release(&parquet->staging.spool);
    parquet_spool_release(&parquet->footer);
    memory_free(parquet->staging.profiles);
    memory_free(parquet->schema.fields);
    turns_release(&parquet->turns);
    pthread_mutex_destroy(&parquet->lock);
    memory_free(parquet);
}

struct sink *parquet_sink_open(struct target *target, const struct result_columns *columns,
                               const struct write_options *options)
{
    struct parquet_sink *parquet = memory_alloc(sizeof *parquet);
    if (!parquet)
        return nullptr;
    size_t width = columns->names.count;
    *parquet = (struct parquet_sink){
        .sink = {.encode = sink_encode,
                 .write = sink_write,
                 .finish = sink_finish,
                 .free = sink_free},
        .target = target,
        .options = options,
        .schema = {memory_zeroed(width, sizeof(struct parquet_field)), width},
        .staging.width = width,
        .staging.profiles = memory_zeroed(width, sizeof(struct parquet_profile)),
        .staging.spool = {.directory = options->temp_directory, .memory = options->memory / 4 * 3},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .footer = {.directory = options->temp_directory, .memory = options->memory / 8},
    };
    turns_init(&parquet->turns);
    if (!parquet->schema.fields || !parquet->staging.profiles) {
        sink_free(&parquet->sink);
        return nullptr;
    }
    for (size_t i = 0; i < width; i++)
        parquet->schema.fields[i].name = columns->names.items[i];
    return &parquet->sink;
}
