#include "formats/output/plain_sink.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

struct plain_sink {
    struct sink sink;
    struct target *target;
};

static bool write_plain(struct sink *sink, struct span stretch)
{
    return target_write(CONTAINER_OF(sink, struct plain_sink, sink)->target, stretch);
}

static bool finish_plain(struct sink *)
{
    return !failed();
}

static void free_plain(struct sink *sink)
{
    memory_free(CONTAINER_OF(sink, struct plain_sink, sink));
}

struct sink *plain_sink_new(struct target *target)
{
    struct plain_sink *plain = memory_alloc(sizeof *plain);
    if (!plain)
        return nullptr;
    *plain = (struct plain_sink){{.write = write_plain, .finish = finish_plain, .free = free_plain},
                                 target};
    return &plain->sink;
}

static struct sink *open_target(struct part_opener *files, size_t)
{
    return plain_sink_new(CONTAINER_OF(files, struct target_opener, files)->target);
}

struct target_opener target_opener(struct target *target)
{
    return (struct target_opener){{open_target}, target};
}
