/* kernels/cpu/ops/simd.h - a vector of floats as wide as the level's registers, and its arithmetic. */
#ifndef MEROS_CPU_SIMD_H
#define MEROS_CPU_SIMD_H
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "kernels/cpu/level.h"

enum { LANES = VECTOR_BYTES / sizeof(float) };

/* NATIVE names the x86 intrinsic of this width; ZIP_LOW and ZIP_HIGH interleave halves of two vectors. */
#if defined(__AVX512F__)
#define NATIVE(name) _mm512_##name
#define ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#elif defined(__AVX2__)
#define NATIVE(name) _mm256_##name
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#else
#ifdef __x86_64__
#define NATIVE(name) _mm_##name
#endif
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#endif

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef float vfloat_in_memory __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef uint32_t vbits __attribute__((vector_size(4 * LANES)));

ALWAYS_INLINE vfloat vsplat(float x)
{
    return x - (vfloat){0};
}

ALWAYS_INLINE vfloat vload(const float *from)
{
    return *(const vfloat_in_memory *)from;
}

ALWAYS_INLINE void vstore(float *to, vfloat v)
{
    *(vfloat_in_memory *)to = v;
}

/* These two touch only the first `count` floats, or a whole vector if that is less. Other lanes load as 0. */
ALWAYS_INLINE vfloat vload_first(const float *from, int count)
{
    if (count >= LANES) return vload(from);
#ifdef __AVX512F__
    return _mm512_maskz_loadu_ps((1U << count) - 1, from);
#else
    float lanes[LANES] = {0};
    return vload(memcpy(lanes, from, count * sizeof *from));
#endif
}

ALWAYS_INLINE void vstore_first(float *to, vfloat v, int count)
{
    if (count >= LANES) {
        vstore(to, v);
        return;
    }
    float lanes[LANES];
    vstore(lanes, v);
    memcpy(to, lanes, count * sizeof *to);
}

/* a * b + c. Spelled out, because compilers may split a chain of fused operations. */
ALWAYS_INLINE vfloat vfma(vfloat a, vfloat b, vfloat c)
{
#ifdef __FMA__
    return NATIVE(fmadd_ps)(a, b, c);
#else
    return a * b + c;
#endif
}

/* `mask` is the result of a comparison. */
ALWAYS_INLINE vfloat vselect(vint mask, vfloat yes, vfloat no)
{
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

ALWAYS_INLINE vfloat vmax(vfloat a, vfloat b)
{
#ifdef NATIVE
    return NATIVE(max_ps)(a, b);
#else
    return vselect(a > b, a, b);
#endif
}

ALWAYS_INLINE vfloat vmin(vfloat a, vfloat b)
{
#ifdef NATIVE
    return NATIVE(min_ps)(a, b);
#else
    return vselect(a < b, a, b);
#endif
}

ALWAYS_INLINE vfloat vsqrt(vfloat x)
{
#ifdef NATIVE
    return NATIVE(sqrt_ps)(x);
#else
    for (int lane = 0; lane < LANES; lane++) x[lane] = sqrtf(x[lane]);
    return x;
#endif
}

ALWAYS_INLINE float vsum(vfloat v)
{
    UNROLLED
    for (int span = LANES; span > 1; span /= 2)
        v = __builtin_shufflevector(v, v, ZIP_LOW) + __builtin_shufflevector(v, v, ZIP_HIGH);
    return v[0];
}

ALWAYS_INLINE float dot_product(const float *a, const float *b, int count)
{
    vfloat sum[4] = {0};
    int i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES) {
        UNROLLED
        for (int v = 0; v < 4; v++) sum[v] = vfma(vload(a + i + v * LANES), vload(b + i + v * LANES), sum[v]);
    }
    for (; i < count; i += LANES) sum[0] = vfma(vload_first(a + i, count - i), vload_first(b + i, count - i), sum[0]);
    return vsum((sum[0] + sum[1]) + (sum[2] + sum[3]));
}

ALWAYS_INLINE void vtranspose(vfloat rows[LANES])
{
    UNROLLED
    for (int span = LANES; span > 1; span /= 2) {
        vfloat zipped[LANES];
        UNROLLED
        for (int r = 0; r < LANES / 2; r++) {
            zipped[2 * r] = __builtin_shufflevector(rows[r], rows[r + LANES / 2], ZIP_LOW);
            zipped[2 * r + 1] = __builtin_shufflevector(rows[r], rows[r + LANES / 2], ZIP_HIGH);
        }
        UNROLLED
        for (int r = 0; r < LANES; r++) rows[r] = zipped[r];
    }
}

/* 2^f for |f| <= 1/2. */
ALWAYS_INLINE vfloat exp2_series(vfloat f)
{
    return 1 + f * (0.693147F + f * (0.24022242F + f * (0.055507336F + f * (0.009671513F + f * 0.0013264727F))));
}

/* e^x for |x| < 1e38, to 2e-7 (1 + |x|) of itself. Beyond the range of floats it is only tiny or huge. */
ALWAYS_INLINE vfloat vexp(vfloat x)
{
#ifdef __AVX512F__
    const vfloat power = x * (float)M_LOG2E, whole = _mm512_roundscale_ps(power, _MM_FROUND_NO_EXC);
    return _mm512_scalef_ps(exp2_series(power - whole), whole);
#else
    const float rounder = 0x1.8p23F + 127; /* leaves a biased exponent in the low bits */
    const vfloat power = vmin(vsplat(126), vmax(vsplat(-126), x * (float)M_LOG2E)), whole = power + rounder;
    return exp2_series(power - (whole - rounder)) * (vfloat)((vbits)whole << 23);
#endif
}

ALWAYS_INLINE vfloat vsigmoid(vfloat x)
{
    return 1 / (1 + vexp(-x));
}

ALWAYS_INLINE vfloat vsilu(vfloat x)
{
    return x / (1 + vexp(-x));
}

#endif
