#include "cli/job.h"

#include <stdlib.h>

#include "cli/progress.h"
#include "cli/statistics.h"
#include "engine/base/cpu.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "engine/plan/scan.h"

/* What a thread touches of its stack, which no allocation accounts for. */
#define THREAD_STACK (128 * KIB)

/* A further thread with less than this spills so often that it gains nothing. */
#define WORTHWHILE_THREAD_MEMORY (4 * MIB)

/* More than these buys a reader or writer no speed and costs the groups their room. */
#define MOST_READER_MEMORY (64 * MIB)
#define MOST_WRITER_MEMORY (256 * MIB)

enum {
    READERS_DIVISOR = 4, /* all readers together aim at this share of the memory */
    WRITER_DIVISOR = 4,
    RESERVED_RECORDS = 2, /* one as it is read and one copy, as in a key or a result */
};

static struct sink *open_writer(struct sink_opener *opener, const struct result_columns *columns)
{
    struct job *job = CONTAINER_OF(opener, struct job, opener);
    /* What goes down a pipe often ends up on the same screen. */
    if (target_is_terminal(job->target) ||
        (!target_is_file(job->target) && !job->options->given[OPTION_PROGRESS]))
        progress_stop();
    return writer_open(job->target, columns, &job->writing);
}

void job_size_up(struct job *job, size_t threads)
{
    size_t available = memory_available();
    threads = size_max(size_min(threads, available / WORTHWHILE_THREAD_MEMORY), 1);
    job->spill.threads = threads;
    job->request.reader_memory =
        size_min(available / READERS_DIVISOR / threads, MOST_READER_MEMORY);
    job->writing.threads = threads;
    job->writing.memory = size_min(available / WRITER_DIVISOR, MOST_WRITER_MEMORY);
}

void job_start(struct job *job, const struct options *options)
{
    *job = (struct job){
        .options = options,
        .opener = {open_writer},
        .spill = {.buffer_rows = options->buffer_rows, .temp_directory = options->temp_directory},
        .request = {.options = &options->read, .header_test = {query_fits, &options->query}},
        .writing =
            {
                .no_header = options->given[OPTION_NO_OUTPUT_HEADER],
                .chart = options->given[OPTION_CHART],
                .copies_rows = options->query.form == QUERY_ROWS,
                .temp_directory = options->temp_directory,
            },
    };
    job_size_up(job, options->threads);
    progress_start(options);
}

static bool wants_colour()
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && *refusal) && terminal && strcmp(terminal, "dumb") != 0;
}

bool job_open_output(struct job *job)
{
    const char *const *given = job->options->given;
    if (!given[OPTION_EXPLAIN]) {
        job->target = target_open(given[OPTION_OUTPUT]);
        if (!job->target)
            return false;
    }
    bool is_terminal = job->target && target_is_terminal(job->target);
    job->writing.colour = is_terminal && wants_colour();
    return writer_choose(&job->writing, given[OPTION_TO], given[OPTION_OUTPUT], is_terminal);
}

bool job_plan(struct job *job, struct names header, bool allow_missing)
{
    if (!job->judge)
        job->judge = judge_new(job->options);
    job->plan = job->judge ? plan_new(&job->options->query, header, allow_missing) : nullptr;
    if (job->plan)
        job->demand = plan_demand(job->plan, judge_of_rows(job->judge));
    return job->plan != nullptr;
}

bool job_open_inputs(struct job *job, enum reading_order order)
{
    const struct options *options = job->options;
    job->judge = judge_new(options);
    job->inputs = job->judge ? inputs_open(options->paths, &job->request) : nullptr;
    if (!job->inputs)
        return false;
    /* Empty input without a header has whatever columns are asked of it. */
    struct names header = inputs_first(job->inputs)->header;
    return job_plan(job, header, options->read.allow_missing_columns || !header.count) &&
           inputs_bind(job->inputs, &job->demand, order);
}

bool job_open_share(struct job *job)
{
    job->request = source_later_request(&job->request, &job->demand);
    job->inputs = inputs_open(job->options->paths, &job->request);
    return job->inputs && inputs_bind(job->inputs, &job->demand, READ_ANY_ORDER);
}

bool job_check_mergeable(const struct job *job, const char *option)
{
    return job->plan->is_mergeable ||
           fail(STATUS_USAGE, "%s needs each fold() to declare its merge: (l, r) -> ...", option);
}

/* Returns what the threads leave for the command's own work. */
static size_t set_aside_for(struct job *job, size_t threads)
{
    job->spill.threads = threads;
    job->writing.threads = threads;
    job->reading_memory = 0;
    if (job->inputs)
        job->reading_memory = inputs_footprint(job->inputs, threads) +
                              threads * scan_footprint(job->plan) + judge_footprint(job->judge);
    job->writing_memory = job->writing.format ? writer_footprint(&job->writing) : 0;
    job->reserved_memory = size_min(RESERVED_RECORDS * memory_record_limit(), memory_limit() / 4);

    bool streams = job->options->given[OPTION_SORTED] || job->options->query.form == QUERY_ROWS;
    size_t others = streams ? job->reading_memory + job->writing_memory
                            : size_max(job->reading_memory, job->writing_memory);
    others += job->reserved_memory + (threads - 1) * (THREAD_STACK + memory_hoard());
    return memory_available() - size_min(memory_available(), others);
}

void job_share_memory(struct job *job, size_t thread_memory)
{
    size_t threads = job->spill.threads;
    if (job->inputs)
        threads = size_max(inputs_useful_threads(job->inputs, threads), 1);
    while (threads > 1 && set_aside_for(job, threads) / threads < thread_memory)
        threads--;
    /* One thread may eat into the reserve: the budget still refuses what cannot fit. */
    job->spill.memory = size_max(set_aside_for(job, threads), thread_memory);
}

static void explain_inputs(const struct job *job, struct buffer *out)
{
    struct names paths = job->options->paths;
    const char *first = paths.count ? paths.items[0] : "-";
    buffer_printf(out, "input: %s",
                  strcmp(first, "-") ? excerpt(span_of(first)).text : "standard input");
    if (paths.count > 1)
        buffer_printf(out, " and %zu more", paths.count - 1);
    buffer_byte(out, '\n');
    if (job->inputs) {
        const struct source *source = inputs_first(job->inputs);
        source->describe(source, out);
    }
}

static void explain_resources(const struct job *job, struct buffer *out)
{
    buffer_printf(out, "threads: %zu of the %zu allowed, with %s code\n", job->spill.threads,
                  job->options->threads, cpu_target_name());
    buffer_printf(
        out, "memory: %s; %s for groups, %s for reading, %s for writing, %s for long records\n",
        readable_size(memory_limit()).text, readable_size(job->spill.memory).text,
        readable_size(job->reading_memory).text, readable_size(job->writing_memory).text,
        readable_size(job->reserved_memory).text);
    buffer_printf(out, "spill to: %s\n", excerpt(span_of(job->spill.temp_directory)).text);
}

bool job_explain(const struct job *job, const char *method)
{
    struct buffer text = {};
    explain_inputs(job, &text);
    if (job->plan)
        plan_explain(job->plan, &text);
    buffer_string(&text, method);
    explain_resources(job, &text);
    bool printed = target_print(buffer_span(&text));
    buffer_release(&text);
    return printed;
}

bool job_watch_notations(struct job *job)
{
    if (job->plan->query->form != QUERY_ROWS || !(job->writing.format->traits & FORMAT_READS_BACK))
        return true;
    job->spill.notations = &job->notations;
    return notation_watch_init(&job->notations, job->plan, job->options->paths.count <= 1);
}

static struct cursor *make_cursor(void *inputs)
{
    return inputs_cursor(inputs);
}

struct cursor_maker job_cursors(struct job *job)
{
    return (struct cursor_maker){make_cursor, job->inputs};
}

void job_close_inputs(struct job *job)
{
    if (job->inputs)
        inputs_free(job->inputs);
    job->inputs = nullptr;
}

bool job_end_reading(struct job *job)
{
    job_close_inputs(job);
    if (failed() || (job->judge && !judge_finish(job->judge)))
        return false;
    progress_end_reading();
    if (job->options->given[OPTION_FAIL_EMPTY] && !stats_get(STAT_ROWS_KEPT))
        return fail(STATUS_DATA, "no row is left to work on, and --fail-empty is given");
    return true;
}

bool job_commit(struct job *job)
{
    return target_commit(job->target);
}

void job_release(struct job *job)
{
    job_close_inputs(job);
    notation_watch_release(&job->notations);
    if (job->plan)
        plan_free(job->plan);
    judge_free(job->judge);
    target_free(job->target);
}
