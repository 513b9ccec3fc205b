/* models/embedder.h - Foldclass: a C-alpha trace to MEROS_DIM floats. */
#ifndef MEROS_EMBEDDER_H
#define MEROS_EMBEDDER_H
#include "kernels/ops.h"

typedef struct meros_embedder meros_embedder;

/* Copies the weights to the device, which must outlive the embedder. On failure *out is NULL. */
meros_status meros_embedder_open(meros_embedder **out, meros_device *device, const meros_checkpoint *checkpoint,
                                 meros_error *err);
void meros_embedder_close(meros_embedder *embedder); /* accepts NULL */

/* Fills embeddings [batch->count][MEROS_DIM], not normalised. A batch of any size is cut to fit the device. */
meros_status meros_embedder_run(meros_embedder *embedder, const meros_batch *batch, float *embeddings,
                                meros_error *err);

#endif
