/* Thrift's compact protocol, in which Parquet writes its footer and page headers.
 *
 * It is read from the file through a small window, so a footer of any size costs no memory. As with
 * reader.h, damage gives zeros and ends every loop; the caller checks `in.damaged` once. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/reader.h"

enum thrift_type {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
};

/* The caller sets the first five, then seeks. */
struct thrift {
    int descriptor;
    const char *file;
    char *window;
    size_t capacity;
    uint64_t limit; /* the offset that reading may not pass */

    struct reader in;
    uint64_t window_end; /* the offset of in.end */
};

/* Zero it before a struct's first field. */
struct thrift_field {
    int id;
    enum thrift_type type;
};

void thrift_seek(struct thrift *thrift, uint64_t offset);
uint64_t thrift_offset(const struct thrift *thrift);

/* Steps to a struct's next field, which must then be read or skipped. False at the struct's end. */
bool thrift_next(struct thrift *thrift, struct thrift_field *field);

/* Each of these reads a value of the type that its field gave. Another type is damage. */
int64_t thrift_integer(struct thrift *thrift, enum thrift_type type);
bool thrift_struct(struct thrift *thrift, enum thrift_type type);
size_t thrift_structs(struct thrift *thrift, enum thrift_type type);
void thrift_skip(struct thrift *thrift, enum thrift_type type);

/* The bytes live until the next call. They have no `data` if they are larger than the window. */
struct span thrift_binary(struct thrift *thrift, enum thrift_type type);

/* Stores an integer or boolean field in numbers[id], if the id is below `count`; skips the rest. */
void thrift_collect(struct thrift *thrift, struct thrift_field field, int64_t *numbers,
                    size_t count);

/* thrift_collect() on every field of a struct. */
void thrift_numbers(struct thrift *thrift, enum thrift_type type, int64_t *numbers, size_t count);

/* The id of the field that a union holds, whose content is skipped. */
int thrift_variant(struct thrift *thrift, enum thrift_type type);

/* Writes one struct, whose fields must come in rising order of id. */
struct thrift_writer {
    struct buffer *out;
    int last_id;
};

void thrift_put_field(struct thrift_writer *writer, int id, enum thrift_type type);
void thrift_put_i32(struct thrift_writer *writer, int id, int32_t number);
void thrift_put_i64(struct thrift_writer *writer, int id, int64_t number);
void thrift_put_binary(struct thrift_writer *writer, int id, struct span bytes);

/* The caller appends the items. */
void thrift_put_list(struct thrift_writer *writer, int id, enum thrift_type type, size_t count);

/* The writer for a struct inside this one. */
struct thrift_writer thrift_put_struct(struct thrift_writer *writer, int id);

/* The whole content of a union that holds an empty struct. */
void thrift_put_variant(struct thrift_writer writer, int id);
void thrift_put_stop(struct thrift_writer *writer);
