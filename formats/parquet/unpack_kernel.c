/* Unpacks groups of eight numbers of up to 32 bits. */
#include "formats/parquet/packing.h"

static uint32_t unpack_by_words(const char *packed, unsigned width, size_t groups, uint32_t *out)
{
    uint32_t largest = 0;
    for (; groups; groups--, packed += width, out += PACKED_GROUP) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < PACKED_GROUP; i++) {
            uint32_t number = (uint32_t)packed_at(packed, (uint64_t)i * width, width);
            largest = number > largest ? number : largest;
            out[i] = number;
        }
    }
    return largest;
}

#if defined(TARGET_avx2) || defined(TARGET_avx512)
#include <immintrin.h>

/* A number that starts at any bit of a byte must end within a lane of 32 bits. */
#define WIDEST_IN_LANE 25

/* Each half of the vector loads the bytes of four numbers. A shuffle brings each number's four
 * bytes into its lane, where a shift and a mask finish it. */
uint32_t KERNEL(parquet_unpack)(const char *packed, unsigned width, size_t groups, uint32_t *out)
{
    if (width > WIDEST_IN_LANE)
        return unpack_by_words(packed, width, groups, out);
    int step = (int)width;
    int odd = step % 2 * 4; /* bits into its first byte at which the second half starts */
    __m256i bits = _mm256_setr_epi32(0, step, 2 * step, 3 * step, odd, odd + step, odd + 2 * step,
                                     odd + 3 * step);
    __m256i first_bytes =
        _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101));
    __m256i order = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((1 << width) - 1);
    __m256i largest = _mm256_setzero_si256();
    for (; groups; groups--, packed += width, out += PACKED_GROUP) {
        __m256i bytes =
            _mm256_loadu2_m128i((const void *)(packed + width / 2), (const void *)packed);
        __m256i lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, order), shifts);
        __m256i numbers = _mm256_and_si256(lanes, mask);
        largest = _mm256_max_epu32(largest, numbers);
        _mm256_storeu_si256((void *)out, numbers);
    }
    __m128i half =
        _mm_max_epu32(_mm256_castsi256_si128(largest), _mm256_extracti128_si256(largest, 1));
    half = _mm_max_epu32(half, _mm_srli_si128(half, 8));
    return (uint32_t)_mm_cvtsi128_si32(_mm_max_epu32(half, _mm_srli_si128(half, 4)));
}
#else
uint32_t KERNEL(parquet_unpack)(const char *packed, unsigned width, size_t groups, uint32_t *out)
{
    return unpack_by_words(packed, width, groups, out);
}
#endif
