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

#ifndef _mm512_cvtepu8_epi32
#define _mm512_cvtepu8_epi32 emulated_widen_bytes
static inline simde__m512i emulated_widen_bytes(__m128i vector)
{
    uint8_t bytes[16];
    uint32_t words[16];
    memcpy(bytes, &vector, sizeof bytes);
    for (int i = 0; i < 16; i++)
        words[i] = bytes[i];
    return simde_mm512_loadu_si512(words);
}
#endif

#ifndef _mm512_cvtepu32_epi64
#define _mm512_cvtepu32_epi64 emulated_widen_halves
static inline simde__m512i emulated_widen_halves(__m256i vector)
{
    uint32_t halves[8];
    uint64_t words[8];
    memcpy(halves, &vector, sizeof halves);
    for (int i = 0; i < 8; i++)
        words[i] = halves[i];
    return simde_mm512_loadu_si512(words);
}
#endif

#ifndef _mm512_lzcnt_epi64
#define _mm512_lzcnt_epi64 emulated_leading_zeros
static inline simde__m512i emulated_leading_zeros(simde__m512i vector)
{
    uint64_t words[8];
    memcpy(words, &vector, sizeof words);
    for (int i = 0; i < 8; i++)
        words[i] = _lzcnt_u64(words[i]);
    return simde_mm512_loadu_si512(words);
}
#endif

#ifndef _mm512_maskz_compress_epi8
#define _mm512_maskz_compress_epi8 emulated_compress_bytes
static inline simde__m512i emulated_compress_bytes(uint64_t mask, simde__m512i vector)
{
    uint8_t bytes[64];
    uint8_t kept[64] = {0};
    memcpy(bytes, &vector, sizeof bytes);
    for (int count = 0; mask; mask &= mask - 1)
        kept[count++] = bytes[__builtin_ctzll(mask)];
    return simde_mm512_loadu_si512(kept);
}
#endif
