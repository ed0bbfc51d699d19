#include "formats/parquet/decoder.h"

#include "engine/batch.h"
#include "engine/value/text.h"

size_t parquet_decoded_size(const struct parquet_field *field)
{
    if (parquet_field_has_spans(field))
        return sizeof(struct value);
    return size_max(field->width, sizeof(uint32_t));
}

static struct span remainder_of(const struct reader *in)
{
    return (struct span){in->at, reader_left(in)};
}

static void start_lengths(struct parquet_decoder *decoder)
{
    delta_init(&decoder->numbers, remainder_of(&decoder->in));
    decoder->in = delta_rest(decoder->numbers);
}

bool parquet_decoder_start(struct parquet_decoder *decoder, const struct parquet_field *field,
                           enum page_encoding encoding, struct span page)
{
    struct buffer bytes = {decoder->bytes.data, 0, decoder->bytes.capacity};
    *decoder = (struct parquet_decoder){
        .field = field, .encoding = encoding, .in = reader_of(page), .bytes = bytes};
    struct reader *in = &decoder->in;
    switch (encoding) {
    case ENCODING_PLAIN:
        if (field->physical == PHYSICAL_BOOLEAN)
            hybrid_init_packed(&decoder->hybrid, page, 1);
        return true;
    case ENCODING_PLAIN_DICTIONARY:
    case ENCODING_DICTIONARY: {
        unsigned width = reader_byte(in);
        hybrid_init(&decoder->hybrid, remainder_of(in), width);
        return true;
    }
    case ENCODING_RLE:
        reader_bytes(in, PARQUET_LENGTH_SIZE);
        hybrid_init(&decoder->hybrid, remainder_of(in), 1);
        return field->physical == PHYSICAL_BOOLEAN;
    case ENCODING_DELTA:
        delta_init(&decoder->numbers, page);
        return field->physical == PHYSICAL_INT32 || field->physical == PHYSICAL_INT64;
    case ENCODING_DELTA_LENGTHS:
        start_lengths(decoder);
        return field->physical == PHYSICAL_BYTES;
    case ENCODING_DELTA_PREFIXES:
        delta_init(&decoder->prefixes, page);
        *in = delta_rest(decoder->prefixes);
        start_lengths(decoder);
        return field->physical >= PHYSICAL_BYTES;
    case ENCODING_STREAM_SPLIT:
        return field->width;
    default:
        return false;
    }
}

static const void *read_runs(struct parquet_decoder *decoder, size_t count, uint32_t *out)
{
    decoder->largest_code = hybrid_read(&decoder->hybrid, out, count);
    return decoder->hybrid.in.damaged ? nullptr : out;
}

static const void *read_sized(struct parquet_decoder *decoder, size_t count, struct value *out)
{
    const char *start = decoder->in.at;
    size_t size = reader_left(&decoder->in);
    size_t at = 0;
    /* Each length is found from the one before, so a load's latency bounds the general loop. While
     * lengths are equal, as those of codes and ids are, the loads do not wait for each other. */
    size_t first = load32(start);
    size_t stride = PARQUET_LENGTH_SIZE + first;
    size_t even = size_min(count, size / stride);
    size_t i = 0;
    for (; i < even && load32(start + at) == first; i++, at += stride)
        out[i] = value_text(start + at + PARQUET_LENGTH_SIZE, first);
    for (; i < count; i++) {
        size_t length = load32(start + at);
        out[i] = value_text(start + at + PARQUET_LENGTH_SIZE, length);
        at += PARQUET_LENGTH_SIZE + length;
        if (UNLIKELY(at > size))
            return nullptr;
    }
    decoder->in.at += at;
    decoder->is_ascii = text_is_ascii((struct span){start, at});
    return out;
}

static const void *cut_evenly(const char *bytes, size_t width, size_t count, struct value *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = value_text(bytes + i * width, width);
    return out;
}

static const void *read_plain(struct parquet_decoder *decoder, size_t count, void *scratch)
{
    const struct parquet_field *field = decoder->field;
    if (field->physical == PHYSICAL_BOOLEAN)
        return read_runs(decoder, count, scratch);
    if (field->physical == PHYSICAL_BYTES)
        return read_sized(decoder, count, scratch);
    const char *bytes = reader_bytes(&decoder->in, count * field->width).data;
    if (decoder->in.damaged)
        return nullptr;
    return parquet_field_has_spans(field) ? cut_evenly(bytes, field->width, count, scratch) : bytes;
}

static const void *read_delta(struct parquet_decoder *decoder, size_t count, char *scratch)
{
    delta_read(&decoder->numbers, (uint64_t *)(void *)scratch, count);
    if (decoder->field->physical == PHYSICAL_INT32) {
        for (size_t i = 0; i < count; i++)
            store32(scratch + i * sizeof(uint32_t), load32(scratch + i * sizeof(uint64_t)));
    }
    return decoder->numbers.in.damaged ? nullptr : scratch;
}

static const void *read_lengths(struct parquet_decoder *decoder, size_t count, struct value *out)
{
    uint64_t lengths[BATCH_ROWS];
    delta_read(&decoder->numbers, lengths, count);
    struct reader in = decoder->in;
    for (size_t i = 0; i < count; i++) {
        struct span bytes = reader_bytes(&in, (uint32_t)lengths[i]);
        out[i] = value_text(bytes.data, bytes.size);
    }
    decoder->is_ascii = text_is_ascii((struct span){decoder->in.at, in.at - decoder->in.at});
    decoder->in = in;
    return in.damaged || decoder->numbers.in.damaged ? nullptr : out;
}

/* The bytes that these values take when whole, or SIZE_MAX if they cannot be right. */
static size_t joined_size(const struct parquet_decoder *decoder, const uint64_t *prefixes,
                          const struct value *suffixes, size_t count)
{
    size_t width = decoder->field->width;
    size_t length = decoder->last_length;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        if ((uint32_t)prefixes[i] > length)
            return SIZE_MAX;
        length = (size_t)(uint32_t)prefixes[i] + suffixes[i].length;
        if (width && length != width)
            return SIZE_MAX;
        total += length;
    }
    return total;
}

/* Each value is the start of the one before it, then a suffix. */
static const void *read_prefixed(struct parquet_decoder *decoder, size_t count, struct value *out)
{
    uint64_t prefixes[BATCH_ROWS];
    delta_read(&decoder->prefixes, prefixes, count);
    if (decoder->prefixes.in.damaged || !read_lengths(decoder, count, out))
        return nullptr;
    struct buffer *bytes = &decoder->bytes;
    size_t length = decoder->last_length;
    if (length)
        memmove(bytes->data, bytes->data + bytes->size - length, length);
    bytes->size = length;
    size_t total = joined_size(decoder, prefixes, out, count);
    char *to = total == SIZE_MAX ? nullptr : buffer_reserve(bytes, total);
    if (!to)
        return nullptr;
    for (size_t i = 0; i < count; i++) {
        size_t shared = (uint32_t)prefixes[i];
        memcpy(to, to - length, shared);
        copy_loosely(to + shared, out[i].text, out[i].length);
        length = shared + out[i].length;
        out[i] = value_text(to, length);
        to += length;
    }
    bytes->size += total;
    decoder->last_length = length;
    decoder->is_ascii = text_is_ascii(buffer_span(bytes));
    return out;
}

ALWAYS_INLINE void interleave(const char *streams, size_t stream_size, size_t width, size_t count,
                              char *to)
{
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (size_t byte = 0; byte < width; byte++)
            to[i * width + byte] = streams[byte * stream_size + i];
    }
}

/* The page has the first bytes of all its values, then their second bytes, and so on. */
static const void *read_streams(struct parquet_decoder *decoder, size_t count, void *scratch)
{
    size_t width = decoder->field->width;
    size_t stream_size = reader_left(&decoder->in) / width;
    if (reader_left(&decoder->in) % width || count > stream_size - decoder->stream_index)
        return nullptr;
    const char *streams = decoder->in.at + decoder->stream_index;
    decoder->stream_index += count;
    bool has_spans = parquet_field_has_spans(decoder->field);
    char *to = has_spans ? buffer_reserve(&decoder->bytes, count * width) : scratch;
    if (!to)
        return nullptr;
    if (width == sizeof(double))
        interleave(streams, stream_size, sizeof(double), count, to);
    else if (width == sizeof(float))
        interleave(streams, stream_size, sizeof(float), count, to);
    else
        interleave(streams, stream_size, width, count, to);
    return has_spans ? cut_evenly(to, width, count, scratch) : to;
}

const void *parquet_decoder_read(struct parquet_decoder *decoder, size_t count, void *scratch)
{
    /* A page of nothing but nulls may lack even its encoding's header. */
    if (!count)
        return scratch;
    switch (decoder->encoding) {
    case ENCODING_PLAIN:
        return read_plain(decoder, count, scratch);
    case ENCODING_DELTA:
        return read_delta(decoder, count, scratch);
    case ENCODING_DELTA_LENGTHS:
        return read_lengths(decoder, count, scratch);
    case ENCODING_DELTA_PREFIXES:
        return read_prefixed(decoder, count, scratch);
    case ENCODING_STREAM_SPLIT:
        return read_streams(decoder, count, scratch);
    default:
        return read_runs(decoder, count, scratch);
    }
}

void parquet_decoder_release(struct parquet_decoder *decoder)
{
    buffer_release(&decoder->bytes);
}
