/* Inputs of random sizes, as records that count upwards, read by several threads. */
#include "tests/unit/seeded.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/base/threads.h"
#include "formats/inputs.h"

enum {
    FILES = 24,
    THREADS = 5,
    ROUNDS = 6,
    LARGE_ROWS = 150000,
};

struct job {
    int descriptors[FILES];
    char paths[FILES][sizeof "/proc/self/fd/2147483647"];
    const char *items[FILES];
    uint32_t rows;

    struct inputs *inputs;
    enum reading_order order;
    struct turns turns;
    int64_t expected; /* the next value, in order */
    _Atomic uint64_t sum;
    atomic_bool is_disordered;
};

static void make_files(struct job *job, uint64_t seed)
{
    for (size_t i = 0; i < FILES; i++) {
        struct buffer records = {};
        size_t count = seeded_below(&seed, seeded_below(&seed, 4) ? 3 : LARGE_ROWS);
        for (size_t row = 0; row < count; row++, job->rows++)
            buffer_append(&records, &job->rows, sizeof job->rows);
        job->descriptors[i] = memfd_create("input", MFD_CLOEXEC);
        assert_true(file_write(job->descriptors[i], buffer_span(&records), "input"));
        snprintf(job->paths[i], sizeof job->paths[i], "/proc/self/fd/%d", job->descriptors[i]);
        job->items[i] = job->paths[i];
        buffer_release(&records);
    }
}

static void check_batch(struct job *job, struct cursor *cursor, const struct batch *batch)
{
    struct value cells[BATCH_ROWS];
    cursor->read(cursor, 0, nullptr, batch->count, &(struct vector){.cells = cells});
    uint64_t sum = 0;
    for (size_t i = 0; i < batch->count; i++)
        sum += (uint64_t)cells[i].units;
    job->sum += sum;
    if (job->order != READ_IN_ORDER)
        return;
    turns_wait(&job->turns, batch->piece);
    for (size_t i = 0; i < batch->count; i++) {
        if (cells[i].units != job->expected++)
            job->is_disordered = true;
    }
    if (batch->ends_piece)
        turns_pass(&job->turns);
}

static void read_rows(void *context, size_t)
{
    struct job *job = context;
    struct cursor *cursor = inputs_cursor(job->inputs);
    struct position last = {};
    for (struct batch batch; cursor->next(cursor, &batch); last = batch.position) {
        if (position_before(batch.position, last))
            job->is_disordered = true;
        check_batch(job, cursor, &batch);
    }
    cursor->free(cursor);
}

static void read_job(enum reading_order order, uint64_t seed)
{
    static const char *const column[] = {"v"};
    static const struct read_options options = {.record = "v:u32"};
    struct source_request request = {.options = &options, .reader_memory = 16 * KIB};
    struct demand demand = {.columns = {1, column}, .batch_rows = BATCH_ROWS};
    struct job job = {.order = order};
    make_files(&job, seed);
    turns_init(&job.turns);
    job.inputs = inputs_open((struct names){FILES, job.items}, &request);
    assert_true(job.inputs && inputs_bind(job.inputs, &demand, order));
    assert_true(threads_run(THREADS, read_rows, &job));
    inputs_free(job.inputs);
    turns_release(&job.turns);
    for (size_t i = 0; i < FILES; i++)
        close(job.descriptors[i]);
    assert_false(job.is_disordered);
    assert_int_equal(job.sum, (uint64_t)job.rows * (job.rows - 1) / 2);
    assert_int_equal(memory_used(), 0);
}

static void every_row_is_read_once_in_rising_positions(void **)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++)
        read_job(READ_ANY_ORDER, seed);
}

static void pieces_are_numbered_densely_in_order(void **)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++)
        read_job(READ_IN_ORDER, seed);
}

static void a_file_that_shrinks_is_a_failure(void **)
{
    static const struct read_options options;
    char bytes[4 * MAGIC_SIZE] = {};
    char path[sizeof "/proc/self/fd/2147483647"];
    int descriptor = memfd_create("input", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    assert_true(file_write(descriptor, (struct span){bytes, sizeof bytes}, "input"));
    struct stream *stream = stream_open(path, &options);
    assert_int_equal(ftruncate(descriptor, sizeof bytes - 1), 0);
    struct chunk chunk;
    assert_int_equal(stream_claim(stream, bytes, sizeof bytes, &chunk), CLAIM_FAILED);
    assert_non_null(strstr(error_message(), "truncated"));
    stream_free(stream);
    close(descriptor);
    error_clear();
}

int main()
{
    note_silence(true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_is_read_once_in_rising_positions),
        cmocka_unit_test(pieces_are_numbered_densely_in_order),
        cmocka_unit_test(a_file_that_shrinks_is_a_failure),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
