/* io/torch/storages.c - the zip layout has the members FOLDER/data.pkl and FOLDER/data/KEY. The older one is five
 * pickles (a magic number, a version, the machine, the data, a list of keys) and then, for each key, a 64-bit count
 * and that many elements. In both, a persistent id is ("storage", type, key, device, count). */
#include "io/torch/storages.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>

enum { FREE_BYTES = 16 << 20, BYTES_PER_BYTE = 8, OLDER_VERSION = 1001 };
enum { ID_TYPE = 1, ID_KEY = 2, ID_VIEW = 5 };

static const char BIG_ENDIAN_FILE[] = "it was saved on a big-endian machine";

meros_status meros_torch_refuse(const meros_torch_container *container, const char *fault)
{
    return meros_fail(container->err, MEROS_E_FORMAT, "%s: %s", container->path, fault);
}

meros_status meros_torch_charge(meros_torch_container *container, uint64_t bytes)
{
    if (bytes > container->allowance) return meros_torch_refuse(container, "it unfolds into far more than its size");
    container->allowance -= bytes;
    return MEROS_OK;
}

void *meros_torch_allocate(meros_torch_container *container, size_t bytes)
{
    void **block = meros_buffer_extend(&container->file->blocks, sizeof *block);
    if (block && (*block = malloc(bytes + 1))) return *block;
    meros_fail(container->err, MEROS_E_MEMORY, "%s: out of memory", container->path);
    return NULL;
}

static size_t element_size(meros_py_name type)
{
    static const uint8_t sizes[] = {
        [MEROS_TORCH_FLOAT16] = 2, [MEROS_TORCH_BFLOAT16] = 2, [MEROS_TORCH_FLOAT32] = 4, [MEROS_TORCH_FLOAT64] = 8,
        [MEROS_TORCH_INT8] = 1,    [MEROS_TORCH_INT16] = 2,    [MEROS_TORCH_INT32] = 4,   [MEROS_TORCH_INT64] = 8};
    return sizes[type];
}

/* Empty for what is no key. */
static meros_span key_of(const meros_pickle *pickle, meros_py container, int64_t index)
{
    const meros_span key = meros_py_string(pickle, meros_py_item(pickle, container, index));
    return key.at && key.length <= MEROS_TORCH_LONGEST_NAME ? key : meros_span_of("");
}

static meros_status add_storage(meros_torch_container *container, meros_span key, meros_span bytes)
{
    int64_t *place = meros_map_slot(&container->keys, key.at, key.length);
    meros_buffer_append(&container->stored, &bytes, sizeof bytes);
    if (!place || container->stored.failed) return meros_out_of_memory(container->err);
    *place = (int64_t)(container->stored.size / sizeof bytes);
    return MEROS_OK;
}

meros_torch_storage meros_torch_find_storage(const meros_torch_container *container, meros_py persistent_id)
{
    const meros_pickle *pickle = &container->pickle;
    const meros_py_name type = meros_py_name_of(meros_py_item(pickle, persistent_id, ID_TYPE));
    const meros_span key = key_of(pickle, persistent_id, ID_KEY);
    const int64_t place = meros_map_get(&container->keys, key.at, key.length);
    const bool is_view = meros_py_item(pickle, persistent_id, ID_VIEW).kind > MEROS_PY_OTHER; /* before PyTorch 1 */
    const meros_span *stored = container->stored.data;
    return (meros_torch_storage){type, element_size(type), place && !is_view ? stored[place - 1] : (meros_span){0}};
}

static meros_status damaged_zip(const meros_torch_container *container, struct archive *zip)
{
    if (archive_errno(zip) == ENOMEM) return meros_out_of_memory(container->err);
    const char *cause = archive_error_string(zip);
    return meros_fail(container->err, MEROS_E_FORMAT, "%s: it is cut short or damaged (%.*s)", container->path,
                      cause ? (int)strcspn(cause, "\n") : 32, cause ? cause : "a member has the wrong size");
}

/* libarchive hands an uncompressed member over where it lies. Reading on to the end has it check the CRC. */
static meros_status read_member(meros_torch_container *container, struct archive *zip, size_t size, meros_span *bytes)
{
    const meros_span mapped = container->file->mapped;
    if (meros_torch_charge(container, size)) return container->err->status;
    *bytes = meros_span_of("");
    char *copy = NULL;
    const void *block = NULL;
    size_t length = 0;
    la_int64_t offset = 0;
    int outcome = ARCHIVE_OK;
    while ((outcome = archive_read_data_block(zip, &block, &length, &offset)) == ARCHIVE_OK) {
        if (length > size - bytes->length) break;
        if (!length) continue;
        if (length == size && (uintptr_t)block - (uintptr_t)mapped.at < mapped.length) {
            *bytes = (meros_span){block, length};
            continue;
        }
        if (!copy && !(copy = meros_torch_allocate(container, size))) return container->err->status;
        memcpy(copy + bytes->length, block, length);
        *bytes = (meros_span){copy, bytes->length + length};
    }
    return outcome == ARCHIVE_EOF && bytes->length == size ? MEROS_OK : damaged_zip(container, zip);
}

static meros_status read_members(meros_torch_container *container, struct archive *zip)
{
    const meros_span mapped = container->file->mapped;
    meros_span pickled = {0}, bytes = {0};
    /* Opening allocates the place for its data, and crashes if that fails. So it is allocated first. */
    if (archive_read_support_format_zip_seekable(zip) != ARCHIVE_OK ||
        archive_read_set_callback_data(zip, NULL) != ARCHIVE_OK)
        return meros_out_of_memory(container->err);
    int outcome = archive_read_open_memory(zip, mapped.at, mapped.length);
    for (struct archive_entry *entry; outcome >= ARCHIVE_WARN && outcome != ARCHIVE_EOF;) {
        outcome = archive_read_next_header(zip, &entry);
        const char *path = outcome == ARCHIVE_OK || outcome == ARCHIVE_WARN ? archive_entry_pathname(entry) : NULL;
        const char *name = path ? strchr(path, '/') : NULL;
        if (!name) continue;
        if (read_member(container, zip, archive_entry_size(entry), &bytes)) return container->err->status;
        if (strcmp(name, "/data.pkl") == 0) pickled = bytes;
        if (strcmp(name, "/byteorder") == 0 && !meros_span_is(bytes, "little"))
            return meros_torch_refuse(container, BIG_ENDIAN_FILE);
        if (strncmp(name, "/data/", 6) == 0 && add_storage(container, meros_span_of(name + 6), bytes))
            return container->err->status;
    }
    if (outcome != ARCHIVE_EOF) return damaged_zip(container, zip);
    if (!pickled.at) return meros_torch_refuse(container, "it is a zip file, but not one of PyTorch");
    return meros_pickle_read(&container->pickle, &pickled, container->path, container->err);
}

/* Only the ids tell how wide a storage's elements are. */
static meros_status read_older_storages(meros_torch_container *container, const meros_pickle *keys, meros_span rest,
                                        meros_map *widths)
{
    const meros_pickle *pickle = &container->pickle;
    for (int64_t i = 0; i < meros_py_count(pickle, pickle->persistent); i++) {
        const meros_py id = meros_py_item(pickle, pickle->persistent, i);
        const meros_span key = key_of(pickle, id, ID_KEY);
        int64_t *width = meros_map_slot(widths, key.at, key.length);
        if (!width) return meros_out_of_memory(container->err);
        *width = (int64_t)meros_torch_find_storage(container, id).element_size;
    }
    for (int64_t i = 0; i < meros_py_count(keys, keys->root); i++) {
        const meros_span key = key_of(keys, keys->root, i);
        const size_t width = meros_map_get(widths, key.at, key.length);
        if (!width) return meros_torch_refuse(container, "it lists a storage that nothing uses");
        uint64_t count = 0;
        if (rest.length >= sizeof count) memcpy(&count, rest.at, sizeof count);
        if (rest.length < sizeof count || count > (rest.length - sizeof count) / width)
            return meros_torch_refuse(container, "it is cut short");
        const meros_span bytes = {rest.at + sizeof count, count * width};
        if (add_storage(container, key, bytes)) return container->err->status;
        rest = (meros_span){bytes.at + bytes.length, rest.length - sizeof count - bytes.length};
    }
    return MEROS_OK;
}

static meros_status read_older_layout(meros_torch_container *container)
{
    enum { MAGIC, VERSION, MACHINE, DATA, KEYS, PICKLES };
    meros_pickle pickles[PICKLES] = {0};
    meros_span rest = container->file->mapped;
    meros_status status = MEROS_OK;
    for (int i = 0; !status && i < PICKLES; i++) {
        status =
            meros_pickle_read(i == DATA ? &container->pickle : &pickles[i], &rest, container->path, container->err);
        const meros_py root = pickles[i].root;
        if (!status && ((i == MAGIC && root.kind != MEROS_PY_OTHER) ||
                        (i == VERSION && (root.kind != MEROS_PY_INTEGER || root.number != OLDER_VERSION))))
            status = meros_torch_refuse(container, "it is a pickle, but torch.save did not write it");
    }
    if (!status && !meros_py_lookup(&pickles[MACHINE], pickles[MACHINE].root, "little_endian").number)
        status = meros_torch_refuse(container, BIG_ENDIAN_FILE);
    meros_map widths = {0};
    if (!status) status = read_older_storages(container, &pickles[KEYS], rest, &widths);
    free(widths.entries);
    for (int i = 0; i < PICKLES; i++) meros_pickle_free(&pickles[i]);
    return status;
}

meros_status meros_torch_unpack(meros_torch_container *container)
{
    const meros_span mapped = container->file->mapped;
    container->allowance = FREE_BYTES + BYTES_PER_BYTE * mapped.length;
    if (meros_span_starts(mapped, "\x80")) return read_older_layout(container);
    if (meros_span_starts(mapped, "version https://git-lfs"))
        return meros_torch_refuse(container, "it is a Git LFS pointer, and not the file itself");
    if (!meros_span_starts(mapped, "PK")) return meros_torch_refuse(container, "it is not a PyTorch file");
    struct archive *zip = archive_read_new();
    const meros_status status = zip ? read_members(container, zip) : meros_out_of_memory(container->err);
    archive_read_free(zip);
    return status;
}

void meros_torch_container_free(meros_torch_container *container)
{
    meros_pickle_free(&container->pickle);
    meros_buffer_free(&container->stored);
    free(container->keys.entries);
}
