#include "cli/rejects.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/key.h"
#include "formats/output/writer.h"
#include "spill/sort.h"

#define STRETCH_SIZE (64 * KIB)

static_assert(REJECTS_MEMORY >= SORT_THREAD_MEMORY, "the sort must fit");

static const char *const column_names[] = {"file", "line", "reason", "row"};
static const struct result_columns columns = {{COUNT_OF(column_names), column_names}, 0};

struct rejects {
    struct target *target;
    struct write_options writing;
    struct sort *sort; /* keys are the input and line; payloads are the cells */
    struct sink *sink;
};

struct rejects *rejects_new(const char *path, const char *temp_directory)
{
    struct rejects *rejects = memory_zeroed(1, sizeof *rejects);
    if (!rejects)
        return nullptr;
    rejects->writing = (struct write_options){
        .temp_directory = temp_directory, .threads = 1, .memory = REJECTS_MEMORY};
    struct sort_options sorting = {
        .threads = 1, .memory = REJECTS_MEMORY, .temp_directory = temp_directory};
    if (writer_choose(&rejects->writing, "csv", path, false))
        rejects->target = target_open(path);
    if (rejects->target)
        rejects->sort = sort_new(&sorting);
    if (rejects->sort)
        return rejects;
    rejects_free(rejects);
    return nullptr;
}

void rejects_free(struct rejects *rejects)
{
    if (!rejects)
        return;
    if (rejects->sink)
        rejects->sink->free(rejects->sink);
    sort_free(rejects->sort);
    target_free(rejects->target);
    memory_free(rejects);
}

bool rejects_add(struct rejects *rejects, const struct row_origin *origin, const char *reason)
{
    char key[KEY_POSITION_SIZE];
    key_store_position(key, (struct position){origin->position.input, origin->line});
    struct sorter *sorter = sort_sorter(rejects->sort, 0);
    struct buffer *entry = sorter_begin(sorter);
    if (!entry)
        return false;
    buffer_append(entry, key, sizeof key);
    sorter_end_key(sorter);
    buffer_sized(entry, span_of(origin->file));
    buffer_sized(entry, span_of(reason));
    buffer_sized(entry, origin->raw);
    return sorter_end(sorter) && !failed_before(origin->position);
}

static struct value read_text(struct reader *in)
{
    struct span text = reader_sized(in);
    return value_text(text.data, text.size);
}

static void encode_entry(struct sink *sink, struct entry entry, struct buffer *out)
{
    struct reader in = reader_of(entry.payload);
    struct value cells[COUNT_OF(column_names)];
    struct vector vectors[COUNT_OF(column_names)];
    struct value line = value_number((int64_t)key_load_position(entry.key.data).offset, 0);
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        cells[i] = i == 1 ? line : read_text(&in);
        vectors[i] = (struct vector){.cells = &cells[i], .kinds = KIND_BIT(cells[i].kind)};
    }
    sink->encode(sink, &(struct rows){1, COUNT_OF(vectors), vectors}, out);
}

/* These rows are no part of the result, so they do not go through an outlet, which counts them. */
static bool write_entries(void *context, size_t, uint64_t, struct merge *merge)
{
    struct sink *sink = context;
    struct buffer stretch = {};
    for (bool has_more = merge; has_more && !failed();) {
        struct merged merged;
        has_more = merge_next(merge, &merged);
        if (has_more)
            encode_entry(sink, merged.entry, &stretch);
        if (stretch.size < (has_more ? STRETCH_SIZE : 1) || failed())
            continue;
        sink->write(sink, buffer_span(&stretch));
        stretch.size = 0;
    }
    buffer_release(&stretch);
    return !failed();
}

bool rejects_commit(struct rejects *rejects)
{
    if (!sort_seal(rejects->sort))
        return false;
    rejects->sink = writer_open(rejects->target, &columns, &rejects->writing);
    return rejects->sink &&
           (sort_is_empty(rejects->sort) ||
            sort_drain(rejects->sort, 1, SIZE_MAX, write_entries, rejects->sink)) &&
           rejects->sink->finish(rejects->sink) && target_commit(rejects->target);
}
