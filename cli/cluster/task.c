#include "cli/cluster/task.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "cli/cluster/answer.h"
#include "cli/cluster/errand.h"
#include "cli/cluster/patterns.h"
#include "cli/outcome.h"
#include "cli/version.h"
#include "engine/base/file.h"

struct task {
    struct errand errand;
    struct arguments arguments;
    struct options options;
    struct job job;
    struct outcome outcome;
    struct report report;

    struct note_filter filter;
    pthread_mutex_t lock; /* over `notes` and their `arena` */
    struct buffer notes;
    struct arena arena;
    struct buffer lacking_columns;
};

/* Nothing is written until all input is read, so a write would notice a lost reader too late. */
static void *end_with_reader(void *descriptor)
{
    struct pollfd output = {(int)(intptr_t)descriptor, 0, 0};
    while (poll(&output, 1, -1) < 0 && errno == EINTR)
        continue;
    if (output.revents & (POLLERR | POLLHUP))
        kill(getpid(), SIGPIPE);
    return nullptr;
}

static bool watch_reader(int descriptor)
{
    pthread_t thread;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the thread outlives any variable of ours */
    errno = pthread_create(&thread, nullptr, end_with_reader, (void *)(intptr_t)descriptor);
    return errno ? fail_system("cannot start a thread") : !pthread_detach(thread);
}

static bool keep_note(struct note_filter *filter, const char *topic, const char *message)
{
    struct task *self = CONTAINER_OF(filter, struct task, filter);
    pthread_mutex_lock(&self->lock);
    const char *pair[] = {arena_string(&self->arena, span_of(topic)),
                          arena_string(&self->arena, span_of(message))};
    if (pair[0] && pair[1])
        buffer_append(&self->notes, (const void *)pair, sizeof pair);
    pthread_mutex_unlock(&self->lock);
    return false;
}

static struct names names_in(const struct buffer *pointers)
{
    return (struct names){pointers->size / sizeof(char *), (const void *)pointers->data};
}

static bool read_errand(struct task *self, const char *digits)
{
    struct arena *arena = &self->arguments.arena;
    if (!strcmp(digits, "-"))
        digits = arguments_read_text(digits, arena);
    return digits && errand_decode(&self->errand, span_of(digits), arena);
}

static bool add_paths(struct task *self)
{
    const struct errand *errand = &self->errand;
    if (!errand->directory)
        return patterns_expand(errand->paths, &self->arguments, &self->report.unmatched);
    if (chdir(errand->directory))
        return fail_system("%s: cannot enter", errand->directory);
    for (size_t i = 0; i < errand->paths.count; i++)
        arguments_add_path(&self->arguments, errand->paths.items[i]);
    return !failed();
}

static bool interpret(struct task *self)
{
    const struct errand *errand = &self->errand;
    self->arguments.command = errand->command;
    self->arguments.is_task = true;
    arguments_add(&self->arguments, (struct setting){OPTION_PARTIAL, false, ""});
    for (size_t i = 0; i < errand->options.count && !failed(); i++) {
        enum option_id option = option_named(span_of(errand->options.items[i]));
        if (option == OPTION_COUNT)
            return fail(STATUS_SYSTEM, "its groupx has no option --%s", errand->options.items[i]);
        arguments_add(&self->arguments, (struct setting){option, false, errand->values.items[i]});
    }
    if (failed() || !add_paths(self) || !options_interpret(&self->options, &self->arguments))
        return false;
    struct share all = {.past = self->options.paths.count};
    share_apply(errand->directory ? &errand->share : &all, &self->options.read);
    return true;
}

/* Leaves the plan null on a host whose files are all empty, as they cannot tell the columns. */
static bool open_inputs(struct task *self)
{
    struct job *job = &self->job;
    if (self->errand.directory)
        return job_plan(job, self->errand.columns, false) && job_open_share(job);
    job->inputs = inputs_open(job->options->paths, &job->request);
    if (!job->inputs)
        return false;
    const struct source *first = inputs_first(job->inputs);
    if (first->header.count)
        return job_plan(job, first->header, job->options->read.allow_missing_columns) &&
               inputs_bind(job->inputs, &job->demand, READ_ANY_ORDER);
    note("its files are empty, so it adds no rows");
    return true;
}

static bool end_reading(struct task *self)
{
    struct job *job = &self->job;
    struct arena *arena = &self->arguments.arena;
    for (size_t i = 0; i < job->plan->columns.count; i++) {
        if (!inputs_lack(job->inputs, i))
            continue;
        const char *name = arena_string(arena, span_of(job->plan->columns.items[i]));
        buffer_append(&self->lacking_columns, (const void *)&name, name ? sizeof name : 0);
    }
    if (stats_get(STAT_ROWS_SKIPPED))
        self->report.first_bad_row = arena_string(arena, span_of(judge_first(job->judge)));
    job_close_inputs(job);
    return !failed();
}

static bool aggregate(struct task *self)
{
    struct job *job = &self->job;
    struct holding holding;
    struct partial_header header;
    self->report.has_plan = true;
    if (!job_check_mergeable(job, "--engine") || !partial_header_of_job(job, &holding, &header))
        return false;
    if (self->errand.directory)
        holding = self->errand.holding;
    job_share_memory(job, groupby_thread_memory(job->plan));
    struct groupby *groupby = groupby_new(job->plan, &job->spill);
    bool is_read = groupby && groupby_read(groupby, job_cursors(job), job->demand.judge);
    partial_header_count_rows(&header);
    bool is_saved = is_read && end_reading(self) && outcome_write(&self->outcome, groupby, &header);
    groupby_free(groupby);
    return is_saved;
}

static void perform(struct task *self)
{
    if (self->errand.command->bit == COMMAND_MERGE) {
        merge_run(&self->options);
        return;
    }
    job_start(&self->job, &self->options);
    if (outcome_open(&self->outcome, &self->job) && open_inputs(self) && self->job.plan)
        aggregate(self);
    outcome_release(&self->outcome);
    job_release(&self->job);
}

static void send_report(struct task *self, int output)
{
    struct report *report = &self->report;
    report->status = error_status();
    report->message = error_message();
    for (enum counter counter = 0; counter < STAT_COUNT; counter++)
        report->counters[counter] = stats_get(counter);
    report->lacking_columns = names_in(&self->lacking_columns);
    report->notes = names_in(&self->notes);
    answer_report(output, report);
}

/* Saving a partial result closes standard output, so the report needs a descriptor of its own. */
void task_run(const char *version, const char *digits, bool (*prepare)(const struct options *))
{
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (output < 0 ? !fail_system("cannot answer") : !answer_greet(output))
        return;
    struct task self = {.filter = {keep_note}, .lock = PTHREAD_MUTEX_INITIALIZER};
    note_set_filter(&self.filter);
    if (strcmp(version, GROUPX_VERSION) != 0)
        fail(STATUS_SYSTEM, "the task is for another version of groupx");
    else if (watch_reader(output) && read_errand(&self, digits) && interpret(&self) &&
             prepare(&self.options))
        perform(&self);
    note_set_filter(nullptr);
    send_report(&self, output);
    buffer_release(&self.lacking_columns);
    buffer_release(&self.notes);
    arena_release(&self.arena);
    arguments_release(&self.arguments);
}
