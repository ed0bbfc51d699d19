/* Sort keys, against a comparison of the texts that uses GMP's rationals. */
#include <stdio.h>
#include <stdlib.h>

#include <gmp.h>
#include <regex.h>

#include "engine/value/key.h"
#include "tests/unit/seeded.h"

enum {
    LONGEST = 300,
    PAIRS = 30000,
};

struct sample {
    char text[LONGEST + READ_SLACK];
    size_t size;
};

static regex_t plain_number;

/* A small alphabet, so that equal values, long numbers and escapes all come up. */
static struct sample random_text(uint64_t *seed)
{
    static const char rare[] = "-.a\0\1\2\xff";
    struct sample sample = {};
    size_t shape = seeded_below(seed, 20);
    sample.size = shape ? seeded_below(seed, shape) : 108 + seeded_below(seed, 6);
    for (size_t i = 0; i < sample.size; i++) {
        size_t pick = seeded_below(seed, shape ? 16 : 400);
        sample.text[i] = (char)(pick < 2 ? '.' : "0019"[pick % 4]);
        if (pick == 2)
            sample.text[i] = rare[seeded_below(seed, sizeof rare - 1)];
    }
    if (sample.size && !seeded_below(seed, 3))
        sample.text[0] = '-';
    return sample;
}

static bool read_rational(const struct sample *sample, mpq_t number)
{
    if (strlen(sample->text) != sample->size || regexec(&plain_number, sample->text, 0, nullptr, 0))
        return false;
    char digits[LONGEST] = {};
    size_t whole = strcspn(sample->text, ".");
    size_t decimals = whole < sample->size ? sample->size - whole - 1 : 0;
    memcpy(digits, sample->text, whole);
    memcpy(digits + whole, sample->text + whole + 1, decimals);
    mpz_set_str(mpq_numref(number), digits, 10);
    mpz_ui_pow_ui(mpq_denref(number), 10, decimals);
    mpq_canonicalize(number);
    return true;
}

static int sign(int order)
{
    return (order > 0) - (order < 0);
}

static int expected_order(const struct sample *left, const struct sample *right, unsigned style)
{
    int order = span_compare((struct span){left->text, left->size},
                             (struct span){right->text, right->size});
    if (style == KEY_BYTES)
        return sign(order);
    if (!left->size || !right->size)
        return -sign(order);
    mpq_t one;
    mpq_t other;
    mpq_inits(one, other, nullptr);
    bool is_left_number = read_rational(left, one);
    bool is_right_number = read_rational(right, other);
    if (is_left_number != is_right_number)
        order = is_left_number ? -1 : 1;
    else if (is_left_number && mpq_cmp(one, other))
        order = mpq_cmp(one, other);
    mpq_clears(one, other, nullptr);
    return style == KEY_DESCENDING ? -sign(order) : sign(order);
}

static struct span encode_and_read_back(const struct sample *sample, unsigned style,
                                        struct buffer *key, struct arena *arena)
{
    key->size = 0;
    key_encode(value_text(sample->text, sample->size), style, key, arena);
    struct reader in = reader_of(buffer_span(key));
    struct value back = key_decode(&in, style, arena);
    assert_false(in.damaged);
    assert_int_equal(reader_left(&in), 0);
    assert_true(span_equal(value_span(back), (struct span){sample->text, sample->size}));
    return buffer_span(key);
}

static void keys_order_like_their_texts(void **)
{
    static const unsigned styles[] = {KEY_NATURAL, KEY_BYTES, KEY_DESCENDING};
    assert_int_equal(regcomp(&plain_number, "^-?[0-9]+(\\.[0-9]+)?$", REG_EXTENDED), 0);
    uint64_t seed = 1;
    struct buffer keys[2] = {};
    struct arena arena = {};
    for (int pair = 0; pair < PAIRS; pair++) {
        unsigned style = styles[pair % COUNT_OF(styles)];
        struct sample left = random_text(&seed);
        struct sample right = random_text(&seed);
        struct span one = encode_and_read_back(&left, style, &keys[0], &arena);
        struct span other = encode_and_read_back(&right, style, &keys[1], &arena);
        int order = expected_order(&left, &right, style);
        assert_true(one.data && other.data && sign(span_compare(one, other)) == order);
        assert_true(!order || shared_prefix(one, other, 0) < size_min(one.size, other.size));
        arena_reset(&arena);
    }
    buffer_release(&keys[0]);
    buffer_release(&keys[1]);
    arena_release(&arena);
    regfree(&plain_number);
}

static void a_number_has_the_key_of_its_text(void **)
{
    static const char spelt[2][READ_SLACK + 8] = {"-12.50", "-12.5"};
    struct arena arena = {};
    for (int by_value = 0; by_value < 2; by_value++) {
        struct buffer number = {};
        struct buffer text = {};
        key_encode(value_number(-1250, 2), by_value ? KEY_BY_VALUE : 0, &number, &arena);
        key_encode(value_text(spelt[by_value], strlen(spelt[by_value])), 0, &text, &arena);
        assert_true(span_equal(buffer_span(&number), buffer_span(&text)));
        buffer_release(&number);
        buffer_release(&text);
    }
    arena_release(&arena);
}

/* Of up to twenty digits and decimals, many of them zeros; or text. */
static struct value random_cell(uint64_t *seed, struct arena *arena)
{
    struct sample sample = random_text(seed);
    if (!seeded_below(seed, 3))
        return value_copy(value_text(sample.text, sample.size), arena);
    int64_t units = 0;
    for (size_t digits = seeded_below(seed, 20); digits && units < INT64_MAX / 10; digits--)
        units = units * 10 + "0019"[seeded_below(seed, 4)] - '0';
    return value_number(seeded_below(seed, 3) ? units : -units,
                        (unsigned)seeded_below(seed, 1 + seeded_below(seed, 21)));
}

/* As text, and often only with more zeros. */
static struct value with_more_digits(struct value number, uint64_t *seed, struct arena *arena)
{
    struct value start = value_to_text(number, arena);
    const char *text =
        arena_printf(arena, "%.*s%s%0*d", (int)start.length, start.text, number.scale ? "" : ".",
                     1 + (int)seeded_below(seed, 20), (int)seeded_below(seed, 2));
    return value_text(text, strlen(text));
}

static int order_of(const struct value cells[2], unsigned style, struct arena *arena)
{
    struct buffer keys[2] = {};
    for (size_t i = 0; i < 2; i++) {
        assert_non_null(buffer_reserve(&keys[i], 1));
        key_encode(cells[i], style, &keys[i], arena);
    }
    struct span one = buffer_span(&keys[0]);
    struct span other = buffer_span(&keys[1]);
    int order = sign(span_compare(one, other));
    assert_true(!order || shared_prefix(one, other, 0) < size_min(one.size, other.size));
    buffer_release(&keys[0]);
    buffer_release(&keys[1]);
    return order;
}

static void dense_keys_order_as_others_do(void **)
{
    uint64_t seed = 2;
    struct arena arena = {};
    for (int pair = 0; pair < 4 * PAIRS; pair++) {
        unsigned style = KEY_BY_VALUE | (pair % 2 ? KEY_DESCENDING : 0);
        struct value cells[] = {random_cell(&seed, &arena), random_cell(&seed, &arena)};
        if (!seeded_below(&seed, 8))
            cells[1] = value_to_text(cells[0], &arena);
        else if (cells[0].kind == KIND_NUMBER && !seeded_below(&seed, 2))
            cells[1] = with_more_digits(cells[0], &seed, &arena);
        assert_int_equal(order_of(cells, style | KEY_DENSE, &arena),
                         order_of(cells, style, &arena));
        arena_reset(&arena);
    }
    arena_release(&arena);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_order_like_their_texts),
        cmocka_unit_test(a_number_has_the_key_of_its_text),
        cmocka_unit_test(dense_keys_order_as_others_do),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
