/* What each aggregate should give, worked out from the cells' text in the plainest way: GMP's
 * floats, far wider than any result, and quadratic searches. It uses nothing from engine/. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gmp.h>

#define ORACLE_ERROR "(an error)"

enum {
    SAMPLE_ROWS = 200,
    ORACLE_BITS = 8192,
    ORACLE_TEXT = 16384,
};

struct sample {
    size_t count;
    const char *cells[2][SAMPLE_ROWS]; /* empty where missing */
    size_t n;
    size_t percent;
};

/* The rows that an aggregate works on, and the answer so far. */
struct oracle {
    size_t count;
    const char *x[SAMPLE_ROWS];
    const char *y[SAMPLE_ROWS];
    char text[ORACLE_TEXT];
    bool is_number; /* the answer is `number`, to be rounded, and not `text` */
    mpf_t number;
};

static bool is_numeral(const char *cell)
{
    return strchr("-0123456789", cell[0]);
}

static bool is_marker(const char *cell)
{
    return !strcmp(cell, "NA") || !strcmp(cell, "null");
}

static int decimals_in(const char *cell)
{
    return strchr(cell, '.') ? (int)strlen(strchr(cell, '.') + 1) : 0;
}

/* No two different sample numbers are the same in 256 bits. */
static int compare_cells(const char *left, const char *right)
{
    if (!is_numeral(left) || !is_numeral(right))
        return is_numeral(left) != is_numeral(right) ? is_numeral(right) - is_numeral(left)
                                                     : strcmp(left, right);
    mpf_t first;
    mpf_t second;
    mpf_init2(first, 256);
    mpf_init2(second, 256);
    mpf_set_str(first, left, 10);
    mpf_set_str(second, right, 10);
    mpf_sub(first, first, second);
    double difference = mpf_get_d(first);
    mpf_clears(first, second, nullptr);
    return (difference > 1e-40) - (difference < -1e-40);
}

static void keep_row(struct oracle *oracle, size_t *kept, size_t row)
{
    oracle->x[*kept] = oracle->x[row];
    oracle->y[(*kept)++] = oracle->y[row];
}

/* Moves a row to an earlier place, keeping the order of the others. */
static void move_up(struct oracle *oracle, size_t from, size_t to)
{
    const char *x = oracle->x[from];
    const char *y = oracle->y[from];
    memmove(oracle->x + to + 1, oracle->x + to, (from - to) * sizeof x);
    memmove(oracle->y + to + 1, oracle->y + to, (from - to) * sizeof y);
    oracle->x[to] = x;
    oracle->y[to] = y;
}

/* A stable sort by y, with the largest first if `direction` is 1. */
static void sort_rows(struct oracle *oracle, int direction, bool prefers_decimals)
{
    for (size_t row = 1; row < oracle->count; row++) {
        const char *cell = oracle->y[row];
        size_t low = 0;
        for (size_t high = row; low < high;) {
            size_t middle = (low + high) / 2;
            int order = direction * compare_cells(cell, oracle->y[middle]);
            if (order > 0 ||
                (!order && prefers_decimals && decimals_in(cell) > decimals_in(oracle->y[middle])))
                high = middle;
            else
                low = middle + 1;
        }
        move_up(oracle, row, low);
    }
}

static void drop_repeats(struct oracle *oracle, int (*compare)(const char *, const char *))
{
    size_t kept = 0;
    for (size_t row = 0; row < oracle->count; row++) {
        size_t same = 0;
        while (same < kept && compare(oracle->x[same], oracle->x[row]))
            same++;
        if (same == kept)
            keep_row(oracle, &kept, row);
        else if (decimals_in(oracle->x[row]) > decimals_in(oracle->x[same]))
            oracle->x[same] = oracle->x[row];
    }
    oracle->count = kept;
}

static void answer_cells(struct oracle *oracle, size_t first, size_t most)
{
    char *to = oracle->text;
    for (size_t row = first; row < oracle->count && row - first < most; row++)
        to = stpcpy(stpcpy(to, row > first ? "|" : ""), oracle->x[row]);
}

static void answer_best(struct oracle *oracle, int direction, size_t most, bool prefers_decimals)
{
    bool has_numbers = false;
    for (size_t row = 0; row < oracle->count; row++)
        has_numbers |= is_numeral(oracle->y[row]);
    size_t kept = 0;
    for (size_t row = 0; row < oracle->count; row++) {
        if (!has_numbers || is_numeral(oracle->y[row])) {
            keep_row(oracle, &kept, row);
        } else if (!is_marker(oracle->y[row])) {
            stpcpy(oracle->text, ORACLE_ERROR);
            return;
        }
    }
    oracle->count = kept;
    sort_rows(oracle, direction, prefers_decimals);
    answer_cells(oracle, 0, most);
}

static void answer_commonest(struct oracle *oracle, size_t most)
{
    struct oracle all = *oracle;
    drop_repeats(oracle, strcmp);
    size_t counts[SAMPLE_ROWS] = {};
    for (size_t row = 0; row < oracle->count; row++) {
        size_t count = 0;
        for (size_t other = 0; other < all.count; other++)
            count += !strcmp(all.x[other], oracle->x[row]);
        size_t to = row;
        for (; to && counts[to - 1] <= count; to--) {
            int order = compare_cells(oracle->x[row], oracle->x[to - 1]);
            if (counts[to - 1] == count &&
                (order ? order : strcmp(oracle->x[row], oracle->x[to - 1])) > 0)
                break;
            counts[to] = counts[to - 1];
        }
        counts[to] = count;
        move_up(oracle, row, to);
    }
    answer_cells(oracle, 0, most);
}

static void mean_of(const char *const *cells, size_t count, mpf_t mean)
{
    mpf_t cell;
    mpf_init(cell);
    mpf_set_ui(mean, 0);
    for (size_t row = 0; row < count; row++) {
        mpf_set_str(cell, cells[row], 10);
        mpf_add(mean, mean, cell);
    }
    mpf_div_ui(mean, mean, count);
    mpf_clear(cell);
}

/* What is left of zero after rounding errors becomes zero. */
static void clear_noise(mpf_t number)
{
    long exponent;
    mpf_get_d_2exp(&exponent, number);
    if (exponent < -ORACLE_BITS / 2)
        mpf_set_ui(number, 0);
}

static void answer_sum(struct oracle *oracle)
{
    int decimals = 0;
    for (size_t row = 0; row < oracle->count; row++)
        decimals = decimals_in(oracle->x[row]) > decimals ? decimals_in(oracle->x[row]) : decimals;
    mean_of(oracle->x, oracle->count, oracle->number);
    mpf_mul_ui(oracle->number, oracle->number, oracle->count);
    clear_noise(oracle->number);
    gmp_snprintf(oracle->text, ORACLE_TEXT, "%.*Ff", decimals, oracle->number);
}

static void answer_product(struct oracle *oracle)
{
    mpf_t cell;
    mpf_init(cell);
    mpf_set_ui(oracle->number, 1);
    for (size_t row = 0; row < oracle->count; row++) {
        mpf_set_str(cell, oracle->x[row], 10);
        mpf_mul(oracle->number, oracle->number, cell);
    }
    oracle->is_number = gmp_snprintf(nullptr, 0, "%+.0Ff", oracle->number) <= 1001;
    stpcpy(oracle->text, ORACLE_ERROR);
    mpf_clear(cell);
}

/* The sum of the products of the distances from the means. */
static void co_moment(const char *const *left, const char *const *right, size_t count, mpf_t sum)
{
    mpf_t means[2];
    mpf_t cells[2];
    mpf_inits(means[0], means[1], cells[0], cells[1], nullptr);
    mean_of(left, count, means[0]);
    mean_of(right, count, means[1]);
    mpf_set_ui(sum, 0);
    for (size_t row = 0; row < count; row++) {
        for (size_t side = 0; side < 2; side++) {
            mpf_set_str(cells[side], (side ? right : left)[row], 10);
            mpf_sub(cells[side], cells[side], means[side]);
        }
        mpf_mul(cells[0], cells[0], cells[1]);
        mpf_add(sum, sum, cells[0]);
    }
    clear_noise(sum);
    mpf_clears(means[0], means[1], cells[0], cells[1], nullptr);
}

static void answer_spread(struct oracle *oracle, const char *usage)
{
    mpf_t divisor;
    mpf_init_set_ui(divisor, oracle->count - !strstr(usage, "_pop"));
    if (strstr(usage, "corr")) {
        co_moment(oracle->x, oracle->x, oracle->count, divisor);
        co_moment(oracle->y, oracle->y, oracle->count, oracle->number);
        mpf_mul(divisor, divisor, oracle->number);
        mpf_sqrt(divisor, divisor);
    }
    co_moment(oracle->x, oracle->y, oracle->count, oracle->number);
    oracle->is_number = mpf_sgn(divisor);
    if (oracle->is_number)
        mpf_div(oracle->number, oracle->number, divisor);
    if (strstr(usage, "stddev"))
        mpf_sqrt(oracle->number, oracle->number);
    mpf_clear(divisor);
}

/* Returns the larger size of the two neighbours. */
static double answer_quantile(struct oracle *oracle, size_t percent)
{
    sort_rows(oracle, -1, false);
    size_t place = (oracle->count - 1) * percent;
    const char *weighted[100];
    for (size_t i = 0; i < 100; i++)
        weighted[i] = oracle->x[place / 100 + (i < place % 100)];
    mean_of(weighted, 100, oracle->number);
    oracle->is_number = true;
    return fmax(fabs(strtod(weighted[0], nullptr)), fabs(strtod(weighted[99], nullptr)));
}

/* Half-even, to 15 digits or all the whole ones, without trailing zeros. */
static void print_rounded(struct oracle *oracle)
{
    clear_noise(oracle->number);
    char digits[ORACLE_TEXT];
    mp_exp_t exponent;
    mpf_get_str(digits, &exponent, 10, 1500, oracle->number);
    int decimals = exponent < 15 ? 15 - (int)exponent : 0;
    size_t kept = (size_t)(exponent + decimals) + (digits[0] == '-');
    size_t length = strlen(digits);
    bool is_tie = length == kept + 1 && digits[kept] == '5';
    /* GMP's printing would round twice, so it only gets a digit that leaves no doubt. */
    if (length > kept)
        stpcpy(digits + kept, (is_tie ? digits[kept - 1] % 2 : digits[kept] >= '5') ? "9" : "0");
    snprintf(oracle->text, ORACLE_TEXT, "%s0.%.2000s0e%ld", digits[0] == '-' ? "-" : "",
             digits + (digits[0] == '-'), exponent);
    mpf_set_str(oracle->number, oracle->text, 10);
    char *end =
        oracle->text + gmp_snprintf(oracle->text, ORACLE_TEXT, "%.*Ff", decimals, oracle->number);
    while (decimals && end[-1] == '0')
        end--;
    end[end[-1] == '.' ? -1 : 0] = '\0';
}

static bool starts(const char *usage, const char *prefix)
{
    return !strncmp(usage, prefix, strlen(prefix));
}

static bool answer_by_choosing(struct oracle *oracle, const char *usage, size_t n)
{
    int direction = strstr(usage, "max(") || starts(usage, "top(") ? 1 : -1;
    if (starts(usage, "min(") || starts(usage, "max(") || starts(usage, "any(") ||
        starts(usage, "all("))
        answer_best(oracle, starts(usage, "any(") ? 1 : direction, 1, true);
    else if (starts(usage, "top(") || starts(usage, "bottom("))
        answer_best(oracle, direction, n, true);
    else if (starts(usage, "arg_m"))
        answer_best(oracle, direction, 1, false);
    else if (starts(usage, "first(") || starts(usage, "last("))
        answer_cells(oracle, usage[0] == 'f' ? 0 : oracle->count - 1, 1);
    else if (starts(usage, "list("))
        answer_cells(oracle, 0, SAMPLE_ROWS);
    else if (starts(usage, "mode(") || starts(usage, "most_common("))
        answer_commonest(oracle, starts(usage, "mode(") ? 1 : n);
    else
        return false;
    return true;
}

/* An aggregate that the oracle does not know gets an answer that nothing agrees with. */
static void answer(struct oracle *oracle, const char *usage, const struct sample *sample)
{
    if (starts(usage, "count(") || starts(usage, "approx_distinct(")) {
        snprintf(oracle->text, ORACLE_TEXT, "%zu", oracle->count);
    } else if (!oracle->count || answer_by_choosing(oracle, usage, sample->n)) {
        return;
    } else if (starts(usage, "sum(")) {
        answer_sum(oracle);
    } else if (starts(usage, "avg(")) {
        mean_of(oracle->x, oracle->count, oracle->number);
        oracle->is_number = true;
    } else if (starts(usage, "product(")) {
        answer_product(oracle);
    } else if (strstr(usage, "var") || starts(usage, "stddev") || starts(usage, "corr(")) {
        answer_spread(oracle, usage);
    } else if (starts(usage, "median(") || strstr(usage, "quantile(")) {
        answer_quantile(oracle, sample->percent);
    } else {
        stpcpy(oracle->text, "(no oracle)");
    }
}

/* `usage` names the aggregate. Prints the right answer if `result` is not it. */
static bool oracle_agrees(const char *usage, const struct sample *sample, const char *result)
{
    mpf_set_default_prec(ORACLE_BITS);
    struct oracle oracle = {};
    mpf_init(oracle.number);
    bool has_two = strstr(usage, ", y)") || strstr(usage, ", by)");
    for (size_t row = 0; row < sample->count; row++) {
        oracle.x[oracle.count] = sample->cells[0][row];
        oracle.y[oracle.count] = sample->cells[has_two][row];
        oracle.count += sample->cells[0][row][0] && sample->cells[has_two][row][0];
    }
    if (strstr(usage, "distinct"))
        drop_repeats(&oracle,
                     starts(usage, "sum(") || starts(usage, "avg(") ? compare_cells : strcmp);
    answer(&oracle, usage, sample);
    if (oracle.is_number)
        print_rounded(&oracle);
    bool agrees = !strcmp(result, oracle.text);
    if (starts(usage, "approx_quantile(") && oracle.count) {
        double allowed = answer_quantile(&oracle, sample->percent) * 0.01011;
        agrees = fabs(strtod(result, nullptr) - mpf_get_d(oracle.number)) <= allowed;
    }
    if (!agrees)
        fprintf(stderr, "%s gave '%s', not '%s'\n", usage, result, oracle.text);
    mpf_clear(oracle.number);
    return agrees;
}
