/* kernels/cuda/bulk_copy.h - a whole block fetches one contiguous tile for the products of warpgroup.h.
 * On sm_90a one thread asks the copy engine, and an mbarrier counts the bytes. Elsewhere all threads copy, as part
 * of their current group. So a reader does both: bulk_await, and copy_wait with a block barrier. */
#ifndef MEROS_BULK_COPY_H
#define MEROS_BULK_COPY_H
#include "kernels/cuda/warpgroup.h"

/* In shared memory. It serves one copy at a time. */
typedef uint64_t bulk_signal;

/* Every thread's share of BYTES, in their current group of copies. */
template <int BYTES, int THREADS> DEVICE void copy_together(void *shared, const void *global)
{
    UNROLL
    for (int first = 0; first < BYTES; first += 16 * THREADS) {
        const int at = first + 16 * threadIdx.x;
        if (first + 16 * THREADS <= BYTES || at < BYTES) copy_async((char *)shared + at, (const char *)global + at);
    }
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

/* By one thread, before publish_tile and a barrier. */
DEVICE void bulk_prepare(bulk_signal *signal)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(signal)) : "memory");
}

template <int BYTES, int THREADS> DEVICE void bulk_request(void *shared, const void *global, bulk_signal *signal)
{
    if (threadIdx.x != 0) return;
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%2], %3;\n"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %3, [%2];" ::"r"(
                     shared_address(shared)),
                 "l"(global), "r"(shared_address(signal)), "n"(BYTES)
                 : "memory");
}

/* Waits for the signal's copy number `turn`, counted from 0. */
DEVICE void bulk_await(bulk_signal *signal, uint32_t turn)
{
    asm volatile("{ .reg .pred arrived;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 arrived, [%0], %1;\n"
                 "@!arrived bra again; }" ::"r"(shared_address(signal)),
                 "r"(turn % 2)
                 : "memory");
}

#else

DEVICE void bulk_prepare(bulk_signal *)
{
}

template <int BYTES, int THREADS> DEVICE void bulk_request(void *shared, const void *global, bulk_signal *)
{
    copy_together<BYTES, THREADS>(shared, global);
}

DEVICE void bulk_await(bulk_signal *, uint32_t)
{
}

#endif
#endif
