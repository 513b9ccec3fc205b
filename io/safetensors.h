/* io/safetensors.h - a checkpoint from the bytes of a safetensors file. */
#ifndef MEROS_SAFETENSORS_H
#define MEROS_SAFETENSORS_H
#include "meros.h"

/* Keeps the float32 tensors. They may point into `bytes`, and the checkpoint points to `source`, so both
 * must outlive it. The caller releases *out with free. On failure *out is NULL. */
meros_status meros_safetensors_parse(meros_checkpoint **out, const char *bytes, size_t size, const char *source,
                                     meros_error *err);

#endif
