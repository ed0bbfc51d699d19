/* Every aggregate goes through one harness. Seeded rows are gathered in one pass, and again cut
 * into pieces that are encoded and merged in a random tree; bags are read by take() and by
 * take_all(). All ways must give the text that the oracle works out. */
#include <stdlib.h>

#include "tests/unit/aggregate_oracle.h"
#include "tests/unit/seeded.h"

#include "engine/aggregate/catalog.h"
#include "engine/aggregate/kept.h"
#include "engine/aggregate/selection.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/compare.h"
#include "engine/value/number.h"

enum {
    MOST_PIECES = 6,
    ROUNDS = 48,
    DAMAGED_COPIES = 6,
};

enum flavour {
    SMALL_INTEGERS,
    TIES,
    MIXED_SCALES,
    LONG_FRACTIONS,
    HUGE_NUMBERS,
    NUMERIC_FLAVOURS,
    WORDS = NUMERIC_FLAVOURS,
    NUMBERS_AND_MARKERS,
    NUMBERS_AND_WORDS,
    FLAVOURS,
};

struct trial {
    uint64_t seed;
    struct arena arena;
    struct sample sample;
    struct state state;
    struct call call;
    size_t damage; /* one in this many encoded bytes is changed; zero for none */
};

/* A partial state as a run holds it. */
struct piece {
    struct buffer encoded;
    struct buffer keys; /* of struct span */
};

static void write_digits(uint64_t *seed, char *to, size_t whole, size_t decimals)
{
    if (seeded_below(seed, 3) == 0)
        *to++ = '-';
    for (size_t i = 0; i < whole + decimals; i++) {
        if (i == whole)
            *to++ = '.';
        *to++ = (char)(i ? '0' + seeded_below(seed, 10) : '1' + seeded_below(seed, 9));
    }
    *to = '\0';
}

static void write_cell(uint64_t *seed, enum flavour flavour, char *to)
{
    static const char *const ties[] = {"1", "1.0", "1.00", "-2.50", "-2.5", "0", "0.0", "0.05"};
    static const char *const words[] = {"ant",  "Bee",   "NA",
                                        "null", "zebra", "a longer text than most"};
    bool is_odd = seeded_below(seed, 8) == 0;
    if (flavour == SMALL_INTEGERS)
        write_digits(seed, to, 1, 0);
    else if (flavour == TIES)
        stpcpy(to, ties[seeded_below(seed, COUNT_OF(ties))]);
    else if (flavour == LONG_FRACTIONS)
        write_digits(seed, to, 1, 12 + seeded_below(seed, 6));
    else if (flavour == HUGE_NUMBERS)
        write_digits(seed, to, 1 + seeded_below(seed, 24), seeded_below(seed, 24));
    else if (flavour == WORDS || (is_odd && flavour == NUMBERS_AND_WORDS))
        stpcpy(to, words[seeded_below(seed, COUNT_OF(words))]);
    else if (is_odd && flavour == NUMBERS_AND_MARKERS)
        stpcpy(to, "NA");
    else
        write_digits(seed, to, 1 + seeded_below(seed, 3), seeded_below(seed, 7));
}

static void make_column(struct trial *trial, size_t column, enum argument argument)
{
    size_t flavour =
        seeded_below(&trial->seed, argument == ARGUMENT_NUMBER ? NUMERIC_FLAVOURS : FLAVOURS);
    for (size_t row = 0; row < trial->sample.count; row++) {
        char text[64] = "";
        if (seeded_below(&trial->seed, 10))
            write_cell(&trial->seed, flavour, text);
        if (argument == ARGUMENT_TRUTH && text[0])
            stpcpy(text, text[0] == '-' ? "false" : "true");
        trial->sample.cells[column][row] = arena_string(&trial->arena, span_of(text));
    }
}

static void trial_init(struct trial *trial, const struct aggregate *aggregate, uint64_t seed)
{
    *trial = (struct trial){.seed = seed};
    trial->sample.count = seeded_below(&trial->seed, seed % 4 ? 12 : SAMPLE_ROWS);
    trial->sample.n = 1 + seeded_below(&trial->seed, seed % 3 ? 3 : 40);
    trial->sample.percent = aggregate == &aggregate_median ? 50 : seeded_below(&trial->seed, 101);
    struct value parameter = value_missing();
    if (strstr(aggregate->usage, ", n)"))
        parameter = value_number((int64_t)trial->sample.n, 0);
    else if (strstr(aggregate->usage, ", q)"))
        parameter = value_number((int64_t)trial->sample.percent, 2);
    if (aggregate->check_parameter)
        assert_null(aggregate->check_parameter(&parameter));
    trial->state = (struct state){.type = aggregate->state, .parameter = parameter};
    trial->state.input_count = aggregate->arguments[1] ? 2 : 1;
    trial->call = (struct call){.aggregate = aggregate,
                                .state = &trial->state,
                                .parameter = parameter,
                                .text = aggregate->usage};
    make_column(trial, 0, aggregate->arguments[0]);
    make_column(trial, 1, aggregate->arguments[1]);
}

static struct value argument_of(const char *text, enum argument argument, struct arena *arena)
{
    struct value cell = value_text(text, strlen(text));
    cell.flags = NOTATION_POINT;
    if (cell.kind == KIND_MISSING)
        return value_missing();
    if (argument == ARGUMENT_TRUTH)
        return value_bool(text[0] == 't');
    if (argument == ARGUMENT_NUMBER)
        return number_from_value(cell, arena);
    return argument == ARGUMENT_ORDERED ? ordered_from_value(cell, arena) : cell;
}

static void *empty_state(struct trial *trial)
{
    return arena_zeroed(&trial->arena, 1, trial->state.type->size);
}

/* The batch's cells are freed afterwards, so a sanitizer sees a state that kept a pointer. */
static void gather_batch(struct trial *trial, void *data, void *cache, const uint16_t *rows,
                         size_t count)
{
    struct arena scratch = {};
    struct value cells[2][SAMPLE_ROWS];
    struct vector vectors[2] = {{.cells = cells[0], .kinds = ~0U},
                                {.cells = cells[1], .kinds = ~0U}};
    char *records[SAMPLE_ROWS];
    for (size_t i = 0; i < count; i++) {
        records[i] = data;
        for (size_t column = 0; column < 2; column++) {
            char *text = arena_string(&scratch, span_of(trial->sample.cells[column][rows[i]]));
            cells[column][i] =
                argument_of(text, trial->call.aggregate->arguments[column], &scratch);
        }
    }
    const struct vector *inputs[] = {&vectors[0], &vectors[1]};
    trial->state.type->update(&(struct update){.state = &trial->state,
                                               .count = count,
                                               .records = records,
                                               .is_one_group = count % 2,
                                               .inputs = inputs,
                                               .rows = rows,
                                               .arena = &trial->arena,
                                               .scratch = &scratch,
                                               .cache = cache});
    arena_release(&scratch);
}

/* Gathers the rows that belong to one piece, in batches of any size. */
static void *gather(struct trial *trial, const uint8_t *owners, size_t piece)
{
    void *data = empty_state(trial);
    void *cache = memory_zeroed(1, trial->state.type->cache_size);
    uint16_t rows[SAMPLE_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < trial->sample.count; row++) {
        rows[count] = (uint16_t)row;
        count += owners[row] == piece;
        if (count && (row + 1 == trial->sample.count || !seeded_below(&trial->seed, 50))) {
            gather_batch(trial, data, cache, rows, count);
            count = 0;
        }
    }
    memory_free(cache);
    return data;
}

static void spoil(struct trial *trial, struct buffer *bytes)
{
    for (size_t i = 0; trial->damage && i < bytes->size; i++) {
        if (!seeded_below(&trial->seed, trial->damage))
            bytes->data[i] = (char)seeded_next(&trial->seed);
    }
    if (trial->damage && !seeded_below(&trial->seed, trial->damage))
        bytes->size /= 2;
}

static void unload(struct trial *trial, void *data, struct piece *piece)
{
    const struct state_type *type = trial->state.type;
    if (type->encode)
        type->encode(&trial->state, data, &piece->encoded);
    spoil(trial, &piece->encoded);
    struct bag none = {};
    struct bag_walk walk = bag_walk(type->has_bag ? data : &none);
    struct buffer key = {};
    for (struct span item; bag_next(&walk, &item); key.size = 0) {
        if (type->item_key)
            type->item_key(&trial->state, item, &key, &trial->arena);
        else
            buffer_append(&key, item.data, item.size);
        spoil(trial, &key);
        struct span kept = {arena_string(&trial->arena, buffer_span(&key)), key.size};
        if (type->position_in_key)
            assert_true(type->position_in_key(&trial->state, kept) <= kept.size);
        buffer_append(&piece->keys, &kept, sizeof kept);
    }
    buffer_release(&key);
}

/* Empties the piece. */
static void absorb(struct trial *trial, void *data, struct piece *piece, struct buffer *keys)
{
    struct reader in = reader_of(buffer_span(&piece->encoded));
    if (trial->state.type->absorb && piece->encoded.data)
        trial->state.type->absorb(&trial->state, data, &in, &(struct absorption){&trial->arena, 0});
    assert_true(trial->damage || (!in.damaged && !reader_left(&in)));
    buffer_append(keys, piece->keys.data, piece->keys.size);
    buffer_release(&piece->encoded);
    buffer_release(&piece->keys);
}

static void take_in_order(const struct finishing *finishing, const struct buffer *list)
{
    struct span *keys = (void *)list->data;
    size_t count = list->size / sizeof *keys;
    sort_within_budget(keys, count, sizeof *keys, compare_spans);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && span_equal(keys[first], keys[end]))
            end++;
        finishing->call->aggregate->take(finishing, keys[first], end - first);
    }
}

/* Without `keys` the state's own bag is taken all at once. */
static const char *finish(struct trial *trial, void *data, const struct buffer *keys)
{
    const struct aggregate *aggregate = trial->call.aggregate;
    struct buffer scratch = {};
    void *work = arena_zeroed(&trial->arena, 1, aggregate->work_size);
    struct finishing finishing = {&trial->call, data, work, &trial->arena, &scratch, 0};
    if (keys)
        take_in_order(&finishing, keys);
    else
        aggregate->take_all(&finishing, data);
    struct value result;
    if (aggregate->finish)
        result = aggregate->finish(&finishing);
    else
        aggregate->finish_many(&finishing, 0, 1, &(struct vector){.cells = &result});
    struct buffer out = {};
    value_format(result, &out);
    const char *text = arena_string(&trial->arena, buffer_span(&out));
    buffer_release(&out);
    buffer_release(&scratch);
    return result.kind == KIND_ERROR ? ORACLE_ERROR : text;
}

static const char *result_in_pieces(struct trial *trial, size_t count)
{
    uint8_t owners[SAMPLE_ROWS];
    for (size_t row = 0; row < SAMPLE_ROWS; row++)
        owners[row] = (uint8_t)seeded_below(&trial->seed, count);
    struct piece pieces[MOST_PIECES] = {};
    for (size_t i = 0; i < count; i++)
        unload(trial, gather(trial, owners, i), &pieces[i]);
    for (;;) {
        void *data = empty_state(trial);
        struct piece merged = {};
        for (size_t taken = 0; count && taken < 2; taken++) {
            size_t chosen = seeded_below(&trial->seed, count);
            absorb(trial, data, &pieces[chosen], &merged.keys);
            pieces[chosen] = pieces[--count];
        }
        if (!count) {
            const char *text = finish(trial, data, &merged.keys);
            buffer_release(&merged.keys);
            return text;
        }
        unload(trial, data, &merged);
        pieces[count++] = merged;
    }
}

static void check_round(const struct aggregate *aggregate, uint64_t seed)
{
    struct trial trial;
    trial_init(&trial, aggregate, seed);
    const char *whole = result_in_pieces(&trial, 1);
    assert_true(oracle_agrees(aggregate->usage, &trial.sample, whole));
    for (size_t count = 2; count <= MOST_PIECES; count += 2)
        assert_string_equal(result_in_pieces(&trial, count), whole);
    if (aggregate->take_all) {
        const uint8_t owners[SAMPLE_ROWS] = {};
        assert_string_equal(finish(&trial, gather(&trial, owners, 0), nullptr), whole);
    }
    assert_false(failed());
    arena_release(&trial.arena);
}

static void check_damage(const struct aggregate *aggregate, uint64_t seed)
{
    struct trial trial;
    trial_init(&trial, aggregate, seed);
    trial.sample.count = size_min(trial.sample.count, 8);
    for (trial.damage = 2; trial.damage < 1 << DAMAGED_COPIES; trial.damage *= 2) {
        assert_non_null(result_in_pieces(&trial, 3));
        assert_true(!failed() || error_status() == STATUS_DATA);
        error_clear();
    }
    arena_release(&trial.arena);
}

static void for_each_aggregate(void (*check)(const struct aggregate *, uint64_t))
{
    for (const struct aggregate *const *row = aggregates; *row; row++) {
        for (uint64_t seed = 0; seed < ROUNDS; seed++) {
            check(*row, seed);
            if ((*row)->distinct)
                check((*row)->distinct, seed);
        }
    }
    assert_int_equal(memory_used(), 0);
}

static void test_any_cut_agrees_with_the_oracle(void **)
{
    for_each_aggregate(check_round);
}

static void test_damaged_states_do_no_harm(void **)
{
    for_each_aggregate(check_damage);
}

static void test_selection_finds_every_index(void **)
{
    uint64_t seed = 1;
    int64_t words[SAMPLE_ROWS];
    for (size_t count = 1; count < SAMPLE_ROWS; count++) {
        for (size_t i = 0; i < count; i++)
            words[i] = INT64_MAX - (int64_t)seeded_below(&seed, count % 2 ? 3 : 1000);
        size_t index = seeded_below(&seed, count);
        int64_t found = select_word(words, count, index);
        for (size_t i = 0; i < count; i++)
            assert_true(i < index ? words[i] <= found : words[i] >= found);
        assert_true(words[index] == found);
    }
}

static void test_names_are_found(void **)
{
    struct value q = value_missing();
    assert_ptr_equal(aggregate_find(span_of("MEAN"), &q), &aggregate_avg);
    assert_ptr_equal(aggregate_find(span_of("P95"), &q), &aggregate_quantile);
    assert_int_equal(decimal_compare(q, value_number(95, 2)), 0);
    static const char *const unknown[] = {"p0", "p100", "p", "p9x", "su", ""};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_null(aggregate_find(span_of(unknown[i]), &q));
}

int main()
{
    decimal_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_cut_agrees_with_the_oracle),
        cmocka_unit_test(test_damaged_states_do_no_harm),
        cmocka_unit_test(test_selection_finds_every_index),
        cmocka_unit_test(test_names_are_found),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
