/* host/weights.h - a network's weights, from the value of --weights or from a database. */
#ifndef MEROS_WEIGHTS_H
#define MEROS_WEIGHTS_H
#include "io/text.h"

typedef enum { MEROS_EMBEDDER, MEROS_SEGMENTER } meros_network;

/* Starts zeroed. The caller frees it, also on failure. */
typedef struct {
    meros_checkpoint *checkpoint;
    char *source;     /* for people: "bundled", or a path */
    meros_span bytes; /* an embedder as a safetensors file, for a database to keep */
    uint64_t digest;  /* tells these weights from others, and is the same wherever they were read from */
    bool is_published;
    meros_span mapped;
} meros_weights;

/* `choice` is "bundled", "published" or a folder. */
meros_status meros_weights_find(meros_weights *weights, meros_network network, const char *choice, meros_error *err);
/* From a safetensors file's bytes, which must outlive the weights. */
meros_status meros_weights_from(meros_weights *weights, meros_span bytes, const char *source, meros_error *err);
void meros_weights_free(meros_weights *weights);

#endif
