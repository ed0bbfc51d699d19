/* The kernels for keys, division and printing, on every target, against the code that takes one
 * cell. */
#include "tests/unit/cells.h"

#include "engine/group/guess.h"
#include "engine/value/key.h"
#include "engine/value/significant_kernel.h"
#include "formats/output/delimited_kernel.h"

enum {
    ROUNDS = 3000,
    CELLS = 72,
    LONGEST = 20,
};

static struct value random_text(uint64_t *seed)
{
    static const char *const alphabets[] = {"0123456789", "019",         "ab:z~",
                                            "a1.-",       "a,\" \t\n!-", "a\1\2\x7f\x80\xff"};
    const char *alphabet = alphabets[seeded_below(seed, COUNT_OF(alphabets))];
    size_t size = 1 + seeded_below(seed, 1 + seeded_below(seed, LONGEST));
    char *text = arena_alloc(&scratch, LONGEST);
    for (size_t i = 0; i < LONGEST; i++)
        text[i] = alphabet[seeded_below(seed, strlen(alphabet))];
    return value_text(text, size);
}

static struct value random_number(uint64_t *seed)
{
    int64_t bound = decimal_powers[seeded_below(seed, 16)];
    int64_t units = seeded_below(seed, 4) ? (int64_t)seeded_below(seed, (size_t)bound)
                                          : bound - (int64_t)seeded_below(seed, 2);
    struct value number =
        value_number(seeded_below(seed, 2) ? units : -units, (unsigned)seeded_below(seed, 10));
    number.flags = seeded_below(seed, 10) ? 0 : VALUE_FLOAT;
    return number;
}

/* Text, numbers or a mix, by turns, on each target. A missing cell may have any first word. */
static struct vector random_column(uint64_t *seed, size_t round, size_t count)
{
    assert_true(cpu_choose(targets[round % COUNT_OF(targets)]));
    arena_reset(&scratch);
    struct vector column = {.cells = arena_alloc(&scratch, count * sizeof(struct value))};
    for (size_t row = 0; row < count; row++) {
        size_t pick = round % 3 < 2 ? round % 3 : seeded_below(seed, 4);
        column.cells[row] = pick == 0   ? random_text(seed)
                            : pick == 1 ? random_number(seed)
                            : pick == 2 ? value_bool(row % 2)
                                        : (struct value){.units = (int64_t)row};
        column.kinds |= KIND_BIT(column.cells[row].kind);
    }
    return column;
}

static void framed_keys_are_the_usual_keys(void **)
{
    static const unsigned styles[] = {KEY_NATURAL, KEY_BYTES, KEY_DESCENDING, KEY_NORMALIZE};
    uint64_t seed = 1;
    size_t framed = 0;
    struct buffer quick = {};
    struct buffer usual = {};
    assert_non_null(buffer_reserve(&quick, LONGEST));
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t count = seeded_below(&seed, CELLS);
        unsigned style = styles[seeded_below(&seed, COUNT_OF(styles))];
        struct vector column = random_column(&seed, round, count);
        uint64_t frames[CELLS];
        KERNEL_PICK(key_find_frames)(column.cells, count, column.kinds, style, frames);
        for (size_t row = 0; row < count; row++) {
            quick.size = usual.size = 0;
            key_encode(column.cells[row], style, &usual, &scratch);
            if (key_append_framed(&column.cells[row], frames[row], &quick))
                assert_true(span_equal(buffer_span(&quick), buffer_span(&usual)));
            framed += quick.size > 0;
        }
    }
    assert_true(framed > ROUNDS);
    buffer_release(&quick);
    buffer_release(&usual);
}

/* Returns how many were printed. */
static size_t assert_printed(const struct vector *column, size_t count,
                             const struct printed *printed)
{
    size_t done = 0;
    for (size_t row = 0; row < count; row++) {
        if (!printed[row].size)
            continue;
        const char *text = shown(column->cells[row]);
        assert_true(
            span_equal((struct span){printed[row].bytes, printed[row].size}, span_of(text)));
        assert_null(strpbrk(text, ",\" \t\n"));
        done++;
    }
    return done;
}

static void short_cells_print_as_usual(void **)
{
    uint64_t seed = 2;
    size_t numbers = 0;
    size_t texts = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t count = seeded_below(&seed, CELLS);
        struct vector column = random_column(&seed, round, count);
        struct printed printed[CELLS];
        KERNEL_PICK(decimal_print_short)(column.cells, count, printed);
        numbers += assert_printed(&column, count, printed);
        KERNEL_PICK(delimited_print_short)(column.cells, count, column.kinds, printed);
        texts += assert_printed(&column, count, printed);
    }
    assert_true(numbers > ROUNDS && texts > ROUNDS);
}

static bool are_same_cell(struct value left, struct value right)
{
    if (left.kind == KIND_TEXT && right.kind == KIND_TEXT)
        return span_equal(value_span(left), value_span(right));
    return left.shape == right.shape && (!left.kind || left.units == right.units);
}

static void packed_keys_tell_cells_apart(void **)
{
    uint64_t seed = 3;
    for (size_t round = 0; round < ROUNDS / 10; round++) {
        size_t count = seeded_below(&seed, CELLS);
        struct vector column = random_column(&seed, round, count);
        struct hash_seed salt = {seeded_next(&seed), seeded_next(&seed)};
        struct packed_key keys[CELLS];
        uint64_t hashes[CELLS];
        assert_true(packed_keys_fill(keys, column, count, KEY_NATURAL, salt, &scratch));
        KERNEL_PICK(packed_rows_hash)((struct packed_rows){keys, CELLS, 1}, count, salt, hashes);
        for (size_t row = 0; row < count; row++) {
            assert_true(are_same_cell(packed_key_value(&keys[row]), column.cells[row]));
            for (size_t other = 0; other < row; other++) {
                bool is_same = are_same_cell(column.cells[row], column.cells[other]);
                assert_int_equal(packed_key_equal(keys[row], keys[other]), is_same);
                assert_int_equal(hashes[row] == hashes[other], is_same);
            }
        }
    }
}

/* Record n holds the key n, and stands n - 1 slots from the home that all of them share. */
static void keys_near_their_home_are_guessed(void **)
{
    enum {
        KEYS = GUESSED_SLOTS + 2,
        MASK = 15,
        HOME = 3,
    };
    struct packed_key records[1 + KEYS] = {{.high = UINT64_MAX}};
    struct packed_key wanted[CELLS] = {};
    uint32_t slots[MASK + 1 + GUESSED_SLOTS] = {};
    uint64_t hashes[CELLS] = {};
    for (uint32_t key = 1; key <= KEYS; key++) {
        records[key] = wanted[key - 1] = (struct packed_key){.low = key};
        hashes[key - 1] = UINT64_MAX << 32 | key << 28 | HOME;
        slots[HOME + key - 1] = key << 28 | key;
    }
    wanted[1].high = 1;
    for (size_t target = 0; target < COUNT_OF(targets); target++) {
        assert_true(cpu_choose(targets[target]));
        struct lookup lookup = {slots, MASK, (char *)records, sizeof *records, 0, target % 2};
        char *found[CELLS];
        uint16_t unsure[CELLS];
        size_t count = KERNEL_PICK(guess_records)(lookup, (struct packed_rows){wanted, CELLS, 1},
                                                  hashes, KEYS, found, unsure);
        assert_int_equal(count, 3);
        assert_memory_equal(unsure, ((uint16_t[]){1, KEYS - 2, KEYS - 1}), 3 * sizeof *unsure);
        for (size_t row = 0; row < KEYS; row++)
            assert_ptr_equal(found[row], &records[row < GUESSED_SLOTS ? row + 1 : 0]);
    }
}

/* Equal keys must keep equal members, and different ones must differ in one or the other. */
static void split_keys_tell_cells_apart(void **)
{
    uint64_t seed = 5;
    size_t neighbours = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t count = seeded_below(&seed, CELLS);
        struct vector column = random_column(&seed, round, count);
        struct packed_key whole[CELLS];
        struct packed_key split[CELLS];
        uint64_t members[CELLS];
        assert_true(packed_keys_fill(whole, column, count, 0, hash_seed(), &scratch));
        memcpy(split, whole, sizeof split);
        KERNEL_PICK(packed_keys_split)(split, count, column.kinds & KIND_BIT(KIND_TEXT), members);
        struct packed_key among_text[CELLS];
        uint64_t members_among_text[CELLS];
        memcpy(among_text, whole, sizeof among_text);
        KERNEL_PICK(packed_keys_split)(among_text, count, true, members_among_text);
        for (size_t row = 0; row < count; row++) {
            assert_true(packed_key_equal(split[row], among_text[row]));
            assert_int_equal(members[row], members_among_text[row]);
            assert_int_equal(__builtin_popcountll(members[row]), 1);
            for (size_t other = 0; other < row; other++) {
                bool is_near = packed_key_equal(split[row], split[other]);
                assert_int_equal(is_near && members[row] == members[other],
                                 packed_key_equal(whole[row], whole[other]));
                neighbours += is_near && members[row] != members[other];
            }
        }
    }
    assert_true(neighbours > ROUNDS);
}

/* Powers of two make ties, and numbers near a power of ten make results that are. */
static struct value random_operand(uint64_t *seed)
{
    struct value number = random_number(seed);
    int64_t near = (int64_t)seeded_below(seed, 5) - 2;
    int64_t root = (int64_t)(seeded_next(seed) >> (33 + seeded_below(seed, 31)));
    int64_t others[] = {(INT64_C(1) << seeded_below(seed, 63)) + near / 2,
                        decimal_powers[seeded_below(seed, DECIMAL_POWERS)] + near,
                        (int64_t)(seeded_next(seed) >> seeded_below(seed, 16)),
                        root * root + near / 2, near < 0 ? INT64_MIN : INT64_MAX};
    size_t pick = seeded_below(seed, 2 * COUNT_OF(others));
    number.units = pick < COUNT_OF(others) ? others[pick] : number.units;
    number.scale += seeded_below(seed, 50) ? 0 : DECIMAL_MAX_COMPUTED - 20;
    return seeded_below(seed, 50) ? number : (struct value){.units = number.units};
}

/* Returns how many results the kernel gave. */
static size_t check_ratios(uint64_t *seed, size_t count, bool is_root)
{
    struct value above[2 * CELLS];
    struct value below[2 * CELLS];
    struct value results[2 * CELLS];
    for (size_t row = 0; row < count; row++) {
        above[row] = random_operand(seed);
        below[row] = is_root ? value_number(1, 0) : random_operand(seed);
    }
    bool has_rest = is_root ? KERNEL_PICK(roots_of_usual)(above, count, results)
                            : KERNEL_PICK(quotients_of_usual)(above, below, count, results);
    size_t done = 0;
    for (size_t row = 0; row < count; row++) {
        assert_true(results[row].kind ? above[row].kind && below[row].kind : has_rest);
        if (!results[row].kind)
            continue;
        struct value usual =
            (is_root ? decimal_root_of_ratio : decimal_divide)(above[row], below[row], &scratch);
        assert_memory_equal(&results[row], &usual, sizeof usual);
        done++;
    }
    return done;
}

static void quotients_and_roots_are_the_usual_ones(void **)
{
    uint64_t seed = 6;
    size_t quotients = 0;
    size_t roots = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        assert_true(cpu_choose(targets[round % COUNT_OF(targets)]));
        arena_reset(&scratch);
        quotients += check_ratios(&seed, seeded_below(&seed, (size_t)2 * CELLS), false);
        roots += check_ratios(&seed, seeded_below(&seed, CELLS), true);
    }
    assert_true(quotients > ROUNDS * CELLS / 4 && roots > ROUNDS * CELLS / 8);
}

int main()
{
    const struct CMUnitTest tests[] = {
        VALUE_TEST(framed_keys_are_the_usual_keys),
        VALUE_TEST(short_cells_print_as_usual),
        VALUE_TEST(packed_keys_tell_cells_apart),
        VALUE_TEST(split_keys_tell_cells_apart),
        VALUE_TEST(quotients_and_roots_are_the_usual_ones),
        VALUE_TEST(keys_near_their_home_are_guessed),
    };
    decimal_start();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
