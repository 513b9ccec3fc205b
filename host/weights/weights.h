/* host/weights/weights.h - a network's weights, from the value of --weights or from a database. See docs/weights.md. */
#ifndef MEROS_WEIGHTS_H
#define MEROS_WEIGHTS_H
#include <limits.h>

#include "io/text.h"

#define MEROS_FOLDCLASS_FILE "FINAL_foldclass_model.pt"
#define MEROS_FOLDCLASS_BLOB "0a426aeb61f8ab8052a189eae34132cbf456e9bd"

/* Starts zeroed. The caller frees it, also on failure. */
typedef struct {
    meros_checkpoint *checkpoint;
    char *source;     /* for people: "bundled", "published", or a path */
    meros_span bytes; /* an embedder as a safetensors file, for a database to keep */
    uint64_t digest;  /* tells these weights from others; an embedder's depends on its own layers alone */
    bool is_published;

    meros_span mapped;
    meros_buffer converted, torch_files;
} meros_weights;

/* `choice` is "bundled", "published" or a folder. */
bool meros_is_weights_folder(const char *choice);
meros_status meros_weights_find(meros_weights *weights, meros_network network, const char *choice, meros_error *err);
/* The same, for a command that takes both networks from one choice: a folder that holds only the other network
 * gives way to `fallback`, "bundled" or "published", and the source says so. */
meros_status meros_weights_find_or(meros_weights *weights, meros_network network, const char *choice,
                                   const char *fallback, meros_error *err);
/* An embedder from a safetensors file's bytes, which must outlive the weights. */
meros_status meros_weights_from(meros_weights *weights, meros_span bytes, const char *source, meros_error *err);
void meros_weights_free(meros_weights *weights);

/* Where "published" is looked for. The folder need not exist. */
meros_status meros_published_folder(char folder[PATH_MAX], meros_error *err);

#endif
