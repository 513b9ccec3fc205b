/* io/torch/traces.c - NumPy pickles an array as a call that is then given a state or, from protocol 5, as one call. */
#include "io/torch/traces.h"

#include <stdlib.h>

#include "io/mapped.h"
#include "io/torch/pickle.h"

typedef struct {
    meros_py data, type, shape;
    bool is_row_major;
} array;

static bool says(const meros_pickle *pickle, meros_py container, int64_t index, const char *text)
{
    return meros_spans_equal(meros_py_string(pickle, meros_py_item(pickle, container, index)), meros_span_of(text));
}

static array array_of(const meros_pickle *pickle, meros_py value)
{
    const meros_py parts = meros_py_arguments(pickle, value, MEROS_NUMPY_FROM_BUFFER);
    if (parts.kind)
        return (array){meros_py_item(pickle, parts, 0), meros_py_item(pickle, parts, 1),
                       meros_py_item(pickle, parts, 2), says(pickle, parts, 3, "C")};
    if (!meros_py_arguments(pickle, value, MEROS_NUMPY_RECONSTRUCT).kind) return (array){0};
    const meros_py state = meros_py_item(pickle, value, MEROS_PY_STATE);
    return (array){meros_py_item(pickle, state, 4), meros_py_item(pickle, state, 2), meros_py_item(pickle, state, 1),
                   meros_py_size(pickle, state, 3) == 0};
}

static bool is_float32(const meros_pickle *pickle, meros_py type)
{
    return says(pickle, meros_py_arguments(pickle, type, MEROS_NUMPY_DTYPE), 0, "f4") &&
           says(pickle, meros_py_item(pickle, type, MEROS_PY_STATE), 1, "<");
}

/* Protocol 2 has no bytes, and writes each as a character in UTF-8. The room is reserved once, so it never moves. */
static meros_span bytes_of(meros_pickled_traces *list, const meros_pickle *pickle, meros_py data)
{
    const meros_py encoded = meros_py_arguments(pickle, data, MEROS_PY_ENCODE);
    if (!encoded.kind) return meros_py_string(pickle, data);
    const meros_span text = meros_py_string(pickle, meros_py_item(pickle, encoded, 0));
    const size_t room = list->mapped.length - list->decoded.size;
    char *bytes = meros_buffer_reserve(&list->decoded, room);
    if (!bytes || text.length > room) return (meros_span){0};
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        const bool is_pair = (text.at[i] & 0x80) && i + 1 < text.length;
        bytes[length++] = (char)(is_pair ? (text.at[i] & 3) << 6 | (text.at[i + 1] & 0x3f) : text.at[i]);
        i += is_pair;
    }
    list->decoded.size += length;
    return (meros_span){bytes, length};
}

/* What is wrong with the entry, or NULL. */
static const char *read_trace(meros_pickled_traces *list, const meros_pickle *pickle, int64_t index)
{
    const meros_py entry = meros_py_item(pickle, pickle->root, index);
    const array ca = array_of(pickle, meros_py_item(pickle, entry, 1));
    const meros_span bytes = bytes_of(list, pickle, ca.data);
    meros_pickled_trace *trace = &list->traces[index];
    *trace = (meros_pickled_trace){meros_py_string(pickle, meros_py_item(pickle, entry, 0)),
                                   meros_py_string(pickle, meros_py_item(pickle, entry, 2)), bytes.at};
    if (meros_py_count(pickle, entry) != 3 || !trace->path.at || !trace->sequence.at || !trace->ca)
        return "is not a path, an array and a sequence";
    if (!is_float32(pickle, ca.type) || !ca.is_row_major) return "has coordinates that are not row-major float32";
    const size_t length = trace->sequence.length;
    if (meros_py_count(pickle, ca.shape) != 2 || meros_py_size(pickle, ca.shape, 0) != (int64_t)length ||
        meros_py_size(pickle, ca.shape, 1) != 3 || bytes.length != length * sizeof(float[3]))
        return "lacks three coordinates for each residue of its sequence";
    return length > MEROS_MAX_LENGTH ? "is over the limit on residues" : NULL;
}

static meros_status read_traces(meros_pickled_traces *list, const meros_pickle *pickle, const char *path,
                                meros_error *err)
{
    if (pickle->root.kind != MEROS_PY_LIST)
        return meros_fail(err, MEROS_E_FORMAT, "%s: holds no list of domains", path);
    list->count = meros_py_count(pickle, pickle->root);
    if (!(list->traces = calloc(list->count + 1, sizeof *list->traces))) return meros_out_of_memory(err);
    for (int64_t i = 0; i < list->count; i++) {
        const char *fault = read_trace(list, pickle, i);
        if (list->decoded.failed) return meros_out_of_memory(err);
        if (fault) return meros_fail(err, MEROS_E_FORMAT, "%s: entry %lld %s", path, (long long)i + 1, fault);
    }
    return MEROS_OK;
}

meros_status meros_pickled_traces_open(meros_pickled_traces *list, const char *path, meros_error *err)
{
    if (meros_map_scattered(&list->mapped, path, err)) return err->status;
    meros_will_read(list->mapped.at, list->mapped.length);
    meros_pickle pickle = {0};
    meros_span bytes = list->mapped;
    meros_status status = meros_pickle_read(&pickle, &bytes, path, err);
    if (!status) status = read_traces(list, &pickle, path, err);
    meros_pickle_free(&pickle);
    meros_note_read(list->mapped.length);
    return status;
}

void meros_pickled_traces_close(meros_pickled_traces *list)
{
    meros_unmap_scattered(list->mapped);
    meros_buffer_free(&list->decoded);
    free(list->traces);
    *list = (meros_pickled_traces){0};
}
