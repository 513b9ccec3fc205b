/* kernels/cpu/ops/scan_lanes.h - the int8 product at each SIMD level. A lane is a row. A word is four of its bytes,
 * which VNNI multiplies as they are, and other processors as two terms of two 16-bit numbers each. */
#ifndef MEROS_CPU_SCAN_LANES_H
#define MEROS_CPU_SCAN_LANES_H
#include <stdint.h>
#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define ZIP2(i) (i), (i) + LANES, (i) + 1, (i) + 1 + LANES
#define ZIP4(i) ZIP2(i), ZIP2((i) + 2)

/* The product is taken for VECTORS of rows and GROUP queries at a time, which fills the registers. */
#if defined(__AVX512BW__)
#define LANES 16
#define ZIP(i) ZIP4(i), ZIP4((i) + 4)
enum { VECTORS = 4, GROUP = 4 };
#elif defined(__AVX2__)
#define LANES 8
#define ZIP ZIP4
enum { VECTORS = 2, GROUP = 4 };
#else
#define LANES 4
#define ZIP ZIP2
enum { VECTORS = 2, GROUP = 4 };
#endif

typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
typedef uint16_t unsigned_shorts __attribute__((vector_size(4 * LANES)));
typedef float floats __attribute__((vector_size(4 * LANES)));

#ifdef __AVX512VNNI__
/* VNNI takes one side unsigned, so the rows' bytes are raised by ROW_BIAS. */
enum { TERMS_PER_WORD = 1, ROW_BIAS = 128 };
#else
enum { TERMS_PER_WORD = 2, ROW_BIAS = 0 };
#endif

static inline ints term_of(ints words, int term)
{
    if (TERMS_PER_WORD == 1) return words;
    return (ints)((term ? (shorts)words : (shorts)((unsigned_shorts)words << 8)) >> 8);
}

static inline ints row_term_of(ints words, int term)
{
    return term_of(words, term) ^ (int32_t)(ROW_BIAS * 0x01010101U);
}

static inline ints broadcast(int32_t value)
{
    return value - (ints){0};
}

static inline ints multiply_add(ints sum, ints rows, ints query)
{
#if defined(__AVX512VNNI__)
    return (ints)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)rows, (__m512i)query);
#elif defined(__AVX512BW__)
    return sum + (ints)_mm512_madd_epi16((__m512i)rows, (__m512i)query);
#elif defined(__AVX2__)
    return sum + (ints)_mm256_madd_epi16((__m256i)rows, (__m256i)query);
#elif defined(__SSE2__)
    return sum + (ints)_mm_madd_epi16((__m128i)rows, (__m128i)query);
#elif defined(__aarch64__)
    return (ints)vpadalq_s16((int32x4_t)sum, (int16x8_t)((shorts)rows * (shorts)query));
#else
    const shorts products = (shorts)rows * (shorts)query;
    for (int i = 0; i < LANES; i++) sum[i] += products[2 * i] + products[2 * i + 1];
    return sum;
#endif
}

/* A bit for each lane in which value >= level and length <= longest. */
static inline uint64_t passing(floats value, float level, ints length, int32_t longest)
{
#if defined(__AVX512BW__)
    return _mm512_mask_cmp_ps_mask(_mm512_cmple_epi32_mask((__m512i)length, _mm512_set1_epi32(longest)), value,
                                   _mm512_set1_ps(level), _CMP_GE_OQ);
#else
    const ints passes = (value >= level) & (length <= longest);
#if defined(__AVX2__)
    return _mm256_movemask_ps((__m256)passes);
#else
    const ints bits = passes & (ints){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
#endif
}

static inline ints zip_low(ints a, ints b)
{
    return __builtin_shufflevector(a, b, ZIP(0));
}

static inline ints zip_high(ints a, ints b)
{
    return __builtin_shufflevector(a, b, ZIP(LANES / 2));
}

/* Transposes a square of words, by zipping its halves together log2(LANES) times. */
static inline void transpose(ints *square)
{
#pragma GCC unroll 4
    for (int size = 1; size < LANES; size *= 2) {
        ints zipped[LANES];
#pragma GCC unroll 8
        for (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = zip_low(square[i], square[i + LANES / 2]);
            zipped[2 * i + 1] = zip_high(square[i], square[i + LANES / 2]);
        }
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++) square[i] = zipped[i];
    }
}

/* Lane i gets the sum of square[i]. Spoils the square. */
static inline ints sums_across(ints *square)
{
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
        for (int i = 0; i < half; i++)
            square[i] = zip_low(square[i], square[i + half]) + zip_high(square[i], square[i + half]);
    }
    return square[0];
}

#endif
