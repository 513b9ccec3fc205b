/* io/torch/storages.h - the container that torch.save writes: a pickle, and the storages that it refers to. */
#ifndef MEROS_TORCH_STORAGES_H
#define MEROS_TORCH_STORAGES_H
#include "io/map.h"
#include "io/torch/pickle.h"
#include "io/torch/tensors.h"

enum { MEROS_TORCH_LONGEST_NAME = 512 };

/* Starts zeroed but for the first three fields. */
typedef struct {
    meros_torch_file *file; /* mapped already */
    const char *path;
    meros_error *err;

    meros_pickle pickle;
    size_t allowance;    /* bytes that the file may still unfold into */
    meros_map keys;      /* from a storage's key to its place in the next, from 1 */
    meros_buffer stored; /* spans */
} meros_torch_container;

typedef struct {
    meros_py_name type;
    size_t element_size; /* 0 unless the type is one of storage */
    meros_span bytes;    /* start at NULL if the file lacks them */
} meros_torch_storage;

/* The caller frees the container, also on failure. */
meros_status meros_torch_unpack(meros_torch_container *container);
void meros_torch_container_free(meros_torch_container *container);
meros_torch_storage meros_torch_find_storage(const meros_torch_container *container, meros_py persistent_id);

/* Counts bytes against the allowance, so that no small file can cost much time or memory. */
meros_status meros_torch_charge(meros_torch_container *container, uint64_t bytes);
/* Memory that lasts as long as the file is open. NULL, with the error set, if there is none. */
void *meros_torch_allocate(meros_torch_container *container, size_t bytes);
meros_status meros_torch_refuse(const meros_torch_container *container, const char *fault);

#endif
