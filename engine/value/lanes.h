/* The shim of the kernels that work on cells: as many 64-bit lanes as the target has, one cell in
 * each. Arithmetic and comparisons are the compiler's own; only what it cannot express is written
 * per target.
 *
 *     lanes_load_cells, lanes_store_cells   between LANES values, or keys, and their two halves
 *     lanes_load_words, lanes_store_words   one word a lane, in the order of the cells
 *     lanes_load_text                       16 bytes at `offset` from each of LANES addresses
 *     lanes_load_at, lanes_load_from        the same from addresses in cell order; from text cells
 *     lanes_any                             whether any bit is set
 *     lanes_left, lanes_right               shifts that give zero from 64 bits up
 *     lanes_bits, lanes_in_cell_order       a bit for each true lane; 64 such bits put in order
 *     lanes_multiply                        of the lanes' low halves
 *     halves_least                          the lesser of each two halves, which are unsigned
 *     bytes_equal, bytes_sum                0xff for each equal byte; the sum of a lane's bytes
 *     bytes_above_nine                      not zero if a byte is
 *     bytes_as_number                       eight digit values, the first in the lowest byte */
#pragma once

#include "engine/value/digits.h"
#include "engine/value/value.h"

#if defined(TARGET_avx2) || defined(TARGET_avx512)
#define LANES 4
#else
#define LANES 2 /* never one: GCC 12 for ARM miscompiles comparisons of such vectors */
#endif

#ifdef TARGET_portable
#define LANES_ARE_NATIVE false
#else
#define LANES_ARE_NATIVE true
#endif

typedef int64_t lanes __attribute__((vector_size(8 * LANES)));
typedef uint64_t unsigned_lanes __attribute__((vector_size(8 * LANES)));
typedef uint16_t short_lanes __attribute__((vector_size(8 * LANES)));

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
    return (lanes){0} + word;
}

#if LANES == 4
#include <immintrin.h>

/* Shuffles stay within 128 bits, so the lanes hold cells 0, 2, 1 and 3. */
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

ALWAYS_INLINE struct lane_pair lanes_load_text(const char *const *texts, size_t offset)
{
    return lanes_interleave(
        _mm256_loadu2_m128i((const void *)(texts[2] + offset), (const void *)(texts[0] + offset)),
        _mm256_loadu2_m128i((const void *)(texts[3] + offset), (const void *)(texts[1] + offset)));
}

ALWAYS_INLINE struct lane_pair lanes_load_at(const char *const *places, size_t offset)
{
    const char *texts[LANES] = {places[0], places[2], places[1], places[3]};
    return lanes_load_text(texts, offset);
}

ALWAYS_INLINE struct lane_pair lanes_load_from(const struct value *cells, size_t offset)
{
    const char *texts[LANES] = {cells[0].text, cells[2].text, cells[1].text, cells[3].text};
    return lanes_load_text(texts, offset);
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

ALWAYS_INLINE uint64_t lanes_in_cell_order(uint64_t bits)
{
    return bits;
}

ALWAYS_INLINE lanes lanes_multiply(lanes left, lanes right)
{
    return (lanes)vmull_u32(vmovn_u64((uint64x2_t)left), vmovn_u64((uint64x2_t)right));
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

typedef uint8_t byte_lanes __attribute__((vector_size(8 * LANES)));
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

ALWAYS_INLINE uint64_t lanes_in_cell_order(uint64_t bits)
{
    return bits;
}

ALWAYS_INLINE lanes lanes_multiply(lanes left, lanes right)
{
    return (lanes)((unsigned_lanes)(left & UINT32_MAX) * (unsigned_lanes)(right & UINT32_MAX));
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
#define lanes_load_at lanes_load_text

ALWAYS_INLINE struct lane_pair lanes_load_from(const struct value *cells, size_t offset)
{
    const char *texts[LANES] = {cells[0].text, cells[1].text};
    return lanes_load_text(texts, offset);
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

ALWAYS_INLINE bool lanes_any(lanes words)
{
    return words[0] | words[1];
}
#endif

/* Some cells' text, where that has at most sixteen bytes. Any other cell has no length. */
struct short_texts {
    lanes length;
    struct lane_pair masks;
    struct lane_pair bytes; /* masked */
};

ALWAYS_INLINE struct short_texts lanes_load_texts(const struct value *cells, bool is_all_text)
{
    static const char zeros[sizeof(uint128)];
    struct lane_pair cell = lanes_load_cells(cells);
    struct short_texts text = {.length = cell.second & UINT32_MAX};
    if (is_all_text) {
        text.bytes = lanes_load_from(cells, 0);
    } else {
        lanes is_text = (cell.second & KIND_FIELD(UINT8_MAX)) == KIND_FIELD(KIND_TEXT);
        lanes addresses = choose(is_text, cell.first, each_lane((int64_t)(uintptr_t)zeros));
        const char *texts[LANES];
        memcpy((void *)texts, &addresses, sizeof texts);
        text.bytes = lanes_load_text(texts, 0);
        text.length &= is_text;
    }
    text.masks.first = ~lanes_left(each_lane(-1), text.length << 3);
    text.masks.second = lanes_right(each_lane(-1), 128 - (text.length << 3));
    text.bytes.first &= text.masks.first;
    text.bytes.second &= text.masks.second;
    return text;
}

/* Not zero where a byte of the text is below `bound`; or, with `or_not_ascii`, is above ASCII. A
 * borrow can only mark more bytes. */
ALWAYS_INLINE lanes texts_have_below(struct short_texts text, unsigned bound, bool or_not_ascii)
{
    lanes first = (lanes)((unsigned_lanes)text.bytes.first - EACH_BYTE(bound));
    lanes second = (lanes)((unsigned_lanes)text.bytes.second - EACH_BYTE(bound));
    first = or_not_ascii ? first | text.bytes.first : first & ~text.bytes.first;
    second = or_not_ascii ? second | text.bytes.second : second & ~text.bytes.second;
    return ((first & text.masks.first) | (second & text.masks.second)) & ALL_BYTES(0x80);
}

ALWAYS_INLINE lanes with_top_byte(lanes words, lanes bytes)
{
    return (words & (INT64_MAX >> 7)) | (lanes)((unsigned_lanes)bytes << 56);
}
