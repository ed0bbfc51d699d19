#include "cli/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/machine.h"
#include "cli/note_board.h"
#include "cli/shares.h"
#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/base/process.h"
#include "engine/base/stats.h"
#include "formats/output/plain_sink.h"
#include "spill/partial/load.h"
#include "spill/partial/save.h"

#define LEAST_PROCESS_MEMORY (16 * MIB)
#define MOST_WORKERS 256
#define RECHECK_MS 5
#define MESSAGE_SIZE (8 * KIB)

struct worker {
    struct gxp_reader reader;
    struct workers *all;
    pid_t process; /* zero once it has been waited for */
    int pipe;
    char name[sizeof "worker 4294967295"];
};

/* What a worker tells beside its partial result, in shared memory. */
struct tidings {
    atomic_bool has_read; /* all of its share, without a failure */
    char message[MESSAGE_SIZE];
};

struct workers {
    struct job *job;
    struct arena arena;
    const struct share *shares;
    size_t count;
    size_t started;
    struct tidings *tidings;
    struct note_board *notes;
    pthread_mutex_t lock; /* over each `process` */
    struct worker list[];
};

/* Why the job cannot be shared out, or null. The result is the same either way. */
static const char *obstacle(const struct job *job)
{
    const struct options *options = job->options;
    const struct source *first = inputs_first(job->inputs);
    if (options->given[OPTION_REJECTS] || options->given[OPTION_KEEP_RUNS])
        return "one process writes --rejects and --keep-runs";
    if (!job->plan->is_mergeable)
        return "a fold declares no merge";
    if (!options->paths.count || !inputs_can_reopen(job->inputs))
        return "a pipe has one reader";
    for (size_t i = 0; !first->is_empty && i < job->plan->columns.count; i++) {
        if (first->places[i] == COLUMN_ABSENT)
            return "a column is yet to be found in some input";
    }
    return nullptr;
}

static size_t affordable(const struct options *options)
{
    size_t count = size_min(options->workers, options->memory / LEAST_PROCESS_MEMORY - 1);
    if (options->given[OPTION_THREADS])
        count = size_min(count, options->threads);
    return size_min(count, size_min(machine_spare_descriptors(), MOST_WORKERS));
}

bool workers_plan(struct job *job, struct workers **workers)
{
    size_t count = job->options->workers ? affordable(job->options) : 0;
    if (count < 2 || obstacle(job))
        return true;
    struct workers *self = memory_zeroed(1, sizeof *self + count * sizeof *self->list);
    if (!self)
        return false;
    *self = (struct workers){.job = job, .count = count, .lock = PTHREAD_MUTEX_INITIALIZER};
    self->shares =
        shares_make(job->options->paths, inputs_first(job->inputs), &self->count, &self->arena);
    if (self->count < 2 || !self->shares) {
        workers_free(self);
        return !failed();
    }
    *workers = self;
    if (!job->options->given[OPTION_EXPLAIN])
        job_close_inputs(job);
    memory_set_limit(job->options->memory / (self->count + 1), memory_record_limit());
    job_size_up(job, job->options->threads);
    return true;
}

void workers_explain(const struct job *job, const struct workers *workers, struct buffer *out)
{
    if (workers) {
        buffer_printf(out, "workers: %zu processes, each with the memory below\n", workers->count);
    } else if (job->options->workers > 1) {
        const char *reason = obstacle(job);
        buffer_printf(out, "workers: none, since %s\n",
                      reason ? reason : "the inputs, --memory or --threads allow only one");
    }
}

static bool read_share(struct workers *self, struct partial_header header, size_t index)
{
    struct job *job = self->job;
    struct read_options reading = job->options->read;
    share_apply(&self->shares[index], &reading);
    job->request.options = &reading;
    if (!job_open_share(job))
        return false;
    job_share_memory(job, groupby_thread_memory(job->plan));

    struct holding holding = *header.holdings;
    holding.runs = (struct interval){index, index};
    header.holdings = &holding;
    struct groupby *groupby = groupby_new(job->plan, &job->spill);
    bool is_read = groupby && groupby_read(groupby, job_cursors(job), job->demand.judge);
    job_close_inputs(job);
    self->tidings[index].has_read = is_read;
    struct target_opener output = target_opener(target_open(nullptr));
    return is_read && output.target && partial_save(groupby, &job->spill, &header, &output.files);
}

/* The process ends here, so nothing is freed: what it inherited is still its parent's. */
[[noreturn]] static void work(struct workers *self, const struct partial_header *header, int pipe,
                              pid_t parent)
{
    size_t index = self->started;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent || dup2(pipe, STDOUT_FILENO) < 0)
        _exit(STATUS_SYSTEM);
    close(pipe);
    for (size_t i = 0; i <= index; i++)
        close(self->list[i].pipe);
    struct job *job = self->job;
    error_divert(self->tidings[index].message, MESSAGE_SIZE);
    job->writing.format = nullptr;
    job_size_up(job, (job->options->threads + self->count - 1 - index) / self->count);
    read_share(self, *header, index);
    _exit((int)error_report());
}

static void adopt_failure(const struct workers *self, const struct worker *worker, int status)
{
    const char *message = self->tidings[worker - self->list].message;
    struct position before = error_position();
    error_locate((struct position){});
    if (WIFSIGNALED(status))
        fail(STATUS_SYSTEM, "%s was killed: %s", worker->name, strsignal(WTERMSIG(status)));
    else if (*message && WEXITSTATUS(status) <= STATUS_SYSTEM)
        fail((enum status)WEXITSTATUS(status), "%s", message);
    else
        fail(STATUS_SYSTEM, "%s failed with status %d", worker->name, WEXITSTATUS(status));
    error_locate(before);
}

static int wait_for(struct worker *worker)
{
    int status = worker->process ? process_reap(worker->process) : 0;
    worker->process = 0;
    return status;
}

static void stop_all(struct workers *self)
{
    for (size_t i = 0; i < self->started; i++) {
        if (self->list[i].process)
            kill(self->list[i].process, SIGKILL);
    }
    for (size_t i = 0; i < self->started; i++)
        wait_for(&self->list[i]);
}

/* The bad row to report is the first in the input, so the workers before one that found a bad row
 * may finish their reading. Returns the first that fails. */
static struct worker *first_to_fail(struct workers *self, struct worker *worker, int *status)
{
    for (struct worker *earlier = self->list; earlier < worker; earlier++) {
        const struct tidings *tidings = &self->tidings[earlier - self->list];
        while (earlier->process && !tidings->has_read && !process_has_ended(earlier->process))
            poll(nullptr, 0, RECHECK_MS);
        if (earlier->process && !tidings->has_read) {
            *status = wait_for(earlier);
            return earlier;
        }
    }
    return worker;
}

/* For a worker that has closed its pipe. */
static void hear_end(struct workers *self, struct worker *worker)
{
    pthread_mutex_lock(&self->lock);
    int status = wait_for(worker);
    if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_DATA)
        worker = first_to_fail(self, worker, &status);
    if (status) {
        adopt_failure(self, worker, status);
        stop_all(self);
    }
    pthread_mutex_unlock(&self->lock);
}

/* Waits for one worker's bytes while watching the others, so that a failure is heard at once. */
static bool await_bytes(struct workers *self, const struct worker *wanted)
{
    struct pollfd pipes[MOST_WORKERS];
    size_t own = (size_t)(wanted - self->list);
    do {
        pthread_mutex_lock(&self->lock);
        for (size_t i = 0; i < self->count; i++)
            pipes[i] = (struct pollfd){self->list[i].process ? self->list[i].pipe : -1, 0, 0};
        pthread_mutex_unlock(&self->lock);
        pipes[own] = (struct pollfd){wanted->pipe, POLLIN, 0};
        if (poll(pipes, self->count, -1) < 0 && errno != EINTR)
            return fail_system("cannot wait for the workers");
        for (size_t i = 0; i < self->count; i++) {
            if (pipes[i].revents & POLLHUP)
                hear_end(self, &self->list[i]);
        }
    } while (!pipes[own].revents && !failed());
    return !failed();
}

static long read_worker(struct gxp_reader *reader, char *to, size_t size)
{
    struct worker *worker = CONTAINER_OF(reader, struct worker, reader);
    long got =
        await_bytes(worker->all, worker) ? file_read(worker->pipe, to, size, worker->name) : -1;
    if (got >= 0 && (size_t)got < size)
        hear_end(worker->all, worker);
    return failed() ? -1 : got;
}

static bool start_one(struct workers *self, const struct partial_header *header)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_system("cannot start a worker");
    struct worker *worker = &self->list[self->started];
    *worker = (struct worker){.reader.read = read_worker, .all = self, .pipe = ends[0]};
    worker->reader.source.name = worker->name;
    snprintf(worker->name, sizeof worker->name, "worker %u", (unsigned)self->started + 1);
    pid_t parent = getpid();
    pid_t process = fork();
    if (!process)
        work(self, header, ends[1], parent);
    bool is_started = process > 0 || fail_system("cannot start a worker");
    worker->process = is_started ? process : 0;
    self->started++;
    close(ends[1]);
    return is_started;
}

bool workers_start(struct workers *workers, const struct partial_header *header)
{
    workers->tidings = memory_shared(workers->count * sizeof *workers->tidings);
    workers->notes = note_board_new();
    if (failed() || !stats_share())
        return false;
    while (workers->started < workers->count && start_one(workers, header))
        continue;
    return !failed();
}

static struct gxp_reader *open_stream(void *context, size_t index)
{
    return &((struct workers *)context)->list[index].reader;
}

static void close_stream(void *context, struct gxp_reader *reader)
{
    struct workers *self = context;
    gxp_reader_release(reader);
    pthread_mutex_lock(&self->lock);
    if (failed())
        stop_all(self);
    pthread_mutex_unlock(&self->lock);
}

bool workers_collect(struct workers *workers, struct groupby *groupby)
{
    struct partial_streams streams = {
        .count = workers->count,
        .open = open_stream,
        .close = close_stream,
        .context = workers,
    };
    struct ledger ledger = {};
    bool is_loaded = partials_load(groupby, workers->job->spill.threads, &streams, &ledger);
    ledger_release(&ledger);
    return is_loaded;
}

void workers_free(struct workers *workers)
{
    if (!workers)
        return;
    stop_all(workers);
    for (size_t i = 0; i < workers->started; i++)
        close(workers->list[i].pipe);
    memory_free_shared(workers->tidings, workers->count * sizeof *workers->tidings);
    note_board_free(workers->notes);
    pthread_mutex_destroy(&workers->lock);
    arena_release(&workers->arena);
    memory_free(workers);
}
