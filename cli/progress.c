#include "cli/progress.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cli/statistics.h"
#include "engine/base/error.h"
#include "engine/base/stats.h"

enum {
    UNASKED_DELAY_MS = 1000,
    TERMINAL_PERIOD_MS = 200,
    LOG_PERIOD_MS = 5000, /* where each drawing is a new line */
    BAR_WIDTH = 20,
    LINE_SIZE = 160,
    DEFAULT_COLUMNS = 80,
    STACK_SIZE = 256 * KIB,
};

/* Estimates from less than this many seconds jump about. */
#define SETTLING_TIME 0.5

static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    pthread_t thread;
    bool is_running;
    bool is_terminal;
    bool is_asked_for;
    bool is_drawn;
    bool is_merging;
    double phase_start;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

struct phase {
    const char *name;
    uint64_t done;
    uint64_t total; /* zero where it is not known */
    char detail[LINE_SIZE / 2];
};

static struct phase current_phase(double seconds)
{
    if (progress.is_merging) {
        struct phase phase = {"merging", stats_get(STAT_RANGES_DONE), stats_get(STAT_RANGES_TOTAL),
                              ""};
        uint64_t groups = stats_get(STAT_GROUPS);
        snprintf(phase.detail, sizeof phase.detail, "%" PRIu64 " groups  %.0f/s", groups,
                 (double)groups / seconds);
        return phase;
    }
    struct phase phase = {"reading", stats_get(STAT_BYTES_READ), stats_get(STAT_BYTES_TOTAL), ""};
    snprintf(phase.detail, sizeof phase.detail, "%s  %s/s", readable_size(phase.done).text,
             readable_size((uint64_t)((double)phase.done / seconds)).text);
    return phase;
}

static void compose(char line[LINE_SIZE])
{
    double seconds = statistics_clock() - progress.phase_start + 1e-6;
    struct phase phase = current_phase(seconds);
    if (!phase.total || phase.done > phase.total) {
        snprintf(line, LINE_SIZE, "%s  %s", phase.name, phase.detail);
        return;
    }
    double share = (double)phase.done / (double)phase.total;
    char bar[BAR_WIDTH + 1] = "";
    memset(bar, '#', (size_t)(share * BAR_WIDTH));
    int size = snprintf(line, LINE_SIZE, "%s [%-*s] %3d%%  %s", phase.name, BAR_WIDTH, bar,
                        (int)(share * 100), phase.detail);
    if (!phase.done || seconds < SETTLING_TIME)
        return;
    uint64_t left = (uint64_t)(seconds / share - seconds) + (phase.done < phase.total);
    snprintf(line + size, (size_t)(LINE_SIZE - size), "  %" PRIu64 ":%02u left", left / 60,
             (unsigned)(left % 60));
}

/* A job in the background must not write over what the user is doing. */
static bool is_in_background()
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground >= 0 && foreground != getpgrp();
}

static void draw()
{
    char line[LINE_SIZE];
    compose(line);
    if (!progress.is_terminal) {
        fprintf(stderr, "groupx: %s\n", line);
        return;
    }
    if (is_in_background())
        return;
    struct winsize window = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    progress.is_drawn = true;
    note_erase_line_first(true);
    fprintf(stderr, "\r%.*s\033[K", (window.ws_col ? window.ws_col : DEFAULT_COLUMNS) - 1, line);
}

/* False once it is to stop. */
static bool pause_for(long milliseconds)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + milliseconds % 1000 * 1'000'000;
    until.tv_sec += milliseconds / 1000 + nanoseconds / 1'000'000'000;
    until.tv_nsec = nanoseconds % 1'000'000'000;
    while (progress.is_running &&
           !pthread_cond_timedwait(&progress.stopped, &progress.lock, &until))
        continue;
    return progress.is_running;
}

static void *keep_drawing(void *unused)
{
    long period = progress.is_terminal ? TERMINAL_PERIOD_MS : LOG_PERIOD_MS;
    pthread_mutex_lock(&progress.lock);
    for (long pause = progress.is_asked_for ? period : UNASKED_DELAY_MS; pause_for(pause);
         pause = period)
        draw();
    pthread_mutex_unlock(&progress.lock);
    return unused;
}

static bool can_redraw()
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb"));
}

void progress_start(const struct options *options)
{
    if (progress.is_running || options->given[OPTION_EXPLAIN])
        return;
    progress.is_asked_for = options->given[OPTION_PROGRESS];
    progress.is_terminal = can_redraw();
    bool is_typed_in = !options->paths.count && isatty(STDIN_FILENO);
    bool is_welcome = progress.is_terminal && !options->given[OPTION_QUIET] && !is_typed_in;
    if (!progress.is_asked_for && !is_welcome)
        return;
    progress.phase_start = statistics_clock();
    if (progress.is_asked_for && progress.is_terminal)
        draw();

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_mutex_lock(&progress.lock);
    progress.is_running = !pthread_create(&progress.thread, &attributes, keep_drawing, nullptr);
    pthread_mutex_unlock(&progress.lock);
    pthread_attr_destroy(&attributes);
}

void progress_end_reading()
{
    pthread_mutex_lock(&progress.lock);
    if (progress.is_running && !progress.is_terminal)
        draw();
    progress.is_merging = true;
    progress.phase_start = statistics_clock();
    pthread_mutex_unlock(&progress.lock);
}

void progress_stop()
{
    pthread_mutex_lock(&progress.lock);
    bool was_running = progress.is_running;
    progress.is_running = false;
    pthread_cond_signal(&progress.stopped);
    pthread_mutex_unlock(&progress.lock);
    if (was_running)
        pthread_join(progress.thread, nullptr);
    if (progress.is_drawn)
        fputs("\r\033[K", stderr);
    progress.is_drawn = false;
    note_erase_line_first(false);
}
