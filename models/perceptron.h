/* models/perceptron.h - dense layers with ReLU between them, for networks so small that the host runs them. Any number
 * of threads may run one at once. */
#ifndef MEROS_PERCEPTRON_H
#define MEROS_PERCEPTRON_H
#include "base/types.h"

enum { MEROS_MOST_LAYERS = 4, MEROS_WIDEST_HIDDEN = 256 };

/* Starts zeroed. */
typedef struct {
    int32_t layers, width[MEROS_MOST_LAYERS + 1]; /* of the input, then of each layer's output */
    float *packed[MEROS_MOST_LAYERS];
} meros_perceptron;

/* Copies NAME.0.weight, NAME.0.bias, NAME.1.weight and so on. The caller frees the perceptron, also on failure. */
meros_status meros_perceptron_load(meros_perceptron *perceptron, const meros_checkpoint *checkpoint, const char *name,
                                   int32_t inputs, int32_t outputs, meros_error *err);
void meros_perceptron_free(meros_perceptron *perceptron);

void meros_perceptron_run(const meros_perceptron *perceptron, float *output, const float *input);
/* For a perceptron of one output, which is log odds. */
float meros_perceptron_chance(const meros_perceptron *perceptron, const float *input);

#endif
