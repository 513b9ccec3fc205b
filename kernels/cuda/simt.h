/* kernels/cuda/simt.h - every intrinsic that the kernels use, and the launch.
 *
 * The kernels touch the hardware through this header alone, so that the emulator's twin of it can stand in
 * for it. Warp functions need all 32 lanes. Grids and blocks have one dimension. Beyond these, kernels may use
 * CUDA's vector types, math functions, atomics and bit casts, as far as the twin has them. */
#ifndef MEROS_SIMT_H
#define MEROS_SIMT_H
#include "kernels/cuda/gpu.h"

enum { WARP = 32 };

#ifdef MEROS_SIMT_TWIN
#include MEROS_SIMT_TWIN
#else
#include <cuda_fp16.h>

#define DEVICE static __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")

/* What the runtime knows a kernel by. */
template <typename... Parameters> static const void *kernel_handle(const char *, void (*kernel)(Parameters...))
{
    return (const void *)kernel;
}

/* The launch's shared_bytes, aligned to 128. */
DEVICE char *dynamic_shared(void)
{
    extern __shared__ __align__(128) char shared_memory[];
    return shared_memory;
}

DEVICE void block_sync(void)
{
    __syncthreads();
}

/* The same barrier, for warps that reach it at different places in the code. */
DEVICE void block_sync_anywhere(void)
{
    asm volatile("barrier.sync 0;" ::: "memory");
}

DEVICE void warp_sync(void)
{
    __syncwarp();
}

template <typename T> DEVICE T shuffle(T value, int lane)
{
    return __shfl_sync(~0U, value, lane);
}

template <typename T> DEVICE T shuffle_xor(T value, int mask)
{
    return __shfl_xor_sync(~0U, value, mask);
}

/* The first `distance` lanes keep their own value. */
template <typename T> DEVICE T shuffle_up(T value, int distance)
{
    return __shfl_up_sync(~0U, value, distance);
}

DEVICE uint32_t warp_ballot(bool vote)
{
    return __ballot_sync(~0U, vote);
}

/* Over the warp, in one instruction each. The sum wraps around. */
DEVICE int32_t warp_min_int(int32_t value)
{
    return __reduce_min_sync(~0U, value);
}

DEVICE int32_t warp_max_int(int32_t value)
{
    return __reduce_max_sync(~0U, value);
}

DEVICE uint32_t warp_sum_int(uint32_t value)
{
    return __reduce_add_sync(~0U, value);
}

/* One special-function instruction each. tanh is good to 11 bits, the others to 22. */
#define APPROXIMATION(name, instruction)                                                                               \
    DEVICE float name(float x)                                                                                         \
    {                                                                                                                  \
        asm(instruction " %0, %0;" : "+f"(x));                                                                         \
        return x;                                                                                                      \
    }
APPROXIMATION(fast_tanh, "tanh.approx.f32")
APPROXIMATION(fast_exp2, "ex2.approx.ftz.f32")
APPROXIMATION(fast_rsqrt, "rsqrt.approx.ftz.f32")
APPROXIMATION(fast_reciprocal, "rcp.approx.ftz.f32")
#undef APPROXIMATION

/* Two 16-bit floats in a word, rounded to nearest. */
DEVICE uint32_t pack_f16(float low, float high)
{
    uint32_t pair;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

DEVICE uint32_t pack_bf16(float low, float high)
{
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

DEVICE float2 unpack_f16(uint32_t pair)
{
    return __half22float2(*(const __half2 *)&pair);
}

/* sum plus the four products of signed bytes. */
DEVICE int32_t dot_s8(uint32_t a, uint32_t b, int32_t sum)
{
    return __dp4a((int32_t)a, (int32_t)b, sum);
}

/* Shifts `bits` up by one, and takes in the top bit of `value`. */
DEVICE uint32_t shift_in_sign(uint32_t bits, uint32_t value)
{
    return __funnelshift_l(value, bits, 1);
}

/* Tells the compiler that a pointer which it read from memory is to global memory. */
template <typename T> DEVICE T *as_global(T *pointer)
{
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/* The same, and hides how the pointer was made, so that a loop steps it as it is and does not add its parts anew. */
template <typename T> DEVICE T *as_cursor(T *pointer)
{
    size_t address = __cvta_generic_to_global(pointer);
    asm("" : "+l"(address));
    return (T *)__cvta_global_to_generic(address);
}

/* One load from global memory, which the compiler will not split if a part goes unused. */
DEVICE float4 load_whole(const float4 *global)
{
    float4 v;
    asm volatile("ld.global.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
                 : "l"(__cvta_generic_to_global(global))
                 : "memory");
    return v;
}

DEVICE uint32_t shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

/* Starts a copy of 16 aligned bytes from global to shared memory. */
DEVICE void copy_async(void *shared, const void *global)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(shared)), "l"(global) : "memory");
}

/* Closes a group of this thread's copies. */
DEVICE void copy_commit(void)
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all but this thread's latest PENDING groups. Other threads see them after a barrier. */
template <int PENDING> DEVICE void copy_wait(void)
{
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

/* Four 8 x 8 matrices of 16-bit elements. Lane l points at the 16 bytes of row l % 8 of matrix l / 8, and
 * receives elements 2 (l % 4) and 2 (l % 4) + 1 of row l / 4 of each. */
DEVICE void load_matrices(uint32_t *four, const void *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(four[0]), "=r"(four[1]), "=r"(four[2]), "=r"(four[3])
                 : "r"(shared_address(row))
                 : "memory");
}

DEVICE void load_matrices_transposed(uint32_t *four, const void *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(four[0]), "=r"(four[1]), "=r"(four[2]), "=r"(four[3])
                 : "r"(shared_address(row))
                 : "memory");
}

/* The transpose of one such matrix, from and to that layout. */
DEVICE uint32_t transpose_matrix(uint32_t pair)
{
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(pair));
    return pair;
}

/* d[16 x 8] += a[16 x K] b[K x 8], where K is 8 words: 16 halves or 32 bytes. With g = lane / 4, t = lane % 4:
 *   a[0..3] are words t, t, t + 4, t + 4 of rows g, g + 8, g, g + 8;  b[0..1] are words t, t + 4 of column g;
 *   d[0..3] are columns 2t, 2t + 1 of row g, then of row g + 8. */
#define MMA(name, type, constraint, shape)                                                                             \
    DEVICE void name(type *d, const uint32_t *a, const uint32_t *b)                                                    \
    {                                                                                                                  \
        asm volatile("mma.sync.aligned." shape " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"      \
                     : constraint(d[0]), constraint(d[1]), constraint(d[2]), constraint(d[3])                          \
                     : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));                              \
    }
MMA(mma_f16, float, "+f", "m16n8k16.row.col.f32.f16.f16.f32")
MMA(mma_bf16, float, "+f", "m16n8k16.row.col.f32.bf16.bf16.f32")
MMA(mma_s8, int32_t, "+r", "m16n8k32.row.col.s32.s8.s8.s32")
#undef MMA

#endif

/* Enqueues a kernel, unless the device has failed or there are no blocks. */
template <typename... Parameters, typename... Arguments>
static void launch(meros_device *device, const char *name, void (*kernel)(Parameters...), int64_t blocks, int threads,
                   size_t shared_bytes, Arguments... arguments)
{
    static_assert((sizeof(Parameters) + ...) <= 4096, "a kernel takes 4 KiB of parameters");
    [&](Parameters... converted) {
        void *pointers[] = {(void *)&converted...};
        meros_gpu_launch(device, name, kernel_handle(name, kernel), blocks, threads, shared_bytes, pointers);
    }(arguments...);
}

/* The same value in every lane. */
DEVICE float warp_sum(float value)
{
    UNROLL
    for (int mask = WARP / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
    return value;
}

#endif
