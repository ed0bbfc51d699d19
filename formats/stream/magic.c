#include "formats/stream/magic.h"

#define BYTES(literal)               \
    {                                \
        literal, sizeof(literal) - 1 \
    }
#define HAS(head, offset, literal) has_at(head, offset, (struct span)BYTES(literal))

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

static bool is_xz(struct span head, bool among_records)
{
    (void)among_records;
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

const struct compression *magic_compression(struct span head, bool among_records)
{
    static const struct compression compressions[] = {
        {"gzip", is_gzip, gzip_feed, gzip_footprint},
        {"zstd", is_zstd, zstd_feed, zstd_footprint},
        {"xz", is_xz, xz_feed, xz_footprint},
        {"bzip2", is_bzip2, bzip2_feed, bzip2_footprint},
    };
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        if (compressions[i].matches(head, among_records))
            return &compressions[i];
    }
    return NULL;
}

const char *magic_encoding(struct span head)
{
    if (HAS(head, 0, "\xff\xfe\0\0") || HAS(head, 0, "\0\0\xfe\xff"))
        return "UTF-32";
    if (HAS(head, 0, "\xff\xfe") || HAS(head, 0, "\xfe\xff"))
        return "UTF-16";
    return HAS(head, 0, "\xef\xbb\xbf") ? "UTF-8" : NULL;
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

/* Two ASCII characters in a row, each with a zero byte beside it. */
static bool is_unmarked_utf16(struct span head, size_t zero)
{
    const char *bytes = head.data;
    return head.size >= 4 && !bytes[zero] && !bytes[zero + 2] && (uint8_t)bytes[1 - zero] >= ' ' &&
           (uint8_t)bytes[3 - zero] >= '\t';
}

const char *magic_foreign(struct span head)
{
    static const struct {
        size_t offset;
        struct span magic;
        const char *advice;
    } foreign[] = {
        {0, BYTES("PK\3\4"), "a zip archive or a spreadsheet; unzip it, or save it as CSV"},
        {0, BYTES("\xd0\xcf\x11\xe0\xa1\xb1"), "an Excel workbook; save it as CSV"},
        {257, BYTES("ustar\0"), "a tar archive; unpack it first"},
        {257, BYTES("ustar  \0"), "a tar archive; unpack it first"},
        {0, BYTES("7z\xbc\xaf\x27\x1c"), "a 7-Zip archive; unpack it first"},
        {0, BYTES("\x04\x22\x4d\x18"), "compressed by lz4; pipe it through `lz4 -dc`"},
        {0, BYTES("\x1f\x9d"), "made by compress; pipe it through `gzip -dc`"},
        {0, BYTES("SQLite format 3\0"), "an SQLite database; export a table as CSV"},
        {0, BYTES("ARROW1\0\0"), "an Arrow file; save it as Parquet"},
    };
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (has_at(head, foreign[i].offset, foreign[i].magic))
            return foreign[i].advice;
    }
    if (is_unmarked_utf16(head, 1))
        return "not UTF-8 text; if it is UTF-16, give --encoding UTF-16LE, and if binary, --record";
    if (is_unmarked_utf16(head, 0))
        return "not UTF-8 text; if it is UTF-16, give --encoding UTF-16BE, and if binary, --record";
    return NULL;
}
