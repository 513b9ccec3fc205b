/* io/torch/pickle.h - Python's pickles, protocols 2 to 5, as inert values. Nothing is run: a call is only recorded,
 * and only if it names one of the few things below. Nothing recurses, and time and memory are linear in the bytes. */
#ifndef MEROS_PICKLE_H
#define MEROS_PICKLE_H
#include "io/text.h"

typedef enum {
    MEROS_PY_ABSENT,  /* what an accessor gives where there is no such item */
    MEROS_PY_OTHER,   /* None, a float or a huge integer */
    MEROS_PY_INTEGER, /* or a bool */
    MEROS_PY_STRING,  /* text or bytes */
    MEROS_PY_NAME,
    MEROS_PY_TUPLE,
    MEROS_PY_LIST,
    MEROS_PY_DICT, /* its items are keys and values in turn */
    MEROS_PY_CALL  /* its items are the next three */
} meros_py_kind;

enum { MEROS_PY_CALLEE, MEROS_PY_ARGUMENTS, MEROS_PY_STATE };

typedef enum {
    MEROS_PY_UNNAMED,
    MEROS_PY_ORDERED_DICT,
    MEROS_PY_ENCODE,
    MEROS_NUMPY_ARRAY,
    MEROS_NUMPY_DTYPE,
    MEROS_NUMPY_RECONSTRUCT,
    MEROS_NUMPY_FROM_BUFFER,
    MEROS_TORCH_TENSOR,
    MEROS_TORCH_PARAMETER,
    MEROS_TORCH_FLOAT16, /* from here on, types of storage */
    MEROS_TORCH_BFLOAT16,
    MEROS_TORCH_FLOAT32,
    MEROS_TORCH_FLOAT64,
    MEROS_TORCH_INT8,
    MEROS_TORCH_INT16,
    MEROS_TORCH_INT32,
    MEROS_TORCH_INT64
} meros_py_name;

typedef struct {
    uint64_t kind : 4;
    int64_t number : 60; /* an integer's value; else private */
} meros_py;

/* Starts zeroed. Strings point into the bytes that were read. */
typedef struct {
    meros_py root;
    meros_py persistent; /* a list of the persistent ids, each of which stands for itself in `root` */
    const char *start;
    meros_buffer cells;
} meros_pickle;

/* Takes one pickle off the front of `bytes`. The caller frees it, also on failure. `path` is for messages. */
meros_status meros_pickle_read(meros_pickle *pickle, meros_span *bytes, const char *path, meros_error *err);
void meros_pickle_free(meros_pickle *pickle);

/* These take a value of any kind. For the wrong one they give 0, an absent value, or a span that starts at NULL. */
int64_t meros_py_count(const meros_pickle *pickle, meros_py container);
meros_py meros_py_item(const meros_pickle *pickle, meros_py container, int64_t index);
meros_py meros_py_lookup(const meros_pickle *pickle, meros_py dict, const char *key);
meros_span meros_py_string(const meros_pickle *pickle, meros_py string);
/* A call's arguments, if it is a call of `callee`. */
meros_py meros_py_arguments(const meros_pickle *pickle, meros_py call, meros_py_name callee);

static inline meros_py_name meros_py_name_of(meros_py value)
{
    return value.kind == MEROS_PY_NAME ? (meros_py_name)value.number : MEROS_PY_UNNAMED;
}

/* An item as a size: negative unless it is one. */
static inline int64_t meros_py_size(const meros_pickle *pickle, meros_py container, int64_t index)
{
    const meros_py item = meros_py_item(pickle, container, index);
    return item.kind == MEROS_PY_INTEGER ? item.number : -1;
}

#endif
