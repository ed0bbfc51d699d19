/* The ways in which numbers are written. Every span here is followed by READ_SLACK bytes. */
#pragma once

#include "engine/value/value.h"

enum {
    CURRENCY_LETTERS = 3, /* at most */
};

/* The parts of a number as written. */
struct numeral {
    struct span mantissa; /* its digits, with the marks between them */
    uint64_t units;       /* those digits as one number, unless `overflows` */
    size_t digits;
    size_t decimals;
    int exponent;
    bool is_negative;
    bool overflows;
    bool has_groups;
};

/* Whether all of `text` is a number whose decimal mark is `mark`, a point or a comma. */
bool numeral_scan(struct span text, char mark, struct numeral *restrict numeral);

/* A number without what accountants write around it. */
struct undressed {
    struct span digits;
    bool is_negative;
    bool is_percentage;
};

/* Takes off spaces, one sign or pair of brackets, and one currency or percent sign. */
struct undressed numeral_undress(struct span text);

/* Whether `text` has the form of an IPv4 address, as 192.168.100.200 has. */
bool numeral_is_address(struct span text);

struct span span_trim_spaces(struct span text);

/* A text cell as a number, or as an error if it is ambiguous, against the convention, dressed or
 * too long. Text that is no number in any of these ways comes back as it is. */
struct value number_if_written(struct value cell, struct arena *arena);
