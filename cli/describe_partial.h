/* `groupx describe` of saved partial results: their query and counts. */
#pragma once

#include "engine/base/buffer.h"
#include "formats/stream/stream.h"

/* Reads the stream to its end, so damage is found too, and appends "name: value" lines. */
bool describe_partials(struct stream *stream, struct buffer *out);
