/* tests/emulator/simt_twin.h - kernels/cuda/simt.h for the host compiler; each function is described there. */
#ifndef MEROS_SIMT_TWIN_H
#define MEROS_SIMT_TWIN_H
#include <tuple>

#include "tests/emulator/cuda_language.h"
#include "tests/emulator/tensor_cores.h"

#define DEVICE static inline
#define UNROLL
#define NO_UNROLL

template <typename... Parameters> static const void *kernel_handle(const char *name, void (*kernel)(Parameters...))
{
    emulator::register_kernel((const void *)kernel, name, [](const void *handle, void **arguments) {
        const auto next = [&] { return *arguments++; };
        const std::tuple<Parameters...> copies{*(Parameters *)next()...};
        return std::function<void()>([=] { std::apply((void (*)(Parameters...))handle, copies); });
    });
    return (const void *)kernel;
}

DEVICE char *dynamic_shared(void)
{
    return emulator::shared_memory();
}

DEVICE void block_sync(void)
{
    emulator::meet_block();
}

#define block_sync_anywhere block_sync

DEVICE void warp_sync(void)
{
    emulator::meet_warp([](void *const *) { emulator::note_warp_barrier(); }, nullptr);
}

template <typename T> UNCHECKED DEVICE T shuffle(T value, int lane)
{
    struct Exchange {
        T given, taken;
        int from;
    } mine = {value, value, lane & (WARP - 1)};
    emulator::meet_warp(
        [](void *const *operands) UNCHECKED {
            Exchange *const *lanes = (Exchange *const *)operands;
            for (int i = 0; i < WARP; i++) lanes[i]->taken = lanes[lanes[i]->from]->given;
        },
        &mine);
    return mine.taken;
}

template <typename T> DEVICE T shuffle_xor(T value, int mask)
{
    return shuffle(value, threadIdx.x ^ mask);
}

template <typename T> DEVICE T shuffle_up(T value, int distance)
{
    const int lane = threadIdx.x % WARP;
    return shuffle(value, lane < distance ? lane : lane - distance);
}

UNCHECKED DEVICE uint32_t warp_ballot(bool vote)
{
    uint32_t mine = (uint32_t)vote << threadIdx.x % WARP;
    emulator::meet_warp(
        [](void *const *operands) UNCHECKED {
            uint32_t all = 0;
            for (int i = 0; i < WARP; i++) all |= *(uint32_t *)operands[i];
            for (int i = 0; i < WARP; i++) *(uint32_t *)operands[i] = all;
        },
        &mine);
    return mine;
}

#define INTEGER_REDUCTION(name, type, combined)                                                                        \
    UNCHECKED DEVICE type name(type value)                                                                             \
    {                                                                                                                  \
        emulator::meet_warp(                                                                                           \
            [](void *const *operands) UNCHECKED {                                                                      \
                type *const *lanes = (type *const *)operands, all = *lanes[0];                                         \
                for (int i = 1; i < WARP; i++) all = combined;                                                         \
                for (int i = 0; i < WARP; i++) *lanes[i] = all;                                                        \
            },                                                                                                         \
            &value);                                                                                                   \
        return value;                                                                                                  \
    }
INTEGER_REDUCTION(warp_min_int, int32_t, min(all, *lanes[i]))
INTEGER_REDUCTION(warp_max_int, int32_t, max(all, *lanes[i]))
INTEGER_REDUCTION(warp_sum_int, uint32_t, all + *lanes[i])
#undef INTEGER_REDUCTION

/* No better than PTX promises. */
DEVICE float fast_tanh(float x)
{
    return __uint_as_float((__float_as_uint(tanhf(x)) + 0x1000) & ~0x1fffU);
}

DEVICE float fast_exp2(float x)
{
    return exp2f(x);
}

DEVICE float fast_rsqrt(float x)
{
    return rsqrtf(x);
}

DEVICE float fast_reciprocal(float x)
{
    return 1 / x;
}

DEVICE uint32_t pack_f16(float low, float high)
{
    return emulator::to_f16(low) | (uint32_t)emulator::to_f16(high) << 16;
}

DEVICE uint32_t pack_bf16(float low, float high)
{
    return emulator::to_bf16(low) | (uint32_t)emulator::to_bf16(high) << 16;
}

DEVICE float2 unpack_f16(uint32_t pair)
{
    return {emulator::from_f16(pair), emulator::from_f16(pair >> 16)};
}

DEVICE int32_t dot_s8(uint32_t a, uint32_t b, int32_t sum)
{
    for (int shift = 0; shift < 32; shift += 8) sum += (int8_t)(a >> shift) * (int8_t)(b >> shift);
    return sum;
}

DEVICE uint32_t shift_in_sign(uint32_t bits, uint32_t value)
{
    return bits << 1 | value >> 31;
}

#define as_global(pointer) (pointer)
#define as_cursor(pointer) (pointer)

DEVICE float4 load_whole(const float4 *global)
{
    return *global;
}

DEVICE void copy_async(void *shared, const void *global)
{
    emulator::start_copy(shared, global);
}

DEVICE void copy_commit(void)
{
    emulator::commit_copies();
}

template <int PENDING> DEVICE void copy_wait(void)
{
    emulator::await_copies(PENDING);
}

#define MATRIX_LOAD(name)                                                                                              \
    UNCHECKED DEVICE void name(uint32_t *four, const void *row)                                                        \
    {                                                                                                                  \
        emulator::MatrixLoad mine = {four, row};                                                                       \
        emulator::note_read(row, 16);                                                                                  \
        emulator::meet_warp(emulator::name, &mine);                                                                    \
    }
MATRIX_LOAD(load_matrices)
MATRIX_LOAD(load_matrices_transposed)
#undef MATRIX_LOAD

UNCHECKED DEVICE uint32_t transpose_matrix(uint32_t pair)
{
    emulator::meet_warp(
        [](void *const *operands) UNCHECKED {
            uint16_t matrix[8][8];
            for (int i = 0; i < WARP; i++) memcpy(&matrix[i / 4][i % 4 * 2], operands[i], sizeof(uint32_t));
            for (int i = 0; i < WARP; i++)
                *(uint32_t *)operands[i] = matrix[i % 4 * 2][i / 4] | (uint32_t)matrix[i % 4 * 2 + 1][i / 4] << 16;
        },
        &pair);
    return pair;
}

#define MMA(name, type)                                                                                                \
    UNCHECKED DEVICE void name(type *d, const uint32_t *a, const uint32_t *b)                                          \
    {                                                                                                                  \
        emulator::Product mine = {d, a, b};                                                                            \
        emulator::meet_warp(emulator::name, &mine);                                                                    \
    }
MMA(mma_f16, float)
MMA(mma_bf16, float)
MMA(mma_s8, int32_t)
#undef MMA

#endif
