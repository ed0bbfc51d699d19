#include "formats/stream/magic.h"

#define HAS(head, offset, literal) has_at(head, offset, (struct span){literal, sizeof(literal) - 1})

static bool has_at(struct span head, size_t offset, struct span bytes)
{
    return head.size >= offset + bytes.size && !memcmp(head.data + offset, bytes.data, bytes.size);
}

/* Whether a gzip header holds what compressors write. One that is all zeros after its method, as
 * Java writes it, could as well be small numbers, so its first block must make sense too. */
static bool is_real_gzip(struct span head)
{
    enum {
        FLAGS = 3,
        LEVEL = 8,
        SYSTEM,
        BLOCK,
        LENGTHS,
        ENOUGH = LENGTHS + 4
    };
    enum {
        RESERVED_FLAGS = 0xe0,
        LEVELS = 6,
        LAST_SYSTEM = 19,
        BLOCK_TYPE = 6
    };
    const uint8_t *bytes = (const uint8_t *)head.data;
    if (head.size < ENOUGH || !HAS(head, 2, "\x08") || (bytes[FLAGS] & RESERVED_FLAGS) ||
        (bytes[LEVEL] & ~LEVELS) || (bytes[SYSTEM] > LAST_SYSTEM && bytes[SYSTEM] != UINT8_MAX))
        return false;
    unsigned type = bytes[BLOCK] & BLOCK_TYPE;
    if (bytes[FLAGS] || bytes[SYSTEM])
        return true;
    uint32_t lengths = load32(bytes + LENGTHS);
    return type ? type != BLOCK_TYPE : (uint16_t)(lengths ^ lengths >> 16) == UINT16_MAX;
}

static bool is_gzip(struct span head, bool among_records)
{
    return HAS(head, 0, "\x1f\x8b") && (!among_records || is_real_gzip(head));
}

static bool is_zstd(struct span head, bool among_records)
{
    enum {
        SKIPPABLE_HEADER = 8
    };
    if (HAS(head, 0, "\x28\xb5\x2f\xfd"))
        return true;
    if (!HAS(head, 1, "\x2a\x4d\x18") || (head.data[0] & 0xf0) != 0x50)
        return false;
    if (!among_records || head.size < SKIPPABLE_HEADER)
        return !among_records;
    return HAS(head, SKIPPABLE_HEADER + (size_t)load32(head.data + 4), "\x28\xb5\x2f\xfd");
}

static bool is_xz(struct span head, bool)
{
    return HAS(head, 0,
               "\xfd"
               "7zXZ\0");
}

/* After the level comes the mark of a block or of the end, or as much as a cut file has of it. */
static bool is_bzip2(struct span head, bool among_records)
{
    enum {
        LEVEL = 3,
        MARK,
        MARK_SIZE = 6
    };
    if (head.size <= MARK || !HAS(head, 0, "BZh") || head.data[LEVEL] < '1' ||
        head.data[LEVEL] > '9')
        return false;
    size_t size = among_records ? MARK_SIZE : size_min(head.size - MARK, MARK_SIZE);
    return has_at(head, MARK, (struct span){"1AY&SY", size}) ||
           has_at(head, MARK, (struct span){"\x17\x72\x45\x38\x50\x90", size});
}

const struct decompressor *magic_decompressor(struct span head, bool among_records)
{
    static const struct decompressor decompressors[] = {
        {"gzip", is_gzip, gzip_feed, gzip_footprint},
        {"zstd", is_zstd, zstd_feed, zstd_footprint},
        {"xz", is_xz, xz_feed, xz_footprint},
        {"bzip2", is_bzip2, bzip2_feed, bzip2_footprint},
    };
    for (size_t i = 0; i < COUNT_OF(decompressors); i++) {
        if (decompressors[i].matches(head, among_records))
            return &decompressors[i];
    }
    return nullptr;
}

const char *magic_encoding(struct span head)
{
    if (HAS(head, 0, "\xff\xfe\0\0") || HAS(head, 0, "\0\0\xfe\xff"))
        return "UTF-32";
    if (HAS(head, 0, "\xff\xfe") || HAS(head, 0, "\xfe\xff"))
        return "UTF-16";
    return HAS(head, 0, "\xef\xbb\xbf") ? "UTF-8" : nullptr;
}

static bool has_control_byte(struct span head)
{
    for (size_t i = 0; i < head.size; i++) {
        uint8_t byte = (uint8_t)head.data[i];
        if (byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r')
            return true;
    }
    return false;
}

/* A column may be called PAR1, but in Parquet a Thrift structure follows, which starts with an
 * integer field. */
bool magic_is_parquet(struct span head, bool among_records)
{
    enum {
        FIRST_STRUCTURE = 24
    };
    if (among_records)
        return HAS(head, 0, "PAR1\x15") && HAS(head, 6, "\x15");
    head.size = size_min(head.size, FIRST_STRUCTURE);
    return (HAS(head, 0, "PAR1") || HAS(head, 0, "PARE")) &&
           (head.size == strlen("PAR1") || has_control_byte(head));
}

bool magic_is_partial(struct span head)
{
    return HAS(head, 0, "\x89GXP\r\n\x1a\n");
}
