/* io/safetensors.c - the format is a 64-bit header size, a JSON header, then the tensors' bytes. */
#include "io/safetensors.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define METADATA_KEY "__metadata__"

enum { LARGEST_HEADER = 16 << 20 };

typedef struct {
    json_t *header; /* NULL if the file has none */
    size_t header_size;
    meros_span data;
} layout;

static layout load_header(meros_span bytes)
{
    uint64_t size = 0;
    if (bytes.length < sizeof size) return (layout){0};
    memcpy(&size, bytes.at, sizeof size);
    if (size > bytes.length - sizeof size || size > LARGEST_HEADER) return (layout){0};
    const char *text = bytes.at + sizeof size;
    return (layout){
        json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL), size, {text + size, bytes.length - sizeof size - size}};
}

static const char *metadata_of(const json_t *header, const char *key)
{
    return json_string_value(json_object_get(json_object_get(header, METADATA_KEY), key));
}

static bool is_float32(void *entry)
{
    const char *type = json_string_value(json_object_get(json_object_iter_value(entry), "dtype"));
    return type && strcmp(type, "F32") == 0 && strcmp(json_object_iter_key(entry), METADATA_KEY) != 0;
}

/* Sets all but the tensor's name and data. NULL unless its bytes lie in the file, and fit its shape. */
static const char *locate_tensor(meros_tensor *tensor, void *entry, meros_span data)
{
    json_t *shape = NULL;
    json_int_t begin = 0, end = 0;
    if (json_unpack(json_object_iter_value(entry), "{s:o, s:[II!]}", "shape", &shape, "data_offsets", &begin, &end) ||
        !json_is_array(shape) || begin < 0 || end < begin || (size_t)end > data.length)
        return NULL;
    tensor->size = tensor->rows = 1;
    for (size_t i = 0; i < json_array_size(shape); i++) {
        const json_t *item = json_array_get(shape, i);
        const json_int_t extent = json_is_integer(item) ? json_integer_value(item) : -1;
        if (extent < 0 || __builtin_mul_overflow(tensor->size, extent, &tensor->size)) return NULL;
        if (i == 0) tensor->rows = extent;
    }
    return (end - begin) % 4 == 0 && (end - begin) / 4 == tensor->size ? data.at + begin : NULL;
}

/* The format does not align tensors, though most writers do. Gives the bytes of those that have to be copied. */
static meros_status check_tensors(const layout *file, size_t *unaligned, const char *source, meros_error *err)
{
    bool has_any = false;
    size_t claimed = 0; /* tensors may not overlap, so reading them all costs no more than the file's size */
    for (void *entry = json_object_iter(file->header); entry; entry = json_object_iter_next(file->header, entry)) {
        if (!is_float32(entry)) continue;
        meros_tensor tensor;
        const char *bytes = locate_tensor(&tensor, entry, file->data);
        if (!bytes || (claimed += tensor.size * sizeof(float)) > file->data.length)
            return meros_fail(err, MEROS_E_FORMAT, "%s: tensor %s is cut short or misplaced", source,
                              json_object_iter_key(entry));
        if ((uintptr_t)bytes % sizeof(float)) *unaligned += tensor.size * sizeof(float);
        has_any = true;
    }
    return has_any ? MEROS_OK : meros_fail(err, MEROS_E_FORMAT, "%s: has no tensor of float32", source);
}

/* One allocation: the checkpoint, its tensors, the copies, and the names, which the header's size bounds. */
static meros_checkpoint *new_checkpoint(const layout *file, size_t unaligned)
{
    const size_t entries = json_object_size(file->header);
    meros_checkpoint *checkpoint =
        calloc(1, sizeof *checkpoint + entries * sizeof(meros_tensor) + unaligned + file->header_size);
    if (!checkpoint) return NULL;
    checkpoint->tensors = (meros_tensor *)(checkpoint + 1);
    float *copies = (float *)(checkpoint->tensors + entries);
    char *names = (char *)copies + unaligned;
    for (void *entry = json_object_iter(file->header); entry; entry = json_object_iter_next(file->header, entry)) {
        meros_tensor *tensor = &checkpoint->tensors[checkpoint->count];
        const void *bytes = is_float32(entry) ? locate_tensor(tensor, entry, file->data) : NULL;
        if (!bytes) continue;
        if ((uintptr_t)bytes % sizeof(float)) {
            bytes = memcpy(copies, bytes, tensor->size * sizeof(float));
            copies += tensor->size;
        }
        tensor->data = bytes;
        tensor->name = names;
        names = stpcpy(names, json_object_iter_key(entry)) + 1;
        checkpoint->count++;
    }
    return checkpoint;
}

/* Metadata values are strings, so the segmenter's shape is JSON inside JSON. */
static void read_shape(meros_checkpoint *checkpoint, const json_t *header)
{
    const char *text = metadata_of(header, "shape");
    json_t *shape = text ? json_loads(text, 0, NULL) : NULL;
    checkpoint->ipa_repeats = (int32_t)json_integer_value(json_object_get(shape, "ipa_repeats"));
    checkpoint->decoder_heads = (int32_t)json_integer_value(json_object_get(shape, "decoder_heads"));
    json_decref(shape);
}

static meros_status read_checkpoint(meros_checkpoint **out, const layout *file, const char *source, meros_error *err)
{
    if (!json_is_object(file->header)) return meros_fail(err, MEROS_E_FORMAT, "%s: not a safetensors file", source);
    const char *frames = metadata_of(file->header, "frames");
    const bool has_published_frames = frames && strcmp(frames, "published") == 0;
    if (frames && !has_published_frames && strcmp(frames, "trace") != 0)
        return meros_fail(err, MEROS_E_FORMAT, "%s: needs '%s' frames; meros builds 'trace' and 'published' ones",
                          source, frames);
    size_t unaligned = 0;
    if (check_tensors(file, &unaligned, source, err)) return err->status;
    meros_checkpoint *checkpoint = *out = new_checkpoint(file, unaligned);
    if (!checkpoint) return meros_out_of_memory(err);
    checkpoint->source = source;
    checkpoint->has_published_frames = has_published_frames;
    read_shape(checkpoint, file->header);
    return MEROS_OK;
}

meros_status meros_safetensors_parse(meros_checkpoint **out, const char *bytes, size_t size, const char *source,
                                     meros_error *err)
{
    *out = NULL;
    const layout file = load_header((meros_span){bytes, size});
    const meros_status status = read_checkpoint(out, &file, source, err);
    json_decref(file.header);
    return status;
}

char *meros_safetensors_metadata(meros_span bytes, const char *key)
{
    json_t *header = load_header(bytes).header;
    const char *found = metadata_of(header, key);
    char *value = header ? strdup(found ? found : "") : NULL;
    json_decref(header);
    return value;
}

void meros_safetensors_write(meros_buffer *file, const meros_checkpoint *checkpoint, const char *prefix,
                             const char *key, const char *value)
{
    json_t *header = json_pack("{s:{s:s}}", METADATA_KEY, key, value);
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
    const uint64_t header_size = text ? roundup(strlen(text), 8) : 0;
    meros_buffer_append(file, &header_size, sizeof header_size);
    if (text) meros_buffer_print(file, "%-*s", (int)header_size, text);
    meros_buffer_append(file, data.data, data.size);
    meros_buffer_free(&data);
    free(text);
    json_decref(header);
}
