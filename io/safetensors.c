/* io/safetensors.c - the format is a 64-bit header size, a JSON header, then the tensors' bytes. */
#include "io/safetensors.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool is_float32(const json_t *entry)
{
    const char *type = json_string_value(json_object_get(entry, "dtype"));
    return type && strcmp(type, "F32") == 0;
}

static bool locate_tensor(meros_tensor *tensor, json_t *entry, const char *data, size_t data_size)
{
    json_t *shape = NULL;
    json_int_t begin = 0, end = 0;
    if (json_unpack(entry, "{s:o, s:[II]}", "shape", &shape, "data_offsets", &begin, &end) != 0) return false;
    if (begin < 0 || end < begin || (size_t)end > data_size) return false;
    tensor->size = 1;
    for (size_t i = 0; i < json_array_size(shape); i++) {
        const json_int_t extent = json_integer_value(json_array_get(shape, i));
        if (extent < 0 || __builtin_mul_overflow(tensor->size, extent, &tensor->size)) return false;
    }
    tensor->rows = json_array_size(shape) ? json_integer_value(json_array_get(shape, 0)) : 1;
    if ((end - begin) % 4 != 0 || (end - begin) / 4 != tensor->size || (uintptr_t)(data + begin) % 4 != 0) return false;
    tensor->data = (const float *)(data + begin);
    return true;
}

/* Metadata values are strings, so the segmenter's shape is JSON inside JSON. */
static void read_shape(meros_checkpoint *checkpoint, const json_t *metadata)
{
    const char *text = json_string_value(json_object_get(metadata, "shape"));
    json_t *shape = text ? json_loads(text, 0, NULL) : NULL;
    checkpoint->ipa_repeats = (int32_t)json_integer_value(json_object_get(shape, "ipa_repeats"));
    checkpoint->decoder_heads = (int32_t)json_integer_value(json_object_get(shape, "decoder_heads"));
    json_decref(shape);
}

meros_status meros_safetensors_parse(meros_checkpoint **out, const char *bytes, size_t size, const char *source,
                                     meros_error *err)
{
    *out = NULL;
    uint64_t header_size = 0;
    json_t *header = NULL;
    if (size >= sizeof header_size) {
        memcpy(&header_size, bytes, sizeof header_size);
        if (header_size <= size - sizeof header_size)
            header = json_loadb(bytes + sizeof header_size, header_size, 0, NULL);
    }
    meros_checkpoint *checkpoint = NULL;
    meros_status status = MEROS_OK;
    if (!json_is_object(header)) {
        status = meros_fail(err, MEROS_E_FORMAT, "%s: not a safetensors file", source);
        goto done;
    }
    const char *frames = json_string_value(json_object_get(json_object_get(header, "__metadata__"), "frames"));
    if (frames && strcmp(frames, "trace") != 0) {
        status = meros_fail(err, MEROS_E_FORMAT, "%s: needs '%s' frames; meros builds 'trace' frames", source, frames);
        goto done;
    }

    /* One allocation: the checkpoint, its tensors, and their names, which the header's size bounds. */
    const size_t entries = json_object_size(header);
    checkpoint = calloc(1, sizeof *checkpoint + entries * sizeof(meros_tensor) + header_size);
    if (!checkpoint) {
        status = meros_fail(err, MEROS_E_MEMORY, "%s: out of memory", source);
        goto done;
    }
    checkpoint->source = source;
    checkpoint->tensors = (meros_tensor *)(checkpoint + 1);
    char *names = (char *)(checkpoint->tensors + entries);
    read_shape(checkpoint, json_object_get(header, "__metadata__"));

    const size_t data_start = sizeof header_size + header_size;
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        if (!is_float32(json_object_iter_value(at))) continue;
        meros_tensor *tensor = &checkpoint->tensors[checkpoint->count++];
        tensor->name = names;
        names = stpcpy(names, json_object_iter_key(at)) + 1;
        if (locate_tensor(tensor, json_object_iter_value(at), bytes + data_start, size - data_start)) continue;
        status = meros_fail(err, MEROS_E_FORMAT, "%s: tensor %s is cut short or misplaced", source, tensor->name);
        goto done;
    }
    *out = checkpoint;
    checkpoint = NULL;
done:
    free(checkpoint);
    json_decref(header);
    return status;
}
