/* kernels/cpu/ops/attention.c - the decoder's attention.
 * Math:  y_i = sum over j of softmax(q_i . k_j) v_j, over a sequence's residues and tokens.
 * Tile:  a task takes one head of PANEL queries, and meets the keys BLOCK_KEYS at a time.
 * Bound: the multiply-add units, which also compute the exponentials. */
#include "kernels/cpu/ops/network.h"
#include "kernels/cpu/ops/softmax.h"

enum { MAX_HEAD = 64 };

typedef struct {
    meros_matrix y, qkv;
    int32_t heads, tokens;
    meros_ragged sequences;
} attention_job;

typedef struct {
    float rows[PANEL * MAX_HEAD], queries[MAX_HEAD * PANEL], sums[MAX_HEAD * PANEL], logits[BLOCK_KEYS * PANEL];
} attention_scratch;

/* A sequence's tokens count as its last positions. */
static int64_t row_at(const attention_job *job, ragged_tile tile, int32_t position)
{
    if (position < tile.length) return tile.begin + position;
    return job->sequences.offset[job->sequences.count] + (int64_t)tile.sequence * job->tokens + position - tile.length;
}

static void attend(const void *context, int64_t index, void *memory)
{
    const attention_job *job = context;
    attention_scratch *scratch = memory;
    const ragged_tile tile = find_tile(job->sequences, index / job->heads, job->tokens, PANEL);
    if (tile.rows < 1) return;
    const int width = job->qkv.cols / 3, size = width / job->heads, col = (int)(index % job->heads) * size;
    for (int q = 0; q < tile.rows; q++)
        memcpy(scratch->rows + q * size, row_of(job->qkv, row_at(job, tile, tile.first + q)) + col,
               size * sizeof(float));
    LEVELLED(pack_panels)(scratch->queries, scratch->rows, size, tile.rows, size);

    running_softmax softmax = start_softmax(tile.rows, size, scratch->sums);
    for (int32_t j = 0, count = 0; j < tile.length + job->tokens; j += count) {
        count = MIN(BLOCK_KEYS, tile.length + (j < tile.length ? 0 : job->tokens) - j);
        const float *keys = row_of(job->qkv, row_at(job, tile, j)) + width + col;
        score_keys(&softmax, scratch->logits, (factor){.data = scratch->queries}, (factor){keys, job->qkv.stride, NULL},
                   count, size);
        weigh_keys(&softmax, scratch->logits, count);
        add_values(&softmax, 0, size, scratch->logits, (factor){keys + width, job->qkv.stride, NULL}, count);
    }
    finish_softmax(&softmax);

    LEVELLED(unpack_panel)(scratch->rows, size, scratch->sums, tile.rows, size);
    for (int q = 0; q < tile.rows; q++)
        memcpy(row_of(job->y, row_at(job, tile, tile.first + q)) + col, scratch->rows + q * size, size * sizeof(float));
}

void LEVELLED(attention)(meros_device *device, meros_matrix y, meros_matrix qkv, int32_t heads, int32_t tokens,
                         meros_ragged sequences)
{
    const attention_job job = {y, qkv, heads, tokens, sequences};
    meros_cpu_parallel(device, attend, &job, count_tiles(sequences, tokens, PANEL) * heads, sizeof(attention_scratch));
}
