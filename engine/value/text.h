/* Unicode text. Bytes that are not valid UTF-8 pass through unchanged. */
#pragma once

#include "engine/value/value.h"

bool text_is_ascii(struct span text);
bool text_is_valid(struct span text);

/* A quick test: true means that `text` is in NFC, false only that it may not be. */
bool text_is_surely_normal(struct span text);

/* These take any value and change only text. */
struct value text_normalize(struct value value, struct arena *arena);
struct value text_lower(struct value value, struct arena *arena);
struct value text_upper(struct value value, struct arena *arena);

/* Characters, counting each invalid byte as one. */
size_t text_length(struct span text);

/* The bytes that the first `characters` characters take. */
size_t text_prefix_size(struct span text, size_t characters);

/* Columns on a terminal. */
size_t text_width(struct span text);
