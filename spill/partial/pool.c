#include "spill/partial/pool.h"

#include "engine/base/byte_test.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/row_batch.h"

/* Fewer do not repay filling the table and emptying it. */
#define FEWEST_PARTIALS 12

/* A larger table misses the cache so often that merging is as quick. */
#define LARGEST_TABLE (256 * MIB)

/* So does one of sketches, which take far more room in a table than in a run. */
#define LARGEST_GROUP 256
#define CACHED_TABLE (8 * MIB)

/* From the second partial on, one entry in this many must have found its group. */
#define ENTRIES_PER_HIT 16

/* A larger block holds a huge entry, which is better not copied. */
#define LARGEST_BLOCK (2 * BLOCK_SIZE)

struct unpacking {
    struct row_batch keys;
    struct reader key_readers[BATCH_ROWS];
    struct reader payloads[BATCH_ROWS];

    /* The keys end once they pass LARGEST_BLOCK, and the last is no longer than its block. */
    char text[2 * LARGEST_BLOCK + sizeof(sixteen_bytes)];
};

bool pool_may_help(const struct group_format *format, size_t partials)
{
    return partials >= FEWEST_PARTIALS && !format->has_bags && format->plan->key_count;
}

/* In whole vectors, so that the next key's loads match these stores and need not wait for them. The
 * block holds at least the shared bytes before the suffix. */
static inline void spell_key(char *to, const char *last, struct coded_entry entry)
{
    for (size_t at = 0; at < entry.shared + entry.suffix.size; at += sizeof(sixteen_bytes)) {
        sixteen_bytes old;
        sixteen_bytes new;
        sixteen_bytes is_old;
        size_t from_last = size_min(at, entry.shared);
        memcpy(&old, last + from_last, sizeof old);
        memcpy(&new, entry.suffix.data - entry.shared + at, sizeof new);
        memcpy(&is_old, first_bytes_mask(size_min(entry.shared - from_last, sizeof old)),
               sizeof old);
        new ^= (new ^ old) & is_old;
        memcpy(to + at, &new, sizeof new);
    }
}

/* Reads a batch of entries, and returns the last one's key. */
static struct span unpack(struct unpacking *batch, struct reader *block, struct span key)
{
    struct reader in = *block;
    key.data = memmove(batch->text, key.data, key.size);
    char *to = batch->text + key.size;
    size_t count = 0;
    for (size_t most = batch->keys.capacity; count < most && reader_left(&in); count++) {
        struct coded_entry entry = block_read_entry(&in);
        if (UNLIKELY(entry.shared > key.size || in.damaged)) {
            reader_damage(&in);
            break;
        }
        spell_key(to, key.data, entry);
        key = (struct span){to, entry.shared + entry.suffix.size};
        to += key.size;
        batch->key_readers[count] = (struct reader){key.data, to, false};
        batch->payloads[count] = (struct reader){entry.payload.data, in.at, false};
        most = to - batch->text > (ptrdiff_t)LARGEST_BLOCK ? 0 : most;
    }
    batch->keys.count = count;
    *block = in;
    return key;
}

static bool absorb_block(struct pool *pool, struct unpacking *batch, struct span block,
                         uint64_t shift)
{
    struct span key = {block.data, 0};
    bool going = true;
    for (struct reader in = reader_of(block); going && reader_left(&in);) {
        row_batch_clear(&batch->keys);
        key = unpack(batch, &in, key);
        going = (!in.damaged || group_entry_damaged()) &&
                group_keys_decode(pool->plan, batch->key_readers, &batch->keys) &&
                gather_absorb(pool->gather, &batch->keys, batch->payloads, shift);
        pool->entries += batch->keys.count;
    }
    return going;
}

static bool next_of_rest(struct block_source *source, struct span *block)
{
    struct pool *pool = CONTAINER_OF(source, struct pool, rest);
    *block = pool->first_block;
    pool->first_block.size = 0;
    return block->size || pool->blocks->next(pool->blocks, block);
}

static bool has_few_hits(const struct pool *pool)
{
    uint64_t hits = pool->entries - gather_holdings(pool->gather).groups;
    return pool->partials >= 2 && hits < pool->entries / ENTRIES_PER_HIT;
}

static bool is_outgrown(const struct pool *pool)
{
    struct gather_holdings held = gather_holdings(pool->gather);
    size_t most = size_min(CACHED_TABLE + held.groups * LARGEST_GROUP, LARGEST_TABLE);
    return held.has_unloaded || held.footprint > most;
}

struct block_source *pool_skim(struct pool *pool, struct block_source *blocks, uint64_t shift)
{
    if (!pool->gather || is_outgrown(pool) || has_few_hits(pool))
        return blocks;
    pool->partials++;
    pool->rest = (struct block_source){next_of_rest, blocks->name};
    pool->blocks = blocks;
    struct unpacking *batch = memory_alloc(sizeof *batch);
    if (!batch)
        return nullptr;
    bool going = row_batch_init(&batch->keys, pool->plan->key_count, pool->plan->batch_rows);
    while ((going = going && blocks->next(blocks, &pool->first_block)) &&
           pool->first_block.size <= LARGEST_BLOCK && !is_outgrown(pool))
        going = absorb_block(pool, batch, pool->first_block, shift);
    row_batch_release(&batch->keys);
    memory_free(batch);
    return going ? &pool->rest : nullptr;
}
