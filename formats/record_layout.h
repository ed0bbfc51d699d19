/* The layout of a fixed-width record, from the text of --record. */
#pragma once

#include "engine/batch.h"

enum field_type {
    FIELD_SIGNED,
    FIELD_UNSIGNED,
    FIELD_FLOAT,
    FIELD_TEXT,
    FIELD_PADDING,
};

struct field {
    enum field_type type;
    size_t offset;
    size_t size;
    const char *type_name; /* such as u32 */
};

/* Padding is not among the fields. */
struct record_layout {
    struct names names;
    const struct field *fields;
    size_t size;
    struct arena arena;
};

/* Fills a zeroed layout, whose arena the caller releases even after a failure. */
bool record_layout_parse(struct record_layout *layout, const char *text);
