/* models/merizo_ipa.c - the key matrices move into the query's and the value matrices into the output's, so that
 * every head attends to the residue features themselves. The pair features are the layer norm of a multiple of
 * the distance, which is slope * g + offset for one scalar g per pair. */
#include "models/merizo_ipa.h"

#include <math.h>
#include <string.h>

enum { MOST_PAIR_FEATURES = 256 };

typedef struct {
    int32_t count;
    float slope[MOST_PAIR_FEATURES];
    const float *offset;
} pair_features;

static float dot(const float *a, const float *b, int32_t count)
{
    double sum = 0;
    for (int32_t i = 0; i < count; i++) sum += (double)a[i] * b[i];
    return (float)sum;
}

static void add_scaled(float *restrict sum, float scale, const float *restrict row, int32_t count)
{
    for (int32_t i = 0; i < count; i++) sum[i] += scale * row[i];
}

static void load_pair_features(meros_merizo *net, meros_loader *loader, pair_features *pair)
{
    meros_loader_scope(loader, "%s", "");
    pair->count = meros_tensor_rows(loader, "linear_z_in.weight");
    meros_loader_require(loader, pair->count <= MOST_PAIR_FEATURES, "at most 256 pair features");
    const float *by_distance = meros_tensor_data(loader, "linear_z_in.weight", pair->count);
    const meros_dense norm = meros_find_dense(loader, "ipa.layer_norm_z", pair->count, 1);
    if (meros_loader_failed(loader)) return;
    float mean = 0, variance = 0;
    for (int32_t c = 0; c < pair->count; c++) mean += by_distance[c] / (float)pair->count;
    for (int32_t c = 0; c < pair->count; c++)
        variance += (by_distance[c] - mean) * (by_distance[c] - mean) / (float)pair->count;
    /* The variance can be tiny, and g in the thousands. It is scaled to be 1 at 100 A, which suits 16 bits. */
    const float epsilon = 1e-5F, scale = variance + epsilon / (100 * 100);
    net->ipa.pair_variance = variance / scale;
    net->ipa.pair_epsilon = epsilon / scale;
    for (int32_t c = 0; c < pair->count; c++) pair->slope[c] = norm.weight[c] * (by_distance[c] - mean) / sqrtf(scale);
    pair->offset = norm.bias;
}

static void load_heads(meros_merizo *net, meros_loader *loader, const pair_features *pair)
{
    meros_ipa_params *ipa = &net->ipa;
    ipa->heads = meros_tensor_rows(loader, "head_weights");
    ipa->qk_points = meros_tensor_rows(loader, "linear_q_points.weight") / (3 * ipa->heads);
    ipa->v_points = meros_tensor_rows(loader, "linear_kv_points.weight") / (3 * ipa->heads) - ipa->qk_points;
    meros_loader_require(loader,
                         ipa->heads <= MEROS_MAX_HEADS && ipa->qk_points >= 1 &&
                             ipa->qk_points <= MEROS_MAX_QK_POINTS && ipa->v_points >= 1 &&
                             ipa->v_points <= MEROS_MAX_V_POINTS,
                         "at most 32 IPA heads, with 1 to 5 query points and 1 to 8 value points");
    const float *head_weights = meros_tensor_data(loader, "head_weights", ipa->heads);
    const meros_dense pair_bias = meros_find_dense(loader, "linear_b", ipa->heads, pair->count);
    if (meros_loader_failed(loader)) return;
    for (int32_t h = 0; h < ipa->heads; h++) {
        ipa->spread[h] = (float)(log1p(exp((double)head_weights[h])) / sqrt(13.5 * ipa->qk_points));
        ipa->pair_slope[h] = dot(pair_bias.weight + h * pair->count, pair->slope, pair->count) / sqrtf(3);
    }
}

/* The key's bias shifts a whole softmax row, and drops out. */
static void load_query(meros_merizo *net, meros_loader *loader, meros_dense kv)
{
    const int32_t width = net->width, outputs = net->ipa.heads * width;
    const meros_dense query = meros_find_dense(loader, "linear_q", outputs, width);
    float *weight = meros_loader_floats(loader, (size_t)outputs * width), *bias = meros_loader_floats(loader, outputs);
    if (meros_loader_failed(loader)) return;
#pragma omp parallel for num_threads(loader->kept->device->threads)
    for (int32_t row = 0; row < outputs; row++) {
        const size_t head_start = (size_t)row / width * width;
        for (int32_t c = 0; c < width; c++) {
            const float key = kv.weight[(2 * head_start + c) * width + row % width] / sqrtf(3.0F * (float)width);
            add_scaled(weight + (size_t)row * width, key, query.weight + (head_start + c) * width, width);
            bias[row] += key * query.bias[head_start + c];
        }
    }
    net->ipa_query = meros_pack_dense(loader, (meros_dense){weight, bias, outputs, width}, MEROS_NARROW, MEROS_NARROW);
}

/* The checkpoint's rows are [axis][head][point]; the operator's are [head][point][axis]. */
static void load_points(meros_merizo *net, meros_loader *loader)
{
    const meros_ipa_params *ipa = &net->ipa;
    const int32_t width = net->width, per_head = 2 * ipa->qk_points + ipa->v_points,
                  outputs = 3 * ipa->heads * per_head;
    const meros_dense query = meros_find_dense(loader, "linear_q_points", 3 * ipa->heads * ipa->qk_points, width);
    const meros_dense kv = meros_find_dense(loader, "linear_kv_points", outputs - query.outputs, width);
    float *weight = meros_loader_floats(loader, (size_t)outputs * width), *bias = meros_loader_floats(loader, outputs);
    if (meros_loader_failed(loader)) return;
    for (int32_t row = 0; row < outputs; row++) {
        const int32_t axis = row % 3, point = row / 3 % per_head, head = row / 3 / per_head;
        const bool is_query = point < ipa->qk_points;
        const meros_dense *from = is_query ? &query : &kv;
        const int32_t points = from->outputs / (3 * ipa->heads);
        const int32_t source = (axis * ipa->heads + head) * points + point - (is_query ? 0 : ipa->qk_points);
        memcpy(weight + row * width, from->weight + source * width, sizeof(float) * width);
        bias[row] = from->bias[source];
    }
    net->ipa_points = meros_pack_dense(loader, (meros_dense){weight, bias, outputs, width}, MEROS_NARROW, MEROS_F32);
}

/* Attention weights sum to 1, so the value's bias joins the output's. */
static void load_output(meros_merizo *net, meros_loader *loader, meros_dense kv, const pair_features *pair)
{
    const int32_t width = net->width, heads = net->ipa.heads, points = heads * net->ipa.v_points;
    const int32_t inputs = meros_ipa_feature_count(net);
    const meros_dense hidden = meros_find_dense(loader, "hidden_out", width, heads * width);
    const meros_dense axes = meros_find_dense(loader, "points_out", width, 3 * points);
    const meros_dense norms = meros_find_dense(loader, "points_norm_out", width, points);
    const meros_dense pairs = meros_find_dense(loader, "pair_out", width, heads * pair->count);
    float *weight = meros_loader_floats(loader, (size_t)width * inputs), *bias = meros_loader_floats(loader, width);
    if (meros_loader_failed(loader)) return;
#pragma omp parallel for num_threads(loader->kept->device->threads)
    for (int32_t row = 0; row < width; row++) {
        float *by_value = weight + (size_t)row * inputs, *by_point = by_value + heads * width;
        float *by_pair = by_point + 4 * points;
        bias[row] = hidden.bias[row] + axes.bias[row] + norms.bias[row] + pairs.bias[row];
        for (int32_t h = 0; h < heads; h++) {
            const float *out = hidden.weight + ((size_t)row * heads + h) * width;
            const float *pair_out = pairs.weight + (row * heads + h) * pair->count;
            const size_t value_start = (2 * (size_t)h + 1) * width;
            for (int32_t c = 0; c < width; c++)
                add_scaled(by_value + h * width, out[c], kv.weight + (value_start + c) * width, width);
            by_pair[h] = dot(pair_out, pair->slope, pair->count);
            bias[row] += dot(out, kv.bias + value_start, width) + dot(pair_out, pair->offset, pair->count);
        }
        for (int32_t p = 0; p < points; p++) {
            for (int axis = 0; axis < 3; axis++) by_point[4 * p + axis] = axes.weight[(3 * row + axis) * points + p];
            by_point[4 * p + 3] = norms.weight[row * points + p];
        }
    }
    net->ipa_output = meros_pack_dense(loader, (meros_dense){weight, bias, width, inputs}, MEROS_NARROW, MEROS_F32);
}

void meros_merizo_load_ipa(meros_merizo *net, meros_loader *loader)
{
    pair_features pair = {0};
    load_pair_features(net, loader, &pair);
    meros_loader_scope(loader, "ipa.ipa.");
    load_heads(net, loader, &pair);
    if (meros_loader_failed(loader)) return;
    const meros_dense kv = meros_find_dense(loader, "linear_kv", 2 * net->ipa.heads * net->width, net->width);
    load_query(net, loader, kv);
    load_points(net, loader);
    load_output(net, loader, kv, &pair);
}
