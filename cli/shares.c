#include "cli/shares.h"

#include <sys/stat.h>

/* What opening a file costs, and what a pipe is taken to hold. */
#define OPENING_BYTES (32 * KIB)
#define PIPE_BYTES (256 * MIB)

static uint64_t weight_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) || !S_ISREG(status.st_mode))
        return PIPE_BYTES;
    return OPENING_BYTES + (uint64_t)status.st_size;
}

/* A file goes to the share that holds its middle. */
static size_t share_files(struct names paths, const uint64_t *weights, struct share *shares,
                          size_t wanted)
{
    uint64_t total = 0;
    for (size_t i = 0; i < paths.count; i++)
        total += weights[i];
    size_t count = 0;
    size_t last_place = SIZE_MAX;
    uint64_t before = 0;
    for (size_t i = 0; i < paths.count; before += weights[i++]) {
        size_t place = (size_t)((uint128)(before + weights[i] / 2) * wanted / total);
        if (place != last_place)
            shares[count++].first = i;
        shares[count - 1].past = i + 1;
        last_place = place;
    }
    return count;
}

static bool share_ranges(struct source *source, struct share *shares, size_t count,
                         struct arena *arena)
{
    struct source_cut *cuts = arena_zeroed(arena, count + 1, sizeof *cuts);
    if (!cuts || !source->cut(source, count, cuts))
        return false;
    for (size_t i = 0; i < count; i++)
        shares[i] = (struct share){0, 1, true, cuts[i], cuts[i + 1].offset};
    return true;
}

struct share *shares_make(struct names paths, struct source *first, size_t *count,
                          struct arena *arena)
{
    struct share *shares = arena_zeroed(arena, *count, sizeof *shares);
    uint64_t *weights = arena_zeroed(arena, paths.count, sizeof *weights);
    if (!shares || !weights)
        return nullptr;
    if (paths.count == 1 && first && first->cut && stream_is_plain_file(first->stream))
        return share_ranges(first, shares, *count, arena) ? shares : nullptr;
    for (size_t i = 0; i < paths.count; i++)
        weights[i] = weight_of(paths.items[i]);
    *count = share_files(paths, weights, shares, *count);
    return shares;
}

void share_apply(const struct share *share, struct read_options *options)
{
    options->share_first = share->first;
    options->share_past = share->past;
    options->has_range = share->is_range;
    options->range_start = share->start.offset;
    options->range_end = share->end;
    options->range_line = share->start.lines;
}
