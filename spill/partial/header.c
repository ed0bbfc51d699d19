#include "spill/partial/header.h"

#include <sys/random.h>

#include "engine/base/error.h"
#include "engine/names.h"

enum {
    FLAG_ROLLUP = 1,
    FLAG_BYTE_ORDER = 2,
    FLAG_RAW = 4,
    FLAG_ALL = 7,
};

/* The stored numbers of the forms, which therefore may be reordered in query.h. */
static const enum query_form forms[] = {QUERY_AGGREGATE, QUERY_DISTINCT, QUERY_TOP, QUERY_BOTTOM};

static_assert(sizeof(struct holding) == 48, "a holding is stored as six little-endian words");

bool holding_new(struct holding *holding)
{
    *holding = (struct holding){.hashes = {0, UINT64_MAX}, .runs = {0, UINT64_MAX}};
    return !getentropy(holding->job, sizeof holding->job) || fail_system("cannot make a job id");
}

void partial_query_encode(const struct partial_header *header, struct buffer *out)
{
    const struct query *query = &header->query;
    size_t form = 0;
    while (form + 1 < COUNT_OF(forms) && forms[form] != query->form)
        form++;
    buffer_varint(out, form);
    buffer_varint(out, (query->rollup ? FLAG_ROLLUP : 0) |
                           (query->byte_order ? FLAG_BYTE_ORDER : 0) | (query->raw ? FLAG_RAW : 0));
    buffer_varint(out, query->best_count);
    names_encode(query->groups, out);
    names_encode(query->aggregates, out);
    names_encode(query->filters, out);
    names_encode(query->parameters, out);
    names_encode_optional(query->by, out);
    names_encode_optional(query->select, out);
    names_encode_optional(query->pivot, out);
    names_encode_optional(query->zone, out);
    names_encode_optional(query->date_format, out);
    names_encode_optional(query->having, out);
    names_encode_optional(query->sort, out);
    names_encode(header->columns, out);
}

void partial_header_encode(const struct partial_header *header, struct buffer *out)
{
    partial_query_encode(header, out);
    buffer_varint(out, header->input_count);
    buffer_varint(out, header->rows_read);
    buffer_varint(out, header->rows_kept);
    buffer_varint(out, header->rows_skipped);
    buffer_sized(out, (struct span){(const char *)header->holdings,
                                    header->holding_count * sizeof *header->holdings});
    buffer_varint(out, header->key_count);
    for (size_t i = 0; i < header->key_count; i++)
        buffer_byte(out, header->key_notations[i]);
}

static void decode_query(struct query *query, struct reader *in, struct arena *arena)
{
    uint64_t form = reader_varint(in);
    uint64_t flags = reader_varint(in);
    if (form >= COUNT_OF(forms) || flags > FLAG_ALL)
        reader_damage(in);
    *query = (struct query){
        .form = forms[form % COUNT_OF(forms)],
        .rollup = flags & FLAG_ROLLUP,
        .byte_order = flags & FLAG_BYTE_ORDER,
        .raw = flags & FLAG_RAW,
        .limit = NO_LIMIT,
    };
    query->best_count = reader_varint(in);
    query->groups = names_decode(in, arena);
    query->aggregates = names_decode(in, arena);
    query->filters = names_decode(in, arena);
    query->parameters = names_decode(in, arena);
    query->by = names_decode_optional(in, arena);
    query->select = names_decode_optional(in, arena);
    query->pivot = names_decode_optional(in, arena);
    query->zone = names_decode_optional(in, arena);
    query->date_format = names_decode_optional(in, arena);
    query->having = names_decode_optional(in, arena);
    query->sort = names_decode_optional(in, arena);
}

bool partial_header_decode(struct partial_header *header, struct span bytes, struct arena *arena)
{
    struct reader in = reader_of(bytes);
    decode_query(&header->query, &in, arena);
    header->columns = names_decode(&in, arena);
    header->input_count = reader_varint(&in);
    header->rows_read = reader_varint(&in);
    header->rows_kept = reader_varint(&in);
    header->rows_skipped = reader_varint(&in);
    struct span holdings = reader_sized(&in);
    header->holding_count = holdings.size / sizeof *header->holdings;
    header->holdings = (const void *)arena_string(arena, holdings);
    struct span notations = reader_sized(&in);
    header->key_count = notations.size;
    header->key_notations = (const void *)arena_string(arena, notations);
    return header->holdings && header->key_notations && header->holding_count && !in.damaged &&
           !reader_left(&in) && header->input_count <= UINT32_MAX;
}
