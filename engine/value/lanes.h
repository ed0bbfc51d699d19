/* The shim of the kernels that work on cells: as many 64-bit lanes as the target has, one cell in
 * each. Arithmetic and comparisons are the compiler's own; only what it cannot express is written
 * per target.
 *
 *     lanes_load_cells, lanes_store_cells   between LANES values, or keys, and their two halves
 *     lanes_load_words, lanes_store_words   one word a lane, in the order of the cells
 *     lanes_load_halves                     the same from words of 32 bits
 *     cell_in_lane                          which of LANES cells a lane holds
 *     lanes_load_text                       16 bytes at `offset` from each of LANES addresses
 *     lanes_load_at, lanes_load_from        the same from addresses in cell order; from text cells
 *     lanes_bit_index                       of the one bit that is set in each lane
 *     lanes_count_bits                      the bits that are set in each lane
 *     lanes_any                             whether any bit is set
 *     lanes_left, lanes_right               shifts that give zero from 64 bits up
 *     lanes_bits, lanes_in_cell_order       a bit for each true lane; 64 such bits put in order
 *     lanes_multiply                        of the lanes' low halves
 *     lanes_root                            square roots of doubles
 *     halves_least                          the lesser of each two halves, which are unsigned
 *     bytes_equal, bytes_sum                0xff for each equal byte; the sum of a lane's bytes
 *     bytes_above_nine                      not zero if a byte is
 *     bytes_as_number                       eight digit values, the first in the lowest byte */
#pragma once

#include "engine/base/cpu.h"
#include "engine/value/digits.h"
#include "engine/value/value.h"

#if defined(TARGET_avx512)
#define LANES 8
#elif defined(TARGET_avx2)
#define LANES 4
#else
#define LANES 2
#endif

static_assert(LANES <= MOST_LANES, "arrays are padded for the last lanes");

#ifdef TARGET_portable
#define LANES_ARE_NATIVE false
#else
#define LANES_ARE_NATIVE true
#endif

typedef int64_t lanes __attribute__((vector_size(8 * LANES)));
typedef uint64_t unsigned_lanes __attribute__((vector_size(8 * LANES)));
typedef double double_lanes __attribute__((vector_size(8 * LANES)));
typedef uint16_t short_lanes __attribute__((vector_size(8 * LANES)));
typedef uint8_t byte_lanes __attribute__((vector_size(8 * LANES)));

struct lane_pair {
    lanes first;
    lanes second;
};

/* Rows whose lanes_bits() fill a word. */
#define LANES_MASK_ROWS 64

#define SCALE_SHIFT 32
#define ALL_BYTES(byte) ((int64_t)EACH_BYTE(byte))
#define KIND_FIELD(kind) ((int64_t)value_shape(kind, 0, 0, 0))

ALWAYS_INLINE lanes choose(lanes truths, lanes if_true, lanes if_false)
{
    return if_false ^ ((if_true ^ if_false) & truths);
}

ALWAYS_INLINE lanes each_lane(int64_t word)
{
    return (lanes){} + word;
}

ALWAYS_INLINE lanes lanes_negate_where(lanes words, lanes truths)
{
    return (lanes)((unsigned_lanes)(words ^ truths) - (unsigned_lanes)truths);
}

#if defined(TARGET_avx512)
#include <immintrin.h>

ALWAYS_INLINE struct lane_pair lanes_load_cells(const void *cells)
{
    lanes low = (lanes)_mm512_loadu_si512(cells);
    lanes high = (lanes)_mm512_loadu_si512((const __m512i *)cells + 1);
    return (struct lane_pair){__builtin_shufflevector(low, high, 0, 2, 4, 6, 8, 10, 12, 14),
                              __builtin_shufflevector(low, high, 1, 3, 5, 7, 9, 11, 13, 15)};
}

ALWAYS_INLINE void lanes_store_cells(void *cells, lanes units, lanes shapes)
{
    lanes low = __builtin_shufflevector(units, shapes, 0, 8, 1, 9, 2, 10, 3, 11);
    lanes high = __builtin_shufflevector(units, shapes, 4, 12, 5, 13, 6, 14, 7, 15);
    _mm512_storeu_si512(cells, (__m512i)low);
    _mm512_storeu_si512((__m512i *)cells + 1, (__m512i)high);
}

ALWAYS_INLINE lanes lanes_load_halves(const uint32_t *from)
{
    return (lanes)_mm512_cvtepu32_epi64(_mm256_loadu_si256((const void *)from));
}

ALWAYS_INLINE lanes lanes_bit_index(lanes bits)
{
    return 63 - (lanes)_mm512_lzcnt_epi64((__m512i)bits);
}

ALWAYS_INLINE lanes lanes_count_bits(lanes words)
{
    return (lanes)_mm512_popcnt_epi64((__m512i)words);
}

/* From every second address. */
ALWAYS_INLINE __m512i load_quarters(const char *const *texts, size_t offset)
{
    __m512i all = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(texts[0] + offset)));
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const void *)(texts[2] + offset)), 1);
    all = _mm512_inserti32x4(all, _mm_loadu_si128((const void *)(texts[4] + offset)), 2);
    return _mm512_inserti32x4(all, _mm_loadu_si128((const void *)(texts[6] + offset)), 3);
}

ALWAYS_INLINE struct lane_pair lanes_load_text(const char *const *texts, size_t offset)
{
    __m512i even = load_quarters(texts, offset);
    __m512i odd = load_quarters(texts + 1, offset);
    return (struct lane_pair){(lanes)_mm512_unpacklo_epi64(even, odd),
                              (lanes)_mm512_unpackhi_epi64(even, odd)};
}

ALWAYS_INLINE bool lanes_any(lanes words)
{
    return _mm512_test_epi64_mask((__m512i)words, (__m512i)words);
}

ALWAYS_INLINE lanes lanes_left(lanes words, lanes bits)
{
    return (lanes)_mm512_sllv_epi64((__m512i)words, (__m512i)bits);
}

ALWAYS_INLINE lanes lanes_right(lanes words, lanes bits)
{
    return (lanes)_mm512_srlv_epi64((__m512i)words, (__m512i)bits);
}

ALWAYS_INLINE uint64_t lanes_bits(lanes truths)
{
    return _mm512_movepi64_mask((__m512i)truths);
}

ALWAYS_INLINE lanes lanes_multiply(lanes left, lanes right)
{
    return (lanes)_mm512_mul_epu32((__m512i)left, (__m512i)right);
}

ALWAYS_INLINE double_lanes lanes_root(double_lanes numbers)
{
    return (double_lanes)_mm512_sqrt_pd((__m512d)numbers);
}

ALWAYS_INLINE lanes halves_least(lanes left, lanes right)
{
    return (lanes)_mm512_min_epu32((__m512i)left, (__m512i)right);
}

ALWAYS_INLINE lanes bytes_equal(lanes left, lanes right)
{
    return (lanes)((byte_lanes)left == (byte_lanes)right);
}

ALWAYS_INLINE lanes bytes_sum(lanes words)
{
    return (lanes)_mm512_sad_epu8((__m512i)words, _mm512_setzero_si512());
}

ALWAYS_INLINE lanes bytes_above_nine(lanes words)
{
    return (lanes)_mm512_subs_epu8((__m512i)words, _mm512_set1_epi8(9));
}

ALWAYS_INLINE lanes bytes_as_number(lanes digits)
{
    __m512i twos = _mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(1 << 8 | 10));
    __m512i fours = _mm512_madd_epi16(twos, _mm512_set1_epi32(1 << 16 | 100));
    return lanes_multiply((lanes)fours, each_lane(10000)) + (lanes)((unsigned_lanes)fours >> 32);
}

#elif defined(TARGET_avx2)
#include <immintrin.h>

/* Shuffles stay within 128 bits, so the lanes hold cells 0, 2, 1 and 3. */
ALWAYS_INLINE size_t cell_in_lane(size_t lane)
{
    return lane / 2 + lane % 2 * 2;
}

ALWAYS_INLINE struct lane_pair lanes_interleave(__m256i low, __m256i high)
{
    return (struct lane_pair){(lanes)_mm256_unpacklo_epi64(low, high),
                              (lanes)_mm256_unpackhi_epi64(low, high)};
}

ALWAYS_INLINE struct lane_pair lanes_load_cells(const void *cells)
{
    return lanes_interleave(_mm256_loadu_si256(cells),
                            _mm256_loadu_si256((const __m256i *)cells + 1));
}

ALWAYS_INLINE void lanes_store_cells(void *cells, lanes units, lanes shapes)
{
    struct lane_pair pair = lanes_interleave((__m256i)units, (__m256i)shapes);
    _mm256_storeu_si256(cells, (__m256i)pair.first);
    _mm256_storeu_si256((__m256i *)cells + 1, (__m256i)pair.second);
}

ALWAYS_INLINE lanes lanes_load_words(const void *from)
{
    lanes words;
    memcpy(&words, from, sizeof words);
    return __builtin_shufflevector(words, words, 0, 2, 1, 3);
}

ALWAYS_INLINE void lanes_store_words(uint64_t *to, lanes words)
{
    words = __builtin_shufflevector(words, words, 0, 2, 1, 3);
    memcpy(to, &words, sizeof words);
}

/* Each half of the register takes two from a copy of all four. */
ALWAYS_INLINE lanes lanes_load_halves(const uint32_t *from)
{
    unsigned_lanes pairs = {load64(from), load64(from + 2), load64(from), load64(from + 2)};
    return (lanes)(pairs >> (unsigned_lanes){0, 0, 32, 32} & UINT32_MAX);
}

/* As a float, the half that holds the bit has its index, plus a bias, for an exponent. The
 * subtraction stops at zero for the other half, and drops the sign that bit 31 gives. */
ALWAYS_INLINE lanes lanes_bit_index(lanes bits)
{
    const int64_t bias = 0xff00 + 127;
    __m256i exponents = _mm256_srli_epi32((__m256i)_mm256_cvtepi32_ps((__m256i)bits), 23);
    __m256i halves = _mm256_subs_epu8(exponents, _mm256_set1_epi64x((bias - 32) << 32 | bias));
    return (lanes)_mm256_sad_epu8(halves, _mm256_setzero_si256());
}

ALWAYS_INLINE struct lane_pair lanes_load_text(const char *const *texts, size_t offset)
{
    return lanes_interleave(
        _mm256_loadu2_m128i((const void *)(texts[2] + offset), (const void *)(texts[0] + offset)),
        _mm256_loadu2_m128i((const void *)(texts[3] + offset), (const void *)(texts[1] + offset)));
}

ALWAYS_INLINE bool lanes_any(lanes words)
{
    return !_mm256_testz_si256((__m256i)words, (__m256i)words);
}

ALWAYS_INLINE lanes lanes_left(lanes words, lanes bits)
{
    return (lanes)_mm256_sllv_epi64((__m256i)words, (__m256i)bits);
}

ALWAYS_INLINE lanes lanes_right(lanes words, lanes bits)
{
    return (lanes)_mm256_srlv_epi64((__m256i)words, (__m256i)bits);
}

ALWAYS_INLINE uint64_t lanes_bits(lanes truths)
{
    return (uint64_t)_mm256_movemask_pd((__m256d)truths);
}

ALWAYS_INLINE uint64_t lanes_in_cell_order(uint64_t bits)
{
    uint64_t differing = (bits ^ bits >> 1) & 0x2222222222222222;
    return bits ^ differing * 3;
}

ALWAYS_INLINE lanes lanes_multiply(lanes left, lanes right)
{
    return (lanes)_mm256_mul_epu32((__m256i)left, (__m256i)right);
}

ALWAYS_INLINE double_lanes lanes_root(double_lanes numbers)
{
    return (double_lanes)_mm256_sqrt_pd((__m256d)numbers);
}

ALWAYS_INLINE lanes halves_least(lanes left, lanes right)
{
    return (lanes)_mm256_min_epu32((__m256i)left, (__m256i)right);
}

ALWAYS_INLINE lanes bytes_equal(lanes left, lanes right)
{
    return (lanes)_mm256_cmpeq_epi8((__m256i)left, (__m256i)right);
}

ALWAYS_INLINE lanes bytes_sum(lanes words)
{
    return (lanes)_mm256_sad_epu8((__m256i)words, _mm256_setzero_si256());
}

/* A table has the count for each half of a byte. */
ALWAYS_INLINE lanes lanes_count_bits(lanes words)
{
    __m256i table =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    lanes low = words & ALL_BYTES(0xf);
    lanes high = (lanes)((unsigned_lanes)words >> 4) & ALL_BYTES(0xf);
    return bytes_sum((lanes)_mm256_shuffle_epi8(table, (__m256i)low) +
                     (lanes)_mm256_shuffle_epi8(table, (__m256i)high));
}

ALWAYS_INLINE lanes bytes_above_nine(lanes words)
{
    return (lanes)_mm256_subs_epu8((__m256i)words, _mm256_set1_epi8(9));
}

ALWAYS_INLINE lanes bytes_as_number(lanes digits)
{
    __m256i twos = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(1 << 8 | 10));
    __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
    return (lanes)_mm256_add_epi64(_mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)),
                                   _mm256_srli_epi64(fours, 32));
}

#elif defined(TARGET_neon)
#include <arm_neon.h>

ALWAYS_INLINE struct lane_pair lanes_interleave(lanes low, lanes high)
{
    return (struct lane_pair){(lanes)vzip1q_s64((int64x2_t)low, (int64x2_t)high),
                              (lanes)vzip2q_s64((int64x2_t)low, (int64x2_t)high)};
}

ALWAYS_INLINE struct lane_pair lanes_load_cells(const void *cells)
{
    return lanes_interleave((lanes)vld1q_u8(cells),
                            (lanes)vld1q_u8((const uint8_t *)cells + sizeof(lanes)));
}

ALWAYS_INLINE void lanes_store_cells(void *cells, lanes units, lanes shapes)
{
    struct lane_pair pair = lanes_interleave(units, shapes);
    vst1q_u8(cells, (uint8x16_t)pair.first);
    vst1q_u8((uint8_t *)cells + sizeof(lanes), (uint8x16_t)pair.second);
}

ALWAYS_INLINE struct lane_pair lanes_load_text(const char *const *texts, size_t offset)
{
    return lanes_interleave((lanes)vld1q_u8((const void *)(texts[0] + offset)),
                            (lanes)vld1q_u8((const void *)(texts[1] + offset)));
}

ALWAYS_INLINE lanes lanes_left(lanes words, lanes bits)
{
    return (lanes)vshlq_u64((uint64x2_t)words, (int64x2_t)bits) & ((unsigned_lanes)bits < 64);
}

ALWAYS_INLINE lanes lanes_right(lanes words, lanes bits)
{
    return (lanes)vshlq_u64((uint64x2_t)words, (int64x2_t)-bits) & ((unsigned_lanes)bits < 64);
}

ALWAYS_INLINE uint64_t lanes_bits(lanes truths)
{
    return vaddvq_u64((uint64x2_t)(truths & (lanes){1, 2}));
}

ALWAYS_INLINE lanes lanes_multiply(lanes left, lanes right)
{
    return (lanes)vmull_u32(vmovn_u64((uint64x2_t)left), vmovn_u64((uint64x2_t)right));
}

ALWAYS_INLINE double_lanes lanes_root(double_lanes numbers)
{
    return (double_lanes)vsqrtq_f64((float64x2_t)numbers);
}

ALWAYS_INLINE lanes halves_least(lanes left, lanes right)
{
    return (lanes)vminq_u32((uint32x4_t)left, (uint32x4_t)right);
}

ALWAYS_INLINE lanes bytes_equal(lanes left, lanes right)
{
    return (lanes)vceqq_u8((uint8x16_t)left, (uint8x16_t)right);
}

ALWAYS_INLINE lanes bytes_sum(lanes words)
{
    return (lanes)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)words)));
}

ALWAYS_INLINE lanes bytes_above_nine(lanes words)
{
    return (lanes)vqsubq_u8((uint8x16_t)words, vdupq_n_u8(9));
}

ALWAYS_INLINE lanes bytes_as_number(lanes digits)
{
    uint16x8_t twos = vshrq_n_u16(vmulq_n_u16((uint16x8_t)digits, 10 << 8 | 1), 8);
    uint32x4_t fours = vshrq_n_u32(vmulq_n_u32((uint32x4_t)twos, 100 << 16 | 1), 16);
    return (lanes)vmlal_n_u32(vshrq_n_u64((uint64x2_t)fours, 32), vmovn_u64((uint64x2_t)fours),
                              10000);
}

#else

typedef uint32_t half_lanes __attribute__((vector_size(8 * LANES)));

ALWAYS_INLINE lanes lanes_of(uint64_t first, uint64_t second)
{
    return (lanes)(unsigned_lanes){first, second};
}

ALWAYS_INLINE struct lane_pair lanes_interleave(const char *low, const char *high)
{
    return (struct lane_pair){lanes_of(load64(low), load64(high)),
                              lanes_of(load64(low + 8), load64(high + 8))};
}

ALWAYS_INLINE struct lane_pair lanes_load_cells(const void *cells)
{
    return lanes_interleave(cells, (const char *)cells + sizeof(lanes));
}

ALWAYS_INLINE void lanes_store_cells(void *cells, lanes units, lanes shapes)
{
    int64_t words[] = {units[0], shapes[0], units[1], shapes[1]};
    memcpy(cells, words, sizeof words);
}

ALWAYS_INLINE struct lane_pair lanes_load_text(const char *const *texts, size_t offset)
{
    return lanes_interleave(texts[0] + offset, texts[1] + offset);
}

ALWAYS_INLINE lanes lanes_left(lanes words, lanes bits)
{
    return (lanes)((unsigned_lanes)words << (bits & 63)) & ((unsigned_lanes)bits < 64);
}

ALWAYS_INLINE lanes lanes_right(lanes words, lanes bits)
{
    return (lanes)((unsigned_lanes)words >> (bits & 63)) & ((unsigned_lanes)bits < 64);
}

ALWAYS_INLINE uint64_t lanes_bits(lanes truths)
{
    return (truths[0] & 1) | (truths[1] & 2);
}

ALWAYS_INLINE lanes lanes_multiply(lanes left, lanes right)
{
    return (lanes)((unsigned_lanes)(left & UINT32_MAX) * (unsigned_lanes)(right & UINT32_MAX));
}

ALWAYS_INLINE double_lanes lanes_root(double_lanes numbers)
{
    return (double_lanes){__builtin_sqrt(numbers[0]), __builtin_sqrt(numbers[1])};
}

ALWAYS_INLINE lanes halves_least(lanes left, lanes right)
{
    return choose((lanes)((half_lanes)left < (half_lanes)right), left, right);
}

ALWAYS_INLINE lanes bytes_equal(lanes left, lanes right)
{
    return (lanes)((byte_lanes)left == (byte_lanes)right);
}

ALWAYS_INLINE lanes bytes_sum(lanes words)
{
    unsigned_lanes sums = (unsigned_lanes)(((short_lanes)words & 0xff) + ((short_lanes)words >> 8));
    sums += sums << 16;
    return (lanes)((sums + (sums << 32)) >> 48);
}

ALWAYS_INLINE lanes bytes_above_nine(lanes words)
{
    return (lanes)((byte_lanes)words > 9);
}

ALWAYS_INLINE lanes bytes_as_number(lanes digits)
{
    return lanes_of(word_as_number((uint64_t)digits[0]), word_as_number((uint64_t)digits[1]));
}

#endif

#if LANES == 2
ALWAYS_INLINE bool lanes_any(lanes words)
{
    return words[0] | words[1];
}

ALWAYS_INLINE lanes lanes_load_halves(const uint32_t *from)
{
    return (lanes){from[0], from[1]};
}

ALWAYS_INLINE lanes lanes_bit_index(lanes bits)
{
    return (lanes){__builtin_ctzll((uint64_t)bits[0]), __builtin_ctzll((uint64_t)bits[1])};
}

ALWAYS_INLINE lanes lanes_count_bits(lanes words)
{
    return (lanes){__builtin_popcountll((uint64_t)words[0]),
                   __builtin_popcountll((uint64_t)words[1])};
}
#endif

/* Elsewhere the lanes hold the cells in their order. */
#ifndef TARGET_avx2
ALWAYS_INLINE size_t cell_in_lane(size_t lane)
{
    return lane;
}

ALWAYS_INLINE uint64_t lanes_in_cell_order(uint64_t bits)
{
    return bits;
}

ALWAYS_INLINE lanes lanes_load_words(const void *from)
{
    lanes words;
    memcpy(&words, from, sizeof words);
    return words;
}

ALWAYS_INLINE void lanes_store_words(uint64_t *to, lanes words)
{
    memcpy(to, &words, sizeof words);
}
#endif

ALWAYS_INLINE struct lane_pair lanes_load_at(const char *const *places, size_t offset)
{
    const char *texts[LANES];
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++)
        texts[lane] = places[cell_in_lane(lane)];
    return lanes_load_text(texts, offset);
}

ALWAYS_INLINE struct lane_pair lanes_load_from(const struct value *cells, size_t offset)
{
    const char *texts[LANES];
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++)
        texts[lane] = cells[cell_in_lane(lane)].text;
    return lanes_load_text(texts, offset);
}
