/* io/safetensors.h - a checkpoint from the bytes of a safetensors file, and back. */
#ifndef MEROS_SAFETENSORS_H
#define MEROS_SAFETENSORS_H
#include "io/text.h"

/* Keeps the float32 tensors. They may point into `bytes`, and the checkpoint points to `source`, so both
 * must outlive it. The caller releases *out with free. On failure *out is NULL. */
meros_status meros_safetensors_parse(meros_checkpoint **out, const char *bytes, size_t size, const char *source,
                                     meros_error *err);
/* An item of the metadata of a file that could be parsed, which the caller frees. It is empty if the file lacks it, and
 * NULL if memory ran out. */
char *meros_safetensors_metadata(meros_span bytes, const char *key);

/* Appends a file with one item of metadata, and those tensors whose names start with `prefix`, as vectors or
 * matrices. The caller checks file->failed. */
void meros_safetensors_write(meros_buffer *file, const meros_checkpoint *checkpoint, const char *prefix,
                             const char *key, const char *value);

#endif
