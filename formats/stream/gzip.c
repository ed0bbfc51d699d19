/* gzip (RFC 1952) through ISA-L: any number of members, then perhaps the zeros that pad a tape
 * block. Member headers are read here, so that garbage after the end is told from a cut member. */
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include "formats/stream/feed.h"

enum {
    FIXED_HEADER = 10,
    METHOD_AT = 2,
    FLAGS_AT = 3,
    METHOD_DEFLATE = 8,

    HAS_HEADER_CRC = 2,
    HAS_EXTRA = 4,
    HAS_NAME = 8,
    HAS_COMMENT = 16,
    RESERVED_FLAGS = 0xe0,
};

struct gzip {
    struct feed feed;
    bool is_in_member;
    uint32_t header_crc;
    struct inflate_state state;
};

static bool damaged(const struct gzip *gzip, const char *reason)
{
    feed_fail_damaged(&gzip->feed, "gzip", reason);
    return false;
}

/* At least `size` bytes, which the member must have. */
static bool expect(struct gzip *gzip, size_t size, struct span *bytes)
{
    struct feed *below = gzip->feed.below;
    if (!feed_some(below, bytes) || !feed_peek(below, size, bytes))
        return false;
    if (bytes->size < size)
        feed_fail_truncated(&gzip->feed, "gzip");
    return bytes->size >= size;
}

static void pass_header_bytes(struct gzip *gzip, const char *bytes, size_t size)
{
    gzip->header_crc = crc32_gzip_refl(gzip->header_crc, (const unsigned char *)bytes, size);
    feed_consume(gzip->feed.below, size);
}

static size_t load16(const char *from)
{
    return (uint8_t)from[0] | (size_t)(uint8_t)from[1] << 8;
}

static bool pass_extra(struct gzip *gzip)
{
    struct span bytes;
    if (!expect(gzip, 2, &bytes))
        return false;
    size_t size = 2 + load16(bytes.data);
    if (!expect(gzip, size, &bytes))
        return false;
    pass_header_bytes(gzip, bytes.data, size);
    return true;
}

static bool pass_string(struct gzip *gzip)
{
    for (const char *end = nullptr; !end;) {
        struct span bytes;
        if (!expect(gzip, 1, &bytes))
            return false;
        end = memchr(bytes.data, 0, bytes.size);
        pass_header_bytes(gzip, bytes.data, end ? (size_t)(end + 1 - bytes.data) : bytes.size);
    }
    return true;
}

static bool check_header_crc(struct gzip *gzip)
{
    struct span bytes;
    if (!expect(gzip, 2, &bytes))
        return false;
    feed_consume(gzip->feed.below, 2);
    return load16(bytes.data) == (uint16_t)gzip->header_crc ||
           damaged(gzip, "a header's checksum does not match");
}

static bool start_member(struct gzip *gzip)
{
    struct span bytes;
    if (!feed_peek(gzip->feed.below, 2, &bytes))
        return false;
    if (memcmp(bytes.data, "\x1f\x8b", size_min(bytes.size, 2)) != 0)
        return damaged(gzip, "garbage follows its end");
    if (!expect(gzip, FIXED_HEADER, &bytes))
        return false;
    unsigned flags = (uint8_t)bytes.data[FLAGS_AT];
    if (bytes.data[METHOD_AT] != METHOD_DEFLATE || (flags & RESERVED_FLAGS))
        return damaged(gzip, "a header is not valid");
    gzip->header_crc = 0;
    pass_header_bytes(gzip, bytes.data, FIXED_HEADER);
    isal_inflate_reset(&gzip->state);
    gzip->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    gzip->is_in_member = true;
    return (!(flags & HAS_EXTRA) || pass_extra(gzip)) &&
           (!(flags & HAS_NAME) || pass_string(gzip)) &&
           (!(flags & HAS_COMMENT) || pass_string(gzip)) &&
           (!(flags & HAS_HEADER_CRC) || check_header_crc(gzip));
}

/* Starts the member after any padding, unless the data ends there. */
static bool find_member(struct gzip *gzip)
{
    for (;;) {
        struct span bytes;
        if (!feed_some(gzip->feed.below, &bytes))
            return false;
        if (!bytes.size)
            return true;
        size_t zeros = 0;
        while (zeros < bytes.size && !bytes.data[zeros])
            zeros++;
        feed_consume(gzip->feed.below, zeros);
        if (zeros < bytes.size)
            return start_member(gzip);
    }
}

/* May write nothing, as for an empty member. */
static ssize_t inflate_some(struct gzip *gzip, char *to, uint32_t size)
{
    struct inflate_state *state = &gzip->state;
    struct span input;
    if (!feed_some(gzip->feed.below, &input))
        return -1;
    state->next_in = (uint8_t *)input.data;
    state->avail_in = (uint32_t)input.size;
    state->next_out = (uint8_t *)to;
    state->avail_out = size;
    int result = isal_inflate(state);
    if (result == ISAL_INCORRECT_CHECKSUM)
        return feed_fail_damaged(&gzip->feed, "gzip", "the checksum does not match");
    if (result != ISAL_DECOMP_OK)
        return feed_fail_damaged(&gzip->feed, "gzip", "a block is not valid");
    feed_consume(gzip->feed.below, input.size - state->avail_in);
    gzip->is_in_member = state->block_state != ISAL_BLOCK_FINISH;
    if (gzip->is_in_member && !input.size && state->avail_out == size)
        return feed_fail_truncated(&gzip->feed, "gzip");
    return size - state->avail_out;
}

static ssize_t gzip_produce(struct feed *feed, char *to, size_t size)
{
    struct gzip *gzip = CONTAINER_OF(feed, struct gzip, feed);
    ssize_t count = 0;
    while (!count) {
        if (!gzip->is_in_member && !find_member(gzip))
            return -1;
        if (!gzip->is_in_member)
            break;
        count = inflate_some(gzip, to, (uint32_t)size_min(size, INT32_MAX));
    }
    return count;
}

struct feed *gzip_feed(struct feed *below)
{
    struct gzip *gzip = feed_new(sizeof *gzip, below, below->name);
    if (!gzip)
        return nullptr;
    isal_inflate_init(&gzip->state);
    gzip->feed.produce = gzip_produce;
    return &gzip->feed;
}

size_t gzip_footprint(struct span)
{
    return sizeof(struct gzip) + 2 * FEED_BLOCK;
}
