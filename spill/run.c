#include "spill/run.h"

#include "engine/base/error.h"

/* What a merge needs for a run besides its block and its key. */
#define READER_OVERHEAD (1 * KIB)

size_t run_index_footprint(const struct run *run)
{
    return run->marks.capacity + run->keys.capacity;
}

static void add_mark(struct run *run, struct mark mark, struct span key)
{
    mark.key_offset = (uint32_t)run->keys.size;
    mark.key_size = (uint32_t)key.size;
    if (!buffer_reserve(&run->keys, key.size))
        return;
    buffer_append(&run->keys, key.data, key.size);
    buffer_append(&run->marks, &mark, sizeof mark);
}

/* Which half goes is as good as random, so that like runs keep their marks at different keys. */
void run_thin(struct run *run)
{
    if (run_mark_count(run) < 2)
        return;
    struct run dense = *run;
    run->marks = run->keys = (struct buffer){};
    run->stride *= 2;
    size_t phase = run_mark_count(&dense) > 2 && (run->bytes & run->stride);
    for (size_t i = 0; i < run_mark_count(&dense); i += i ? 2 : 2 - phase)
        add_mark(run, *run_mark(&dense, i), run_mark_key(&dense, i));
    run_release(&dense);
    run_fit_index(run);
}

void run_fit_index(struct run *run)
{
    buffer_shrink(&run->marks);
    buffer_shrink(&run->keys);
}

void run_release(struct run *run)
{
    buffer_release(&run->marks);
    buffer_release(&run->keys);
}

static bool put_block(struct block_sink *sink, struct span block)
{
    struct run_writer *writer = CONTAINER_OF(sink, struct run_writer, sink);
    struct run *run = &writer->run;
    struct mark mark = {};
    if (!store_append(writer->access, block, &mark.link))
        return false;
    if (run_index_footprint(run) > writer->index_limit)
        run_thin(run);
    struct reader entries = reader_of(block);
    struct span key = block_read_entry(&entries).suffix;
    if (run->block_count++ % run->stride == 0)
        add_mark(run, mark, (struct span){key.data, size_min(key.size, MARK_KEY_SIZE)});
    run->bytes += block.size;

    /* A block is only oversized for a huge entry, whose key the merge may have to copy. */
    size_t copied = block.size > 64 * KIB ? block.size : key.size;
    size_t footprint = READER_OVERHEAD + copied + (mark.link.is_on_disk ? block.size * 9 / 8 : 0);
    run->reading_footprint = size_max(run->reading_footprint, footprint);
    return !failed_here();
}

struct run_writer run_writer(struct store_access *access, size_t index_limit)
{
    return (struct run_writer){{put_block}, access, index_limit, {.stride = 1}};
}

static bool next_block(struct block_source *source, struct span *block)
{
    struct run_reader *reader = CONTAINER_OF(source, struct run_reader, source);
    if (!reader->next.size || failed_here())
        return false;
    if (reader->consumes)
        store_discard(reader->access->store, &reader->discards, reader->next);
    return store_read(reader->access, &reader->next, &reader->room, block);
}

/* The last mark below `low`, or else the first. */
static size_t mark_before(const struct run *run, struct span low)
{
    size_t first = 0;
    for (size_t past = run_mark_count(run); past - first > 1;) {
        size_t middle = (first + past) / 2;
        if (span_compare(run_mark_key(run, middle), low) < 0)
            first = middle;
        else
            past = middle;
    }
    return first;
}

struct run_reader run_reader(struct store_access *access, const struct run *run)
{
    struct run_reader reader = {.source = {next_block, "a spilled run"}, .access = access};
    run_reader_seek(&reader, run, (struct span){});
    return reader;
}

void run_reader_seek(struct run_reader *reader, const struct run *run, struct span low)
{
    if (run_mark_count(run))
        reader->next = run_mark(run, mark_before(run, low))->link;
}

void run_discard(struct store_access *access, const struct run *run, struct span low,
                 struct span high)
{
    struct run_reader reader = run_reader(access, run);
    run_reader_seek(&reader, run, high);
    struct block_link kept = reader.next;
    run_reader_seek(&reader, run, low);
    while (reader.next.size && memcmp(&reader.next, &kept, sizeof kept) != 0) {
        store_discard(access->store, &reader.discards, reader.next);
        if (!store_skip(access->store, &reader.next))
            break;
    }
    run_reader_release(&reader);
}

void run_reader_release(struct run_reader *reader)
{
    store_discard(reader->access->store, &reader->discards, (struct block_link){.size = 0});
    buffer_release(&reader->room);
}
