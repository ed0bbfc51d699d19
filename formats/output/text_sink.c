#include "formats/output/text_sink.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

static struct text_sink *text_of(struct sink *sink)
{
    return CONTAINER_OF(sink, struct text_sink, sink);
}

bool text_sink_emit(struct text_sink *text, struct span bytes)
{
    if (!text->options->compression)
        return target_write(text->target, bytes);
    struct buffer packed = {0};
    bool written =
        compress_append(text->options->compression, bytes.size ? bytes : span_of(""), &packed) &&
        target_write(text->target, buffer_span(&packed));
    buffer_release(&packed);
    return written;
}

static struct span without_joint(const struct text_sink *text, struct span stretch)
{
    size_t joint_size = size_min(strlen(text->joint), stretch.size);
    return (struct span){stretch.data + joint_size, stretch.size - joint_size};
}

/* It is not yet known which stretch is the first, so each leaves its joint to write_stretch(). */
static bool seal_stretch(struct sink *sink, struct buffer *stretch)
{
    struct text_sink *text = text_of(sink);
    struct buffer packed = {0};
    bool sealed = compress_append(text->options->compression,
                                  without_joint(text, buffer_span(stretch)), &packed);
    stretch->size = 0;
    buffer_append(stretch, packed.data, packed.size);
    sealed = sealed && stretch->size == packed.size;
    buffer_release(&packed);
    return sealed;
}

static bool write_stretch(struct sink *sink, struct span stretch)
{
    struct text_sink *text = text_of(sink);
    struct span lead = text->has_started ? span_of(text->joint) : buffer_span(&text->head);
    text->has_started = true;
    return (!lead.size || text_sink_emit(text, lead)) &&
           target_write(text->target, sink->seal ? stretch : without_joint(text, stretch));
}

static bool finish(struct sink *sink)
{
    struct text_sink *text = text_of(sink);
    return !failed() && (text->has_started || text_sink_emit(text, buffer_span(&text->head))) &&
           (!*text->tail || text_sink_emit(text, span_of(text->tail)));
}

void text_sink_free(struct sink *sink)
{
    buffer_release(&text_of(sink)->head);
    memory_free(sink);
}

void *text_sink_new(size_t size, struct target *target, const struct result_columns *columns,
                    const struct write_options *options)
{
    struct text_sink *text = memory_zeroed(1, size);
    if (!text)
        return NULL;
    *text = (struct text_sink){
        .sink = {.seal = options->compression ? seal_stretch : NULL,
                 .write = write_stretch,
                 .finish = finish,
                 .free = text_sink_free},
        .target = target,
        .columns = columns,
        .options = options,
        .joint = "",
        .tail = "",
    };
    return text;
}

struct sink *text_sink_ready(struct text_sink *text)
{
    if (!failed())
        return &text->sink;
    text->sink.free(&text->sink);
    return NULL;
}
