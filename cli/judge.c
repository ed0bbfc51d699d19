#include "cli/judge.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "cli/rejects.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"

#define DESCRIPTION_SIZE (6 * KIB)

struct judge {
    struct row_judge rows;
    const struct options *options;

    pthread_mutex_t lock; /* over the rest */
    struct rejects *rejects;
    uint64_t count;
    struct position first_position;
    char first[DESCRIPTION_SIZE]; /* the earliest bad row so far, as "FILE:LINE: reason" */
};

/* A reason is "what is wrong; what mends it", where it knows of a remedy. */
static bool stop_at_row(struct row_judge *, const struct row_origin *origin, const char *reason)
{
    struct position before = error_position();
    error_locate(origin->position);
    fail(STATUS_DATA, "%s:%" PRIu64 ": %s%s", origin->file, origin->line, reason,
         strstr(reason, "; ") ? "" : "; --on-error skip leaves such rows out");
    error_locate(before);
    return false;
}

/* Which row passes the limit depends on the threads, so the failure is put at the first bad row. */
static bool stop_at_limit(const struct judge *judge)
{
    struct position before = error_position();
    error_locate(judge->first_position);
    fail(STATUS_DATA, "%s (the first of more bad rows than --max-errors %" PRIu64 " allows)",
         judge->first, judge->options->max_errors);
    error_locate(before);
    return false;
}

static bool skip_row(struct row_judge *rows, const struct row_origin *origin, const char *reason)
{
    struct judge *judge = CONTAINER_OF(rows, struct judge, rows);
    pthread_mutex_lock(&judge->lock);
    if (!judge->count++ || position_before(origin->position, judge->first_position)) {
        judge->first_position = origin->position;
        snprintf(judge->first, sizeof judge->first, "%s:%" PRIu64 ": %s", origin->file,
                 origin->line, reason);
    }
    bool is_skipped = judge->count > judge->options->max_errors
                          ? stop_at_limit(judge)
                          : !judge->rejects || rejects_add(judge->rejects, origin, reason);
    pthread_mutex_unlock(&judge->lock);
    stats_add(STAT_ROWS_SKIPPED, is_skipped);
    return is_skipped;
}

/* Worker processes share it, so that they count bad rows together. */
struct judge *judge_new(const struct options *options)
{
    struct judge *judge = memory_shared(sizeof *judge);
    if (!judge)
        return nullptr;
    judge->rows.reject = options->skips_bad_rows ? skip_row : stop_at_row;
    judge->options = options;
    pthread_mutexattr_t sharing;
    pthread_mutexattr_init(&sharing);
    pthread_mutexattr_setpshared(&sharing, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&judge->lock, &sharing);
    if (!options->given[OPTION_REJECTS] || options->given[OPTION_EXPLAIN])
        return judge;
    judge->rejects = rejects_new(options->given[OPTION_REJECTS], options->temp_directory);
    if (judge->rejects)
        return judge;
    judge_free(judge);
    return nullptr;
}

void judge_free(struct judge *judge)
{
    if (!judge)
        return;
    rejects_free(judge->rejects);
    memory_free_shared(judge, sizeof *judge);
}

struct row_judge *judge_of_rows(struct judge *judge)
{
    return &judge->rows;
}

const char *judge_first(const struct judge *judge)
{
    return judge->first;
}

bool judge_add(struct judge *judge, uint64_t count, const char *first)
{
    if (!judge->count)
        snprintf(judge->first, sizeof judge->first, "%s", first);
    judge->count += count;
    return judge->count <= judge->options->max_errors || stop_at_limit(judge);
}

size_t judge_footprint(const struct judge *judge)
{
    return judge->options->given[OPTION_REJECTS] ? REJECTS_MEMORY : 0;
}

bool judge_finish(struct judge *judge)
{
    if (judge->rejects && !rejects_commit(judge->rejects))
        return false;
    rejects_free(judge->rejects);
    judge->rejects = nullptr;
    note_silence(false);
    if (judge->count == 1)
        note("skipped 1 bad row: %s", judge->first);
    else if (judge->count)
        note("skipped %" PRIu64 " bad rows; the first: %s", judge->count, judge->first);
    note_silence(judge->options->given[OPTION_QUIET]);
    return true;
}
