/* What the kernels need of each target. A block is 64 bytes, and bit i of a mask is about its
 * byte i.
 *
 *     VECTOR           bytes in a vector register
 *     vector_least     the lesser of each two bytes
 *     block_equal      the mask of the bytes that equal one
 *     prefix_parity    bit i is the parity of bits 0 to i
 *     first_bit        the index of the lowest set bit, or any index if there is none
 *     write_offsets    base + i for each set bit i; may scribble on 64 entries */
#pragma once

#include "engine/base/common.h"

#define BLOCK 64

#if defined(TARGET_avx512)
#define VECTOR 64
#elif defined(TARGET_avx2)
#define VECTOR 32
#else
#define VECTOR 16
#endif

typedef unsigned char unsigned_bytes __attribute__((vector_size(VECTOR)));

/* Bits 0 to count - 1. */
ALWAYS_INLINE uint64_t low_bits(size_t count)
{
    return count < BLOCK ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

ALWAYS_INLINE uint64_t prefix_parity_by_shifts(uint64_t mask)
{
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < BLOCK; shift *= 2)
        mask ^= mask << shift;
    return mask;
}

ALWAYS_INLINE uint32_t first_bit(uint64_t mask);

/* Several in a round, so that the number of rounds is easier to predict. */
ALWAYS_INLINE void write_offsets_by_bits(uint32_t *to, uint32_t base, uint64_t mask, int round)
{
    do {
#pragma GCC unroll 8
        for (int i = 0; i < round; i++) {
            *to++ = base + first_bit(mask);
            mask &= mask - 1;
        }
    } while (UNLIKELY(mask));
}

#if defined(TARGET_avx2) || defined(TARGET_avx512)
#include <immintrin.h>

/* A carry-less product with all ones sums every bit into all those above it. */
ALWAYS_INLINE uint64_t prefix_parity(uint64_t mask)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)mask), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

ALWAYS_INLINE uint32_t first_bit(uint64_t mask)
{
    return (uint32_t)_tzcnt_u64(mask);
}
#else
#define prefix_parity prefix_parity_by_shifts

ALWAYS_INLINE uint32_t first_bit(uint64_t mask)
{
    return (uint32_t)__builtin_ctzll(mask | (uint64_t)1 << (BLOCK - 1));
}

ALWAYS_INLINE void write_offsets(uint32_t *to, uint32_t base, uint64_t mask)
{
    write_offsets_by_bits(to, base, mask, 4);
}
#endif

#if defined(TARGET_avx512)

ALWAYS_INLINE unsigned_bytes vector_least(unsigned_bytes left, unsigned_bytes right)
{
    return (unsigned_bytes)_mm512_min_epu8((__m512i)left, (__m512i)right);
}

ALWAYS_INLINE uint64_t block_equal(const char *block, char byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(byte));
}

ALWAYS_INLINE void write_offsets(uint32_t *to, uint32_t base, uint64_t mask)
{
    const __m512i indexes = _mm512_set_epi64(
        0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
        0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m512i packed = _mm512_maskz_compress_epi8(mask, indexes);
    const uint32_t *end = to + __builtin_popcountll(mask);
    do {
        __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
        _mm512_storeu_si512(to, _mm512_add_epi32(wide, _mm512_set1_epi32((int)base)));
        packed = _mm512_shuffle_i32x4(packed, packed, _MM_SHUFFLE(0, 3, 2, 1));
        to += 16;
    } while (to < end);
}

#elif defined(TARGET_avx2)

ALWAYS_INLINE unsigned_bytes vector_least(unsigned_bytes left, unsigned_bytes right)
{
    return (unsigned_bytes)_mm256_min_epu8((__m256i)left, (__m256i)right);
}

ALWAYS_INLINE uint64_t block_equal(const char *block, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), wanted);
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)(block + VECTOR)), wanted);
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << VECTOR;
}

/* For each byte of a mask, the indexes of its set bits, one to a byte. */
#define INDEX(mask, bit) \
    ((uint64_t)((mask) >> (bit) & 1) * (bit) << 8 * __builtin_popcount((mask) % (1 << (bit))))
#define INDEXES_1(mask)                                                                   \
    (INDEX(mask, 1) | INDEX(mask, 2) | INDEX(mask, 3) | INDEX(mask, 4) | INDEX(mask, 5) | \
     INDEX(mask, 6) | INDEX(mask, 7))
#define INDEXES_4(from) \
    INDEXES_1(from), INDEXES_1((from) + 1), INDEXES_1((from) + 2), INDEXES_1((from) + 3)
#define INDEXES_16(from) \
    INDEXES_4(from), INDEXES_4((from) + 4), INDEXES_4((from) + 8), INDEXES_4((from) + 12)
#define INDEXES_64(from) \
    INDEXES_16(from), INDEXES_16((from) + 16), INDEXES_16((from) + 32), INDEXES_16((from) + 48)
static const uint64_t bit_indexes[] = {INDEXES_64(0), INDEXES_64(64), INDEXES_64(128),
                                       INDEXES_64(192)};

/* The same work for any mask, so there is no branch to mispredict. The empty assembly hides the
 * step from the compiler, which would otherwise rebuild eight constants for every block. */
ALWAYS_INLINE void write_offsets(uint32_t *to, uint32_t base, uint64_t mask)
{
    __m256i eight = _mm256_set1_epi32(8);
    __asm__("" : "+x"(eight));
    __m256i bases = _mm256_set1_epi32((int)base);
#pragma GCC unroll 8
    for (int i = 0; i < BLOCK; i += 8) {
        size_t bits = (uint8_t)(mask >> i);
        __m256i indexes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&bit_indexes[bits]));
        _mm256_storeu_si256((void *)to, _mm256_add_epi32(indexes, bases));
        to += __builtin_popcountll(bits);
        bases = _mm256_add_epi32(bases, eight);
    }
}

#elif defined(TARGET_neon)
#include <arm_neon.h>

ALWAYS_INLINE unsigned_bytes vector_least(unsigned_bytes left, unsigned_bytes right)
{
    return (unsigned_bytes)vminq_u8((uint8x16_t)left, (uint8x16_t)right);
}

/* Each byte keeps its own bit; pairwise sums then gather eight into one. */
ALWAYS_INLINE uint64_t block_equal(const char *block, char byte)
{
    const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t parts[BLOCK / VECTOR];
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint8x16_t bytes = vld1q_u8((const uint8_t *)block + i * VECTOR);
        parts[i] = vandq_u8(vceqq_u8(bytes, vdupq_n_u8((uint8_t)byte)), bits);
    }
    uint8x16_t sums = vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

#else

ALWAYS_INLINE unsigned_bytes vector_least(unsigned_bytes left, unsigned_bytes right)
{
    return right ^ ((left ^ right) & (unsigned_bytes)(left < right));
}

/* Each byte keeps its own bit; a product then sums eight into the top byte. */
ALWAYS_INLINE uint64_t block_equal(const char *block, char byte)
{
    uint64_t mask = 0;
#pragma GCC unroll 4
    for (int i = 0; i < BLOCK; i += VECTOR) {
        char bytes __attribute__((vector_size(VECTOR)));
        memcpy(&bytes, block + i, VECTOR);
        uint64_t halves __attribute__((vector_size(VECTOR)));
        halves = (typeof(halves))(bytes == byte) & 0x8040201008040201;
        mask |= (halves[0] * 0x0101010101010101 >> 56) << i;
        mask |= (halves[1] * 0x0101010101010101 >> 56) << (i + 8);
    }
    return mask;
}
#endif
