/* base/types.h - what every layer shares, beyond the public types: the wording of failures, parts of batches, and
 * checkpoints. */
#ifndef MEROS_TYPES_H
#define MEROS_TYPES_H
#include "meros.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Words a failure into err, and returns status. */
meros_status meros_fail(meros_error *err, meros_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline meros_status meros_out_of_memory(meros_error *err)
{
    meros_fail(err, MEROS_E_MEMORY, "out of memory");
    return MEROS_E_MEMORY;
}

static inline int32_t meros_batch_length(const meros_batch *batch, int32_t index)
{
    return (int32_t)(batch->offset[index + 1] - batch->offset[index]);
}

/* At most `count` structures, from `first` on. */
static inline meros_batch meros_batch_part(meros_batch batch, int32_t first, int32_t count)
{
    batch.offset += first;
    batch.count = batch.count - first < count ? batch.count - first : count;
    return batch;
}

typedef struct {
    const char *name;
    int64_t size; /* elements, row-major */
    int64_t rows; /* the first dimension */
    const float *data;
} meros_tensor;

/* A network's weights under their PyTorch names, and what their shapes leave unsaid. */
typedef struct {
    const char *source; /* for messages */
    int32_t count;
    meros_tensor *tensors;
    int32_t ipa_repeats, decoder_heads; /* segmenters only, as is the next */
    bool has_published_frames;          /* which need each residue's N and C */
} meros_checkpoint;

#ifdef __cplusplus
}
#endif
#endif
