#include "spill/partial/save.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/outlet.h"
#include "engine/value/key.h"
#include "spill/partial/container.h"
#include "spill/parts.h"

/* Frames are smaller than their blocks, so a range of this size can wait for its turn whole. */
#define LARGEST_RANGE (4 * MIB)

/* A block_sink that frames blocks and sends them to one piece of a .gxp sink. */
struct framer {
    struct block_sink blocks;
    struct block_codec codec;
    struct outlet outlet;
    uint64_t piece;
};

struct saving {
    const struct group_format *format;
    const struct partial_header *header;
    struct sink *sink;
    struct turns turns;
    size_t capacity;

    size_t parts;
    struct sort *by_part;
    struct part_opener *files;
};

static bool frame_block(struct block_sink *blocks, struct span block)
{
    struct framer *framer = CONTAINER_OF(blocks, struct framer, blocks);
    return gxp_frame(&framer->codec, block, &framer->outlet.pending) &&
           outlet_appended(&framer->outlet, framer->piece);
}

static struct framer framer_of(struct sink *sink, struct turns *turns, size_t capacity,
                               uint64_t piece)
{
    return (struct framer){{frame_block}, {}, {sink, turns, capacity, {}}, piece};
}

/* Ends or abandons the piece, and releases the framer. */
static bool framer_end(struct framer *framer, bool is_whole)
{
    is_whole = is_whole && outlet_end_piece(&framer->outlet, framer->piece);
    if (!is_whole)
        turns_abandon(framer->outlet.turns, framer->piece);
    outlet_release(&framer->outlet);
    block_codec_release(&framer->codec);
    return is_whole;
}

/* Where a partial's entries come from: one of the two. */
struct filling {
    const struct group_format *format;
    struct merge *range;
    struct part_entries *part;
};

static bool next_entry(struct filling *filling, struct merged *merged)
{
    return filling->part ? part_entries_next(filling->part, &merged->entry)
                         : merge_next(filling->range, merged);
}

static bool write_entries(void *context, struct block_sink *blocks)
{
    struct filling *filling = context;
    struct combiner *combiner = group_combiner_new(filling->format);
    if (!combiner)
        return false;
    struct block_writer writer = {.sink = blocks, .combiner = combiner, .block_size = BLOCK_SIZE};
    struct merged merged;
    while (next_entry(filling, &merged) &&
           block_writer_add(&writer, merged.entry.key, merged.entry.payload))
        continue;
    bool is_whole = block_writer_flush(&writer);
    block_writer_release(&writer);
    combiner->free(combiner);
    return is_whole;
}

static bool save_range(void *context, size_t, uint64_t range, struct merge *merge)
{
    struct saving *self = context;
    struct framer framer = framer_of(self->sink, &self->turns, self->capacity, range);
    struct filling filling = {.format = self->format, .range = merge};
    return framer_end(&framer, merge && write_entries(&filling, &framer.blocks));
}

bool partial_save(struct groupby *groupby, const struct spill_options *options,
                  const struct partial_header *header, struct part_opener *files)
{
    struct saving self = {
        .format = groupby_format(groupby),
        .sink = groupby_seal(groupby) ? gxp_sink_new(files->open(files, 0), header) : nullptr,
        .capacity = options->memory / 4 / options->threads,
    };
    if (!self.sink)
        return false;
    turns_init(&self.turns);
    size_t range_bytes = size_min(self.capacity, LARGEST_RANGE);
    bool done =
        sort_drain(groupby_sort(groupby), options->threads, range_bytes, save_range, &self) &&
        self.sink->finish(self.sink);
    turns_release(&self.turns);
    self.sink->free(self.sink);
    return done;
}

/* Writes one whole file on this thread; `fill` gives it its blocks. */
static bool save_file(struct part_opener *files, size_t number, const struct partial_header *header,
                      bool (*fill)(void *context, struct block_sink *blocks), void *context)
{
    struct sink *sink = gxp_sink_new(files->open(files, number), header);
    if (!sink)
        return false;
    struct turns turns;
    turns_init(&turns);
    struct framer framer = framer_of(sink, &turns, BLOCK_SIZE, 0);
    bool done = framer_end(&framer, fill(context, &framer.blocks)) && sink->finish(sink);
    turns_release(&turns);
    sink->free(sink);
    return done;
}

static size_t part_of_group(const struct saving *self, struct span key, struct part_hash *hash)
{
    const struct plan *plan = self->format->plan;
    struct reader in = reader_of(key);
    for (size_t i = 0; i < plan->key_count; i++)
        part_hash_add(hash, key_decode(&in, plan->keys[i].style, &hash->scratch), 0);
    return part_of_hash(part_hash_take(hash), self->parts);
}

static bool deal_range(void *context, size_t thread, uint64_t, struct merge *merge)
{
    struct saving *self = context;
    struct sorter *sorter = sort_sorter(self->by_part, thread);
    struct part_hash hash = {};
    size_t part = 0;
    bool going = merge != nullptr;
    for (struct merged merged; going && merge_next(merge, &merged);) {
        if (!merged.repeats_key && !group_entry_is_item(self->format, merged.entry))
            part = part_of_group(self, merged.entry.key, &hash);
        going = parts_add(sorter, part, merged.entry);
    }
    part_hash_release(&hash);
    return going;
}

/* The least hash that falls in `part`; it wraps to zero for the part after the last. */
static uint64_t first_hash(size_t part, size_t parts)
{
    return (uint64_t)((((uint128)part << 64) + parts - 1) / parts);
}

/* A holding that has none of the part's hashes is left as an empty interval. The job's row counts
 * go to the first part only, so that they add up again. */
static bool save_part(void *context, struct part_entries *entries)
{
    struct saving *self = context;
    struct partial_header header = *self->header;
    struct holding *holdings = memory_alloc(header.holding_count * sizeof *holdings);
    if (!holdings)
        return false;
    for (size_t i = 0; i < header.holding_count; i++) {
        holdings[i] = header.holdings[i];
        struct interval *hashes = &holdings[i].hashes;
        hashes->low = size_max(hashes->low, first_hash(entries->part, self->parts));
        hashes->high = size_min(hashes->high, first_hash(entries->part + 1, self->parts) - 1);
    }
    header.holdings = holdings;
    if (entries->part)
        header.rows_read = header.rows_kept = header.rows_skipped = 0;
    struct filling filling = {.format = self->format, .part = entries};
    bool done = save_file(self->files, entries->part, &header, write_entries, &filling);
    memory_free(holdings);
    return done;
}

bool partial_save_parts(struct groupby *groupby, const struct spill_options *options,
                        const struct partial_header *header, size_t parts,
                        struct part_opener *files)
{
    struct saving self = {
        .format = groupby_format(groupby),
        .header = header,
        .parts = parts,
        .by_part =
            groupby_seal(groupby) ? parts_sort_new(options, options->memory / 8 * 3) : nullptr,
        .files = files,
    };
    bool done = self.by_part &&
                sort_drain(groupby_sort(groupby), options->threads, SIZE_MAX, deal_range, &self) &&
                parts_write(self.by_part, options->threads, parts, save_part, &self);
    sort_free(self.by_part);
    return done;
}

static bool copy_blocks(void *context, struct block_sink *blocks)
{
    struct block_source *run = context;
    struct span block;
    while (run && run->next(run, &block) && blocks->put(blocks, block))
        continue;
    return !failed_here();
}

static bool keep_run(struct run_witness *witness, struct block_source *run)
{
    struct run_keeper *keeper = CONTAINER_OF(witness, struct run_keeper, witness);
    size_t number = keeper->count++;
    struct holding holding = *keeper->header.holdings;
    struct partial_header header = keeper->header;
    holding.runs = (struct interval){number, number};
    header.holdings = &holding;
    return save_file(keeper->files, number, &header, copy_blocks, run);
}

void run_keeper_init(struct run_keeper *keeper, const struct partial_header *header,
                     struct part_opener *files)
{
    *keeper = (struct run_keeper){{keep_run}, *header, files, 0};
}

bool run_keeper_finish(struct run_keeper *keeper)
{
    return keeper->count || keep_run(&keeper->witness, nullptr);
}
