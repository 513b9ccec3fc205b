/* kernels/cuda/flash.h - attention over tiles of keys with a running softmax, as IPA and the decoder share it.
 * A thread holds rows g and g + 8 of its warp's 16, called halves 0 and 1. */
#ifndef MEROS_FLASH_H
#define MEROS_FLASH_H
#include "kernels/cuda/network.h"
#include "kernels/cuda/warpgroup.h"

/* A key is a row of 16-byte pieces, and one piece of 8 keys makes a core. */
template <int KEYS, int PIECES> struct key_tile {
    enum { OCTET_STRIDE = PIECES * CORE_BYTES };
    char bytes[KEYS / 8 * OCTET_STRIDE];
};

template <int KEYS, int PIECES> DEVICE char *piece_of(key_tile<KEYS, PIECES> *tile, int key, int piece)
{
    return tile->bytes + key / 8 * tile->OCTET_STRIDE + piece * CORE_BYTES + key % 8 * 16;
}

/* Starts to copy COUNT pieces of every key, from row_of(key) into the tile's pieces from `first` on. */
template <int COUNT, int THREADS, int KEYS, int PIECES, typename RowOf>
DEVICE void copy_pieces(key_tile<KEYS, PIECES> *tile, int first, RowOf row_of)
{
    /* A thread serves one key, so that it finds one row, and 8 neighbours fill a core. */
    constexpr int SHARERS = THREADS / KEYS;
    const int key = threadIdx.x / (8 * SHARERS) * 8 + threadIdx.x % 8, mine = threadIdx.x / 8 % SHARERS;
    const uint16_t *from = row_of(key) + 8 * mine;
    char *to = piece_of(tile, key, first + mine);
    UNROLL
    for (int piece = 0; piece < COUNT; piece += SHARERS)
        if (piece + SHARERS <= COUNT || piece + mine < COUNT) copy_async(to + piece * CORE_BYTES, from + 8 * piece);
}

DEVICE int row_in_warpgroup(int half)
{
    return threadIdx.x % WARPGROUP / WARP * 16 + threadIdx.x % WARP / 4 + 8 * half;
}

/* The key, within its tile, of element e of a thread's logits. */
DEVICE int key_of(int e)
{
    return e / 4 * 8 + threadIdx.x % 4 * 2 + e % 2;
}

/* Starts logits = query . keys, from piece `first`. The query's first STEPS steps are in registers, and PARKED more in
 * a tile. */
template <int STEPS, int PARKED, int KEYS, int PIECES>
DEVICE void start_scoring(float *logits, const uint32_t (*query)[4], const key_tile<KEYS, PIECES> *tile, int first,
                          const char *parked)
{
    constexpr int STEP_BYTES = 2 * CORE_BYTES, OCTET_STRIDE = PIECES * CORE_BYTES;
    const char *keys = tile->bytes + first * CORE_BYTES;
    UNROLL
    for (int e = 0; e < KEYS / 2; e++) logits[e] = 0;
    pin<KEYS / 2>(logits);
    products_begin();
    UNROLL
    for (int step = 0; step < STEPS; step++)
        product<F16_BY_ROWS, KEYS, CORE_BYTES, OCTET_STRIDE>(logits, query[step], address_of_tile(keys),
                                                             step * STEP_BYTES);
    if constexpr (PARKED > 0) {
        UNROLL
        for (int i = 0; i < PARKED * KEYS / 32; i++) {
            const int step = i % PARKED, octet = i / PARKED * 4;
            product_of_tiles<CORE_BYTES, PARKED * STEP_BYTES, OCTET_STRIDE>(
                logits + 4 * octet, address_of_tile(parked),
                address_of_tile(keys + STEPS * STEP_BYTES + octet * OCTET_STRIDE), step * STEP_BYTES);
        }
    }
    products_commit();
}

template <int KEYS> DEVICE void finish_scoring(float *logits)
{
    products_wait<0>();
    pin<KEYS / 2>(logits);
}

typedef struct {
    float top[2];   /* what is subtracted from the logits: at most HEADROOM below the highest so far */
    float total[2]; /* this thread's share of the weights' sum */
} running_softmax;

DEVICE running_softmax new_softmax(void)
{
    return {{-INFINITY, -INFINITY}, {0, 0}};
}

/* Turns the logits of the first `valid` keys into weights, and the rest into zeros. Where a row's top has to rise,
 * its sums shrink to match: the COLUMNS means, and extra[half] if there is one. */
template <int KEYS, int COLUMNS>
DEVICE void weigh_keys(running_softmax *softmax, float *logits, int valid, float *sums, float *extra)
{
    /* Weights up to e^6 are safe in fp16, and the top then seldom has to move. */
    const float HEADROOM = 6;
    if (valid < KEYS) {
        UNROLL
        for (int e = 0; e < KEYS / 2; e++)
            if (key_of(e) >= valid) logits[e] = -INFINITY;
    }
    float highest[2] = {-INFINITY, -INFINITY};
    UNROLL
    for (int e = 0; e < KEYS / 2; e++) highest[e / 2 % 2] = fmaxf(highest[e / 2 % 2], logits[e]);
    if (warp_ballot(highest[0] - softmax->top[0] > HEADROOM || highest[1] - softmax->top[1] > HEADROOM)) {
        UNROLL
        for (int half = 0; half < 2; half++) {
            float top = fmaxf(highest[half], softmax->top[half]);
            top = fmaxf(top, shuffle_xor(top, 1));
            top = fmaxf(top, shuffle_xor(top, 2));
            const float shrink = fast_exp2(LOG2_E * (softmax->top[half] - top));
            softmax->top[half] = top;
            softmax->total[half] *= shrink;
            if (extra) extra[half] *= shrink;
            UNROLL
            for (int c = 0; c < COLUMNS / 4; c++) sums[c / 2 * 4 + 2 * half + c % 2] *= shrink;
        }
    }
    UNROLL
    for (int e = 0; e < KEYS / 2; e++) {
        logits[e] = fast_exp2(LOG2_E * (logits[e] - softmax->top[e / 2 % 2]));
        softmax->total[e / 2 % 2] += logits[e];
    }
}

/* sums += weights . values, over COLUMNS columns from piece `first`. */
template <int COLUMNS, int KEYS, int PIECES>
DEVICE void add_values(float *sums, const float *weights, const key_tile<KEYS, PIECES> *tile, int first)
{
    constexpr int OCTET_STRIDE = PIECES * CORE_BYTES;
    const tile_address values = address_of_tile(tile->bytes + first * CORE_BYTES);
    uint32_t a[KEYS / 4];
    UNROLL
    for (int word = 0; word < KEYS / 4; word++) a[word] = pack_f16(weights[2 * word], weights[2 * word + 1]);
    pin<COLUMNS / 2>(sums);
    products_begin();
    UNROLL
    for (int step = 0; step < KEYS / 16; step++)
        product<F16_BY_COLUMNS, COLUMNS, OCTET_STRIDE, CORE_BYTES>(sums, a + 4 * step, values, 2 * step * OCTET_STRIDE);
    products_commit();
    products_wait<0>();
    pin<COLUMNS / 2>(sums);
}

/* Writes this thread's two of columns 8 n .. 8 n + 7 of one row. */
DEVICE void store_means(uint16_t *row, const float *sums, int n, int half, float scale)
{
    ((uint32_t *)(row + 8 * n))[threadIdx.x % 4] =
        pack_f16(sums[4 * n + 2 * half] * scale, sums[4 * n + 2 * half + 1] * scale);
}

#endif
