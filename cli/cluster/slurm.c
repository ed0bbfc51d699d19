/* --engine slurm: each stage is one job array, so its tasks need not all fit the cluster at once.
 * They meet in the launcher's folder, where task 7 of the stage "read" has these files:
 *
 *     read-7.errand                 what it is to do
 *     read-7.answer                 its standard output, renamed when it has ended
 *     read-7/part-00000.gxp ...     with --parts, for the tasks of the stage "merge" */
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cluster/engine.h"
#include "cli/cluster/errand.h"
#include "cli/version.h"

#define MOST_TASKS 100000

/* Its arguments are the stage and the program. A task that Slurm terminates (status 143) may be
 * queued again, so that leaves no answer. */
static const char script[] =
    "#!/bin/sh\n"
    "task=$1-$SLURM_ARRAY_TASK_ID\n"
    "\"$2\" " ERRAND_WORD " " GROUPX_VERSION " - <\"$task.errand\" >\"$task.unfinished\"\n"
    "status=$?\n"
    "[ $status = 143 ] || mv \"$task.unfinished\" \"$task.answer\"\n"
    "exit $status\n";

struct slurm {
    struct cluster *cluster;
    char directory[PATH_MAX]; /* that the user's paths start from */
    char program[PATH_MAX];
    const struct share *shares;
    size_t share_count;
    struct holding holding;

    const char *stage;
    size_t heard;
    const struct answer *broken;
};

static bool write_file(const char *path, struct span bytes)
{
    struct target *target = path ? target_open(path) : nullptr;
    bool is_written = target && target_write(target, bytes) && target_commit(target);
    target_free(target);
    return is_written;
}

/* Only a task's own paths are spelt out. The others keep their places, which number the inputs. */
static bool compose_reading(struct slurm *self, size_t task, struct errand *errand,
                            struct arena *scratch)
{
    const struct job *job = &self->cluster->job;
    struct names paths = job->options->paths;
    const char **items = (const char **)arena_zeroed(scratch, paths.count, sizeof *items);
    errand->command = command_table;
    errand->share = self->shares[task];
    errand->paths = (struct names){paths.count, items};
    errand->columns = job->plan->columns;
    errand->holding = self->holding;
    errand->holding.runs = (struct interval){task, task};
    if (!items || !errand_inherit(errand, job->options->arguments, scratch))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        items[i] = i >= errand->share.first && i < errand->share.past ? paths.items[i] : "";
    if (job->options->parts) {
        errand_add(errand, OPTION_PARTS, job->options->given[OPTION_PARTS]);
        errand_add(errand, OPTION_OUTPUT,
                   arena_printf(scratch, "%s/read-%zu", self->cluster->launcher.folder, task));
    }
    return !failed();
}

static bool compose_merging(struct slurm *self, size_t task, struct errand *errand,
                            struct arena *scratch)
{
    const struct cluster *cluster = self->cluster;
    const char **items = (const char **)arena_zeroed(scratch, self->share_count, sizeof *items);
    errand->command = command_named("merge");
    errand->paths = (struct names){self->share_count, items};
    if (!items || !errand_inherit(errand, cluster->job.options->arguments, scratch))
        return false;
    for (size_t i = 0; i < self->share_count; i++)
        items[i] =
            arena_printf(scratch, "%s/read-%zu/" PART_FILE, cluster->launcher.folder, i, task);
    if (cluster->is_written)
        errand_add(errand, OPTION_OUTPUT,
                   arena_printf(scratch, "%s/" PART_FILE, cluster->outcome.parts.hidden, task));
    return !failed();
}

typedef bool composer(struct slurm *self, size_t task, struct errand *errand,
                      struct arena *scratch);

static bool write_errand(struct slurm *self, size_t task, composer *compose)
{
    struct cluster *cluster = self->cluster;
    struct errand errand = {.directory = self->directory};
    struct arena scratch = {};
    struct buffer digits = {};
    cluster->answers[task].name =
        arena_printf(&cluster->arena, "Slurm %s task %zu", self->stage, task);
    bool is_written =
        compose(self, task, &errand, &scratch) && errand_encode(&errand, &digits) &&
        write_file(launcher_path(&cluster->launcher, "%s-%zu.errand", self->stage, task),
                   buffer_span(&digits));
    buffer_release(&digits);
    arena_release(&scratch);
    return is_written;
}

static void hear_file(struct slurm *self, const char *name)
{
    struct cluster *cluster = self->cluster;
    size_t size = strlen(self->stage);
    if (strncmp(name, self->stage, size) != 0 || name[size] != '-')
        return;
    char *ending;
    size_t task = strtoul(name + size + 1, &ending, 10);
    if (strcmp(ending, ".answer") != 0 || task >= cluster->answer_count ||
        cluster->answers[task].path)
        return;
    struct answer *answer = &cluster->answers[task];
    answer->path = launcher_path(&cluster->launcher, "%s", name);
    if (answer->path && answer_read(answer, &cluster->arena) && !answer->is_whole)
        self->broken = answer;
    self->heard++;
}

/* Listing the folder gets past NFS's memory of names that were absent, where stat() would not. */
static bool hear_tasks(void *context)
{
    struct slurm *self = context;
    DIR *folder = opendir(self->cluster->launcher.folder);
    if (!folder)
        return !fail_system("%s: cannot list", self->cluster->launcher.folder);
    for (const struct dirent *entry; !failed() && !self->broken && (entry = readdir(folder));)
        hear_file(self, entry->d_name);
    closedir(folder);
    return self->broken || self->heard == self->cluster->answer_count;
}

static bool refuse_silence(struct slurm *self)
{
    struct cluster *cluster = self->cluster;
    struct launcher *launcher = &cluster->launcher;
    const struct answer *answer = self->broken ? self->broken : cluster->answers;
    while (answer->is_whole)
        answer++;
    if (!self->broken && !*launcher_last_line(launcher, launcher->output, ""))
        return fail(STATUS_SYSTEM, "Slurm did not take the job: %s",
                    launcher_last_line(launcher, launcher->errors, ""));
    const char *started = launcher_path(launcher, "%s-%zu.unfinished", self->stage,
                                        (size_t)(answer - cluster->answers));
    if (!answer->path && started && access(started, F_OK))
        return fail(STATUS_SYSTEM,
                    "%s: it was cancelled, or its node does not share %s; see --temp-dir",
                    answer->name, launcher->folder);
    const char *reason = launcher_last_line(launcher, launcher_path(launcher, "log"), "");
    return fail(STATUS_SYSTEM, "%s: it ended without an answer%s%s", answer->name,
                *reason ? ": " : "", reason);
}

/* Slurm takes % in the name of a log as a pattern. */
static const char *escape(const char *path, struct arena *arena)
{
    char *escaped = path ? arena_zeroed(arena, strlen(path) + 1, 2) : nullptr;
    for (char *to = escaped; to && *path; path++) {
        if (*path == '%' || *path == '\\')
            *to++ = '\\';
        *to++ = *path;
    }
    return escaped;
}

static bool run_stage(struct slurm *self, const char *stage, size_t count, composer *compose)
{
    struct cluster *cluster = self->cluster;
    struct launcher *launcher = &cluster->launcher;
    self->stage = stage;
    self->heard = 0;
    bool is_ready = cluster_expect(cluster, count);
    for (size_t task = 0; is_ready && task < count; task++)
        is_ready = write_errand(self, task, compose);
    const char *const words[] = {
        "--wait",
        "--parsable",
        "--job-name",
        launcher->name,
        "--array",
        arena_printf(&cluster->arena, "0-%zu", count - 1),
        "--chdir",
        launcher->folder,
        "--output",
        escape(launcher_path(launcher, "log"), &cluster->arena),
        "--open-mode=append",
        launcher_path(launcher, "script"),
        stage,
        self->program,
        nullptr,
    };
    const char *engine_args = cluster->job.options->given[OPTION_ENGINE_ARGS];
    return !failed() && launcher_start(launcher, "sbatch", engine_args, words, nullptr) &&
           launcher_await(launcher, hear_tasks, self) &&
           ((self->heard == count && !self->broken) || refuse_silence(self));
}

static bool check_options(const struct options *options)
{
    if (!options->workers || options->workers > MOST_TASKS)
        return fail(STATUS_USAGE, "--engine slurm needs -P, the number of tasks, from 1 to %d",
                    MOST_TASKS);
    if (options->given[OPTION_HOSTS])
        return fail(STATUS_USAGE, "--hosts needs --engine parallel; Slurm takes --nodelist in "
                                  "--engine-args");
    for (size_t i = 0; i < options->paths.count; i++) {
        const char *path = options->paths.items[i];
        struct stat status;
        if (!stat(path, &status) && !S_ISDIR(status.st_mode) &&
            (!S_ISREG(status.st_mode) || !strcmp(path, "/dev/stdin") ||
             !strncmp(path, "/dev/fd/", strlen("/dev/fd/"))))
            return fail(STATUS_USAGE, "%s: a Slurm task can read only files, not pipes", path);
    }
    return true;
}

static bool plan(struct slurm *self)
{
    struct job *job = &self->cluster->job;
    if (!check_options(job->options) || !job_open_inputs(job, READ_ANY_ORDER) ||
        !job_check_mergeable(job, "--engine"))
        return false;
    self->share_count = job->options->workers;
    self->shares = shares_make(job->options->paths, inputs_first(job->inputs), &self->share_count,
                               &self->cluster->arena);
    if (!getcwd(self->directory, sizeof self->directory) ||
        !realpath("/proc/self/exe", self->program))
        return fail_system("cannot tell the tasks where groupx and its inputs are");
    return self->shares && holding_new(&self->holding);
}

static bool explain(struct slurm *self)
{
    struct job *job = &self->cluster->job;
    struct buffer method = {};
    buffer_printf(&method, "engine: Slurm, %zu tasks that read", self->share_count);
    if (job->options->parts)
        buffer_printf(&method, ", then %zu that each merge one part", (size_t)job->options->parts);
    buffer_printf(&method, "\nhere: merging the tasks' partial results, writing the output\n");
    job_share_memory(job, groupby_thread_memory(job->plan));
    bool is_printed = !failed() && job_explain(job, method.data);
    buffer_release(&method);
    return is_printed;
}

/* The default temporary folder is seldom shared, while that of the inputs must be. */
static bool open_folder(struct cluster *cluster)
{
    struct launcher *launcher = &cluster->launcher;
    const char *parent = cluster->job.options->given[OPTION_TEMP_DIR];
    if (!launcher_init(launcher, parent ? parent : "."))
        return false;
    const char *const canceller[] = {"scancel", "--name", launcher->name, nullptr};
    return launcher_open(launcher, canceller) &&
           write_file(launcher_path(launcher, "script"), span_of(script));
}

bool slurm_run(struct cluster *cluster)
{
    const struct options *options = cluster->job.options;
    struct slurm self = {.cluster = cluster};
    if (!plan(&self))
        return false;
    if (options->given[OPTION_EXPLAIN])
        return explain(&self);
    job_close_inputs(&cluster->job);
    cluster->is_written = options->parts && options->given[OPTION_PARTIAL];
    return open_folder(cluster) && run_stage(&self, "read", self.share_count, compose_reading) &&
           cluster_tally(cluster) &&
           (!options->parts || run_stage(&self, "merge", options->parts, compose_merging));
}
