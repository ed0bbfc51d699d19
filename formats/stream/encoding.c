/* Text in another encoding, turned into UTF-8 by iconv. */
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#include "engine/base/error.h"
#include "formats/stream/feed.h"

enum {
    LONGEST_SEQUENCE = 16, /* no encoding needs more bytes for one character */
    CONVERTED_SIZE = 32 * 1024,
};

struct encoding {
    struct feed feed;
    const char *name;
    iconv_t converter;
    uint64_t line;

    /* iconv cannot stop inside a character, as a chunk may, so its output waits here. */
    char *next;
    char *end;
    char converted[CONVERTED_SIZE];
};

static void count_lines(struct encoding *encoding)
{
    for (const char *at = encoding->next; (at = memchr(at, '\n', (size_t)(encoding->end - at)));
         at++)
        encoding->line++;
}

static bool fail_converting(const struct encoding *encoding, int code, uint8_t byte)
{
    const char *file = encoding->feed.name;
    if (code == EINVAL)
        return fail(STATUS_DATA, "%s:%" PRIu64 ": the %s text is truncated inside a character",
                    file, encoding->line, encoding->name);
    return fail(STATUS_DATA, "%s:%" PRIu64 ": the byte 0x%02x is not valid %s here; see --encoding",
                file, encoding->line, byte, encoding->name);
}

/* Leaves nothing waiting only at the end. A bad byte fails once the text before it has gone. */
static bool convert(struct encoding *encoding)
{
    struct feed *below = encoding->feed.below;
    size_t room = sizeof encoding->converted;
    encoding->next = encoding->converted;
    encoding->end = encoding->converted;
    for (struct span bytes = {.size = 1}; bytes.size && encoding->end == encoding->next;) {
        if (!feed_some(below, &bytes) || !feed_peek(below, LONGEST_SEQUENCE, &bytes))
            return false;
        char *input = (char *)bytes.data;
        size_t left = bytes.size;
        /* No input asks for a letter that was held back in case an accent followed. */
        size_t result =
            iconv(encoding->converter, left ? &input : nullptr, &left, &encoding->end, &room);
        if (result == (size_t)-1 && left == bytes.size && encoding->end == encoding->next)
            return fail_converting(encoding, errno, (uint8_t)*input);
        feed_consume(below, bytes.size - left);
    }
    count_lines(encoding);
    return true;
}

static ssize_t encoding_produce(struct feed *feed, char *to, size_t size)
{
    struct encoding *encoding = CONTAINER_OF(feed, struct encoding, feed);
    if (encoding->next == encoding->end && !convert(encoding))
        return -1;
    size_t count = size_min(size, (size_t)(encoding->end - encoding->next));
    memcpy(to, encoding->next, count);
    encoding->next += count;
    return (ssize_t)count;
}

static void encoding_release(struct feed *feed)
{
    iconv_close(CONTAINER_OF(feed, struct encoding, feed)->converter);
}

struct feed *encoding_feed(struct feed *below, const char *name)
{
    struct encoding *encoding = feed_new(sizeof *encoding, below, below->name);
    if (!encoding)
        return nullptr;
    encoding->converter = iconv_open("UTF-8", name);
    if ((intptr_t)encoding->converter == -1) {
        if (errno == EINVAL)
            fail(STATUS_USAGE, "--encoding '%s' is not known; `iconv -l` lists those that are",
                 excerpt(span_of(name)).text);
        else
            fail_system("%s: cannot convert from %s", below->name, name);
        feed_free(&encoding->feed);
        return nullptr;
    }
    encoding->feed.produce = encoding_produce;
    encoding->feed.release = encoding_release;
    encoding->name = name;
    encoding->line = 1;
    return &encoding->feed;
}
