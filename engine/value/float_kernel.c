#include "engine/value/float_kernel.h"

#include "engine/value/lanes_double.h"

typedef float float_lanes __attribute__((vector_size(4 * LANES)));

/* Returns a bit for each float that fits. Unlike cells, floats stand in the lanes in order. */
ALWAYS_INLINE uint64_t try_lanes(const char *floats, struct usual_scale usual, int64_t *units)
{
    double_lanes numbers;
    float_lanes narrow;
    if (usual.float_size == sizeof(double)) {
        memcpy(&numbers, floats, sizeof numbers);
    } else {
        memcpy(&narrow, floats, sizeof narrow);
        numbers = __builtin_convertvector(narrow, double_lanes);
    }
    double_lanes rounded = lanes_round(numbers * usual.power);
    double_lanes back = rounded / usual.power;
    if (usual.float_size == sizeof(float))
        back = __builtin_convertvector(__builtin_convertvector(back, float_lanes), double_lanes);
    lanes whole = lanes_from_doubles(rounded);
    memcpy(units, &whole, sizeof whole);
    double_lanes magnitudes = (double_lanes)((lanes)rounded & INT64_MAX);
    return lanes_bits((lanes)(back == numbers) & (lanes)(magnitudes < usual.short_units));
}

ALWAYS_INLINE size_t read_floats(const char *floats, size_t count, struct usual_scale usual,
                                 struct value *results, size_t float_size)
{
    usual.float_size = float_size;
    size_t done = 0;
    while (done < count) {
        int64_t units[LANES];
        uint64_t fits = try_lanes(floats + done * float_size, usual, units);
        if (LIKELY(fits == (1U << LANES) - 1 && done + LANES <= count)) {
            lanes_store_cells(results + done, lanes_load_words(units),
                              each_lane((int64_t)usual.shape));
            done += LANES;
            continue;
        }
        for (size_t lane = 0; done < count && (fits >> lane & 1); lane++)
            results[done++] = (struct value){.units = units[lane], .shape = usual.shape};
        break;
    }
    return done;
}

size_t KERNEL(floats_read_at_scale)(const char *floats, size_t count,
                                    const struct usual_scale *usual, struct value *results)
{
    if (usual->float_size == sizeof(double))
        return read_floats(floats, count, *usual, results, sizeof(double));
    return read_floats(floats, count, *usual, results, sizeof(float));
}
