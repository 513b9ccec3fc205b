/* io/torch/tensors.c - a tensor is a call with a storage, an offset into it, a shape and strides. */
#include "io/torch/tensors.h"

#include <math.h>
#include <stdlib.h>

#include "io/file.h"
#include "io/torch/storages.h"

enum { MOST_AXES = 8, MOST_TENSORS = 1 << 16 };

typedef struct {
    meros_torch_storage storage;
    int axes;
    int64_t offset, size, extent[MOST_AXES], stride[MOST_AXES];
    bool is_row_major;
} view;

static float widen_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                            : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                           : ldexpf((float)fraction, -24);
    return bits >> 15 ? -magnitude : magnitude;
}

static float element(const meros_torch_storage *storage, int64_t index)
{
    union {
        uint16_t half;
        uint32_t word;
        float single;
        double twice;
    } value = {0};
    memcpy(&value, storage->bytes.at + index * storage->element_size, storage->element_size);
    if (storage->type == MEROS_TORCH_FLOAT16) return widen_half(value.half);
    if (storage->type == MEROS_TORCH_FLOAT64) return (float)value.twice;
    if (storage->type == MEROS_TORCH_BFLOAT16) value.word = (uint32_t)value.half << 16;
    return value.single;
}

/* False unless every element lies within the storage. */
static bool read_view(view *v, const meros_pickle *pickle, meros_py arguments)
{
    const meros_py shape = meros_py_item(pickle, arguments, 2), strides = meros_py_item(pickle, arguments, 3);
    int64_t last = v->offset = meros_py_size(pickle, arguments, 1);
    if (!v->storage.bytes.at || !v->storage.element_size || last < 0 || shape.kind != MEROS_PY_TUPLE ||
        meros_py_count(pickle, shape) > MOST_AXES)
        return false;
    v->axes = (int)meros_py_count(pickle, shape);
    v->size = 1;
    v->is_row_major = true;
    for (int axis = v->axes - 1; axis >= 0; axis--) {
        const int64_t extent = v->extent[axis] = meros_py_size(pickle, shape, axis);
        const int64_t stride = v->stride[axis] = meros_py_size(pickle, strides, axis);
        v->is_row_major &= extent == 1 || stride == v->size;
        int64_t reach = 0;
        if (extent < 0 || stride < 0 || __builtin_mul_overflow(v->size, extent, &v->size) ||
            __builtin_mul_overflow(extent - 1, stride, &reach) || __builtin_add_overflow(last, reach, &last))
            return false;
    }
    return !v->size || (uint64_t)last < v->storage.bytes.length / v->storage.element_size;
}

static void copy_view(float *to, const view *v)
{
    if (v->is_row_major && v->storage.type == MEROS_TORCH_FLOAT32) {
        memcpy(to, v->storage.bytes.at + v->offset * sizeof *to, v->size * sizeof *to);
        return;
    }
    for (int64_t i = 0; i < v->size; i++) {
        int64_t index = v->offset, rest = i;
        for (int axis = v->axes - 1; axis >= 0; rest /= v->extent[axis--])
            index += rest % v->extent[axis] * v->stride[axis];
        to[i] = element(&v->storage, index);
    }
}

static const float *data_of(meros_torch_container *container, const view *v)
{
    static const float nothing;
    if (!v->size) return &nothing;
    if (v->is_row_major && v->storage.type == MEROS_TORCH_FLOAT32 &&
        (uintptr_t)v->storage.bytes.at % sizeof(float) == 0)
        return (const float *)v->storage.bytes.at + v->offset;
    float *copy = meros_torch_allocate(container, v->size * sizeof *copy);
    if (copy) copy_view(copy, v);
    return copy;
}

/* Passes over what is not a tensor of floats. */
static meros_status add_tensor(meros_torch_container *container, meros_span name, meros_py value)
{
    const meros_pickle *pickle = &container->pickle;
    const meros_py parameter = meros_py_arguments(pickle, value, MEROS_TORCH_PARAMETER);
    const meros_py arguments =
        meros_py_arguments(pickle, parameter.kind ? meros_py_item(pickle, parameter, 0) : value, MEROS_TORCH_TENSOR);
    view v = {.storage = meros_torch_find_storage(container, meros_py_item(pickle, arguments, 0))};
    if (!arguments.kind || v.storage.type >= MEROS_TORCH_INT8) return MEROS_OK;
    if (!name.at || name.length > MEROS_TORCH_LONGEST_NAME)
        return meros_torch_refuse(container, "a tensor has no name");
    if (!read_view(&v, pickle, arguments))
        return meros_fail(container->err, MEROS_E_FORMAT, "%s: the data of tensor '%.*s' is missing or cut short",
                          container->path, (int)name.length, name.at);
    char *own_name = NULL;
    const float *data = NULL;
    if (meros_torch_charge(container, v.size < INT64_MAX / 4 ? v.size * sizeof(float) + name.length : UINT64_MAX) ||
        !(own_name = meros_torch_allocate(container, name.length + 1)) || !(data = data_of(container, &v)))
        return container->err->status;
    *(char *)mempcpy(own_name, name.at, name.length) = '\0';
    meros_torch_file *file = container->file;
    file->tensors[file->count++] = (meros_tensor){own_name, v.size, v.axes ? v.extent[0] : 1, data};
    return MEROS_OK;
}

static meros_status add_tensors(meros_torch_container *container)
{
    const meros_pickle *pickle = &container->pickle;
    meros_py root = pickle->root;
    /* Training scripts save the state dictionary within another, beside the optimizer's. */
    static const char *const wrappers[] = {"state_dict", "model_state_dict", "model"};
    for (size_t i = 0; i < sizeof wrappers / sizeof *wrappers; i++) {
        const meros_py inner = meros_py_lookup(pickle, root, wrappers[i]);
        if (inner.kind == MEROS_PY_DICT) root = inner;
    }
    const int64_t entries = root.kind == MEROS_PY_DICT ? meros_py_count(pickle, root) / 2 : 1;
    if (entries > MOST_TENSORS) return meros_torch_refuse(container, "it has over 65,536 entries");
    container->file->tensors = meros_torch_allocate(container, entries * sizeof(meros_tensor));
    if (!container->file->tensors) return container->err->status;
    if (root.kind != MEROS_PY_DICT) return add_tensor(container, meros_span_of(""), root);
    for (int64_t i = 0; i < entries; i++)
        if (add_tensor(container, meros_py_string(pickle, meros_py_item(pickle, root, 2 * i)),
                       meros_py_item(pickle, root, 2 * i + 1)))
            return container->err->status;
    return MEROS_OK;
}

meros_status meros_torch_open(meros_torch_file *file, const char *path, meros_error *err)
{
    if (meros_map_file(&file->mapped, path, err)) return err->status;
    meros_torch_container container = {.file = file, .path = path, .err = err};
    meros_status status = meros_torch_unpack(&container);
    if (!status) status = add_tensors(&container);
    if (!status && !file->count) status = meros_torch_refuse(&container, "it holds no tensor of floats");
    meros_torch_container_free(&container);
    return status;
}

meros_status meros_torch_open_matrix(meros_torch_file *file, const char *path, int64_t columns, meros_error *err)
{
    if (meros_torch_open(file, path, err)) return err->status;
    const meros_tensor *matrix = file->tensors;
    if (!*matrix->name && matrix->size % columns == 0 && matrix->size / columns == matrix->rows) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: it is not one matrix of %lld columns", path, (long long)columns);
}

void meros_torch_close(meros_torch_file *file)
{
    for (size_t i = 0; i < file->blocks.size / sizeof(void *); i++) free(((void **)file->blocks.data)[i]);
    meros_buffer_free(&file->blocks);
    meros_unmap(file->mapped);
    *file = (meros_torch_file){0};
}
