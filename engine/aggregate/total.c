/* An encoded total is a head byte, then the optional parts, then the units:
 *
 *     bits 0-2  bytes of the zigzagged units, less one
 *     bits 3-6  the scale, or HEAD_EXTENDED: a varint follows with the scale and EXTRA_* flags
 *     bit 7     a varint count follows; otherwise the count is one
 *
 * With EXTRA_WIDE the units are instead a varint of twice their bytes plus their sign, and then
 * their magnitude, low byte first. */
#include "engine/aggregate/total.h"

enum {
    HEAD_SIZE_MASK = 7,
    HEAD_SCALE_SHIFT = 3,
    HEAD_EXTENDED = 15,
    HEAD_COUNTED = 0x80,
    EXTRA_WIDE = 1,
    EXTRA_FLOAT = 2,
    EXTRA_SCALE_SHIFT = 2,
    LARGEST_NARROW_BYTES = 1 + 2 * VARINT_MAX + 8,
    LARGEST_WIDE_BYTES = 1 << 16,
};

static bool is_wide(const struct total *total)
{
    return total->form == TOTAL_WIDE;
}

/* Of a total that is not wide. */
static struct value narrow_value(const struct total *total)
{
    uint64_t shape = ((uint64_t)total->form << 32) + value_shape(KIND_NUMBER, 0, 0, 0);
    return (struct value){.units = total->units, .shape = shape};
}

uint64_t total_count(const struct total *total)
{
    return is_wide(total) ? total->wide->count : total->count;
}

static bool widen(struct total *total, struct arena *arena)
{
    if (is_wide(total))
        return true;
    struct wide_total *wide = arena_alloc(arena, sizeof *wide);
    if (!wide)
        return false;
    struct value sum = narrow_value(total);
    *wide = (struct wide_total){
        .recent = sum.units, .scale = sum.scale, .flags = sum.flags, .count = total->count};
    *total = (struct total){.wide = wide, .form = TOTAL_WIDE};
    return true;
}

/* Counts cells, and notes whether they were floats. */
static void count_cells(struct total *total, uint64_t count, unsigned flags, struct arena *arena)
{
    if (!is_wide(total) && count <= UINT32_MAX - total->count) {
        total->count += (uint32_t)count;
        total->form |= flags & VALUE_FLOAT ? TOTAL_FLOAT : 0;
    } else if (widen(total, arena)) {
        total->wide->count += count;
        total->wide->flags |= flags & VALUE_FLOAT;
    }
}

static void set_int128(mpz_t out, int128 units)
{
    uint128 magnitude = units < 0 ? -(uint128)units : (uint128)units;
    mpz_import(out, 1, -1, sizeof magnitude, 0, 0, &magnitude);
    if (units < 0)
        mpz_neg(out, out);
}

static void wide_units(const struct wide_total *wide, mpz_t out)
{
    mpz_t carried;
    set_int128(out, wide->recent);
    if (wide->carried_size)
        mpz_add(out, out, mpz_roinit_n(carried, wide->carried, wide->carried_size));
}

static void shift_left(mpz_t units, unsigned places)
{
    mpz_t power;
    mpz_init(power);
    mpz_ui_pow_ui(power, 10, places);
    mpz_mul(units, units, power);
    mpz_clear(power);
}

static void carry(struct wide_total *wide, const mpz_t sum, struct arena *arena)
{
    size_t limbs = mpz_size(sum);
    if (limbs > wide->capacity) {
        mp_limb_t *room = arena_alloc(arena, 2 * limbs * sizeof *room);
        if (!room)
            return;
        wide->carried = room;
        wide->capacity = (unsigned)(2 * limbs);
    }
    if (limbs)
        memcpy(wide->carried, mpz_limbs_read(sum), limbs * sizeof(mp_limb_t));
    wide->carried_size = mpz_sgn(sum) * (int)limbs;
    wide->recent = 0;
}

/* Spoils `units`. */
static void wide_add_mpz(struct wide_total *wide, mpz_t units, unsigned scale, struct arena *arena)
{
    mpz_t sum;
    mpz_init(sum);
    wide_units(wide, sum);
    if (scale > wide->scale) {
        shift_left(sum, scale - wide->scale);
        wide->scale = scale;
    } else if (scale < wide->scale) {
        shift_left(units, wide->scale - scale);
    }
    mpz_add(sum, sum, units);
    carry(wide, sum, arena);
    mpz_clear(sum);
}

static bool scale_up(int128 *units, unsigned places)
{
    while (places && *units) {
        unsigned step = places < DECIMAL_POWERS ? places : DECIMAL_POWERS - 1;
        if (ckd_mul(units, *units, decimal_powers[step]))
            return false;
        places -= step;
    }
    return true;
}

/* Adds at the larger of the two scales, or changes nothing. */
static bool add_in_128_bits(int128 *sum, unsigned *sum_scale, int128 units, unsigned scale)
{
    int128 result = *sum;
    bool fits = scale > *sum_scale ? scale_up(&result, scale - *sum_scale)
                                   : scale_up(&units, *sum_scale - scale);
    if (!fits || ckd_add(&result, result, units))
        return false;
    *sum = result;
    *sum_scale = scale > *sum_scale ? scale : *sum_scale;
    return true;
}

static bool add_while_narrow(struct total *total, int128 units, unsigned scale)
{
    int128 sum = total->units;
    unsigned old_scale = narrow_value(total).scale;
    unsigned new_scale = old_scale;
    if (!add_in_128_bits(&sum, &new_scale, units, scale) || sum != (int64_t)sum)
        return false;
    total->units = (int64_t)sum;
    total->form += new_scale - old_scale;
    return true;
}

static bool add_while_wide(struct wide_total *wide, int128 units, unsigned scale)
{
    int128 sum = wide->recent;
    unsigned sum_scale = wide->scale;
    if ((wide->carried_size && scale > sum_scale) ||
        !add_in_128_bits(&sum, &sum_scale, units, scale))
        return false;
    wide->recent = sum;
    wide->scale = sum_scale;
    return true;
}

NEVER_INLINE static void add_units(struct total *total, int128 units, unsigned scale,
                                   struct arena *arena)
{
    if (!is_wide(total) && add_while_narrow(total, units, scale))
        return;
    if (!widen(total, arena) || add_while_wide(total->wide, units, scale))
        return;
    mpz_t big;
    mpz_init(big);
    set_int128(big, units);
    wide_add_mpz(total->wide, big, scale, arena);
    mpz_clear(big);
}

void total_add_int128(struct total *total, int128 units, unsigned scale, struct arena *arena)
{
    count_cells(total, 1, 0, arena);
    add_units(total, units, scale, arena);
}

NEVER_INLINE static void add_big(struct total *total, struct value number, struct arena *arena)
{
    int128 units;
    if (decimal_to_int128(number, &units)) {
        add_units(total, units, number.scale, arena);
    } else if (widen(total, arena)) {
        mpz_t big;
        mpz_init(big);
        decimal_to_mpz(number, big);
        wide_add_mpz(total->wide, big, number.scale, arena);
        mpz_clear(big);
    }
}

void total_add_many(struct total *total, struct value number, uint64_t count, struct arena *arena)
{
    if (total_add_wide(total, &number, count))
        return;
    count_cells(total, count, number.flags, arena);
    if (number.kind == KIND_NUMBER)
        add_units(total, number.units, number.scale, arena);
    else
        add_big(total, number, arena);
}

static struct value wide_value(const struct wide_total *wide, struct arena *arena)
{
    if (!wide->carried_size)
        return decimal_from_int128(wide->recent, wide->scale, arena);
    mpz_t units;
    mpz_init(units);
    wide_units(wide, units);
    struct value sum = decimal_from_mpz(units, wide->scale, arena);
    mpz_clear(units);
    return sum;
}

struct value total_value(const struct total *total, struct arena *arena)
{
    if (!total_count(total))
        return value_missing();
    if (!is_wide(total))
        return narrow_value(total);
    struct value sum = wide_value(total->wide, arena);
    if (value_is_number(sum))
        sum.flags |= total->wide->flags;
    return sum;
}

NEVER_INLINE static struct value rounded_sum(const struct total *total, struct arena *arena)
{
    struct value sum = total_value(total, arena);
    return sum.flags & VALUE_FLOAT ? decimal_significant(sum, arena) : sum;
}

struct value total_sum(const struct total *total, struct arena *arena)
{
    if (LIKELY(total->form <= UINT16_MAX && total->count))
        return narrow_value(total);
    return rounded_sum(total, arena);
}

struct value total_average(const struct total *total, struct arena *arena)
{
    struct value sum = total_value(total, arena);
    if (!value_is_number(sum))
        return sum;
    return decimal_divide(sum, value_number((int64_t)total_count(total), 0), arena);
}

NEVER_INLINE static void encode_wide(const struct wide_total *wide, struct buffer *out)
{
    mpz_t units;
    mpz_init(units);
    wide_units(wide, units);
    size_t size = mpz_sgn(units) ? mpz_sizeinbase(units, 256) : 0;
    buffer_varint(out, 2 * size + (mpz_sgn(units) < 0));
    char *to = buffer_reserve(out, size);
    if (to) {
        mpz_export(to, nullptr, -1, 1, 0, 0, units);
        out->size += size;
    }
    mpz_clear(units);
}

static unsigned extra_of(const struct total *total)
{
    unsigned scale = is_wide(total) ? total->wide->scale : narrow_value(total).scale;
    unsigned flags = is_wide(total) ? total->wide->flags : narrow_value(total).flags;
    return scale << EXTRA_SCALE_SHIFT | (flags & VALUE_FLOAT ? EXTRA_FLOAT : 0) |
           (is_wide(total) ? EXTRA_WIDE : 0);
}

/* Writes the units at `to`, completes the head and returns the end. */
ALWAYS_INLINE char *write_units(char *head, char *to, unsigned marks, int64_t units)
{
    unsigned extra_bytes = (unsigned)(63 ^ __builtin_clzll(zigzag(units) | 1)) / 8;
    *head = (char)(marks | extra_bytes);
    store64(to, zigzag(units));
    return to + extra_bytes + 1;
}

NEVER_INLINE static void encode_any(const struct total *total, struct buffer *out)
{
    char *head = buffer_reserve(out, LARGEST_NARROW_BYTES);
    if (!head)
        return;
    char *to = head + 1;
    unsigned marks = (unsigned)size_min(total->form, HEAD_EXTENDED) << HEAD_SCALE_SHIFT;
    if (total->form >= HEAD_EXTENDED)
        to = varint_write(to, extra_of(total));
    if (total->count != 1) {
        marks |= HEAD_COUNTED;
        to = varint_write(to, total_count(total));
    }
    *head = (char)marks;
    if (!is_wide(total))
        to = write_units(head, to, marks, total->units);
    out->size += (size_t)(to - head);
    if (is_wide(total))
        encode_wide(total->wide, out);
}

void total_encode(const struct total *total, struct buffer *out)
{
    if (total->form >= HEAD_EXTENDED || total->count != 1 ||
        !buffer_has_room(out, LARGEST_NARROW_BYTES)) {
        encode_any(total, out);
        return;
    }
    size_t size = out->size;
    char *head = out->data + size;
    char *end = write_units(head, head + 1, total->form << HEAD_SCALE_SHIFT, total->units);
    out->size = size + (size_t)(end - head);
}

NEVER_INLINE static void absorb_wide(struct total *total, struct reader *in, unsigned scale,
                                     struct arena *arena)
{
    uint64_t size_and_sign = reader_varint(in);
    struct span magnitude = reader_bytes(in, size_and_sign / 2);
    if (magnitude.size > LARGEST_WIDE_BYTES) {
        reader_damage(in);
    } else if (magnitude.size < sizeof(int128)) {
        int128 units = 0;
        memcpy(&units, magnitude.data, magnitude.size);
        add_units(total, size_and_sign % 2 ? -units : units, scale, arena);
    } else if (widen(total, arena)) {
        mpz_t units;
        mpz_init(units);
        mpz_import(units, magnitude.size, -1, 1, 0, 0, magnitude.data);
        if (size_and_sign % 2)
            mpz_neg(units, units);
        wide_add_mpz(total->wide, units, scale, arena);
        mpz_clear(units);
    }
}

ALWAYS_INLINE int64_t units_at(const char *bytes, unsigned head)
{
    return unzigzag(load64(bytes) & UINT64_MAX >> (~head * 8 & 56));
}

NEVER_INLINE static void absorb_any(struct total *total, struct reader *in, struct arena *arena)
{
    unsigned head = reader_byte(in);
    uint64_t extra = head >> HEAD_SCALE_SHIFT & HEAD_EXTENDED;
    extra = extra == HEAD_EXTENDED ? reader_varint(in) : extra << EXTRA_SCALE_SHIFT;
    uint64_t count = head & HEAD_COUNTED ? reader_varint(in) : 1;
    unsigned scale = (uint16_t)(extra >> EXTRA_SCALE_SHIFT);
    count_cells(total, count, extra & EXTRA_FLOAT ? VALUE_FLOAT : 0, arena);
    if (extra & EXTRA_WIDE) {
        absorb_wide(total, in, scale, arena);
        return;
    }
    struct span units = reader_bytes(in, (head & HEAD_SIZE_MASK) + 1);
    add_units(total, units_at(units.data, head), scale, arena);
}

/* A faster lane for counts of one byte. Whether there is a count, and whether the group is new,
 * cannot be predicted, so neither is a branch. */
NEVER_INLINE static void absorb_counted(struct total *total, struct reader *in, struct arena *arena)
{
    const char *at = in->at;
    unsigned head = (uint8_t)at[0];
    unsigned scale = head >> HEAD_SCALE_SHIFT & HEAD_EXTENDED;
    unsigned is_counted = head / HEAD_COUNTED;
    unsigned count = ((uint8_t)at[1] & -is_counted) | !is_counted;
    const char *units = at + 1 + is_counted;
    const char *end = units + (head & HEAD_SIZE_MASK) + 1;
    if (LIKELY(scale != HEAD_EXTENDED && count < 0x80 && end <= in->end)) {
        struct value number = value_number(units_at(units, head), scale);
        total->form |= scale & -(uint32_t)total_is_untouched(total);
        if (LIKELY(total_add_narrow(total, &number, count))) {
            in->at = end;
            return;
        }
    }
    absorb_any(total, in, arena);
}

/* The fastest lane is for one cell at the total's own scale, as where rows go past the table. */
void total_absorb(struct total *total, struct reader *in, struct arena *arena)
{
    const char *at = in->at;
    unsigned head = (uint8_t)at[0];
    uint32_t scale = head >> HEAD_SCALE_SHIFT;
    const char *end = at + 2 + (head & HEAD_SIZE_MASK);
    uint32_t misfit = (total->form ^ scale) & -(uint32_t)!total_is_untouched(total);
    if (LIKELY(scale < HEAD_EXTENDED && end <= in->end && !misfit &&
               total_add_units(total, units_at(at + 1, head), 1))) {
        total->form = scale;
        in->at = end;
        return;
    }
    absorb_counted(total, in, arena);
}
