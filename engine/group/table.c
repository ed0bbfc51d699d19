/* Records stand one after another in the order they were made. An index of 32-bit slots, probed
 * linearly, finds them: the low bits of a slot number a record, and the rest repeat bits of its
 * hash. Record zero matches no key, so an empty slot needs no branch of its own.
 *
 * A batch passes through short loops that pack the keys, hash them, and guess a record
 * and compare. Only new groups, long keys and collisions go on to the general probe. */
#include "engine/group/table.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/group/guess.h"

/* While the index is this small it stays in cache however sparse, and sparse means few collisions.
 * Beyond, it is kept up to half full. */
#define SPARSE_SLOTS (64 * KIB)
#define SPARSE_FACTOR 16
#define FEWEST_SLOTS 4096

/* Prefetching only costs time while this many groups fit in the nearest caches. */
#define CACHED_GROUPS 2048

#define PREFETCH_LEAD 32
#define PREFETCHED_TEXT 256

/* Keys from dictionaries get a map from their codes to the record, if these have at most this many
 * combinations. */
#define MAPPED_CODES (16 * KIB)
#define MOST_CODED_KEYS 4

struct table {
    const struct plan *plan;
    struct hash_seed seed;
    size_t state_size; /* the plan's */
    size_t stride;
    char *records;
    size_t count; /* with record zero */
    size_t capacity;
    uint32_t *slots; /* and GUESSED_SLOTS more, which stay empty */
    size_t slot_count;
    uint64_t generation;
    struct arena arena;

    uint64_t dictionary_ids[MOST_CODED_KEYS];
    uint32_t *record_of_code;

    /* For one batch. */
    struct arena scratch;
    struct packed_rows keys;
    uint64_t hashes[BATCH_ROWS + PREFETCH_LEAD]; /* with room to look ahead */
    uint16_t pending[BATCH_ROWS];
};

/* Where a hash starts in the index, and what its slot holds beside the record's number. */
struct slot_hint {
    uint32_t home;
    uint32_t tag;
};

static inline struct slot_hint hint_of(uint64_t hash, uint32_t mask)
{
    return (struct slot_hint){(uint32_t)hash & mask, (uint32_t)hash & ~mask};
}

static inline struct packed_key *keys_of(const struct table *table, char *record)
{
    return (struct packed_key *)(void *)(record + table->state_size);
}

struct table *table_new(const struct plan *plan)
{
    struct table *table = memory_zeroed(1, sizeof *table);
    if (!table)
        return nullptr;
    table->plan = plan;
    table->seed = hash_seed();
    table->stride = size_max(plan->state_size + plan->key_count * sizeof(struct packed_key), 8);
    table->state_size = plan->state_size;
    table->count = 1;
    size_t pitch = size_round_up(plan->batch_rows, MOST_LANES);
    table->keys = (struct packed_rows){
        memory_zeroed(pitch * plan->key_count, sizeof(struct packed_key)), pitch, plan->key_count};
    if (table->keys.keys)
        return table;
    table_free(table);
    return nullptr;
}

void table_clear(struct table *table)
{
    memory_free(table->records);
    memory_free(table->slots);
    arena_release(&table->arena);
    table->records = nullptr;
    table->slots = nullptr;
    table->count = 1;
    table->capacity = 0;
    table->slot_count = 0;
    table->dictionary_ids[0] = 0;
    table->generation++;
}

void table_discard(struct table *table, size_t first, size_t past)
{
    memory_free(table->slots);
    table->slots = nullptr;
    memory_discard(table->records, (first + 1) * table->stride, (past + 1) * table->stride);
}

void table_free(struct table *table)
{
    if (!table)
        return;
    table_clear(table);
    arena_release(&table->scratch);
    memory_free(table->record_of_code);
    memory_free(table->keys.keys);
    memory_free(table);
}

size_t table_count(const struct table *table)
{
    return table->count - 1;
}

char *table_record(const struct table *table, size_t group)
{
    return table->records + (group + 1) * table->stride;
}

struct arena *table_arena(struct table *table)
{
    return &table->arena;
}

uint64_t table_generation(const struct table *table)
{
    return table->generation;
}

static size_t capacity_for(const struct table *table, size_t count)
{
    return count <= table->capacity ? table->capacity : size_max(count, table->capacity * 3 / 2);
}

static size_t slots_for(const struct table *table, size_t count)
{
    size_t slots = size_max(table->slot_count, FEWEST_SLOTS);
    while (slots < 2 * count || (slots < SPARSE_SLOTS && slots < SPARSE_FACTOR * table->count))
        slots *= 2;
    return slots;
}

size_t table_footprint(const struct table *table)
{
    size_t count = table->count + table->plan->batch_rows;
    if (count > UINT32_MAX / 4)
        return SIZE_MAX;
    return capacity_for(table, count) * table->stride +
           slots_for(table, count) * sizeof *table->slots + table->arena.footprint * 5 / 4;
}

static void index_records(struct table *table, size_t first, size_t count)
{
    for (size_t key = 0; key < table->keys.width; key++) {
        struct packed_key *column = packed_column(table->keys, key);
        for (size_t i = 0; i < count; i++)
            column[i] = keys_of(table, table_record(table, first + i))[key];
    }
    KERNEL_PICK(packed_rows_hash)(table->keys, count, table->seed, table->hashes);
    uint32_t mask = (uint32_t)table->slot_count - 1;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&table->slots[table->hashes[i + PREFETCH_LEAD] & mask]);
        struct slot_hint hint = hint_of(table->hashes[i], mask);
        uint32_t at = hint.home;
        while (table->slots[at])
            at = (at + 1) & mask;
        table->slots[at] = hint.tag | (uint32_t)(first + i + 1);
    }
}

/* The records alone say what the index holds, so the old one goes before the new one comes. */
static bool rebuild_index(struct table *table, size_t slot_count)
{
    memory_free(table->slots);
    table->slots = memory_zeroed(slot_count + GUESSED_SLOTS, sizeof *table->slots);
    table->slot_count = table->slots ? slot_count : 0;
    size_t step = table->plan->batch_rows;
    for (size_t first = 0; table->slots && first < table_count(table); first += step)
        index_records(table, first, size_min(table_count(table) - first, step));
    return table->slots != nullptr;
}

static bool make_room(struct table *table, size_t more)
{
    size_t capacity = capacity_for(table, table->count + more);
    if (capacity > table->capacity) {
        char *records = memory_resize(table->records, capacity * table->stride);
        if (!records)
            return false;
        if (!table->records)
            memset(records, 0x7f, table->stride);
        table->generation += records != table->records;
        table->records = records;
        table->capacity = capacity;
    }
    size_t slot_count = slots_for(table, table->count + more);
    return slot_count == table->slot_count || rebuild_index(table, slot_count);
}

ALWAYS_INLINE char *add_record(struct table *table, size_t row, size_t key_count)
{
    char *record = table->records + table->count * table->stride;
    clear_loosely(record, table->state_size);
    struct packed_key *kept = keys_of(table, record);
    for (size_t key = 0; key < key_count; key++) {
        kept[key] = packed_column(table->keys, key)[row];
        if ((kept[key].high & PACKED_LONG) && !packed_key_keep(&kept[key], &table->arena))
            return nullptr;
    }
    table->count++;
    return record;
}

ALWAYS_INLINE bool holds(const struct table *table, char *record, size_t row, size_t key_count)
{
    for (size_t key = 0; key < key_count; key++) {
        if (!packed_key_equal(keys_of(table, record)[key], packed_column(table->keys, key)[row]))
            return false;
    }
    return true;
}

ALWAYS_INLINE char *probe(struct table *table, size_t row, size_t key_count)
{
    uint32_t mask = (uint32_t)table->slot_count - 1;
    struct slot_hint hint = hint_of(table->hashes[row], mask);
    for (uint32_t at = hint.home;; at = (at + 1) & mask) {
        uint32_t slot = table->slots[at];
        if (!slot) {
            char *record = add_record(table, row, key_count);
            table->slots[at] = record ? hint.tag | (uint32_t)(table->count - 1) : 0;
            return record;
        }
        char *record = table->records + (slot & mask) * table->stride;
        if ((slot & ~mask) == hint.tag && holds(table, record, row, key_count))
            return record;
    }
}

/* Fetches the text that a row's long keys will be compared with, if the guess was right. */
ALWAYS_INLINE void prefetch_long_keys(const struct table *table, size_t row, char *record,
                                      size_t key_count)
{
    const struct packed_key *stored = keys_of(table, record);
    for (size_t key = 0; key < key_count; key++) {
        struct packed_key wanted = packed_column(table->keys, key)[row];
        if (!(wanted.high & PACKED_LONG))
            continue;
        const char *text = stored[key].high == wanted.high ? stored[key].long_text : record;
        size_t size = size_min(packed_long_size(wanted), PREFETCHED_TEXT);
        for (size_t at = 0; at < size; at += CACHE_LINE)
            __builtin_prefetch(text + at);
        __builtin_prefetch(text + size - 1);
    }
}

ALWAYS_INLINE bool find_packed(struct table *table, size_t count, char **records, size_t key_count)
{
    struct lookup lookup = {table->slots,      (uint32_t)table->slot_count - 1,
                            table->records,    table->stride,
                            table->state_size, table->count <= CACHED_GROUPS};
    size_t pending = KERNEL_PICK(guess_records)(lookup, table->keys, table->hashes, count, records,
                                                table->pending);
    for (size_t i = 0; i < pending; i++) {
        size_t ahead = table->pending[size_min(i + PREFETCH_LEAD / 2, pending - 1)];
        if (!lookup.is_cached)
            prefetch_long_keys(table, ahead, records[ahead], key_count);
        size_t row = table->pending[i];
        /* In sorted input, a new key mostly repeats the row before, which has its record by now. */
        if (row && table->hashes[row] == table->hashes[row - 1])
            records[row] = records[row - 1];
        if (holds(table, records[row], row, key_count))
            continue;
        records[row] = probe(table, row, key_count);
        if (UNLIKELY(!records[row]))
            return false;
    }
    return true;
}

static bool find_flat(struct table *table, struct vector *keys, size_t count, char **records,
                      size_t key_count)
{
    arena_reset(&table->scratch);
    for (size_t key = 0; key < key_count; key++) {
        vector_flatten(&keys[key], count);
        if (!packed_keys_fill(packed_column(table->keys, key), keys[key], count,
                              table->plan->keys[key].style, table->seed, &table->scratch))
            return false;
    }
    KERNEL_PICK(packed_rows_hash)(table->keys, count, table->seed, table->hashes);
    if (key_count == 1)
        return find_packed(table, count, records, 1);
    if (key_count == 2)
        return find_packed(table, count, records, 2);
    return find_packed(table, count, records, key_count);
}

/* Zero unless they can be mapped. */
static size_t code_combinations(const struct vector *keys, size_t key_count)
{
    size_t combinations = key_count <= MOST_CODED_KEYS;
    for (size_t key = 0; key < key_count && combinations; key++) {
        combinations *= keys[key].dictionary ? keys[key].dictionary->count : 0;
        combinations = combinations <= MAPPED_CODES ? combinations : 0;
    }
    return combinations;
}

/* Empties the map if any dictionary is new. */
static bool prepare_map(struct table *table, const struct vector *keys, size_t combinations)
{
    if (!table->record_of_code)
        table->record_of_code = memory_alloc(MAPPED_CODES * sizeof *table->record_of_code);
    if (!table->record_of_code)
        return false;
    bool is_stale = false;
    for (size_t key = 0; key < table->plan->key_count; key++) {
        is_stale |= table->dictionary_ids[key] != keys[key].dictionary->id;
        table->dictionary_ids[key] = keys[key].dictionary->id;
    }
    if (is_stale)
        memset(table->record_of_code, 0, combinations * sizeof *table->record_of_code);
    return true;
}

/* Looks up the cells of the codes that have no record yet, and completes `records`. */
static bool map_new_codes(struct table *table, const struct vector *keys, const uint32_t *codes,
                          size_t count, char **records)
{
    uint16_t rows[BATCH_ROWS] = {};
    size_t unmapped = 0;
    for (size_t row = 0; row < count; row++) {
        rows[unmapped] = (uint16_t)row;
        unmapped += records[row] == table->records;
    }
    struct vector cells[MOST_CODED_KEYS];
    for (size_t key = 0; key < table->plan->key_count; key++) {
        cells[key] = (struct vector){.cells = keys[key].cells, .kinds = keys[key].kinds};
        for (size_t i = 0; i < unmapped; i++)
            cells[key].cells[i] = keys[key].dictionary->cells[keys[key].codes[rows[i]]];
    }
    char *found[BATCH_ROWS];
    if (!find_flat(table, cells, unmapped, found, table->plan->key_count))
        return false;
    for (size_t i = 0; i < unmapped; i++) {
        records[rows[i]] = found[i];
        table->record_of_code[codes[rows[i]]] =
            (uint32_t)((size_t)(found[i] - table->records) / table->stride);
    }
    return true;
}

/* False if some code has no record yet; its rows get record zero. */
static bool follow_codes(const struct table *table, const uint32_t *codes, size_t count,
                         char **records)
{
    const uint32_t *record_of_code = table->record_of_code;
    char *base = table->records;
    size_t stride = table->stride;
    uint32_t unmapped = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        uint32_t record = record_of_code[codes[row]];
        unmapped |= record - 1;
        records[row] = base + record * stride;
    }
    return !(unmapped >> 31);
}

static bool find_coded(struct table *table, const struct vector *keys, size_t count, char **records)
{
    uint32_t combined[BATCH_ROWS];
    const uint32_t *codes = keys->codes;
    for (size_t key = 1; key < table->plan->key_count; key++, codes = combined) {
        uint32_t radix = (uint32_t)keys[key].dictionary->count;
        const uint32_t *digits = keys[key].codes;
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++)
            combined[row] = codes[row] * radix + digits[row];
    }
    return follow_codes(table, codes, count, records) ||
           map_new_codes(table, keys, codes, count, records);
}

static bool find_only_group(struct table *table, size_t count, char **records)
{
    if (!table_count(table))
        add_record(table, 0, 0);
    char *record = table_record(table, 0);
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++)
        records[row] = record;
    return true;
}

bool table_find(struct table *table, struct vector *keys, size_t count, char **records)
{
    size_t key_count = table->plan->key_count;
    if (!make_room(table, key_count ? count : 1))
        return false;
    if (!key_count)
        return find_only_group(table, count, records);
    size_t combinations = code_combinations(keys, key_count);
    if (combinations)
        return prepare_map(table, keys, combinations) && find_coded(table, keys, count, records);
    return find_flat(table, keys, count, records, key_count);
}
