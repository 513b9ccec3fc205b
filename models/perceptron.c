/* models/perceptron.c - a layer is packed in strips of outputs, whose sums fit in registers: a strip's biases, then
 * its weights for each input in turn. */
#include "models/perceptron.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/quad.h"
#include "models/loader.h"

enum { STRIP = 32, QUADS = STRIP / 4 };

static const meros_tensor *find(const meros_checkpoint *checkpoint, const char *name, int32_t layer, const char *kind)
{
    char scope[96];
    snprintf(scope, sizeof scope, "%s.%d.", name, layer);
    return meros_find_tensor(checkpoint, scope, kind);
}

static float *pack(const float *weight, const float *bias, size_t outputs, size_t inputs)
{
    float *packed = calloc(howmany(outputs, STRIP) * (inputs + 1), sizeof(float[STRIP]));
    for (size_t o = 0; packed && o < outputs; o++) {
        float *column = packed + o / STRIP * (inputs + 1) * STRIP + o % STRIP;
        column[0] = bias[o];
        for (size_t i = 0; i < inputs; i++) column[(i + 1) * STRIP] = weight[o * inputs + i];
    }
    return packed;
}

static bool make_a_layer(const meros_tensor *weight, const meros_tensor *bias, int32_t inputs)
{
    return weight && bias && weight->rows == bias->size && weight->size == bias->size * inputs &&
           meros_is_finite(weight) && meros_is_finite(bias);
}

meros_status meros_perceptron_load(meros_perceptron *perceptron, const meros_checkpoint *checkpoint, const char *name,
                                   int32_t inputs, int32_t outputs, meros_error *err)
{
    char prefix[96];
    snprintf(prefix, sizeof prefix, "%s.", name);
    const int32_t layers = meros_count_layers(checkpoint, prefix);
    if (layers > MEROS_MOST_LAYERS)
        return meros_fail(err, MEROS_E_FORMAT, "%s: %s has over %d layers", checkpoint->source, name,
                          MEROS_MOST_LAYERS);
    perceptron->width[0] = inputs;
    for (int32_t layer = 0; layer < layers; layer++) {
        const meros_tensor *weight = find(checkpoint, name, layer, "weight"),
                           *bias = find(checkpoint, name, layer, "bias");
        const bool is_last = layer + 1 == layers;
        if (!make_a_layer(weight, bias, perceptron->width[layer])) break;
        if (is_last ? bias->size != outputs : bias->size < 1 || bias->size > MEROS_WIDEST_HIDDEN) break;
        perceptron->packed[layer] = pack(weight->data, bias->data, bias->size, perceptron->width[layer]);
        if (!perceptron->packed[layer]) return meros_out_of_memory(err);
        perceptron->width[++perceptron->layers] = (int32_t)bias->size;
        if (is_last) return MEROS_OK;
    }
    return meros_fail(err, MEROS_E_FORMAT,
                      "%s: layer %s.%d is missing, has the wrong shape, or is not all numbers up to 65504",
                      checkpoint->source, name, perceptron->layers);
}

void meros_perceptron_free(meros_perceptron *perceptron)
{
    for (int32_t layer = 0; layer < perceptron->layers; layer++) free(perceptron->packed[layer]);
    *perceptron = (meros_perceptron){0};
}

static void run_layer(float *output, const float *input, const float *packed, int32_t outputs, int32_t inputs)
{
    for (int32_t first = 0; first < outputs; first += STRIP) {
        meros_quad sum[QUADS];
        for (int q = 0; q < QUADS; q++, packed += 4) sum[q] = meros_quad_at(packed);
        for (int32_t i = 0; i < inputs; i++)
            for (int q = 0; q < QUADS; q++, packed += 4) sum[q] += meros_quad_at(packed) * input[i];
        for (int o = 0; o < STRIP; o++)
            if (first + o < outputs) output[first + o] = sum[o / 4][o % 4];
    }
}

void meros_perceptron_run(const meros_perceptron *perceptron, float *output, const float *input)
{
    float hidden[2][MEROS_WIDEST_HIDDEN] = {0};
    for (int32_t layer = 0; layer < perceptron->layers; layer++) {
        const int32_t outputs = perceptron->width[layer + 1];
        const bool is_last = layer + 1 == perceptron->layers;
        float *y = is_last ? output : hidden[layer % 2];
        run_layer(y, input, perceptron->packed[layer], outputs, perceptron->width[layer]);
        for (int32_t o = 0; !is_last && o < outputs; o++) y[o] = MAX(y[o], 0);
        input = y;
    }
}

float meros_perceptron_chance(const meros_perceptron *perceptron, const float *input)
{
    float log_odds = 0;
    meros_perceptron_run(perceptron, &log_odds, input);
    return 1 / (1 + expf(-log_odds));
}
