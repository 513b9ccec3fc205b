/* kernels/cuda/scan_product.h - int8 products of rows in registers by queries in shared memory, on tensor cores.
 *
 * Each lane loads pieces of rows 16 bytes at a time, straight into mma's operand registers. That permutes the words
 * of a row, so the queries are stored under the same permutation, in the cores of kernels/cuda/warpgroup.h: word t
 * of core c is word c / 4 * 16 + 4 t + c % 4 of its query. All four warps of a warpgroup must multiply together. */
#ifndef MEROS_SCAN_PRODUCT_H
#define MEROS_SCAN_PRODUCT_H
#include "kernels/cuda/warpgroup.h"

enum {
    CORES = MEROS_DIM / 16, /* along a query */
    STRIP = 32,             /* queries in one product */
    SLABS = 4,              /* sets of 16 rows that a warp gives to one product */
    SLAB_SUMS = STRIP / 2
};

/* Word [s][i] is a[i] of the s-th mma along the rows. */
typedef uint32_t slab[CORES / 2][4];

/* `row` is row lane / 4 of the slab when half is 0, and the row 8 after it when half is 1. */
DEVICE void load_slab_half(slab rows, int half, const int8_t *row)
{
    UNROLL
    for (int side = 0; side < 2; side++) {
        const uint4 words = ((const uint4 *)row)[4 * side + threadIdx.x % 4];
        rows[2 * side][half] = words.x;
        rows[2 * side][2 + half] = words.y;
        rows[2 * side + 1][half] = words.z;
        rows[2 * side + 1][2 + half] = words.w;
    }
}

/* Where the 16 bytes lie that `core` has of `query`. */
DEVICE int core_offset(int query, int core)
{
    return (query / 8 * CORES + core) * CORE_BYTES + query % 8 * 16;
}

/* Four pieces of 16 bytes, from a row's order to the cores' order. */
DEVICE void permute_words(uint4 *to, const uint4 *from)
{
    const uint4 a = from[0], b = from[1], c = from[2], d = from[3];
    to[0] = make_uint4(a.x, b.x, c.x, d.x);
    to[1] = make_uint4(a.y, b.y, c.y, d.y);
    to[2] = make_uint4(a.z, b.z, c.z, d.z);
    to[3] = make_uint4(a.w, b.w, c.w, d.w);
}

/* One lane's product of a row in global memory by a query in the cores. */
DEVICE int32_t single_product(const int8_t *row, const char *cores, int query)
{
    int32_t sum = 0;
    UNROLL
    for (int side = 0; side < 2; side++) {
        uint4 pieces[4];
        permute_words(pieces, (const uint4 *)row + 4 * side);
        UNROLL
        for (int i = 0; i < 4; i++) {
            const uint4 a = pieces[i], b = *(const uint4 *)(cores + core_offset(query, 4 * side + i));
            sum = dot_s8(a.w, b.w, dot_s8(a.z, b.z, dot_s8(a.y, b.y, dot_s8(a.x, b.x, sum))));
        }
    }
    return sum;
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

#define INTS_4(how, d) how((d)[0]), how((d)[1]), how((d)[2]), how((d)[3])
#define INTS_16(how, d) INTS_4(how, d), INTS_4(how, d + 4), INTS_4(how, d + 8), INTS_4(how, d + 12)
#define WGMMA_S8(how, add)                                                                                             \
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k32.s32.s8.s8 {" NAMES_16 "}, {%16, %17, %18, %19}, %20, " add    \
                 ";"                                                                                                   \
                 : INTS_16(how, sums[m])                                                                               \
                 : INTS_4("r", rows[m][step]), "l"(descriptor))

/* sums[m] = rows[m] by the STRIP queries that start at `cores`. */
DEVICE void multiply_strip(int32_t (*sums)[SLAB_SUMS], const slab *rows, const char *cores)
{
    const tile_address tile = address_of_tile(cores);
    products_begin();
    UNROLL
    for (int step = 0; step < CORES / 2; step++) {
        const uint64_t descriptor = describe(tile, step * 2 * CORE_BYTES, CORE_BYTES, CORES * CORE_BYTES);
        UNROLL
        for (int m = 0; m < SLABS; m++) {
            if (step == 0)
                WGMMA_S8("=r", "0");
            else
                WGMMA_S8("+r", "1");
        }
    }
    products_commit();
    products_wait<0>();
    UNROLL
    for (int i = 0; i < SLABS * SLAB_SUMS; i++) asm volatile("" : "+r"(sums[i / SLAB_SUMS][i % SLAB_SUMS])::"memory");
}

#else

DEVICE void multiply_strip(int32_t (*sums)[SLAB_SUMS], const slab *rows, const char *cores)
{
    UNROLL
    for (int n = STRIP / 8 - 1; n >= 0; n--) {
        uint32_t b[CORES];
        load_matrices(b, cores + core_offset(8 * n, 0) + threadIdx.x % WARP * 16);
        load_matrices(b + 4, cores + core_offset(8 * n, 4) + threadIdx.x % WARP * 16);
        UNROLL
        for (int i = 0; i < 4 * SLABS; i++) sums[i / 4][4 * n + i % 4] = 0;
        UNROLL
        for (int step = 0; step < CORES / 2; step++) {
            UNROLL
            for (int m = 0; m < SLABS; m++) mma_s8(sums[m] + 4 * n, rows[m][step], b + 2 * step);
        }
    }
}

#endif
#endif
