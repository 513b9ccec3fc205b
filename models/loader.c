/* models/loader.c - finds, checks and packs tensors. */
#include "models/loader.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "models/finite.h"
#include "models/matrix.h"

static const float largest_half = 65504;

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

int32_t meros_count_layers(const meros_checkpoint *checkpoint, const char *prefix)
{
    const size_t length = strlen(prefix);
    int32_t count = 0;
    for (const meros_tensor *tensor = checkpoint->tensors; tensor < checkpoint->tensors + checkpoint->count; tensor++) {
        if (strncmp(tensor->name, prefix, length) != 0) continue;
        char *end = NULL;
        const unsigned long layer = strtoul(tensor->name + length, &end, 10);
        if (end > tensor->name + length && *end == '.') count = MAX(count, (int32_t)MIN(layer, INT16_MAX) + 1);
    }
    return count;
}

bool meros_is_finite(const meros_tensor *tensor)
{
    return meros_are_within(tensor->data, tensor->size, largest_half);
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
    if (!meros_is_finite(tensor)) return refuse(loader, name, "holds a value that is not a number, or is beyond 65504");
    return tensor->data;
}

const float *meros_tensor_matrix(meros_loader *loader, const char *name, int32_t rows, int32_t columns)
{
    if (meros_tensor_rows(loader, name) != rows) return refuse(loader, name, "has the wrong shape");
    return meros_tensor_data(loader, name, (int64_t)rows * columns);
}

float *meros_loader_floats(meros_loader *loader, size_t count)
{
    return meros_arena_host(&loader->scratch, count * sizeof(float));
}

static const float *parameter(meros_loader *loader, const char *module, const char *kind, int32_t rows, int32_t columns)
{
    char name[96];
    snprintf(name, sizeof name, "%s.%s", module, kind);
    return meros_tensor_matrix(loader, name, rows, columns);
}

meros_dense meros_find_dense(meros_loader *loader, const char *module, int32_t outputs, int32_t inputs)
{
    const float *weight = parameter(loader, module, "weight", outputs, inputs);
    return (meros_dense){weight, parameter(loader, module, "bias", outputs, 1), outputs, inputs};
}

/* With whole multiples of 8, and a bias. The arena owns what had to be copied. */
static meros_dense padded(meros_arena *arena, meros_dense dense)
{
    const int32_t outputs = meros_padded(dense.outputs), inputs = meros_padded(dense.inputs);
    if (outputs == dense.outputs && inputs == dense.inputs && dense.bias) return dense;
    float *weight = meros_arena_host(arena, sizeof(float) * outputs * (inputs + 1));
    if (!weight) return dense;
    float *bias = weight + (size_t)outputs * inputs;
    for (size_t row = 0; row < (size_t)dense.outputs; row++)
        memcpy(weight + row * inputs, dense.weight + row * dense.inputs, sizeof(float) * dense.inputs);
    if (dense.bias) memcpy(bias, dense.bias, sizeof(float) * dense.outputs);
    return (meros_dense){weight, bias, outputs, inputs};
}

meros_packed meros_pack_dense(meros_loader *loader, meros_dense dense, meros_precision x, meros_precision y)
{
    meros_arena padding = {.device = loader->kept->device};
    const meros_network_ops *ops = padding.device->ops->network;
    meros_packed packed = {0};
    dense = padded(&padding, dense);
    if (!meros_loader_failed(loader))
        packed = ops->pack_linear(loader->kept, dense.weight, dense.bias, dense.outputs, dense.inputs, x, y);
    meros_arena_release(&padding);
    return packed;
}

meros_norm meros_load_norm(meros_loader *loader, const char *module, int32_t width)
{
    const meros_dense norm = meros_find_dense(loader, module, width, 1);
    return (meros_norm){meros_arena_upload(loader->kept, norm.weight, sizeof(float) * width),
                        meros_arena_upload(loader->kept, norm.bias, sizeof(float) * width)};
}
