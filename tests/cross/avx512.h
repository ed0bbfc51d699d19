/* Included ahead of each AVX-512 kernel in `make test-cross`, so that it runs on a processor with
 * only AVX2. SIMDe emulates the instructions; those it lacks in Debian 12 are spelt out here. */
#pragma once

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* Its alias there has the wrong arguments. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

/* Defines a function that makes each element of its result from the same one of its argument. */
#define ELEMENTWISE(name, argument, from_type, to_type, convert) \
    static inline simde__m512i name(argument vector)             \
    {                                                            \
        from_type from[sizeof vector / sizeof(from_type)];       \
        to_type to[sizeof from / sizeof *from];                  \
        memcpy(from, &vector, sizeof from);                      \
        for (size_t i = 0; i < sizeof from / sizeof *from; i++)  \
            to[i] = convert(from[i]);                            \
        return simde_mm512_loadu_si512(to);                      \
    }

#ifndef _mm512_cvtepu8_epi32
#define _mm512_cvtepu8_epi32 emulated_widen_bytes
ELEMENTWISE(emulated_widen_bytes, __m128i, uint8_t, uint32_t, (uint32_t))
#endif

#ifndef _mm512_cvtepu32_epi64
#define _mm512_cvtepu32_epi64 emulated_widen_halves
ELEMENTWISE(emulated_widen_halves, __m256i, uint32_t, uint64_t, (uint64_t))
#endif

#ifndef _mm512_lzcnt_epi64
#define _mm512_lzcnt_epi64 emulated_leading_zeros
ELEMENTWISE(emulated_leading_zeros, simde__m512i, uint64_t, uint64_t, _lzcnt_u64)
#endif

#ifndef _mm512_maskz_compress_epi8
#define _mm512_maskz_compress_epi8 emulated_compress_bytes
static inline simde__m512i emulated_compress_bytes(uint64_t mask, simde__m512i vector)
{
    uint8_t bytes[64];
    uint8_t kept[64] = {};
    memcpy(bytes, &vector, sizeof bytes);
    for (int count = 0; mask; mask &= mask - 1)
        kept[count++] = bytes[__builtin_ctzll(mask)];
    return simde_mm512_loadu_si512(kept);
}
#endif
