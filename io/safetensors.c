/* io/safetensors.c - the format is a 64-bit header size, a JSON header, then the tensors' bytes. */
#include "io/safetensors.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_HEADER = 16 << 20 };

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

static json_t *load_header(const char *bytes, size_t size, uint64_t *header_size)
{
    if (size < sizeof *header_size) return NULL;
    memcpy(header_size, bytes, sizeof *header_size);
    if (*header_size > size - sizeof *header_size || *header_size > LARGEST_HEADER) return NULL;
    return json_loadb(bytes + sizeof *header_size, *header_size, 0, NULL);
}

static const char *metadata_of(const json_t *header, const char *key)
{
    return json_string_value(json_object_get(json_object_get(header, "__metadata__"), key));
}

meros_status meros_safetensors_parse(meros_checkpoint **out, const char *bytes, size_t size, const char *source,
                                     meros_error *err)
{
    *out = NULL;
    uint64_t header_size = 0;
    json_t *header = load_header(bytes, size, &header_size);
    meros_checkpoint *checkpoint = NULL;
    meros_status status = MEROS_OK;
    if (!json_is_object(header)) {
        status = meros_fail(err, MEROS_E_FORMAT, "%s: not a safetensors file", source);
        goto done;
    }
    const char *frames = metadata_of(header, "frames");
    const bool has_published_frames = frames && strcmp(frames, "published") == 0;
    if (frames && !has_published_frames && strcmp(frames, "trace") != 0) {
        status = meros_fail(err, MEROS_E_FORMAT, "%s: needs '%s' frames; meros builds 'trace' and 'published' ones",
                            source, frames);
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
    checkpoint->has_published_frames = has_published_frames;
    checkpoint->tensors = (meros_tensor *)(checkpoint + 1);
    char *names = (char *)(checkpoint->tensors + entries);
    read_shape(checkpoint, json_object_get(header, "__metadata__"));

    const size_t data_start = sizeof header_size + header_size;
    size_t claimed = 0; /* tensors may not overlap, so reading them all costs no more than the file's size */
    for (void *at = json_object_iter(header); at; at = json_object_iter_next(header, at)) {
        if (!is_float32(json_object_iter_value(at))) continue;
        meros_tensor *tensor = &checkpoint->tensors[checkpoint->count++];
        tensor->name = names;
        names = stpcpy(names, json_object_iter_key(at)) + 1;
        if (locate_tensor(tensor, json_object_iter_value(at), bytes + data_start, size - data_start) &&
            (claimed += tensor->size * sizeof(float)) <= size - data_start)
            continue;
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

bool meros_safetensors_says(meros_span bytes, const char *key, const char *value)
{
    json_t *header = load_header(bytes.at, bytes.length, &(uint64_t){0});
    const char *found = metadata_of(header, key);
    const bool says = found && strcmp(found, value) == 0;
    json_decref(header);
    return says;
}

char *meros_safetensors_metadata(meros_span bytes, const char *key)
{
    json_t *header = load_header(bytes.at, bytes.length, &(uint64_t){0});
    const char *found = metadata_of(header, key);
    char *value = found ? strdup(found) : NULL;
    json_decref(header);
    return value;
}

void meros_safetensors_write(meros_buffer *file, const meros_checkpoint *checkpoint, const char *prefix,
                             const char *key, const char *value)
{
    json_t *header = json_pack("{s:{s:s}}", "__metadata__", key, value);
    meros_buffer data = {0};
    for (const meros_tensor *tensor = checkpoint->tensors; tensor < checkpoint->tensors + checkpoint->count; tensor++) {
        if (strncmp(tensor->name, prefix, strlen(prefix)) != 0) continue;
        const json_int_t begin = (json_int_t)data.size, size = tensor->size, rows = tensor->rows;
        meros_buffer_append(&data, tensor->data, size * sizeof(float));
        json_t *shape = size > rows ? json_pack("[II]", rows, size / rows) : json_pack("[I]", size);
        json_t *entry = json_pack("{s:s, s:o, s:[II]}", "dtype", "F32", "shape", shape, "data_offsets", begin,
                                  (json_int_t)data.size);
        data.failed |= json_object_set_new_nocheck(header, tensor->name, entry) != 0;
    }
    char *text = json_dumps(header, JSON_COMPACT);
    file->failed |= !text || data.failed;
    const uint64_t header_size = text ? (strlen(text) + 7) / 8 * 8 : 0;
    meros_buffer_append(file, &header_size, sizeof header_size);
    if (text) meros_buffer_print(file, "%-*s", (int)header_size, text);
    meros_buffer_append(file, data.data, data.size);
    meros_buffer_free(&data);
    free(text);
    json_decref(header);
}
