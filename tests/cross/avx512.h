/* Included ahead of each AVX-512 kernel in `make test-cross`, so that it runs on a processor with
 * only AVX2. SIMDe emulates the instructions; those it lacks in Debian 12 are spelt out here. */
#pragma once

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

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
