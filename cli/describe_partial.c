#include "cli/describe_partial.h"

#include <inttypes.h>

#include "engine/base/error.h"
#include "spill/group_entry.h"
#include "spill/partial/container.h"
#include "spill/partial/load.h"

struct stream_reader {
    struct gxp_reader reader;
    struct stream *stream;
};

static long read_stream(struct gxp_reader *reader, char *to, size_t size)
{
    struct chunk chunk;
    enum claim claim =
        stream_claim(CONTAINER_OF(reader, struct stream_reader, reader)->stream, to, size, &chunk);
    if (claim == CLAIM_FAILED)
        return -1;
    return claim == CLAIM_END ? 0 : (long)chunk.size;
}

static void add_fact(const char *name, const char *text, struct buffer *out)
{
    if (!text)
        return;
    buffer_printf(out, "%s: ", name);
    buffer_append_safely(out, text);
    buffer_byte(out, '\n');
}

static void add_facts(const char *name, struct names texts, struct buffer *out)
{
    for (size_t i = 0; i < texts.count; i++)
        add_fact(name, texts.items[i], out);
}

static void describe_query(const struct query *query, struct buffer *out)
{
    add_facts("group", query->groups, out);
    add_facts("agg", query->aggregates, out);
    add_fact("agg",
             query->form == QUERY_AGGREGATE && !query->aggregates.count ? "count()" : nullptr, out);
    add_facts("where", query->filters, out);
    if (query->form == QUERY_TOP || query->form == QUERY_BOTTOM)
        buffer_printf(out, "%s: %" PRIu64 "\n", query->form == QUERY_TOP ? "top" : "bottom",
                      query->best_count);
    add_fact("by", query->by, out);
    add_fact("select", query->select, out);
    add_fact("distinct", query->form == QUERY_DISTINCT ? "yes" : nullptr, out);
    add_fact("rollup", query->rollup ? "yes" : nullptr, out);
    add_fact("pivot", query->pivot, out);
    add_fact("having", query->having, out);
    add_fact("sort", query->sort, out);
    add_facts("param", query->parameters, out);
    add_fact("order", query->byte_order ? "bytes" : nullptr, out);
    add_fact("tz", query->zone, out);
    add_fact("date-format", query->date_format, out);
    add_fact("raw", query->raw ? "yes" : nullptr, out);
}

static void describe_holding(const struct holding *holding, struct buffer *out)
{
    buffer_printf(out, "job: %016" PRIx64 "%016" PRIx64, holding->job[0], holding->job[1]);
    if (holding->hashes.low || holding->hashes.high != UINT64_MAX)
        buffer_printf(out, ", hashes %016" PRIx64 " to %016" PRIx64, holding->hashes.low,
                      holding->hashes.high);
    if (holding->runs.low || holding->runs.high != UINT64_MAX)
        buffer_printf(out, ", runs %" PRIu64 " to %" PRIu64, holding->runs.low, holding->runs.high);
    buffer_byte(out, '\n');
}

static uint64_t count_groups(const struct plan *plan, struct block_source *blocks)
{
    struct group_format format = group_format(plan);
    struct merge *merge = merge_new(&blocks, 1, (struct key_range){});
    uint64_t count = 0;
    for (struct merged merged; merge && merge_next(merge, &merged);)
        count += !merged.repeats_key && !group_entry_is_item(&format, merged.entry);
    merge_free(merge);
    return count;
}

static bool describe_one(struct gxp_reader *reader, const struct partial_header *header,
                         struct buffer *out)
{
    struct plan *plan = partial_plan(header, reader->source.name);
    if (!plan)
        return false;
    buffer_printf(out, "format: partial result, version %" PRIu32 "\n", reader->version);
    describe_query(&header->query, out);
    buffer_printf(out,
                  "inputs: %" PRIu64 "\nrows: %" PRIu64 "\nrows kept: %" PRIu64
                  "\nrows skipped: %" PRIu64 "\ngroups: %" PRIu64 "\n",
                  header->input_count, header->rows_read, header->rows_kept, header->rows_skipped,
                  count_groups(plan, &reader->source));
    for (size_t i = 0; i < header->holding_count; i++)
        describe_holding(&header->holdings[i], out);
    plan_free(plan);
    return !failed();
}

bool describe_partials(struct stream *stream, struct buffer *out)
{
    struct stream_reader self = {{.source.name = stream_name(stream), .read = read_stream}, stream};
    struct arena arena = {};
    struct partial_header header;
    while (gxp_begin(&self.reader, &header, &arena) && describe_one(&self.reader, &header, out))
        arena_reset(&arena);
    arena_release(&arena);
    gxp_reader_release(&self.reader);
    return !failed();
}
