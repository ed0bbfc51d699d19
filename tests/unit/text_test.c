/* Unicode text, and the quick checks against utf8proc's full answer. */
#include "tests/unit/cells.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "engine/value/text.h"

enum {
    CHARACTERS = 0x20000,
};

static struct span encoded(int32_t character, char *room)
{
    return (struct span){room, (size_t)utf8proc_encode_char(character, (uint8_t *)room)};
}

static bool passes_quickly(int32_t character)
{
    char room[8];
    return text_is_surely_normal(encoded(character, room));
}

/* Text stays as it is if each character does, none is reordered, and none joins the one before. */
static void the_quick_check_is_sound(void **)
{
    for (int32_t character = 1; character < CHARACTERS; character++) {
        if (!utf8proc_codepoint_valid(character))
            continue;
        int32_t parts[8];
        utf8proc_ssize_t count =
            utf8proc_decompose_char(character, parts, COUNT_OF(parts), UTF8PROC_DECOMPOSE, nullptr);
        for (utf8proc_ssize_t i = 1; i < count; i++)
            assert_false(passes_quickly(parts[i]));
        if (!passes_quickly(character))
            continue;
        assert_int_equal(utf8proc_get_property(parts[0])->combining_class, 0);
        assert_int_equal(utf8proc_normalize_utf32(parts, count, UTF8PROC_STABLE | UTF8PROC_COMPOSE),
                         1);
        assert_int_equal(parts[0], character);
    }
}

static void common_scripts_pass_quickly(void **)
{
    assert_true(
        text_is_surely_normal(span_of("São Paulo, Москва, Αθήνα, 東京, とうきょう, 서울, Hà Nội")));
    assert_false(text_is_surely_normal(span_of("cafe\u0301")));
}

static void normalizing_matches_the_library(void **)
{
    static const int32_t alphabet[] = {'a',    'e',    ' ',    0xe9,   0x301,  0x323, 0x212b,
                                       0x1100, 0x1161, 0x11a8, 0x304b, 0x3099, 0x958, 0x1f600};
    uint64_t seed = 6;
    for (int round = 0; round < 500; round++) {
        char text[2048] = "";
        size_t size = 0;
        size_t first = seeded_below(&seed, 5);
        for (size_t left = 1 + seeded_below(&seed, 500); left; left--) {
            size_t pick = first + seeded_below(&seed, COUNT_OF(alphabet) - first);
            size += encoded(alphabet[pick], text + size).size;
        }
        char *wanted = (char *)utf8proc_NFC((const uint8_t *)text);
        assert_shows(text_normalize(cell_of(text), &scratch), wanted);
        free(wanted);
    }
}

static void invalid_bytes_pass_through(void **)
{
    assert_shows(text_normalize(cell_of("\xff"
                                        "e\u0301\xcc"),
                                &scratch),
                 "\xff\u00e9\xcc");
    assert_shows(text_upper(cell_of("caf\xe9 x"), &scratch), "CAF\xe9 X");
    assert_int_equal(text_length(span_of("\xe6\x9d"
                                         "a\xc0\x80")),
                     5);
    assert_int_equal(text_width(span_of("\xff")), 1);
}

static void changes_case(void **)
{
    assert_shows(text_lower(cell_of("@AZ[`az{ Mixed 09"), &scratch), "@az[`az{ mixed 09");
    assert_shows(text_upper(cell_of("@AZ[`az{ Mixed 09"), &scratch), "@AZ[`AZ{ MIXED 09");
    assert_shows(text_lower(cell_of("ΟΔΟΣ ΣΟΦΙΑΣ, ȺȺȺȺ"), &scratch), "οδος σοφιας, ⱥⱥⱥⱥ");
    assert_shows(text_upper(cell_of("Straße, ёж"), &scratch), "STRASSE, ЁЖ");
    assert_shows(text_lower(value_number(15, 1), &scratch), "1.5");
}

static void counts_characters_and_columns(void **)
{
    struct span text = span_of("a東京e\u0301");
    assert_int_equal(text_length(text), 5);
    assert_int_equal(text_width(text), 6);
    assert_int_equal(text_prefix_size(text, 1), 1);
    assert_int_equal(text_prefix_size(text, 2), 4);
    assert_int_equal(text_prefix_size(text, 99), text.size);
    for (size_t size = 1; size < 20; size++) {
        for (size_t at = 0; at <= size; at++) {
            char bytes[20] = "";
            bytes[at] = '\x80';
            assert_int_equal(text_is_ascii((struct span){bytes, size}), at == size);
        }
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        VALUE_TEST(the_quick_check_is_sound),
        VALUE_TEST(common_scripts_pass_quickly),
        VALUE_TEST(normalizing_matches_the_library),
        VALUE_TEST(invalid_bytes_pass_through),
        VALUE_TEST(changes_case),
        VALUE_TEST(counts_characters_and_columns),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
