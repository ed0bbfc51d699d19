#include "spill/partial/load.h"

#include "engine/base/error.h"
#include "engine/base/threads.h"
#include "spill/partial/pool.h"

struct loading {
    struct groupby *groupby;
    const struct partial_streams *streams;
    atomic_size_t next_stream;
    struct turns turns; /* at the ledger and `accepted`, in the order of the streams */
    pthread_mutex_t lock;
    struct ledger *ledger;
    struct buffer accepted; /* the last query that fitted, encoded */
    bool has_closed_first;
    bool pools;
};

struct loader {
    struct sorter *sorter;
    struct pool pool;
};

struct plan *partial_plan(const struct partial_header *header, const char *name)
{
    struct plan *plan = plan_new(&header->query, header->columns, false);
    if (plan && !plan->is_mergeable) {
        fail(STATUS_USAGE, "a fold declares no merge");
        plan_free(plan);
        plan = nullptr;
    }
    if (!plan)
        error_reword(STATUS_USAGE, STATUS_DATA, name, "its query cannot be run here");
    return plan;
}

static bool keeps_whole_rows(const struct query *query)
{
    return query->form == QUERY_DISTINCT ? !query->groups.count : query->by && !query->select;
}

static bool check_query(struct loading *self, const struct partial_header *header, const char *name)
{
    struct buffer query = {};
    partial_query_encode(header, &query);
    bool fits = query.size && span_equal(buffer_span(&query), buffer_span(&self->accepted));
    struct plan *plan = fits ? nullptr : partial_plan(header, name);
    if (plan) {
        fits = !strcmp(plan->signature, groupby_format(self->groupby)->plan->signature) ||
               fail(STATUS_DATA, "%s: made by another query than the partial results before it; %s",
                    name,
                    keeps_whole_rows(&header->query)
                        ? "whole rows also need their columns in one order, which naming them gives"
                        : "`groupx describe` shows their queries");
        plan_free(plan);
    }
    buffer_release(&self->accepted);
    self->accepted = query;
    return fits;
}

static bool add_notations(const struct plan *plan, const struct partial_header *header,
                          const char *name)
{
    if (header->key_count != plan->key_count)
        return fail(STATUS_DATA, "%s: damaged: its header does not fit its query", name);
    for (size_t i = 0; i < plan->key_count; i++)
        plan->key_notations[i] |= header->key_notations[i];
    return true;
}

static bool admit(struct loading *self, const struct partial_header *header, const char *name,
                  uint64_t *shift)
{
    pthread_mutex_lock(&self->lock);
    bool is_admitted = !failed() && check_query(self, header, name) &&
                       add_notations(groupby_format(self->groupby)->plan, header, name) &&
                       ledger_enter(self->ledger, header, name, shift);
    pthread_mutex_unlock(&self->lock);
    return is_admitted;
}

static void add_shifted(const struct group_format *format, struct block_source *blocks,
                        uint64_t shift, struct sorter *sorter)
{
    struct combiner *combiner = group_combiner_new(format);
    struct merge *merge = combiner ? merge_new(&blocks, 1, (struct key_range){}) : nullptr;
    struct merged merged;
    while (merge && merge_next(merge, &merged) &&
           group_entry_add_shifted(combiner, merged.entry, shift, sorter))
        continue;
    merge_free(merge);
    if (combiner)
        combiner->free(combiner);
}

static bool add_blocks(struct loading *self, struct loader *loader, struct gxp_reader *reader,
                       uint64_t shift)
{
    const struct group_format *format = groupby_format(self->groupby);
    struct block_source *rest = pool_skim(&loader->pool, &reader->source, shift);
    if (rest && shift && format->has_positions)
        add_shifted(format, rest, shift, loader->sorter);
    else if (rest)
        sorter_add_run(loader->sorter, rest);
    if (reader->frames > 1)
        self->ledger->has_entries = true;
    return !failed_here();
}

/* A stream's turn ends after its first header, so that streams load side by side. Where positions
 * matter it lasts to the end, because more partials may follow in the same stream. */
static bool load_stream(struct loading *self, struct loader *loader, size_t index,
                        struct gxp_reader *reader)
{
    bool keeps_turn = groupby_format(self->groupby)->has_positions;
    struct arena arena = {};
    struct partial_header header;
    bool is_begun = !index && self->streams->first;
    if (is_begun)
        header = *self->streams->first_header;
    bool going =
        (is_begun || gxp_begin(reader, &header, &arena)) && turns_wait(&self->turns, index);
    for (bool has_turn = !keeps_turn; going; has_turn = false) {
        uint64_t shift = 0;
        going = admit(self, &header, reader->source.name, &shift);
        if (going && has_turn)
            turns_pass(&self->turns);
        arena_reset(&arena);
        going =
            going && add_blocks(self, loader, reader, shift) && gxp_begin(reader, &header, &arena);
    }
    arena_release(&arena);
    if (keeps_turn && !failed())
        turns_pass(&self->turns);
    return !failed();
}

static void load_streams(void *context, size_t thread)
{
    struct loading *self = context;
    const struct partial_streams *streams = self->streams;
    struct loader loader = {
        sort_sorter(groupby_sort(self->groupby), thread),
        {.gather = self->pools ? groupby_gather(self->groupby, thread) : nullptr,
         .plan = groupby_format(self->groupby)->plan},
    };
    bool going = true;
    for (size_t index; going && (index = self->next_stream++) < streams->count;) {
        error_locate((struct position){index, 0});
        bool is_first = !index && streams->first;
        struct gxp_reader *reader =
            is_first ? streams->first : streams->open(streams->context, index);
        going = reader && load_stream(self, &loader, index, reader);
        if (reader)
            streams->close(streams->context, reader);
        if (is_first)
            self->has_closed_first = true;
        if (!going)
            turns_abandon(&self->turns, index);
    }
}

bool partials_load(struct groupby *groupby, size_t threads, const struct partial_streams *streams,
                   struct ledger *ledger)
{
    struct loading self = {
        .groupby = groupby,
        .streams = streams,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .ledger = ledger,
        .pools = pool_may_help(groupby_format(groupby), streams->count / threads),
    };
    turns_init(&self.turns);
    bool done = threads_run(size_min(threads, streams->count), load_streams, &self);
    if (streams->first && !self.has_closed_first)
        streams->close(streams->context, streams->first);
    turns_release(&self.turns);
    pthread_mutex_destroy(&self.lock);
    buffer_release(&self.accepted);
    return done;
}
