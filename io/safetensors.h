/* io/safetensors.h - a checkpoint from the bytes of a safetensors file, and back. */
#ifndef MEROS_SAFETENSORS_H
#define MEROS_SAFETENSORS_H
#include "io/text.h"

/* Keeps the float32 tensors. They may point into `bytes`, and the checkpoint points to `source`, so both
 * must outlive it. The caller releases *out with free. On failure *out is NULL. */
meros_status meros_safetensors_parse(meros_checkpoint **out, const char *bytes, size_t size, const char *source,
                                     meros_error *err);
/* Whether the file's metadata has this value under this key. */
bool meros_safetensors_says(meros_span bytes, const char *key, const char *value);
/* The value itself, which the caller frees, or NULL. */
char *meros_safetensors_metadata(meros_span bytes, const char *key);

/* Appends a file with one item of metadata, and those tensors whose names start with `prefix`, as vectors or
 * matrices. The caller checks file->failed. */
void meros_safetensors_write(meros_buffer *file, const meros_checkpoint *checkpoint, const char *prefix,
                             const char *key, const char *value);

#endif
