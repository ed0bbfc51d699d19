#include "spill/run_merge.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

bool run_merge_init(struct run_merge *merge, struct store_access *access, const struct run *runs,
                    size_t count, struct key_range range, enum run_fate fate)
{
    *merge = (struct run_merge){
        .readers = memory_zeroed(count, sizeof *merge->readers),
        .sources = memory_zeroed(count, sizeof(struct block_source *)),
    };
    if (!merge->readers || !merge->sources)
        return false;
    merge->count = count;
    for (size_t i = 0; i < count; i++) {
        merge->readers[i] = run_reader(access, &runs[i]);
        merge->readers[i].consumes = fate == RUNS_CONSUMED;
        merge->sources[i] = &merge->readers[i].source;
    }
    return run_merge_seek(merge, runs, range);
}

bool run_merge_seek(struct run_merge *merge, const struct run *runs, struct key_range range)
{
    merge_free(merge->merge);
    for (size_t i = 0; i < merge->count; i++)
        run_reader_seek(&merge->readers[i], &runs[i], range.low);
    merge->merge = merge_new(merge->sources, merge->count, range);
    return merge->merge && !failed_here();
}

void run_merge_release(struct run_merge *merge)
{
    merge_free(merge->merge);
    for (size_t i = 0; i < merge->count; i++)
        run_reader_release(&merge->readers[i]);
    memory_free(merge->readers);
    memory_free(merge->sources);
}
