/* Shared by the tests of values: an arena for each test, and values to and from strings. */
#pragma once

#include "tests/unit/seeded.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/decimal.h"

static const char *const targets[] = {"portable", "avx2", "avx512", "neon"};

static struct arena scratch;

static inline struct value cell_in(const char *text, enum notation notation)
{
    struct value cell = value_copy(value_text(text, strlen(text)), &scratch);
    cell.flags = (uint8_t)notation;
    return cell;
}

static inline struct value cell_of(const char *text)
{
    return cell_in(text, NOTATION_UNSHOWN);
}

/* What a result or a message would show. */
static inline const char *shown(struct value value)
{
    struct buffer text = {};
    if (value.kind == KIND_ERROR)
        value_error_describe(value.error, &text);
    else
        value_format(value, &text);
    const char *copy = arena_string(&scratch, buffer_span(&text));
    buffer_release(&text);
    return copy;
}

/* `wanted` is the value's text, or "!" and a part of its error message. */
static inline void assert_shows(struct value value, const char *wanted)
{
    const char *part = strchr(wanted, '!');
    if (!part || value.kind != KIND_ERROR || !strstr(shown(value), part + 1))
        assert_string_equal(shown(value), wanted);
}

/* A teardown: fails the test if it failed silently or leaked. */
static inline int leaves_nothing(void **)
{
    arena_release(&scratch);
    bool is_clean = !failed() && !memory_used();
    error_clear();
    return is_clean ? 0 : -1;
}

#define VALUE_TEST(test) cmocka_unit_test_teardown(test, leaves_nothing)
