#include "formats/parquet/coder.h"

#include <xxhash.h>

#include "engine/base/memory.h"

enum {
    MOST_ENTRIES = 32768,

    /* So many entries from so few values mean that there will be too many; giving up then saves
     * most of the work. */
    TRIAL_ENTRIES = 4096,
    TRIAL_VALUES = 4350,
};

#define MOST_BYTES (512 * KIB)
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

struct coder_entry {
    uint64_t key;    /* a word, a text of up to 8 bytes, or the hash of a longer one */
    uint32_t length; /* zero for a word */
    uint32_t offset; /* in `plain` */
};

bool parquet_coder_init(struct parquet_coder *coder, size_t rows)
{
    size_t entries = size_min(rows, MOST_ENTRIES);
    *coder = (struct parquet_coder){.slot_bits = 1};
    while ((size_t)1 << coder->slot_bits < 2 * entries)
        coder->slot_bits++;
    coder->slots = memory_alloc(sizeof *coder->slots << coder->slot_bits);
    coder->entries = memory_alloc(entries * sizeof *coder->entries);
    return coder->slots && coder->entries;
}

void parquet_coder_release(struct parquet_coder *coder)
{
    memory_free(coder->slots);
    memory_free(coder->entries);
    buffer_release(&coder->plain);
}

void parquet_coder_start(struct parquet_coder *coder, const struct parquet_field *field)
{
    memset(coder->slots, 0, sizeof *coder->slots << coder->slot_bits);
    coder->field = field;
    coder->count = 0;
    coder->coded = 0;
    coder->plain.size = 0;
}

NEVER_INLINE static bool insert(struct parquet_coder *coder, struct coder_entry entry,
                                const struct value *cell, size_t coded)
{
    struct buffer *plain = &coder->plain;
    if (coder->count == MOST_ENTRIES || plain->size + entry.length > MOST_BYTES ||
        (coder->count == TRIAL_ENTRIES && coded < TRIAL_VALUES) ||
        !buffer_reserve(plain, entry.length + sizeof entry.key))
        return false;
    if (coder->field->physical == PHYSICAL_BYTES)
        buffer_append(plain, &entry.length, PARQUET_LENGTH_SIZE);
    entry.offset = (uint32_t)plain->size;
    if (entry.length)
        buffer_append(plain, cell->text, entry.length);
    else
        buffer_append(plain, &entry.key, coder->field->width);
    coder->entries[coder->count++] = entry;
    return true;
}

ALWAYS_INLINE struct coder_entry entry_for(struct value cell, bool has_spans)
{
    if (!has_spans)
        return (struct coder_entry){.key = (uint64_t)cell.units};
    if (cell.length > sizeof(uint64_t))
        return (struct coder_entry){XXH3_64bits(cell.text, cell.length), cell.length, 0};
    return (struct coder_entry){load64(cell.text) << (64 - cell.length * 8), cell.length, 0};
}

ALWAYS_INLINE bool is_same(const struct parquet_coder *coder, const struct coder_entry *known,
                           struct coder_entry entry, struct value cell)
{
    return known->key == entry.key && known->length == entry.length &&
           (entry.length <= sizeof entry.key ||
            !memcmp(coder->plain.data + known->offset, cell.text, entry.length));
}

ALWAYS_INLINE bool add(struct parquet_coder *coder, const struct value *cells, size_t count,
                       uint16_t *codes, bool has_spans)
{
    uint16_t *slots = coder->slots;
    unsigned shift = 64 - coder->slot_bits;
    size_t mask = ((size_t)1 << coder->slot_bits) - 1;
    size_t coded = coder->coded;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].kind == KIND_MISSING)
            continue;
        struct coder_entry entry = entry_for(cells[i], has_spans);
        size_t slot = (entry.key ^ entry.key >> 32) * GOLDEN_RATIO >> shift;
        while (slots[slot] && !is_same(coder, &coder->entries[slots[slot] - 1], entry, cells[i]))
            slot = (slot + 1) & mask;
        if (UNLIKELY(!slots[slot])) {
            if (!insert(coder, entry, &cells[i], coded))
                return false;
            slots[slot] = (uint16_t)coder->count;
        }
        codes[coded++] = slots[slot] - 1;
    }
    coder->coded = coded;
    return true;
}

bool parquet_coder_add(struct parquet_coder *coder, const struct value *cells, size_t count,
                       uint16_t *codes)
{
    return parquet_field_has_spans(coder->field) ? add(coder, cells, count, codes, true)
                                                 : add(coder, cells, count, codes, false);
}

struct value parquet_coder_entry(const struct parquet_coder *coder, size_t code)
{
    const struct coder_entry *entry = &coder->entries[code];
    return entry->length ? value_text(coder->plain.data + entry->offset, entry->length)
                         : value_number((int64_t)entry->key, 0);
}
