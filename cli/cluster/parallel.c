/* --engine parallel: GNU parallel runs one task on each host, over ssh. With --files it keeps each
 * answer in a file, and with --tag it prints "HOST<tab>FILE" as each host ends. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cluster/engine.h"
#include "cli/cluster/errand.h"
#include "cli/version.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* GNU parallel encodes a command again for the remote shell, and all must fit one argument. */
#define LONGEST_ERRAND (40 * KIB)

struct hearing {
    struct cluster *cluster;
    long offset; /* of the first line not yet heard */
    size_t heard;
    const struct answer *broken;
};

/* Anything more would be the syntax of GNU parallel, ssh or a shell. A lone colon is this machine.
 */
static bool is_host(const char *name)
{
    return !strcmp(name, ":") || (strchr(LETTERS_AND_DIGITS "_", *name) &&
                                  !name[strspn(name, LETTERS_AND_DIGITS "_.-@:")]);
}

static struct answer *answer_of(const struct cluster *self, const char *host)
{
    for (size_t i = 0; i < self->answer_count && self->answers[i].name; i++) {
        if (!strcmp(self->answers[i].name, host))
            return &self->answers[i];
    }
    return nullptr;
}

static bool read_hosts(struct cluster *self, struct buffer *logins)
{
    const char *const *given = self->job.options->given;
    struct names hosts;
    if (given[OPTION_PARTS] && !given[OPTION_PARTIAL])
        return fail(STATUS_USAGE, "--parts needs --partial or --engine slurm");
    if (!given[OPTION_HOSTS] || !options_split(given[OPTION_HOSTS], &hosts, &self->arena))
        return fail(STATUS_USAGE, "--engine parallel needs --hosts, names joined by commas");
    if (!cluster_expect(self, hosts.count))
        return false;
    for (size_t i = 0; i < hosts.count; i++) {
        const char *host = hosts.items[i];
        if (!is_host(host))
            return fail(STATUS_USAGE,
                        "--hosts takes names such as user@host:port, not '%s'; options for ssh go "
                        "in --engine-args",
                        excerpt(span_of(host)).text);
        if (answer_of(self, host))
            return fail(STATUS_USAGE, "--hosts names %s twice, which would count it twice", host);
        self->answers[i].name = host;
        buffer_printf(logins, "%s%s", i ? "," : "", host);
    }
    return !failed();
}

static bool compose_errand(struct cluster *self, struct buffer *digits)
{
    const struct options *options = self->job.options;
    struct errand errand = {.command = command_table, .paths = options->paths};
    if (!errand_inherit(&errand, options->arguments, &self->arena) ||
        !errand_encode(&errand, digits))
        return false;
    return digits->size <= LONGEST_ERRAND ||
           fail(STATUS_USAGE, "the query and file names are too long for ssh; name the files by a "
                              "quoted pattern such as 'logs/*.csv'");
}

static void hear_line(struct hearing *hearing, char *line)
{
    struct cluster *self = hearing->cluster;
    char *path = strchr(line, '\t');
    if (!path)
        return;
    *path++ = '\0';
    /* NOLINTNEXTLINE(*ArrayBound): strcspn() stops at the end */
    path[strcspn(path, "\n")] = '\0';
    struct answer *answer = answer_of(self, line);
    if (!answer || answer->path)
        return;
    answer->path = launcher_path(&self->launcher, "%s", basename(path));
    if (answer->path && answer_read(answer, &self->arena) && !answer->is_whole)
        hearing->broken = answer;
    hearing->heard++;
}

static bool hear_hosts(void *context)
{
    struct hearing *hearing = context;
    FILE *file = fopen(hearing->cluster->launcher.output, "re");
    if (!file)
        return !fail_system("cannot read the output of parallel");
    char line[KIB];
    fseek(file, hearing->offset, SEEK_SET);
    while (!failed() && !hearing->broken && fgets(line, sizeof line, file) && !feof(file)) {
        hearing->offset = ftell(file);
        hear_line(hearing, line);
    }
    fclose(file);
    return hearing->broken != nullptr;
}

static bool hear_nothing(void *)
{
    return false;
}

/* With --files, GNU parallel drops what ssh and the remote shell complain of. So a host where
 * groupx did not even start is called once more, only to hear why. */
static bool refuse_silence(struct cluster *self, const struct answer *answer, const char *variable)
{
    struct launcher *launcher = &self->launcher;
    if (answer->has_greeted)
        return fail(STATUS_SYSTEM, "%s: its task was killed or cut off before the end",
                    answer->name);
    const char *const words[] = {"--plain",    "--nonall",   "--tag",  "--joblog=/dev/null",
                                 "--sshlogin", answer->name, "groupx", "--version",
                                 nullptr};
    const char *engine_args = self->job.options->given[OPTION_ENGINE_ARGS];
    if (!launcher_start(launcher, "parallel", engine_args, words, variable) ||
        !launcher_await(launcher, hear_nothing, nullptr))
        return false;
    const char *const prefixes[] = {arena_printf(&self->arena, "%s\t", answer->name),
                                    "parallel: ", "Unknown option: "};
    const char *reason = "";
    for (size_t i = 0; i < COUNT_OF(prefixes) && !*reason; i++)
        reason = launcher_last_line(launcher, launcher->errors, prefixes[i]);
    return fail(STATUS_SYSTEM, "%s: the host gave no answer%s%s", answer->name, *reason ? ": " : "",
                reason);
}

static bool await_hosts(struct cluster *self, const char *variable)
{
    struct hearing hearing = {.cluster = self};
    if (!launcher_await(&self->launcher, hear_hosts, &hearing))
        return false;
    for (size_t i = 0; !hearing.broken && i < self->answer_count; i++) {
        if (!self->answers[i].is_whole)
            hearing.broken = &self->answers[i];
    }
    return !hearing.broken || refuse_silence(self, hearing.broken, variable);
}

/* GNU parallel puts the path of its temporary folder into shell commands unquoted, so it is given a
 * path of harmless characters. */
static bool ask_hosts(struct cluster *self, const char *logins, const char *digits)
{
    const char *const *given = self->job.options->given;
    int folder = open(self->launcher.folder, O_PATH | O_CLOEXEC);
    if (folder < 0)
        return fail_system("%s: cannot open", self->launcher.folder);
    const char *variable = arena_printf(&self->arena, "TMPDIR=/proc/%d/fd/%d", getpid(), folder);
    const char *const words[] = {
        "--plain",      "--nonall",
        "--tag",        "--files",
        "--sshlogin",   logins,
        "--jobs",       given[OPTION_WORKERS] ? given[OPTION_WORKERS] : "0",
        "groupx",       ERRAND_WORD,
        GROUPX_VERSION, digits,
        nullptr,
    };
    bool is_heard =
        variable &&
        launcher_start(&self->launcher, "parallel", given[OPTION_ENGINE_ARGS], words, variable) &&
        await_hosts(self, variable);
    close(folder);
    return is_heard;
}

static bool explain(struct cluster *self, const char *logins)
{
    const char *method =
        arena_printf(&self->arena,
                     "engine: GNU parallel, one task on each of %s\n"
                     "on each host: finding the files, planning the query, grouping\n"
                     "here: merging the hosts' partial results, writing the output\n",
                     logins);
    job_share_memory(&self->job, SORT_THREAD_MEMORY);
    return method && job_explain(&self->job, method);
}

bool parallel_run(struct cluster *cluster)
{
    const struct options *options = cluster->job.options;
    struct buffer logins = {};
    struct buffer digits = {};
    bool is_done = read_hosts(cluster, &logins) && compose_errand(cluster, &digits);
    if (is_done && options->given[OPTION_EXPLAIN])
        is_done = explain(cluster, logins.data);
    else if (is_done)
        is_done = launcher_init(&cluster->launcher, options->temp_directory) &&
                  launcher_open(&cluster->launcher, nullptr) &&
                  ask_hosts(cluster, logins.data, digits.data) && cluster_tally(cluster);
    buffer_release(&logins);
    buffer_release(&digits);
    return is_done;
}
