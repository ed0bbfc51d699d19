#include "formats/parquet/schema.h"

#include "engine/base/error.h"
#include "engine/value/decimal.h"

enum {
    MOST_COLUMNS = 65536,
    INT96_SIZE = 12,
    INTERVAL_SIZE = 12,
    UUID_SIZE = 16,
    FLOAT16_SIZE = 2,
};

/* One node of the schema's tree, which the footer lists depth first. */
struct element {
    int64_t numbers[ELEMENT_LOGICAL];
    const char *name;
    enum logical_type logical;
    int64_t details[LOGICAL_TIME_UNIT + 1]; /* the fields of the logical type */
};

static void read_logical_type(struct element *element, struct thrift *thrift)
{
    for (struct thrift_field kind = {}; thrift_next(thrift, &kind);) {
        element->logical = (enum logical_type)kind.id;
        thrift_struct(thrift, kind.type);
        for (struct thrift_field field = {}; thrift_next(thrift, &field);) {
            if (field.id == LOGICAL_TIME_UNIT && field.type == THRIFT_STRUCT)
                element->details[field.id] = thrift_variant(thrift, field.type);
            else
                thrift_collect(thrift, field, element->details, COUNT_OF(element->details));
        }
    }
}

/* Keeps the name only if there is an arena. */
static struct element read_element(struct thrift *thrift, struct arena *arena)
{
    struct element element = {
        .numbers = {[ELEMENT_TYPE] = -1, [ELEMENT_CONVERTED] = CONVERTED_NONE},
    };
    for (struct thrift_field field = {}; thrift_next(thrift, &field);) {
        if (field.id == ELEMENT_NAME && arena) {
            struct span name = thrift_binary(thrift, field.type);
            element.name = name.data ? arena_string(arena, name) : nullptr;
        } else if (field.id == ELEMENT_LOGICAL && thrift_struct(thrift, field.type)) {
            read_logical_type(&element, thrift);
        } else {
            thrift_collect(thrift, field, element.numbers, COUNT_OF(element.numbers));
        }
    }
    if (element.numbers[ELEMENT_CHILDREN] < 0 || element.numbers[ELEMENT_CHILDREN] > INT32_MAX)
        reader_damage(&thrift->in);
    return element;
}

/* Restates an older file's converted type as a logical one. */
static void modernize(struct element *element)
{
    int64_t converted = element->numbers[ELEMENT_CONVERTED];
    if (converted == CONVERTED_UTF8 || converted == CONVERTED_ENUM || converted == CONVERTED_JSON) {
        element->logical = LOGICAL_STRING;
    } else if (converted == CONVERTED_DECIMAL) {
        element->logical = LOGICAL_DECIMAL;
        element->details[LOGICAL_DECIMAL_SCALE] = element->numbers[ELEMENT_SCALE];
        element->details[LOGICAL_DECIMAL_PRECISION] = element->numbers[ELEMENT_PRECISION];
    } else if (converted == CONVERTED_DATE) {
        element->logical = LOGICAL_DATE;
    } else if (converted >= CONVERTED_TIME_MILLIS && converted <= CONVERTED_TIMESTAMP_MICROS) {
        bool millis = converted == CONVERTED_TIME_MILLIS || converted == CONVERTED_TIMESTAMP_MILLIS;
        element->logical = converted <= CONVERTED_TIME_MICROS ? LOGICAL_TIME : LOGICAL_TIMESTAMP;
        element->details[LOGICAL_TIME_IS_UTC] = true;
        element->details[LOGICAL_TIME_UNIT] = millis ? UNIT_MILLIS : UNIT_MICROS;
    } else if (converted >= CONVERTED_UINT8 && converted <= CONVERTED_UINT64) {
        element->logical = LOGICAL_INTEGER;
    }
}

static bool is_integer(const struct parquet_field *field)
{
    return field->physical == PHYSICAL_INT32 || field->physical == PHYSICAL_INT64;
}

static bool mean_decimal(struct parquet_field *field, const int64_t *details)
{
    field->meaning = MEANING_DECIMAL;
    field->scale = (uint16_t)details[LOGICAL_DECIMAL_SCALE];
    field->precision = (uint16_t)details[LOGICAL_DECIMAL_PRECISION];
    return (uint64_t)details[LOGICAL_DECIMAL_SCALE] <= DECIMAL_MAX_DIGITS &&
           (is_integer(field) || field->physical >= PHYSICAL_BYTES);
}

static bool mean_time(struct parquet_field *field, enum meaning meaning, const int64_t *details)
{
    int64_t unit = details[LOGICAL_TIME_UNIT];
    field->meaning = meaning;
    field->is_utc = meaning == MEANING_TIMESTAMP && details[LOGICAL_TIME_IS_UTC];
    field->ticks = unit == UNIT_MILLIS   ? PARQUET_MILLIS
                   : unit == UNIT_MICROS ? PARQUET_MICROS
                                         : PARQUET_NANOS;
    return is_integer(field) && unit >= UNIT_MILLIS && unit <= UNIT_NANOS;
}

static bool mean_fixed(struct parquet_field *field, enum meaning meaning, uint32_t width)
{
    field->meaning = meaning;
    return field->physical == PHYSICAL_FIXED && field->width == width;
}

/* False if the annotation cannot apply to the physical type. An unknown one is passed over. */
static bool annotate(struct parquet_field *field, const struct element *element)
{
    switch (element->logical) {
    case LOGICAL_STRING:
    case LOGICAL_ENUM:
    case LOGICAL_JSON:
        field->meaning = MEANING_STRING;
        return field->physical >= PHYSICAL_BYTES;
    case LOGICAL_DECIMAL:
        return mean_decimal(field, element->details);
    case LOGICAL_DATE:
        field->meaning = MEANING_DATE;
        return field->physical == PHYSICAL_INT32;
    case LOGICAL_TIME:
        return mean_time(field, MEANING_TIME_OF_DAY, element->details);
    case LOGICAL_TIMESTAMP:
        return field->physical == PHYSICAL_INT96 ||
               mean_time(field, MEANING_TIMESTAMP, element->details);
    case LOGICAL_INTEGER:
        if (!element->details[LOGICAL_INTEGER_SIGNED])
            field->meaning = MEANING_UNSIGNED;
        return is_integer(field);
    case LOGICAL_UUID:
        return mean_fixed(field, MEANING_UUID, UUID_SIZE);
    case LOGICAL_FLOAT16:
        return mean_fixed(field, MEANING_FLOAT, FLOAT16_SIZE);
    default:
        return element->numbers[ELEMENT_CONVERTED] != CONVERTED_INTERVAL ||
               mean_fixed(field, MEANING_INTERVAL, INTERVAL_SIZE);
    }
}

static bool interpret(struct parquet_field *field, struct element *element)
{
    static const struct {
        enum meaning meaning;
        uint32_t width;
    } bare[] = {
        [PHYSICAL_BOOLEAN] = {MEANING_BOOLEAN, 0},
        [PHYSICAL_INT32] = {MEANING_INTEGER, sizeof(int32_t)},
        [PHYSICAL_INT64] = {MEANING_INTEGER, sizeof(int64_t)},
        [PHYSICAL_INT96] = {MEANING_TIMESTAMP, INT96_SIZE},
        [PHYSICAL_FLOAT] = {MEANING_FLOAT, sizeof(float)},
        [PHYSICAL_DOUBLE] = {MEANING_FLOAT, sizeof(double)},
        [PHYSICAL_BYTES] = {MEANING_BYTES, 0},
        [PHYSICAL_FIXED] = {MEANING_BYTES, 0},
    };
    int64_t type = element->numbers[ELEMENT_TYPE];
    int64_t length = element->numbers[ELEMENT_LENGTH];
    if (type > PHYSICAL_FIXED || (type == PHYSICAL_FIXED && (length < 1 || length > INT32_MAX)))
        return false;
    field->physical = (enum physical_type)type;
    field->meaning = bare[type].meaning;
    field->width = type == PHYSICAL_FIXED ? (uint32_t)length : bare[type].width;
    field->is_optional = element->numbers[ELEMENT_REPETITION] == REPETITION_OPTIONAL;
    if (element->logical == LOGICAL_NONE)
        modernize(element);
    return annotate(field, element);
}

static bool is_leaf(const struct element *element)
{
    return !element->numbers[ELEMENT_CHILDREN] && element->numbers[ELEMENT_TYPE] >= 0;
}

/* Reads a top-level element and all beneath it. Returns how many those were. */
static size_t read_field(struct parquet_field *field, struct thrift *thrift, struct arena *arena)
{
    struct element top = read_element(thrift, arena);
    *field = (struct parquet_field){.name = top.name, .leaves = is_leaf(&top)};
    bool is_flat = is_leaf(&top) && top.numbers[ELEMENT_REPETITION] != REPETITION_REPEATED;
    if (!top.name || (is_flat && !interpret(field, &top)))
        reader_damage(&thrift->in);
    size_t count = 1;
    for (int64_t left = top.numbers[ELEMENT_CHILDREN]; left && !thrift->in.damaged; count++) {
        struct element inner = read_element(thrift, nullptr);
        field->leaves += is_leaf(&inner);
        left += thrift->in.damaged ? 0 : inner.numbers[ELEMENT_CHILDREN] - 1;
    }
    return count;
}

bool parquet_schema_read(struct parquet_schema *schema, struct thrift *thrift,
                         enum thrift_type type, struct arena *arena)
{
    size_t elements = thrift_structs(thrift, type);
    size_t count = (size_t)read_element(thrift, nullptr).numbers[ELEMENT_CHILDREN];
    if (count >= elements) {
        reader_damage(&thrift->in);
        return true;
    }
    if (count > MOST_COLUMNS)
        return fail(STATUS_DATA, "%s: has %zu columns; the limit is 65,536", thrift->file, count);
    schema->fields = arena_zeroed(arena, count, sizeof *schema->fields);
    if (!schema->fields)
        return false;
    schema->count = count;
    size_t taken = 1;
    for (size_t i = 0; i < count && !thrift->in.damaged; i++)
        taken += read_field(&schema->fields[i], thrift, arena);
    if (taken != elements)
        reader_damage(&thrift->in);
    return true;
}

static void write_decimal_type(const struct parquet_field *field, struct thrift_writer *element)
{
    thrift_put_i32(element, ELEMENT_CONVERTED, CONVERTED_DECIMAL);
    thrift_put_i32(element, ELEMENT_SCALE, field->scale);
    thrift_put_i32(element, ELEMENT_PRECISION, field->precision);
    struct thrift_writer logical = thrift_put_struct(element, ELEMENT_LOGICAL);
    struct thrift_writer decimal = thrift_put_struct(&logical, LOGICAL_DECIMAL);
    thrift_put_i32(&decimal, LOGICAL_DECIMAL_SCALE, field->scale);
    thrift_put_i32(&decimal, LOGICAL_DECIMAL_PRECISION, field->precision);
    thrift_put_stop(&decimal);
    thrift_put_stop(&logical);
}

static void write_timestamp_type(const struct parquet_field *field, struct thrift_writer *element)
{
    bool is_micros = field->ticks == PARQUET_MICROS;
    if (is_micros)
        thrift_put_i32(element, ELEMENT_CONVERTED, CONVERTED_TIMESTAMP_MICROS);
    struct thrift_writer logical = thrift_put_struct(element, ELEMENT_LOGICAL);
    struct thrift_writer time = thrift_put_struct(&logical, LOGICAL_TIMESTAMP);
    thrift_put_field(&time, LOGICAL_TIME_IS_UTC, field->is_utc ? THRIFT_TRUE : THRIFT_FALSE);
    thrift_put_variant(thrift_put_struct(&time, LOGICAL_TIME_UNIT),
                       is_micros ? UNIT_MICROS : UNIT_NANOS);
    thrift_put_stop(&time);
    thrift_put_stop(&logical);
}

static void write_field(const struct parquet_field *field, struct buffer *out)
{
    struct thrift_writer element = {.out = out};
    thrift_put_i32(&element, ELEMENT_TYPE, (int32_t)field->physical);
    if (field->physical == PHYSICAL_FIXED)
        thrift_put_i32(&element, ELEMENT_LENGTH, (int32_t)field->width);
    thrift_put_i32(&element, ELEMENT_REPETITION, REPETITION_OPTIONAL);
    thrift_put_binary(&element, ELEMENT_NAME, span_of(field->name));
    if (field->meaning == MEANING_DECIMAL) {
        write_decimal_type(field, &element);
    } else if (field->meaning == MEANING_TIMESTAMP) {
        write_timestamp_type(field, &element);
    } else if (field->meaning == MEANING_STRING || field->meaning == MEANING_DATE) {
        bool is_date = field->meaning == MEANING_DATE;
        thrift_put_i32(&element, ELEMENT_CONVERTED, is_date ? CONVERTED_DATE : CONVERTED_UTF8);
        thrift_put_variant(thrift_put_struct(&element, ELEMENT_LOGICAL),
                           is_date ? LOGICAL_DATE : LOGICAL_STRING);
    }
    thrift_put_stop(&element);
}

void parquet_schema_write(const struct parquet_schema *schema, struct thrift_writer *footer)
{
    thrift_put_list(footer, FOOTER_SCHEMA, THRIFT_STRUCT, schema->count + 1);
    struct thrift_writer root = {.out = footer->out};
    thrift_put_binary(&root, ELEMENT_NAME, span_of("schema"));
    thrift_put_i32(&root, ELEMENT_CHILDREN, (int32_t)schema->count);
    thrift_put_stop(&root);
    for (size_t i = 0; i < schema->count; i++)
        write_field(&schema->fields[i], footer->out);
}

const char *parquet_field_type(const struct parquet_field *field, struct arena *arena)
{
    static const char *const names[] = {
        [MEANING_NESTED] = "nested",       [MEANING_BYTES] = "binary",
        [MEANING_STRING] = "string",       [MEANING_BOOLEAN] = "boolean",
        [MEANING_INTEGER] = "int",         [MEANING_UNSIGNED] = "uint",
        [MEANING_DECIMAL] = "decimal",     [MEANING_FLOAT] = "float",
        [MEANING_DATE] = "date",           [MEANING_TIME_OF_DAY] = "time",
        [MEANING_TIMESTAMP] = "timestamp", [MEANING_UUID] = "uuid",
        [MEANING_INTERVAL] = "interval",
    };
    const char *name = names[field->meaning];
    switch (field->meaning) {
    case MEANING_INTEGER:
    case MEANING_UNSIGNED:
    case MEANING_FLOAT:
        return arena_printf(arena, "%s%u", name, field->width * 8);
    case MEANING_DECIMAL:
        return arena_printf(arena, "%s(%u,%u)", name, field->precision, field->scale);
    default:
        return field->is_utc ? "timestamp (UTC)" : name;
    }
}
