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
    return compressor_write(&text->compressor, span_of(""), bytes.size ? bytes : span_of(""),
                            nullptr);
}

bool text_sink_flush(struct text_sink *text)
{
    return !text->options->compression || compressor_finish(&text->compressor);
}

static struct span without_joint(const struct text_sink *text, struct span stretch)
{
    size_t joint_size = size_min(strlen(text->joint), stretch.size);
    return (struct span){stretch.data + joint_size, stretch.size - joint_size};
}

/* The head takes the place of the first row's joint. */
static bool write_and_pass(struct sink *sink, struct span stretch, struct turns *turns)
{
    struct text_sink *text = text_of(sink);
    struct span lead = span_of("");
    if (!text->has_started) {
        lead = text->head.size ? buffer_span(&text->head) : lead;
        stretch = without_joint(text, stretch);
    }
    text->has_started = true;
    if (text->options->compression)
        return compressor_write(&text->compressor, lead, stretch, turns);
    return (!lead.size || target_write(text->target, lead)) && target_write(text->target, stretch);
}

static bool write_stretch(struct sink *sink, struct span stretch)
{
    return write_and_pass(sink, stretch, nullptr);
}

static bool finish(struct sink *sink)
{
    struct text_sink *text = text_of(sink);
    return !failed() && (text->has_started || text_sink_emit(text, buffer_span(&text->head))) &&
           (!*text->tail || text_sink_emit(text, span_of(text->tail))) && text_sink_flush(text);
}

void text_sink_free(struct sink *sink)
{
    buffer_release(&text_of(sink)->head);
    compressor_release(&text_of(sink)->compressor);
    memory_free(sink);
}

void *text_sink_new(size_t size, struct target *target, const struct result_columns *columns,
                    const struct write_options *options)
{
    struct text_sink *text = memory_zeroed(1, size);
    if (!text)
        return nullptr;
    *text = (struct text_sink){
        .sink = {.write_and_pass = options->compression ? write_and_pass : nullptr,
                 .write = write_stretch,
                 .finish = finish,
                 .free = text_sink_free},
        .target = target,
        .columns = columns,
        .options = options,
        .joint = "",
        .tail = "",
    };
    compressor_init(&text->compressor, options->compression, target);
    return text;
}

struct sink *text_sink_ready(struct text_sink *text)
{
    if (!failed())
        return &text->sink;
    text->sink.free(&text->sink);
    return nullptr;
}
