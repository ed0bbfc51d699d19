#include "cli/statistics.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "cli/machine.h"
#include "engine/base/stats.h"

struct figure {
    const char *name; /* in JSON; people see spaces for the underscores */
    uint64_t amount;
    bool is_size;
    bool is_of_interest; /* JSON has every figure, so that scripts can rely on it */
};

double statistics_clock()
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct readable readable_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= KIB; unit++)
        amount /= KIB;
    struct readable size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit ? 1 : 0, amount, units[unit]);
    return size;
}

static double processor_seconds(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

static void print_for_people(const struct figure *figure)
{
    char label[32];
    snprintf(label, sizeof label, "%s:", figure->name);
    for (char *at = label; (at = strchr(at, '_'));)
        *at = ' ';
    if (figure->is_size)
        fprintf(stderr, "%-20s%s\n", label, readable_size(figure->amount).text);
    else
        fprintf(stderr, "%-20s%" PRIu64 "\n", label, figure->amount);
}

void statistics_print(const char *style, double seconds)
{
    struct rusage own = {};
    struct rusage children = {};
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    double busy = processor_seconds(&own) + processor_seconds(&children);
    bool has_row_groups = stats_get(STAT_ROW_GROUPS_READ) || stats_get(STAT_ROW_GROUPS_SKIPPED);
    const struct figure figures[] = {
        {"bytes_read", stats_get(STAT_BYTES_READ), true, true},
        {"rows", stats_get(STAT_ROWS_READ), false, true},
        {"rows_kept", stats_get(STAT_ROWS_KEPT), false, true},
        {"rows_skipped", stats_get(STAT_ROWS_SKIPPED), false, true},
        {"row_groups_read", stats_get(STAT_ROW_GROUPS_READ), false, has_row_groups},
        {"row_groups_skipped", stats_get(STAT_ROW_GROUPS_SKIPPED), false, has_row_groups},
        {"groups", stats_get(STAT_GROUPS), false, true},
        {"rows_written", stats_get(STAT_ROWS_WRITTEN), false, true},
        {"runs", stats_get(STAT_RUNS), false, true},
        {"bytes_spilled", stats_get(STAT_BYTES_SPILLED), true, true},
        {"merge_passes", stats_get(STAT_MERGE_PASSES), false, stats_get(STAT_MERGE_PASSES)},
        {"peak_memory", machine_peak_memory(), true, true},
    };
    bool is_json = !strcmp(style, "json");
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (is_json)
            fprintf(stderr, "%c\"%s\":%" PRIu64, i ? ',' : '{', figures[i].name, figures[i].amount);
        else if (figures[i].is_of_interest)
            print_for_people(&figures[i]);
    }
    if (is_json)
        fprintf(stderr, ",\"seconds\":%.3f,\"cpu_seconds\":%.3f}\n", seconds, busy);
    else
        fprintf(stderr, "%-20s%.3f s (%.3f s of CPU)\n", "time:", seconds, busy);
}
