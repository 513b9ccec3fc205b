/* kernels/cuda/warpgroup.h - products of 64 rows by a tile in shared memory, made by four warps together.
 *
 * Each warp gives 16 rows of A and holds their sums, in mma's layouts: sums[4 n .. 4 n + 3] belong to columns
 * 8 n .. 8 n + 7. On sm_90a this is wgmma, which runs while the warps go on; everywhere else, and in the emulator,
 * it is ldmatrix and mma over the same bytes. B is made of cores: 8 rows of 8 halves, in 128 bytes. */
#ifndef MEROS_WARPGROUP_H
#define MEROS_WARPGROUP_H
#include "kernels/cuda/simt.h"

enum { WARPGROUP = 4 * WARP, WARPGROUP_ROWS = 64, CORE_BYTES = 128 };

typedef enum {
    BF16_BY_ROWS,  /* a core's row is 8 steps of k, for one column of the product */
    F16_BY_ROWS,   /* the same in fp16 */
    F16_BY_COLUMNS /* a core's row is 8 columns of the product, for one step of k */
} operand_form;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/* Between writing a tile and the barrier that hands it to the products. */
DEVICE void publish_tile(void)
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* Keeps the compiler from moving work on these registers across a product's start or end. */
template <int COUNT> DEVICE void pin(float *sums)
{
    UNROLL
    for (int i = 0; i < COUNT; i++) asm volatile("" : "+f"(sums[i])::"memory");
}

template <int COUNT> DEVICE void pin(uint32_t *words)
{
    UNROLL
    for (int i = 0; i < COUNT; i++) asm volatile("" : "+r"(words[i])::"memory");
}

/* After writing A or the sums, and before the products that use them. */
DEVICE void products_begin(void)
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

DEVICE void products_commit(void)
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Until this returns for their group, products own their A, their B and their sums. */
template <int PENDING> DEVICE void products_wait(void)
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

#define SUMS_8(d)                                                                                                      \
    "+f"((d)[0]), "+f"((d)[1]), "+f"((d)[2]), "+f"((d)[3]), "+f"((d)[4]), "+f"((d)[5]), "+f"((d)[6]), "+f"((d)[7])
#define SUMS_16(d) SUMS_8(d), SUMS_8(d + 8)
#define SUMS_32(d) SUMS_16(d), SUMS_16(d + 16)
#define SUMS_64(d) SUMS_32(d), SUMS_32(d + 32)
#define NAMES_8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define NAMES_16 NAMES_8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define NAMES_32 NAMES_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES_64                                                                                                       \
    NAMES_32 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"                        \
             ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define SUMS_128(d) SUMS_64(d), SUMS_64(d + 64)
#define NAMES_128                                                                                                      \
    NAMES_64 ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"                        \
             ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"                        \
             ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111"            \
             ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define WGMMA(shape, count, operands)                                                                                  \
    asm volatile("wgmma.mma_async.sync.aligned." shape " {" NAMES_##count "}, " operands ";"                           \
                 : SUMS_##count(sums)                                                                                  \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "n"(FORM == F16_BY_COLUMNS ? 1 : 0))

template <operand_form FORM, int N> DEVICE void wgmma(float *sums, const uint32_t *a, uint64_t descriptor)
{
    static_assert(FORM != BF16_BY_ROWS || N == 256, "bf16 comes in one width");
    if constexpr (FORM == BF16_BY_ROWS)
        WGMMA("m64n256k16.f32.bf16.bf16", 128, "{%128, %129, %130, %131}, %132, 1, 1, 1, %133");
    else if constexpr (N == 128)
        WGMMA("m64n128k16.f32.f16.f16", 64, "{%64, %65, %66, %67}, %68, 1, 1, 1, %69");
    else if constexpr (N == 64)
        WGMMA("m64n64k16.f32.f16.f16", 32, "{%32, %33, %34, %35}, %36, 1, 1, 1, %37");
    else if constexpr (N == 32)
        WGMMA("m64n32k16.f32.f16.f16", 16, "{%16, %17, %18, %19}, %20, 1, 1, 1, %21");
    else
        WGMMA("m64n16k16.f32.f16.f16", 8, "{%8, %9, %10, %11}, %12, 1, 1, 1, %13");
}

/* Where a tile lies, in the 16-byte units of a matrix descriptor. */
typedef uint32_t tile_address;

DEVICE tile_address address_of_tile(const char *tile)
{
    return (shared_address(tile) & 0x3ffff) / 16;
}

DEVICE uint64_t describe(tile_address tile, int offset, int k_stride, int n_stride)
{
    return (uint64_t)(n_stride / 16) << 32 | (tile + offset / 16 + (k_stride / 16 << 16));
}

/* sums[64 x N] += a[64 x 16] b[16 x N], where b starts `offset` bytes into a tile. The next core along k is
 * K_STRIDE bytes on, and the next along n is N_STRIDE bytes on. */
template <operand_form FORM, int N, int K_STRIDE, int N_STRIDE>
DEVICE void product(float *sums, const uint32_t *a, tile_address tile, int offset)
{
    constexpr int FIRST = FORM == BF16_BY_ROWS ? 256 : N >= 128 ? 128 : N >= 64 ? 64 : N >= 32 ? 32 : 16;
    wgmma<FORM, FIRST>(sums, a, describe(tile, offset, K_STRIDE, N_STRIDE));
    if constexpr (N > FIRST)
        product<FORM, N - FIRST, K_STRIDE, N_STRIDE>(sums + FIRST / 2, a, tile, offset + FIRST / 8 * N_STRIDE);
}

/* The same for F16_BY_ROWS and N = 32, with A in a tile like B's, whose next core down is M_STRIDE bytes on. */
template <int K_STRIDE, int M_STRIDE, int N_STRIDE>
DEVICE void product_of_tiles(float *sums, tile_address a, tile_address b, int offset)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {" NAMES_16 "}, %16, %17, 1, 1, 1, 0, 0;"
                 : SUMS_16(sums)
                 : "l"(describe(a, offset, K_STRIDE, M_STRIDE)), "l"(describe(b, offset, K_STRIDE, N_STRIDE)));
}

#else

DEVICE void publish_tile(void)
{
}

template <int COUNT> DEVICE void pin(void *)
{
}

DEVICE void products_begin(void)
{
}

DEVICE void products_commit(void)
{
}

template <int PENDING> DEVICE void products_wait(void)
{
}

typedef const char *tile_address;

DEVICE tile_address address_of_tile(const char *tile)
{
    return tile;
}

template <operand_form FORM, int N, int K_STRIDE, int N_STRIDE>
DEVICE void product(float *sums, const uint32_t *a, tile_address tile, int offset)
{
    const int lane = threadIdx.x % WARP;
    const char *row = tile + offset + lane % 8 * 16 + lane / 8 % 2 * K_STRIDE + lane / 16 * N_STRIDE;
    UNROLL
    for (int n = 0; n < N / 8; n += 2) {
        uint32_t b[4];
        if (FORM == F16_BY_COLUMNS)
            load_matrices_transposed(b, row + n * N_STRIDE);
        else
            load_matrices(b, row + n * N_STRIDE);
        UNROLL
        for (int half = 0; half < 2; half++) {
            if (FORM == BF16_BY_ROWS)
                mma_bf16(sums + 4 * (n + half), a, b + 2 * half);
            else
                mma_f16(sums + 4 * (n + half), a, b + 2 * half);
        }
    }
}

template <int K_STRIDE, int M_STRIDE, int N_STRIDE>
DEVICE void product_of_tiles(float *sums, tile_address a, tile_address b, int offset)
{
    const int lane = threadIdx.x % WARP, octet = threadIdx.x % WARPGROUP / WARP * 2 + lane / 8 % 2;
    uint32_t fragment[4];
    load_matrices(fragment, a + offset + lane % 8 * 16 + octet * M_STRIDE + lane / 16 * K_STRIDE);
    product<F16_BY_ROWS, 32, K_STRIDE, N_STRIDE>(sums, fragment, b, offset);
}

#endif
#endif
