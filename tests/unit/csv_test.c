/* The CSV reader against libcsv, on every target, with chunks down to one byte. */
#include "tests/unit/seeded.h"

#include "tests/unit/csv_oracle.h"

#ifndef TRIALS
#define TRIALS 1000
#endif

typedef void text_maker(uint64_t *seed, const struct trial *trial, struct buffer *text);

static const char *pick(uint64_t *seed, const char *const *choices, size_t count)
{
    return choices[seeded_below(seed, count)];
}

/* Significant bytes in any order. */
static void make_noise(uint64_t *seed, const struct trial *, struct buffer *text)
{
    static const char *const parts[] = {",",  ",",  "\n", "\n", "a",  "bc",  "\"",   "\"\"",
                                        "\"", "\r", " ",  "#",  "\t", ",\"", "\r\n", "\xc3\xa9"};
    size_t variety = 5 + seeded_below(seed, COUNT_OF(parts) - 4);
    for (size_t count = seeded_below(seed, 200); count > 0; count--)
        buffer_string(text, pick(seed, parts, variety));
}

static void make_row(uint64_t *seed, const struct trial *trial, size_t variety, struct buffer *text)
{
    static const char *const cells[] = {
        "a",
        "1234.5",
        "",
        "a long cell of plain words that reaches well into the next block of sixty-four bytes",
        "\"\"",
        "\"a,b\"",
        "\"two\nlines\"",
        "\"\n\"",
        "\"said \"\"so\"\"\"",
        "\"\r\n#no comment,\r\"",
        "\"a long cell within quotes, which has its only escape after the first \"\"block\"\"\"",
        "5\" nail",
        "6\"\"",
        " b ",
        " \"c\"",
        "\xe6\x9d\xb1",
        "  \"d,\"\t ",
    };
    size_t width = trial->options.names.count;
    for (size_t i = 0; i < width; i++) {
        if (i)
            buffer_byte(text, trial->options.delimiter);
        buffer_string(text, pick(seed, cells, 1 + variety % COUNT_OF(cells)));
    }
}

/* Unquoted rows of 30 to 70 bytes, mostly near the middle: those that are outlined, or nearly. */
static void make_plain_row(uint64_t *seed, const struct trial *trial, size_t variety,
                           struct buffer *text)
{
    static const char *const starts[] = {"a", "12", "\xe6\x9d\xb1", " b", "#"};
    size_t width = trial->options.names.count;
    size_t left =
        seeded_below(seed, 20) ? 36 + seeded_below(seed, 10) : 20 + seeded_below(seed, 40);
    for (size_t i = 0; i < width; i++) {
        size_t size = i + 1 < width ? seeded_below(seed, left + 1) : left;
        left -= size;
        if (i)
            buffer_byte(text, trial->options.delimiter);
        if (size)
            buffer_printf(text, "%s%0*zu", pick(seed, starts, 1 + variety % COUNT_OF(starts)),
                          (int)size, i);
    }
}

/* Quoted cells of several blocks, with pairs of quotes anywhere in them. */
static void make_prose_row(uint64_t *seed, const struct trial *trial, size_t variety,
                           struct buffer *text)
{
    static const char *const parts[] = {"some plain words ", "a", "\"\"", ",", "\n", "\r\n"};
    size_t width = trial->options.names.count;
    for (size_t i = 0; i < width; i++) {
        buffer_string(text, seeded_below(seed, 1 + variety * 10) ? "\"" : " \"");
        for (size_t count = seeded_below(seed, 50); count > 0; count--)
            buffer_string(text, pick(seed, parts, seeded_below(seed, 8) ? 3 : COUNT_OF(parts)));
        buffer_byte(text, '"');
        if (i + 1 < width)
            buffer_byte(text, trial->options.delimiter);
    }
}

typedef void row_maker(uint64_t *seed, const struct trial *trial, size_t variety,
                       struct buffer *text);

/* Mostly good rows, as the fast paths need, with an odd line now and then. */
static void make_rows(uint64_t *seed, const struct trial *trial, row_maker *make,
                      struct buffer *text)
{
    static const char *const endings[] = {"\n", "\r\n", "\r", ",\n", ",,\r\n", ",,,,,,,,,,\n"};
    static const char *const oddities[] = {
        "\n",        "\r\n", ",,,\n", " , \n", "# it's 5\", \"\n",
        "#,#,#,#\n", "x\n",  "x,",    "x\r\n", "\"a\"b\n"};
    size_t variety = seeded_below(seed, 100);
    size_t calm = 2 + seeded_below(seed, 60);
    const char *ending = pick(seed, endings, COUNT_OF(endings));
    for (size_t rows = seeded_below(seed, 80); rows > 0; rows--) {
        if (!seeded_below(seed, calm))
            buffer_string(text, pick(seed, oddities, COUNT_OF(oddities)));
        if (!seeded_below(seed, calm))
            ending = pick(seed, endings, COUNT_OF(endings));
        make(seed, trial, variety, text);
        if (rows > 1 || seeded_below(seed, 2))
            buffer_string(text, ending);
    }
}

static void make_table(uint64_t *seed, const struct trial *trial, struct buffer *text)
{
    make_rows(seed, trial, make_row, text);
}

static void make_plain_table(uint64_t *seed, const struct trial *trial, struct buffer *text)
{
    make_rows(seed, trial, make_plain_row, text);
}

static void make_prose_table(uint64_t *seed, const struct trial *trial, struct buffer *text)
{
    make_rows(seed, trial, make_prose_row, text);
}

/* One record whose every quote looks like an opening one, so that looking back never settles. */
static void make_maze(uint64_t *seed, const struct trial *trial, struct buffer *text)
{
    for (int row = 0; row < 3; row++) {
        make_row(seed, trial, 1, text);
        buffer_string(text, "\nx");
        for (size_t count = seeded_below(seed, 90); count > 0; count--)
            buffer_string(text, ",\"\n\"");
        buffer_byte(text, '\n');
    }
}

static void run_trials(uint64_t seed, text_maker *make, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t choices = (uint32_t)seeded_next(&seed);
        struct trial trial = trial_of(choices);
        struct buffer text = {};
        buffer_string(&text, "");
        make(&seed, &trial, &text);
        bool agrees = trial_agrees(&trial, buffer_span(&text));
        if (!agrees)
            print_error("trial %zu, choices %#x\n", i, choices);
        assert_true(agrees);
        buffer_release(&text);
        assert_int_equal(memory_used(), 0);
    }
}

static void noise_reads_as_libcsv_reads_it(void **)
{
    run_trials(1, make_noise, TRIALS);
}

static void tables_read_as_libcsv_reads_them(void **)
{
    run_trials(2, make_table, TRIALS);
}

static void plain_tables_read_as_libcsv_reads_them(void **)
{
    run_trials(5, make_plain_table, 2 * (size_t)TRIALS);
}

static void long_cells_read_as_libcsv_reads_them(void **)
{
    run_trials(6, make_prose_table, TRIALS / 10);
}

static void records_of_many_lines_are_found(void **)
{
    run_trials(3, make_maze, TRIALS / 10);
}

/* Wherever the chunks end, --skip-last must leave what the text without its footer gives. */
static void a_footer_is_dropped_across_chunks(void **)
{
    static const char *const footers[] = {"made on Monday\n", "\nnote\r\n", "\"two\nlines\"\n",
                                          "a,b,c,d\n"};
    uint64_t seed = 4;
    for (size_t i = 0; i < TRIALS / 4; i++) {
        struct trial trial = trial_of((uint32_t)seeded_next(&seed));
        struct buffer text = {};
        struct buffer wanted = {};
        struct buffer got = {};
        trial.options.delimiter = ',';
        trial.options.quoting = QUOTING_DEFAULT;
        for (size_t rows = 1 + seeded_below(&seed, 30); rows > 0; rows--) {
            make_row(&seed, &trial, 11, &text);
            buffer_byte(&text, '\n');
        }
        buffer_string(&text, "x,,,\n");
        oracle_read(&trial, buffer_span(&text), &wanted);
        for (size_t count = 1 + seeded_below(&seed, 20); count > 0; count--) {
            const char *footer = pick(&seed, footers, COUNT_OF(footers));
            buffer_string(&text, footer);
            trial.options.skip_last += footer[0] == '\n' ? 2 : 1;
        }
        subject_read(&trial, buffer_span(&text), &got);
        assert_int_equal(got.size, wanted.size);
        assert_memory_equal(got.data, wanted.data, got.size);
        buffer_release(&text);
        buffer_release(&wanted);
        buffer_release(&got);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_reads_as_libcsv_reads_it),
        cmocka_unit_test(tables_read_as_libcsv_reads_them),
        cmocka_unit_test(plain_tables_read_as_libcsv_reads_them),
        cmocka_unit_test(long_cells_read_as_libcsv_reads_them),
        cmocka_unit_test(records_of_many_lines_are_found),
        cmocka_unit_test(a_footer_is_dropped_across_chunks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
