#include "spill/parts.h"

#include <xxhash.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/key.h"

#define PART_SIZE sizeof(uint32_t)

struct part_writing {
    bool (*write)(void *context, struct part_entries *entries);
    void *context;
    bool *is_written;
};

void part_hash_add(struct part_hash *hash, struct value key, unsigned style)
{
    key_encode(key, style | KEY_BYTES, &hash->keys, &hash->scratch);
}

uint64_t part_hash_take(struct part_hash *hash)
{
    uint64_t result = XXH3_64bits(hash->keys.data, hash->keys.size);
    hash->keys.size = 0;
    if (hash->scratch.footprint)
        arena_reset(&hash->scratch);
    return result;
}

void part_hash_release(struct part_hash *hash)
{
    buffer_release(&hash->keys);
    arena_release(&hash->scratch);
}

static size_t part_size(const void *, struct span key)
{
    return size_min(key.size, PART_SIZE);
}

struct sort *parts_sort_new(const struct spill_options *options, size_t memory)
{
    return sort_new(&(struct sort_options){
        .threads = options->threads,
        .memory = memory,
        .temp_directory = options->temp_directory,
        .group_size = part_size,
    });
}

struct buffer *parts_begin(struct sorter *sorter, size_t part)
{
    struct buffer *out = sorter_begin(sorter);
    uint32_t number = __builtin_bswap32((uint32_t)part);
    if (out)
        buffer_append(out, &number, PART_SIZE);
    return out;
}

bool parts_add(struct sorter *sorter, size_t part, struct entry entry)
{
    return parts_begin(sorter, part) && sorter_end_with(sorter, entry);
}

static size_t part_of_entry(struct entry entry)
{
    return __builtin_bswap32(load32(entry.key.data));
}

bool part_entries_next(struct part_entries *entries, struct entry *entry)
{
    if (!entries->has_next && entries->merge)
        entries->has_next = merge_next(entries->merge, &entries->next);
    if (!entries->has_next || part_of_entry(entries->next.entry) != entries->part)
        return false;
    entries->has_next = false;
    *entry = entries->next.entry;
    entry->key = (struct span){entry->key.data + PART_SIZE, entry->key.size - PART_SIZE};
    return true;
}

static bool write_range(void *context, size_t, uint64_t, struct merge *merge)
{
    struct part_writing *writing = context;
    struct part_entries entries = {.merge = merge};
    entries.has_next = merge && merge_next(merge, &entries.next);
    while (entries.has_next) {
        entries.part = part_of_entry(entries.next.entry);
        writing->is_written[entries.part] = true;
        if (!writing->write(writing->context, &entries))
            return false;
    }
    return !failed();
}

bool parts_write(struct sort *sort, size_t threads, size_t parts,
                 bool (*write)(void *context, struct part_entries *entries), void *context)
{
    struct part_writing writing = {write, context, memory_zeroed(parts, sizeof(bool))};
    bool done = writing.is_written && sort_seal(sort) &&
                sort_drain(sort, threads, SIZE_MAX, write_range, &writing);
    for (size_t part = 0; done && part < parts; part++)
        done = writing.is_written[part] || write(context, &(struct part_entries){.part = part});
    memory_free(writing.is_written);
    return done;
}
