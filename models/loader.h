/* models/loader.h - takes tensors from a checkpoint to a device. A missing or misshapen tensor marks the device as
 * failed and gives NULL, so a loader checks for failure before it reads what it fetched. */
#ifndef MEROS_LOADER_H
#define MEROS_LOADER_H
#include "kernels/network_ops.h"

typedef struct {
    const meros_checkpoint *checkpoint;
    meros_arena *kept;   /* the model's */
    meros_arena scratch; /* released by meros_loader_finish */
    char scope[96];      /* goes before every name */
} meros_loader;

/* On the host. */
typedef struct {
    const float *weight, *bias; /* [outputs][inputs]; [outputs] or NULL */
    int32_t outputs, inputs;
} meros_dense;

typedef struct {
    const float *gain, *bias;
} meros_norm;

/* The tensor whose name is `scope` and `name` joined, or NULL. */
const meros_tensor *meros_find_tensor(const meros_checkpoint *checkpoint, const char *scope, const char *name);
/* Of the layers PREFIX0., PREFIX1. and so on. Any tensor counts, so a layer that lacks some is not passed over. */
int32_t meros_count_layers(const meros_checkpoint *checkpoint, const char *prefix);
/* Even in the fp16 that a GPU rounds it to. */
bool meros_is_finite(const meros_tensor *tensor);

meros_loader meros_loader_start(const meros_checkpoint *checkpoint, meros_arena *kept);
meros_status meros_loader_finish(meros_loader *loader, meros_error *err);
void meros_loader_scope(meros_loader *loader, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool meros_loader_failed(const meros_loader *loader);
/* Marks the checkpoint as one that meros cannot run, unless `condition` holds. */
void meros_loader_require(meros_loader *loader, bool condition, const char *requirement);

int32_t meros_tensor_rows(meros_loader *loader, const char *name);
const float *meros_tensor_data(meros_loader *loader, const char *name, int64_t size);
const float *meros_tensor_matrix(meros_loader *loader, const char *name, int32_t rows, int32_t columns);
/* Zeroed scratch. */
float *meros_loader_floats(meros_loader *loader, size_t count);

/* MODULE.weight and MODULE.bias. */
meros_dense meros_find_dense(meros_loader *loader, const char *module, int32_t outputs, int32_t inputs);
/* Pads both sizes with zeros, to multiples of 8. Does nothing once the loader has failed. */
meros_packed meros_pack_dense(meros_loader *loader, meros_dense dense, meros_precision x, meros_precision y);
meros_norm meros_load_norm(meros_loader *loader, const char *module, int32_t width);

#endif
