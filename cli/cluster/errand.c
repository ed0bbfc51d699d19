#include "cli/cluster/errand.h"

#include "engine/base/error.h"
#include "engine/names.h"
#include "spill/block.h"

static const char hexadecimal[] = "0123456789abcdef";

/* These concern the job as a whole, or its result. */
static const bool stays_behind[OPTION_COUNT] = {
    [OPTION_LIMIT] = true,   [OPTION_FAIL_EMPTY] = true, [OPTION_OUTPUT] = true,
    [OPTION_TO] = true,      [OPTION_CHART] = true,      [OPTION_NO_OUTPUT_HEADER] = true,
    [OPTION_WORKERS] = true, [OPTION_ENGINE] = true,     [OPTION_ENGINE_ARGS] = true,
    [OPTION_HOSTS] = true,   [OPTION_PARTIAL] = true,    [OPTION_PARTS] = true,
    [OPTION_STATS] = true,   [OPTION_PROGRESS] = true,
};

void errand_add(struct errand *errand, enum option_id option, const char *value)
{
    if (!value)
        return;
    ((const char **)errand->options.items)[errand->options.count++] = option_table[option].name;
    ((const char **)errand->values.items)[errand->values.count++] = value;
}

bool errand_inherit(struct errand *errand, const struct arguments *arguments, struct arena *arena)
{
    size_t count;
    const struct setting *settings = arguments_settings(arguments, &count);
    size_t room = count + OPTION_COUNT;
    errand->options = (struct names){0, (const char **)arena_zeroed(arena, room, sizeof(char *))};
    errand->values = (struct names){0, (const char **)arena_zeroed(arena, room, sizeof(char *))};
    for (size_t i = 0; i < count && !failed(); i++) {
        enum option_id option = settings[i].option;
        if (!stays_behind[option] && (option_table[option].commands & errand->command->bit))
            errand_add(errand, option, settings[i].value);
    }
    return !failed();
}

static void encode_fields(const struct errand *errand, struct buffer *out)
{
    const struct share *share = &errand->share;
    buffer_varint(out, errand->command->bit == COMMAND_MERGE);
    names_encode(errand->options, out);
    names_encode(errand->values, out);
    names_encode(errand->paths, out);
    names_encode_optional(errand->directory, out);
    buffer_varint(out, share->first);
    buffer_varint(out, share->past);
    buffer_varint(out, share->is_range);
    buffer_varint(out, share->start.offset);
    buffer_varint(out, share->start.lines);
    buffer_varint(out, share->end);
    names_encode(errand->columns, out);
    buffer_append(out, &errand->holding, sizeof errand->holding);
}

static bool decode_fields(struct errand *errand, struct span bytes, struct arena *arena)
{
    struct reader in = reader_of(bytes);
    struct share *share = &errand->share;
    errand->command = reader_varint(&in) ? command_named("merge") : command_table;
    errand->options = names_decode(&in, arena);
    errand->values = names_decode(&in, arena);
    errand->paths = names_decode(&in, arena);
    errand->directory = names_decode_optional(&in, arena);
    share->first = reader_varint(&in);
    share->past = reader_varint(&in);
    share->is_range = reader_varint(&in);
    share->start.offset = reader_varint(&in);
    share->start.lines = reader_varint(&in);
    share->end = reader_varint(&in);
    errand->columns = names_decode(&in, arena);
    struct span holding = reader_bytes(&in, sizeof errand->holding);
    memcpy(&errand->holding, holding.data, holding.size);
    return !in.damaged && errand->options.count == errand->values.count &&
           share->first < size_max(share->past, 1) && share->past <= errand->paths.count;
}

/* Compressing keeps a long list of files within a command line, and adds a checksum. */
bool errand_encode(const struct errand *errand, struct buffer *out)
{
    struct buffer fields = {};
    struct buffer frame = {};
    struct block_codec codec = {};
    encode_fields(errand, &fields);
    if (!failed())
        block_pack(&codec, buffer_span(&fields), &frame);
    for (size_t i = 0; i < frame.size; i++)
        buffer_printf(out, "%02x", (uint8_t)frame.data[i]);
    block_codec_release(&codec);
    buffer_release(&frame);
    buffer_release(&fields);
    return !failed();
}

static unsigned digit_value(char digit)
{
    return (unsigned)(strchrnul(hexadecimal, digit) - hexadecimal);
}

bool errand_decode(struct errand *errand, struct span digits, struct arena *arena)
{
    struct buffer frame = {};
    struct buffer fields = {};
    struct block_codec codec = {};
    for (size_t i = 0; i + 1 < digits.size; i += 2)
        buffer_byte(&frame,
                    (int)(digit_value(digits.data[i]) << 4 | digit_value(digits.data[i + 1])));
    bool is_decoded = !failed() && block_unpack(&codec, buffer_span(&frame), &fields, "the task") &&
                      decode_fields(errand, buffer_span(&fields), arena);
    block_codec_release(&codec);
    buffer_release(&fields);
    buffer_release(&frame);
    return is_decoded || fail(STATUS_DATA, "the task is damaged");
}
