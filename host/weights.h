/* host/weights.h - finds a network's weights from the value of --weights. */
#ifndef MEROS_WEIGHTS_H
#define MEROS_WEIGHTS_H
#include "io/text.h"

typedef enum { MEROS_EMBEDDER, MEROS_SEGMENTER } meros_network;

/* Starts zeroed. */
typedef struct {
    meros_span bytes; /* a safetensors file */
    char *path;       /* NULL for the bundled weights */
} meros_weights;

/* `choice` is "bundled" or a folder. The caller frees the weights, also on failure. */
meros_status meros_weights_find(meros_weights *weights, meros_network network, const char *choice, meros_error *err);
void meros_weights_free(meros_weights *weights);

static inline const char *meros_weights_source(const meros_weights *weights)
{
    return weights->path ? weights->path : "bundled";
}

#endif
