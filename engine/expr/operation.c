#include "engine/expr/operation.h"

#include <strings.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"
#include "engine/value/decimal.h"

const struct operation operation_constant = {.name = "constant"};
const struct operation operation_column = {.name = "column"};
const struct operation operation_filename = {.name = "filename"};
const struct operation operation_call = {.name = "call"};
const struct operation operation_variable = {.name = "variable"};

static const struct operation *const tables[] = {
    logic_functions,  number_functions, power_functions, order_functions,
    string_functions, regex_functions,  time_functions,
};

const struct operation *function_find(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct operation *row = tables[i]; row->name; row++)
            if (strlen(row->name) == name.size && !strncasecmp(row->name, name.data, name.size))
                return row;
    return nullptr;
}

void function_names(struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct operation *row = tables[i]; row->name; row++)
            buffer_append(out, &row->name, sizeof row->name);
}

bool operand_to_integer_slowly(struct value number, int64_t *integer, struct arena *arena)
{
    if (number.scale)
        number = decimal_trim(number, arena);
    if (number.scale || !value_is_number(number))
        return false;
    int64_t units = number.kind == KIND_BIG ? decimal_sign(number) * INT64_MAX : number.units;
    *integer = units > INT32_MAX ? INT32_MAX : units < -INT32_MAX ? -INT32_MAX : units;
    return true;
}

struct value operand_not_whole(struct value number, struct arena *arena)
{
    return value_error(number, "is not a whole number", nullptr, arena);
}

bool text_size_is_allowed(size_t size)
{
    if (LIKELY(size <= size_min(memory_record_limit(), UINT32_MAX)))
        return true;
    return fail(STATUS_DATA, "a computed text is longer than an eighth of --memory; raise it");
}

struct value work_scratch_text(const struct work *work)
{
    struct span text = buffer_span(work->scratch);
    if (!text.size || !text_size_is_allowed(text.size))
        return value_missing();
    const char *copy = arena_string(work->arena, text);
    return copy ? value_text(copy, text.size) : value_missing();
}
