#include "engine/aggregate/parameter.h"

#include "engine/value/decimal.h"
#include "engine/value/number.h"

/* A --param arrives as text. False unless it is a number of 64 bits, which needs no arena. */
static bool read_number(struct value *parameter)
{
    struct arena scratch = {};
    struct value number = number_from_value(*parameter, &scratch);
    if (value_is_number(number))
        number = decimal_trim(number, &scratch);
    arena_release(&scratch);
    if (number.kind == KIND_NUMBER)
        *parameter = value_number(number.units, number.scale);
    return number.kind == KIND_NUMBER;
}

const char *parameter_check_count(struct value *parameter)
{
    bool is_count = read_number(parameter) && !parameter->scale && parameter->units >= 1;
    return is_count ? nullptr : "a whole number of at least 1";
}

const char *parameter_check_fraction(struct value *parameter)
{
    bool is_fraction = read_number(parameter) && parameter->units >= 0 &&
                       parameter->scale < DECIMAL_POWERS &&
                       decimal_compare(*parameter, value_number(1, 0)) <= 0;
    return is_fraction ? nullptr : "a number from 0 to 1, with at most 18 decimals";
}
