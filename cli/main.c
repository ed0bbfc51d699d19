#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cluster/errand.h"
#include "cli/cluster/task.h"
#include "cli/help.h"
#include "cli/machine.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/statistics.h"
#include "engine/base/cpu.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/decimal.h"

/* One record or result cell may take this share of --memory. */
#define RECORD_DIVISOR 8

/* A closed standard descriptor would be given to the next file that is opened. Its stand-in is
 * opened the wrong way round, so that using it is still an error. */
static bool occupy_standard_descriptors()
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        int mode = descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY;
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", mode) < 0)
            return fail_system("/dev/null: cannot open");
    }
    return true;
}

/* Whatever the parent left behind: a closed pipe ends us quietly, a file too large is an error of
 * write(), and children can be waited for. */
static void reset_signals()
{
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &broken_pipe, nullptr);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
}

/* A first word that is no file and looks like a command is a slip. */
static bool check_first_word(const char *word)
{
    bool is_bare = *word && word[strspn(word, "abcdefghijklmnopqrstuvwxyz")] == '\0';
    const char *nearest = is_bare && access(word, F_OK) ? command_nearest(word) : nullptr;
    return !nearest ||
           fail(STATUS_USAGE, "'%s' is neither a command nor a file; did you mean '%s'?", word,
                nearest);
}

static bool parse(struct arguments *arguments, int count, char **words)
{
    const char *first = count > 1 ? words[1] : "";
    const struct command *command = command_named(first);
    arguments->command = command ? command : command_table;
    if (command)
        return arguments_parse(arguments, count - 1, words + 1);
    return check_first_word(first) && arguments_parse(arguments, count, words);
}

static bool prepare(const struct options *options)
{
    if (!cpu_choose(getenv("GROUPX_CPU")))
        return false;
    memory_set_limit(options->memory, options->memory / RECORD_DIVISOR);
    machine_spare_address_space();
    decimal_start();
    note_silence(options->given[OPTION_QUIET]);
    return true;
}

static bool run(const struct options *options)
{
    double start = statistics_clock();
    bool succeeded = options->arguments->command->run(options) && !failed();
    progress_stop();
    if (succeeded && options->given[OPTION_STATS] && !options->given[OPTION_EXPLAIN])
        statistics_print(options->given[OPTION_STATS], statistics_clock() - start);
    return succeeded;
}

static void run_command_line(int count, char **words)
{
    struct arguments arguments = {};
    struct options options;
    if (parse(&arguments, count, words) && !help_answer(&arguments) &&
        options_interpret(&options, &arguments) && prepare(&options))
        run(&options);
    arguments_release(&arguments);
}

int main(int count, char **words)
{
    reset_signals();
    if (!occupy_standard_descriptors())
        return (int)error_report();
    if (count == ERRAND_WORDS && !strcmp(words[1], ERRAND_WORD))
        task_run(words[2], words[3], prepare);
    else
        run_command_line(count, words);
    return (int)error_report();
}
