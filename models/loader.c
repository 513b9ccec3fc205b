/* models/loader.c - finds, checks and packs tensors. */
#include "models/loader.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "models/matrix.h"

meros_loader meros_loader_start(const meros_checkpoint *checkpoint, meros_arena *kept)
{
    return (meros_loader){.checkpoint = checkpoint, .kept = kept, .scratch = {.device = kept->device}};
}

meros_status meros_loader_finish(meros_loader *loader, meros_error *err)
{
    meros_arena_release(&loader->scratch);
    return meros_device_finish(loader->kept->device, err);
}

void meros_loader_scope(meros_loader *loader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses va_start after its first file */
    vsnprintf(loader->scope, sizeof loader->scope, format, arguments);
    va_end(arguments);
}

bool meros_loader_failed(const meros_loader *loader)
{
    return meros_device_failed(loader->kept->device);
}

void meros_loader_require(meros_loader *loader, bool condition, const char *requirement)
{
    if (!condition && !meros_loader_failed(loader))
        meros_fail(&loader->kept->device->error, MEROS_E_FORMAT, "%s: meros cannot run this network: it needs %s",
                   loader->checkpoint->source, requirement);
}

const meros_tensor *meros_find_tensor(const meros_checkpoint *checkpoint, const char *scope, const char *name)
{
    const size_t length = strlen(scope);
    for (const meros_tensor *tensor = checkpoint->tensors; tensor < checkpoint->tensors + checkpoint->count; tensor++)
        if (strncmp(tensor->name, scope, length) == 0 && strcmp(tensor->name + length, name) == 0) return tensor;
    return NULL;
}

bool meros_is_finite(const meros_tensor *tensor)
{
    int finite = 1;
    for (int64_t i = 0; i < tensor->size; i++) finite &= fabsf(tensor->data[i]) < INFINITY;
    return finite;
}

static const meros_tensor *find(const meros_loader *loader, const char *name)
{
    return meros_find_tensor(loader->checkpoint, loader->scope, name);
}

static void *refuse(meros_loader *loader, const char *name, const char *fault)
{
    if (!meros_loader_failed(loader))
        meros_fail(&loader->kept->device->error, MEROS_E_FORMAT, "%s: float32 tensor %s%s %s",
                   loader->checkpoint->source, loader->scope, name, fault);
    return NULL;
}

bool meros_has_tensor(const meros_loader *loader, const char *name)
{
    return find(loader, name) != NULL;
}

int32_t meros_tensor_rows(meros_loader *loader, const char *name)
{
    const meros_tensor *tensor = find(loader, name);
    if (tensor && tensor->rows > 0 && tensor->rows <= INT16_MAX) return (int32_t)tensor->rows;
    refuse(loader, name, tensor ? "has the wrong shape" : "is missing");
    return 1;
}

const float *meros_tensor_data(meros_loader *loader, const char *name, int64_t size)
{
    const meros_tensor *tensor = find(loader, name);
    if (!tensor) return refuse(loader, name, "is missing");
    if (tensor->size != size) return refuse(loader, name, "has the wrong shape");
    return meros_is_finite(tensor) ? tensor->data : refuse(loader, name, "holds a value that is not a number");
}

float *meros_loader_floats(meros_loader *loader, size_t count)
{
    return meros_arena_host(&loader->scratch, count * sizeof(float));
}

static const float *parameter(meros_loader *loader, const char *module, const char *kind, int32_t rows, int32_t columns)
{
    char name[96];
    snprintf(name, sizeof name, "%s.%s", module, kind);
    if (meros_tensor_rows(loader, name) != rows) return refuse(loader, name, "has the wrong shape");
    return meros_tensor_data(loader, name, (int64_t)rows * columns);
}

meros_dense meros_find_dense(meros_loader *loader, const char *module, int32_t outputs, int32_t inputs)
{
    const float *weight = parameter(loader, module, "weight", outputs, inputs);
    return (meros_dense){weight, parameter(loader, module, "bias", outputs, 1), outputs, inputs};
}

meros_packed meros_pack_dense(meros_loader *loader, meros_dense dense, meros_precision x, meros_precision y)
{
    const int32_t outputs = meros_padded(dense.outputs), inputs = meros_padded(dense.inputs);
    meros_arena padding = {.device = loader->kept->device};
    float *weight = meros_arena_host(&padding, sizeof(float) * outputs * (inputs + 1));
    if (!weight) return (meros_packed){0};
    float *bias = weight + (size_t)outputs * inputs;
    for (size_t row = 0; row < (size_t)dense.outputs; row++)
        memcpy(weight + row * inputs, dense.weight + row * dense.inputs, sizeof(float) * dense.inputs);
    if (dense.bias) memcpy(bias, dense.bias, sizeof(float) * dense.outputs);
    const meros_packed packed =
        padding.device->ops->network->pack_linear(loader->kept, weight, bias, outputs, inputs, x, y);
    meros_arena_release(&padding);
    return packed;
}

meros_norm meros_load_norm(meros_loader *loader, const char *module, int32_t width)
{
    const meros_dense norm = meros_find_dense(loader, module, width, 1);
    return (meros_norm){meros_arena_upload(loader->kept, norm.weight, sizeof(float) * width),
                        meros_arena_upload(loader->kept, norm.bias, sizeof(float) * width)};
}
