/* kernels/align/lanes_double.h - the CPU's lanes in double precision, for chains that are too wide for single.
 * Memory still holds floats: it is the sums of squared coordinates that need more. */
#ifndef MEROS_ALIGN_LANES_DOUBLE_H
#define MEROS_ALIGN_LANES_DOUBLE_H
#include <math.h>
#include <stdint.h>

#include "kernels/cpu/level.h"

enum { LANES = VECTOR_BYTES / sizeof(double) };

typedef double real;
typedef double floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t ints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t bitsets __attribute__((vector_size(VECTOR_BYTES)));
typedef ints flags;
typedef float stored_floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

ALWAYS_INLINE floats spread(real value)
{
    return value - (floats){0};
}

ALWAYS_INLINE floats lanes_load(const float *memory)
{
    return __builtin_convertvector(*(const stored_floats *)memory, floats);
}

ALWAYS_INLINE void lanes_store(float *memory, floats value)
{
    *(stored_floats *)memory = __builtin_convertvector(value, stored_floats);
}

ALWAYS_INLINE floats lanes_choose(flags condition, floats yes, floats no)
{
    return (floats)((condition & (flags)yes) | (~condition & (flags)no));
}

ALWAYS_INLINE floats lanes_max(floats a, floats b)
{
    return lanes_choose(a > b, a, b);
}

ALWAYS_INLINE floats lanes_min(floats a, floats b)
{
    return lanes_choose(a < b, a, b);
}

ALWAYS_INLINE floats lanes_sqrt(floats value)
{
    for (int l = 0; l < LANES; l++) value[l] = sqrt(value[l]);
    return value;
}

ALWAYS_INLINE real lanes_sum(floats value)
{
    real sum = 0;
    for (int l = 0; l < LANES; l++) sum += value[l];
    return sum;
}

#endif
