/* The bytes that frame a sort key; key.c describes them. */
#pragma once

enum {
    TAG_MISSING_FIRST = 0x01,
    TAG_NEGATIVE = 0x7f,
    TAG_POSITIVE = 0x80,
    TAG_TEXT = 0xf0,
    TAG_MISSING = 0xfe,
    TAG_ALL = 0xff,
    TAG_DIGITS = 0x6f, /* this many integer digits, or more, are counted after the tag */
    ESCAPE = 0x01,
};

/* An end byte must sort below the digits of a positive number and above those of a negative one. */
enum {
    END_BEFORE = 1,
    END_SHORTEST = 2,
    END_AFTER = 3,
    END_NEGATIVE = 0x40,
};
