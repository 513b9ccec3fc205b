/* kernels/cuda/attention.cu - the decoder's attention over a chain's residues and its class tokens.
 * Math:  y_i = sum over j of softmax_j(q_i . k_j) v_j, for each head.
 * Tile:  128 rows of one head, against 64 keys at a time, double-buffered. No logit reaches memory.
 * Bound: the special-function units: heads are narrow, so one exponential comes with only 128 FLOP. */
#include "kernels/cuda/flash.h"

enum { ROWS = 128, THREADS = ROWS / WARPGROUP_ROWS * WARPGROUP, KEYS = 64 };

typedef struct {
    meros_matrix y, qkv;
    const row_tile *tiles;
    int32_t heads, tokens, residues;
} attention_job;

/* Queries stay in shared memory. Held in registers through the loop, 64-wide ones are overwritten by ptxas 13.0. */
template <int WIDTH> struct attention_memory {
    key_tile<KEYS, WIDTH / 4> stages[2];
    key_tile<ROWS, WIDTH / 8> queries;
};

template <int WIDTH> static __global__ void __launch_bounds__(THREADS, 2) attention(const attention_job job)
{
    constexpr int PIECES = WIDTH / 8;
    attention_memory<WIDTH> *memory = (attention_memory<WIDTH> *)dynamic_shared();
    const row_tile tile = job.tiles[blockIdx.x / job.heads];
    const int column = blockIdx.x % job.heads * WIDTH, all_heads = job.heads * WIDTH;
    const int count = tile.length + job.tokens, first_row = tile.first + threadIdx.x / WARPGROUP * WARPGROUP_ROWS;
    const int first_token = job.residues + tile.sequence * job.tokens;

    /* Rows past the end repeat the last. */
    const auto row_of = [=](meros_matrix matrix, int i) {
        i = min(i, count - 1);
        const int64_t row = i < tile.length ? tile.begin + i : first_token + i - tile.length;
        return (uint16_t *)matrix.data + row * matrix.stride + column;
    };
    const auto request = [=](int first) {
        auto *stage = &memory->stages[first / KEYS % 2];
        copy_pieces<PIECES, THREADS>(stage, 0, [=](int key) { return row_of(job.qkv, first + key) + all_heads; });
        copy_pieces<PIECES, THREADS>(stage, PIECES,
                                     [=](int key) { return row_of(job.qkv, first + key) + 2 * all_heads; });
        copy_commit();
    };
    copy_pieces<PIECES, THREADS>(&memory->queries, 0, [=](int i) { return row_of(job.qkv, tile.first + i); });
    request(0);

    const char *queries = piece_of(&memory->queries, first_row - tile.first, 0);
    running_softmax softmax = new_softmax();
    float sums[WIDTH / 2] = {};
    for (int first = 0; first < count; first += KEYS) {
        copy_wait<0>();
        publish_tile();
        block_sync();
        if (first + KEYS < count) request(first + KEYS);
        if (first_row >= count) continue;
        const auto *stage = &memory->stages[first / KEYS % 2];
        float logits[KEYS / 2];
        start_scoring<0, WIDTH / 16>(logits, NULL, stage, 0, queries);
        finish_scoring<KEYS>(logits);
        weigh_keys<KEYS, WIDTH>(&softmax, logits, count - first, sums, NULL);
        add_values<WIDTH>(sums, logits, stage, PIECES);
    }
    UNROLL
    for (int half = 0; half < 2; half++) {
        const int i = first_row + row_in_warpgroup(half);
        const float scale = fast_reciprocal(quad_sum(softmax.total[half]));
        UNROLL
        for (int n = 0; n < WIDTH / 8; n++)
            if (i < count) store_means(row_of(job.y, i), sums, n, half, scale);
    }
}

template <int WIDTH> static void launch_attention(meros_device *device, const attention_job &job, int64_t tiles)
{
    launch(device, "attention", attention<WIDTH>, tiles * job.heads, THREADS, sizeof(attention_memory<WIDTH>), job);
}

void meros_gpu_attention(meros_device *device, meros_matrix y, meros_matrix qkv, int32_t heads, int32_t tokens,
                         meros_ragged sequences)
{
    meros_arena arena = {device, NULL};
    const tile_list list = meros_gpu_list_tiles(&arena, sequences, ROWS, tokens);
    const attention_job job = {y, qkv, list.tiles, heads, tokens, sequences.host_offset[sequences.count]};
    const int width = y.cols / heads;
    (width == 16   ? launch_attention<16>
     : width == 32 ? launch_attention<32>
                   : launch_attention<64>)(device, job, list.count);
    meros_arena_release(&arena);
}
