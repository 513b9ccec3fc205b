/* kernels/cpu/ops/fixed.h - 16-bit fixed point, which x86 multiplies twice as fast as fp32.
 * Each vector of up to MAX_FIXED_COLS values is scaled to a length just under 2^15. By Cauchy and Schwarz no sum of
 * products can then overflow, and a dot product is about as exact as one of fp16 factors.
 * Two values share a 32-bit word, so that words are stored and packed as floats are. */
#ifndef MEROS_CPU_FIXED_H
#define MEROS_CPU_FIXED_H
#include <stdbool.h>
#include <stddef.h>

#include "kernels/cpu/ops/simd.h"

#ifdef NATIVE
enum { FIXED_IS_FASTER = true };
#else
enum { FIXED_IS_FASTER = false };
#endif

enum { MAX_FIXED_COLS = 544 };

/* A smaller network gains less, and stays in fp32 so that rounding never moves its domains. */
ALWAYS_INLINE bool suits_fixed(int width)
{
    return FIXED_IS_FASTER && width > 256;
}

/* sum + the products of the two halves of a's and b's words. */
ALWAYS_INLINE vint vfma_words(vint a, vint b, vint sum)
{
#if defined(__AVX512VNNI__)
    /* With the intrinsic, GCC copies every sum to another register and back. */
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#elif defined(NATIVE)
    typedef long long native __attribute__((vector_size(sizeof(vint))));
    return sum + (vint)NATIVE(madd_epi16)((native)a, (native)b);
#else
    return sum + (a >> 16) * (b >> 16) + ((vint)((vbits)a << 16) >> 16) * ((vint)((vbits)b << 16) >> 16);
#endif
}

/* What the integer 1 is worth in vectors with these sums of squares. */
ALWAYS_INLINE vfloat fixed_unit(vfloat squares)
{
    return vsqrt(squares + 1e-30F) * (1.0F / 32700);
}

ALWAYS_INLINE vfloat round_to_words(vfloat low, vfloat high, vfloat inverse_unit)
{
    const vfloat rounder = vsplat(0x1.8p23F); /* leaves the integer in the low bits */
    low = vfma(low, inverse_unit, rounder);
    high = vfma(high, inverse_unit, rounder);
    return (vfloat)(((vbits)low & 0xffff) | (vbits)high << 16);
}

ALWAYS_INLINE int row_words(int count)
{
    return howmany(count, 2 * LANES) * LANES;
}

/* Where to put value k of a row, so that each even value and the next come to share a word. */
ALWAYS_INLINE int place_in_row(int k, int count)
{
    const int chunk = k - k % (2 * LANES);
    return chunk + 2 * LANES > count ? k : chunk + (k - chunk) / 2 + k % 2 * LANES;
}

/* `count` floats from `at` on, or a whole vector if that is less. */
ALWAYS_INLINE vfloat load_gained(const float *x, const float *gains, int at, int count)
{
    if (count < 1) return vsplat(0);
    return gains ? vload_first(x + at, count) * vload_first(gains + at, count) : vload_first(x + at, count);
}

/* Fills whole pairs of vectors, and gives their sum of squares. */
ALWAYS_INLINE float gain_row(vfloat *values, const float *x, const float *gains, int cols)
{
    vfloat squares[2] = {0};
    int c = 0;
    for (; c + 2 * LANES <= cols; c += 2 * LANES, values += 2) {
        UNROLLED
        for (int half = 0; half < 2; half++) {
            values[half] = load_gained(x, gains, c + half * LANES, LANES);
            squares[half] = vfma(values[half], values[half], squares[half]);
        }
    }
    for (int half = 0; half < 2 && c < cols; half++) {
        values[half] = load_gained(x, gains, c + half * LANES, cols - c - half * LANES);
        squares[0] = vfma(values[half], values[half], squares[0]);
    }
    return vsum(squares[0] + squares[1]);
}

/* Each row of x, times `gains` unless that is NULL, gets a unit of its own and becomes row_words(cols) words. */
static inline void fix_rows(float *words, float *units, const float *x, ptrdiff_t stride, const float *gains, int rows,
                            int cols)
{
    enum { TOGETHER = 4 }; /* rows that wait for one square root */
    for (int first = 0; first < rows; first += TOGETHER) {
        vfloat values[TOGETHER][MAX_FIXED_COLS / LANES], squares = {0};
        UNROLLED
        for (int i = 0; i < TOGETHER; i++)
            if (first + i < rows) squares[i] = gain_row(values[i], x + (first + i) * stride, gains, cols);
        const vfloat unit = fixed_unit(squares), inverse = 1 / unit;
        for (int i = 0; i < MIN(TOGETHER, rows - first); i++) {
            for (int v = 0; v * LANES < cols; v += 2, words += LANES)
                vstore(words, round_to_words(values[i][v], values[i][v + 1], vsplat(inverse[i])));
            units[first + i] = unit[i];
        }
    }
}

/* Each column of x has a unit of its own, and rows 2k and 2k + 1 become row k of `words`, which may be x. */
static inline void fix_columns(float *words, ptrdiff_t words_stride, float *units, const float *x, ptrdiff_t stride,
                               int rows, int cols)
{
    for (int c = 0; c < cols; c += LANES) {
        vfloat squares = {0};
        for (int r = 0; r < rows; r++) squares = vfma(vload(x + r * stride + c), vload(x + r * stride + c), squares);
        const vfloat unit = fixed_unit(squares), inverse = 1 / unit;
        for (int r = 0; r < rows; r += 2) {
            const vfloat high = r + 1 < rows ? vload(x + (r + 1) * stride + c) : vsplat(0);
            vstore(words + r / 2 * words_stride + c, round_to_words(vload(x + r * stride + c), high, inverse));
        }
        vstore(units + c, unit);
    }
}

#endif
