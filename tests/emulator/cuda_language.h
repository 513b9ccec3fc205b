/* tests/emulator/cuda_language.h - the keywords, vector types and built-in functions of CUDA that the kernels use.
 * One fiber runs at a time, so atomics are plain arithmetic. */
#ifndef MEROS_CUDA_LANGUAGE_H
#define MEROS_CUDA_LANGUAGE_H
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <math.h>

#include "tests/emulator/accesses.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static __attribute__((section("emulated_shared")))
#define __align__(bytes) __attribute__((aligned(bytes)))

/* Keeps the emulator's own loads and stores from the checks of accesses.h. */
#define UNCHECKED __attribute__((no_sanitize("thread")))

using std::max;
using std::min;

#define VECTORS(name, type)                                                                                            \
    struct alignas(8) name##2                                                                                          \
    {                                                                                                                  \
        type x, y;                                                                                                     \
    };                                                                                                                 \
    struct alignas(16) name##4                                                                                         \
    {                                                                                                                  \
        type x, y, z, w;                                                                                               \
    };                                                                                                                 \
    inline name##2 make_##name##2(type x, type y)                                                                      \
    {                                                                                                                  \
        return {x, y};                                                                                                 \
    }                                                                                                                  \
    inline name##4 make_##name##4(type x, type y, type z, type w)                                                      \
    {                                                                                                                  \
        return {x, y, z, w};                                                                                           \
    }
VECTORS(float, float)
VECTORS(int, int32_t)
VECTORS(uint, uint32_t)
#undef VECTORS

#define BIT_CAST(name, To, From)                                                                                       \
    inline To name(From from)                                                                                          \
    {                                                                                                                  \
        return __builtin_bit_cast(To, from);                                                                           \
    }
BIT_CAST(__float_as_int, int32_t, float)
BIT_CAST(__float_as_uint, uint32_t, float)
BIT_CAST(__int_as_float, float, int32_t)
BIT_CAST(__uint_as_float, float, uint32_t)
#undef BIT_CAST

/* Atomics race only with plain writes, as far as the checks can tell. */
template <typename T, typename Value> UNCHECKED T atomicAdd(T *at, Value value)
{
    emulator::note_read(at, sizeof *at);
    const T old = *at;
    *at += value;
    return old;
}

#define __popc __builtin_popcount
#define __ffs __builtin_ffs
#define __ffsll __builtin_ffsll

inline int __clz(uint32_t bits)
{
    return bits ? __builtin_clz(bits) : 32;
}

inline float rsqrtf(float x)
{
    return 1 / sqrtf(x);
}

#endif
