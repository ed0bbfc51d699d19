/* The external sort, against qsort(), over key shapes that stress the radix sort and the merge. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/arena.h"
#include "engine/base/memory.h"
#include "engine/base/stats.h"
#include "engine/base/threads.h"
#include "spill/sort.h"
#include "tests/unit/seeded.h"

enum {
    THREADS = 3,
};

struct shape {
    size_t count;
    size_t prefix;   /* bytes that all keys share */
    size_t longest;  /* of the rest */
    size_t alphabet; /* few letters make many equal keys */
    size_t run_size; /* entries; zero leaves it to the memory */
};

struct trial {
    struct span *keys;
    struct arena arena;
    struct turns turns;
    size_t count;
    size_t seen;
    uint64_t payload_sum;
    size_t ranges;
    bool is_right;
};

/* A zero ends each key and stands nowhere else, so none is a prefix of another. */
static struct span random_key(struct shape shape, uint64_t *seed, struct arena *arena)
{
    size_t size = shape.prefix + seeded_below(seed, shape.longest + 1) + 1;
    char *key = arena_alloc(arena, size);
    memset(key, 'p', shape.prefix);
    for (size_t i = shape.prefix; i + 1 < size; i++)
        key[i] = (char)(255 - seeded_below(seed, shape.alphabet));
    key[size - 1] = '\0';
    return (struct span){key, size};
}

static int compare_keys(const void *left, const void *right)
{
    return span_compare(*(const struct span *)left, *(const struct span *)right);
}

/* The spill file is the only open one without a name. */
static blkcnt_t spilled_blocks()
{
    struct stat status;
    for (int descriptor = STDERR_FILENO + 1; descriptor < 64; descriptor++) {
        if (!fstat(descriptor, &status) && S_ISREG(status.st_mode) && !status.st_nlink)
            return status.st_blocks;
    }
    return 0;
}

static bool check_range(void *context, size_t, uint64_t range, struct merge *merge)
{
    struct trial *trial = context;
    turns_wait(&trial->turns, range);
    for (struct merged merged; merge_next(merge, &merged); trial->seen++) {
        size_t at = size_min(trial->seen, trial->count - 1);
        bool repeats = at && span_equal(trial->keys[at - 1], trial->keys[at]);
        trial->is_right &= span_equal(merged.entry.key, trial->keys[at]);
        trial->is_right &= merged.repeats_key == repeats;
        trial->payload_sum += load64(merged.entry.payload.data);
    }
    trial->ranges++;
    turns_pass(&trial->turns);
    return true;
}

struct outcome {
    size_t ranges;
    bool frees_disk; /* a quarter of it, while merging */
    bool frees_memory;
};

static struct outcome sorts_on_threads(struct shape shape, size_t merging, size_t memory)
{
    uint64_t seed = shape.count;
    struct trial trial = {.count = shape.count, .is_right = true};
    trial.keys = arena_zeroed(&trial.arena, shape.count, sizeof *trial.keys);
    turns_init(&trial.turns);
    struct sort *sort = sort_new(&(struct sort_options){
        .threads = THREADS,
        .memory = THREADS * memory,
        .temp_directory = P_tmpdir,
        .always_spills = shape.run_size != 0,
    });
    for (uint64_t i = 0; i < shape.count; i++) {
        struct sorter *sorter = sort_sorter(sort, seeded_below(&seed, THREADS));
        trial.keys[i] = random_key(shape, &seed, &trial.arena);
        assert_true(sorter_add(sorter, (struct entry){trial.keys[i], {(char *)&i, sizeof i}}));
        assert_true(sorter->count != shape.run_size || sorter_flush(sorter));
    }
    qsort(trial.keys, shape.count, sizeof *trial.keys, compare_keys);
    assert_true(sort_seal(sort));
    blkcnt_t spilled = spilled_blocks();
    size_t held = memory_used() - trial.arena.footprint;
    assert_true(sort_drain(sort, merging, 64 * KIB, check_range, &trial));
    struct outcome outcome = {trial.ranges, spilled_blocks() < spilled / 4 * 3,
                              memory_used() - trial.arena.footprint < held / 4 * 3};
    assert_true(trial.is_right);
    assert_int_equal(trial.seen, shape.count);
    assert_int_equal(trial.payload_sum, shape.count * (shape.count - 1) / 2);
    sort_free(sort);
    turns_release(&trial.turns);
    arena_release(&trial.arena);
    assert_int_equal(memory_used(), 0);
    return outcome;
}

static struct outcome sorts_like_qsort(struct shape shape)
{
    return sorts_on_threads(shape, THREADS, SORT_THREAD_MEMORY);
}

static void any_keys_in_memory(void **)
{
    uint64_t seed = 7;
    static const size_t alphabets[] = {1, 2, 10, 255};
    for (size_t round = 0; round < 40; round++)
        sorts_like_qsort((struct shape){
            .count = 1 + seeded_below(&seed, round % 2 ? 50 : 4000),
            .prefix = seeded_below(&seed, 70),
            .longest = seeded_below(&seed, 90),
            .alphabet = alphabets[round / 2 % COUNT_OF(alphabets)],
        });
}

static void more_than_memory_in_many_ranges(void **)
{
    uint64_t runs = stats_get(STAT_RUNS);
    assert_true(sorts_like_qsort((struct shape){120000, 5, 30, 10, 0}).ranges > THREADS);
    assert_true(stats_get(STAT_RUNS) > runs);
}

static void a_long_merge_gives_back_its_disk_space(void **)
{
    struct shape large = {12000, 0, 16000, 255, 0};
    assert_true(sorts_on_threads(large, THREADS, SORT_THREAD_MEMORY).frees_disk);
    assert_true(sorts_on_threads(large, 1, SORT_THREAD_MEMORY).frees_disk);
}

static void a_long_merge_gives_back_its_memory(void **)
{
    struct shape large = {12000, 0, 8000, 255, 0};
    assert_true(sorts_on_threads(large, THREADS, 256 * MIB).frees_memory);
    assert_true(sorts_on_threads(large, 1, 256 * MIB).frees_memory);
}

static void more_runs_than_one_merge_takes(void **)
{
    uint64_t merges = stats_get(STAT_MERGE_PASSES);
    sorts_like_qsort((struct shape){12000, 0, 8, 3, 5});
    assert_true(stats_get(STAT_MERGE_PASSES) > merges);
}

static void keys_that_differ_beyond_what_a_code_can_say(void **)
{
    sorts_like_qsort((struct shape){3000, 70, 20, 2, 100});
    sorts_like_qsort((struct shape){30, 400000, 3, 2, 0});
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_keys_in_memory),
        cmocka_unit_test(a_long_merge_gives_back_its_disk_space),
        cmocka_unit_test(a_long_merge_gives_back_its_memory),
        cmocka_unit_test(more_than_memory_in_many_ranges),
        cmocka_unit_test(more_runs_than_one_merge_takes),
        cmocka_unit_test(keys_that_differ_beyond_what_a_code_can_say),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
