/* kernels/cpu/ops/scan_lanes.h - the int8 product at each SIMD level. A lane is a row. A word is four of its bytes,
 * which VNNI multiplies as they are, and other processors as two terms of two 16-bit numbers each. */
#ifndef MEROS_CPU_SCAN_LANES_H
#define MEROS_CPU_SCAN_LANES_H
#include "kernels/cpu/ops/simd.h"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

/* The product is taken for VECTORS of rows and GROUP queries at a time, which fills the registers. */
enum { VECTORS = LANES == 16 ? 4 : 2, GROUP = 4 };

typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
typedef uint16_t unsigned_shorts __attribute__((vector_size(4 * LANES)));

#ifdef __AVX512VNNI__
/* VNNI takes one side unsigned, so the rows' bytes are raised by ROW_BIAS. */
enum { TERMS_PER_WORD = 1, ROW_BIAS = 128 };
#else
enum { TERMS_PER_WORD = 2, ROW_BIAS = 0 };
#endif

static inline vint term_of(vint words, int term)
{
    if (TERMS_PER_WORD == 1) return words;
    return (vint)((term ? (shorts)words : (shorts)((unsigned_shorts)words << 8)) >> 8);
}

static inline vint row_term_of(vint words, int term)
{
    return term_of(words, term) ^ (int32_t)(ROW_BIAS * 0x01010101U);
}

static inline vint broadcast(int32_t value)
{
    return value - (vint){0};
}

static inline vint multiply_add(vint sum, vint rows, vint query)
{
#if defined(__AVX512VNNI__)
    return (vint)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)rows, (__m512i)query);
#elif defined(__AVX512BW__)
    return sum + (vint)_mm512_madd_epi16((__m512i)rows, (__m512i)query);
#elif defined(__AVX2__)
    return sum + (vint)_mm256_madd_epi16((__m256i)rows, (__m256i)query);
#elif defined(__SSE2__)
    return sum + (vint)_mm_madd_epi16((__m128i)rows, (__m128i)query);
#elif defined(__aarch64__)
    return (vint)vpadalq_s16((int32x4_t)sum, (int16x8_t)((shorts)rows * (shorts)query));
#else
    const shorts products = (shorts)rows * (shorts)query;
    for (int i = 0; i < LANES; i++) sum[i] += products[2 * i] + products[2 * i + 1];
    return sum;
#endif
}

/* A bit for each lane in which value >= level and length <= longest. */
static inline uint64_t passing(vfloat value, float level, vint length, int32_t longest)
{
#if defined(__AVX512BW__)
    return _mm512_mask_cmp_ps_mask(_mm512_cmple_epi32_mask((__m512i)length, _mm512_set1_epi32(longest)), value,
                                   _mm512_set1_ps(level), _CMP_GE_OQ);
#else
    const vint passes = (value >= level) & (length <= longest);
#if defined(__AVX2__)
    return _mm256_movemask_ps((__m256)passes);
#else
    const vint bits = passes & (vint){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
#endif
}

/* Lane i gets the sum of square[i]. Spoils the square. */
static inline vint sums_across(vint *square)
{
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
        for (int i = 0; i < half; i++)
            square[i] = __builtin_shufflevector(square[i], square[i + half], ZIP_LOW) +
                        __builtin_shufflevector(square[i], square[i + half], ZIP_HIGH);
    }
    return square[0];
}

#endif
