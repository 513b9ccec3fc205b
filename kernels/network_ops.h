/* kernels/network_ops.h - the operators of the two networks. The rules of kernels/ops.h apply.
 * A row's result depends on its own sequence alone, never on the rest of the batch. */
#ifndef MEROS_NETWORK_OPS_H
#define MEROS_NETWORK_OPS_H
#include "kernels/arena.h"

enum {
    MEROS_EDGE_HIDDEN = 528, /* the EGNN's hidden width, padded with zeros to whole tensor-core steps */
    MEROS_EDGE_MESSAGE = 256,
    MEROS_MAX_HEADS = 32,
    MEROS_MAX_QK_POINTS = 5,
    MEROS_MAX_V_POINTS = 8
};

/* A narrow element is what the back end likes to multiply: fp16 on a GPU, float on the CPU. */
typedef enum { MEROS_F32, MEROS_NARROW } meros_precision;

/* Row-major. `stride` counts elements; it is a multiple of 8 wherever a matrix is multiplied. */
typedef struct {
    void *data;
    int32_t rows, cols, stride;
    meros_precision precision;
} meros_matrix;

/* Sequence s owns rows offset[s] .. offset[s + 1] - 1. None is empty, and the longest come first. */
typedef struct {
    int32_t count;
    const int32_t *offset, *host_offset; /* [count + 1], from 0 */
} meros_ragged;

/* Weights in a layout that only their back end knows. They live as long as the arena that packed them. */
typedef struct {
    const void *data;
    int32_t outputs, inputs;
} meros_packed;

typedef enum {
    MEROS_STORE, /* y = W x + b */
    MEROS_ADD,   /* y += W x + b */
    MEROS_SILU,  /* y = silu(W x + b) */
    MEROS_GELU   /* y = gelu(W x + b), with erf */
} meros_epilogue;

/* On the host. */
typedef struct {
    float by_distance[MEROS_EDGE_HIDDEN];
    float weight[MEROS_EDGE_MESSAGE][MEROS_EDGE_HIDDEN], bias[MEROS_EDGE_MESSAGE];
    float gate[MEROS_EDGE_MESSAGE], gate_bias;
} meros_edge_weights;

/* On the host. */
typedef struct {
    int32_t heads, qk_points, v_points;
    float pair_variance, pair_epsilon;
    float spread[MEROS_MAX_HEADS], pair_slope[MEROS_MAX_HEADS];
} meros_ipa_params;

/* Segmenter widths are 64, 128, 192, 256, 384 or 512; a GRU's hidden width is that or half of it. */
struct meros_network_ops {
    /* weight [outputs][inputs] and bias [outputs] are on the host; both sizes are multiples of 8.
     * `x` and `y` are the precisions that `linear` will get: F32 to F32, or narrow to either. */
    meros_packed (*pack_linear)(meros_arena *arena, const float *weight, const float *bias, int32_t outputs,
                                int32_t inputs, meros_precision x, meros_precision y);
    /* With an F32 input the products are in full fp32. */
    void (*linear)(meros_device *device, meros_matrix y, meros_matrix x, meros_packed layer, meros_epilogue epilogue);

    /* y[r] = x[index[r]], in any precisions, then zeros if y is wider. No index means x[r]. */
    void (*gather)(meros_device *device, meros_matrix y, meros_matrix x, const int32_t *index);
    /* Layer norm, epsilon 1e-5, in any precisions, at most 512 wide. y may be x. `copy` gets the same
     * values unless its data is NULL. */
    void (*layer_norm)(meros_device *device, meros_matrix y, meros_matrix copy, meros_matrix x, const float *gain,
                       const float *bias);
    /* F32, in place: x[r] /= max(|x[r]|, 1e-12). `copy` is as above. */
    void (*unit_rows)(meros_device *device, meros_matrix x, meros_matrix copy);
    /* F32: y[s] = the mean of sequence s's rows. */
    void (*mean_rows)(meros_device *device, meros_matrix y, meros_matrix x, meros_ragged sequences);
    /* F32: y[r][c] = x[r] . tokens[s * y.cols + c], where r belongs to sequence s. y.cols <= 32. */
    void (*match_tokens)(meros_device *device, meros_matrix y, meros_matrix x, meros_matrix tokens,
                         meros_ragged sequences);

    meros_packed (*pack_edges)(meros_arena *arena, const meros_edge_weights *weights);
    /* F32. A row of `nodes` is own[HIDDEN], then other[HIDDEN]; ca is [row][3]. Over all j of i's sequence:
     *   m = silu(weight silu(own_i + other_j + |ca_i - ca_j|^2 by_distance) + bias)
     *   received_i = sum of m sigmoid(gate . m + gate_bias)
     * The inner sum cancels large values and needs fp32; the product may be in bf16. With `by_position`
     * all sequences share `nodes`, whose row p serves every sequence's residue p. */
    void (*edges)(meros_device *device, meros_matrix received, meros_matrix nodes, bool by_position, const float *ca,
                  meros_packed weights, meros_ragged sequences);

    /* On the host, forward direction first: weight [2][3 hidden][hidden] in PyTorch's gate order r, z, n,
     * and the recurrent bias of n, [2][hidden]. */
    meros_packed (*pack_gru)(meros_arena *arena, const float *weight, const float *n_bias, int32_t hidden);
    /* Narrow. One bidirectional layer from a zero state. A row of `gates` is [direction][r, z, n][hidden]:
     * the input's share, with every bias but n_bias. A row of y is [direction][hidden]. */
    void (*gru)(meros_device *device, meros_matrix y, meros_matrix gates, meros_packed weights, meros_ragged sequences);

    /* Invariant point attention, with s [row][width] as every head's keys and values. A row of `query` is
     * [head][width]. A row of `points`, which alone is F32, is [head][query, key, value points][3] in the
     * residue's frame; `frames` places them, and its translations are the centred C-alphas. With d2 the
     * squared C-alpha distance, g = sqrt(d2 / (d2 pair_variance + pair_epsilon)) and placed points p and k:
     *   a = softmax over j of query_ih . s_j - spread_h / 2 * sum |p_ih - k_jh|^2 + pair_slope_h g
     * A row of `features` is [head][width]: the mean of s under a; then [head][value point][4]: the mean
     * point in i's frame, and sqrt(its squared norm + 1e-8); then [head]: the mean of g. Later columns are
     * left as they are. */
    void (*ipa)(meros_device *device, meros_matrix features, meros_matrix query, meros_matrix points, meros_matrix s,
                const meros_transform *frames, const meros_ipa_params *params, meros_ragged sequences);

    /* Narrow. Unscaled softmax attention; a row of qkv is [q, k, v][head][16, 32 or 64]. Each sequence
     * also owns `tokens` rows past all residues: sequence s's start at offset[count] + s * tokens. */
    void (*attention)(meros_device *device, meros_matrix y, meros_matrix qkv, int32_t heads, int32_t tokens,
                      meros_ragged sequences);
};
#endif
