/* kernels/scan_math.h - the arithmetic that makes the scan exact, for the host and for both back ends.
 *
 * Let q and r be unit rows with cosine c, and f and e what rounding to int8 takes from them. The int8 product
 * estimates (q - f).(r - e) = c - q.e - f.r + f.e. As e is perpendicular to r, only the part of q across r counts
 * in q.e, and likewise for f. So the estimate is within  sin (|e| + |f|) + |e| |f|  of c, where sin^2 = 1 - c^2:
 * the margin narrows among close neighbours, where rows are densest. */
#ifndef MEROS_SCAN_MATH_H
#define MEROS_SCAN_MATH_H
#include <math.h>
#include <string.h>

#include "kernels/scan_ops.h"

#ifdef __CUDACC__
#define SCAN_MATH static __device__ __forceinline__
#else
#define SCAN_MATH static inline
#endif

/* Covers fp32 rounding in the rows' norms, in the steps and in this file, more than ten times over. */
#define SCAN_SLACK 0x1p-17F

/* Thresholds lie between these. The first lets every row through, and the second none. */
#define SCAN_OPEN (-1.0625F)
#define SCAN_SHUT 1.25F

/* At least the sine of any angle whose cosine is at least `cosine`. */
SCAN_MATH float scan_sine(float cosine)
{
    const float positive = (cosine + fabsf(cosine)) / 2;
    return sqrtf(fabsf(1 - positive * positive) + 4 * SCAN_SLACK);
}

typedef struct {
    float lower, upper;
} scan_bounds;

SCAN_MATH scan_bounds scan_bounds_of(int32_t product, meros_rounding query, meros_rounding row)
{
    const float estimate = (float)product * row.step * query.step;
    const float across = query.error + row.error, fixed = query.error * row.error + SCAN_SLACK;
    const float margin = scan_sine(fabsf(estimate) - across - fixed) * across + fixed;
    const scan_bounds bounds = {estimate - margin, estimate + margin};
    return bounds;
}

/* A row can reach the threshold only if  product * row.step + weight * row.error >= level. */
typedef struct {
    float level, weight;
} scan_gate;

SCAN_MATH scan_gate scan_gate_of(float threshold, meros_rounding query)
{
    const float sine = scan_sine(threshold), scale = 1 / query.step;
    const scan_gate gate = {(threshold - sine * query.error - SCAN_SLACK) * scale, (sine + query.error) * scale};
    return gate;
}

/* Turns the bits of a float into a number that falls as the float rises, and back. */
SCAN_MATH uint32_t scan_flip(uint32_t bits)
{
    return bits ^ ((bits >> 31) - 1) >> 1;
}

SCAN_MATH meros_scan_key scan_key(float cosine, int32_t row)
{
    uint32_t bits;
    memcpy(&bits, &cosine, sizeof bits);
    return (meros_scan_key)scan_flip(bits) << 32 | (uint32_t)row;
}

SCAN_MATH float scan_key_cosine(meros_scan_key key)
{
    const uint32_t bits = scan_flip((uint32_t)(key >> 32));
    float cosine;
    memcpy(&cosine, &bits, sizeof cosine);
    return cosine;
}

SCAN_MATH int32_t scan_key_row(meros_scan_key key)
{
    return (int32_t)(uint32_t)key;
}

/* The exact cosine has the same bits everywhere. Products of floats are exact as doubles, so fusing them changes
 * nothing. Term i goes to sum i % SCAN_SUMS, and then the upper half of the sums is added to the lower, to the last. */
enum { SCAN_SUMS = 16 };

/* A row that is not finite counts as a zero row, and -0 as 0. */
SCAN_MATH float scan_cosine_from(double sum)
{
    const float cosine = (float)sum;
    return fabsf(cosine) < INFINITY ? cosine + 0.0F : 0.0F;
}

#ifndef __CUDACC__
static inline double scan_dot(const float *a, const float *b)
{
    double sums[SCAN_SUMS] = {0};
    for (int i = 0; i < MEROS_DIM; i += SCAN_SUMS)
        for (int j = 0; j < SCAN_SUMS; j++) sums[j] += (double)a[i + j] * b[i + j];
    for (int j = 0; j < 8; j++) sums[j] += sums[j + 8];
    for (int j = 0; j < 4; j++) sums[j] += sums[j + 4];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/* How many of the keys have at least that cosine. */
static inline int32_t scan_reaching(const meros_scan_key *keys, int32_t count, float cosine)
{
    const uint32_t limit = scan_key(cosine, 0) >> 32;
    int32_t reaching = 0;
    for (int32_t i = 0; i < count; i++) reaching += (uint32_t)(keys[i] >> 32) <= limit;
    return reaching;
}

static inline void scan_prefetch_unit(const float *row)
{
    for (int i = 0; i < MEROS_DIM; i += 16) __builtin_prefetch(row + i, 0, 2);
}
#endif

#endif
