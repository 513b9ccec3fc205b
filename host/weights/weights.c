/* host/weights/weights.c - the bundled weights, or a folder's: safetensors if it has them, else PyTorch's files. */
#include "host/weights/weights.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "io/download/blob.h"
#include "io/file.h"
#include "io/map.h"
#include "io/safetensors.h"
#include "io/torch/tensors.h"
#include "models/bundled.h"

#define EMBEDDER_LAYERS "encode_ca_egnn."
#define MERIZO_DIGEST UINT64_C(0x44e2ef9861363a67) /* of the files that host/download/catalogue.c lists */

/* What Merizo's files leave unsaid. */
enum { MERIZO_IPA_REPEATS = 6, MERIZO_DECODER_HEADS = 16 };
enum { LONGEST_PATH = PATH_MAX + NAME_MAX };

static const struct {
    const char *name, *safetensors, *torch, *download, *start, *end;
} networks[] = {
    [MEROS_EMBEDDER] = {"embedder", "embedder.safetensors", MEROS_FOLDCLASS_FILE, "foldclass", meros_bundled_embedder,
                        meros_bundled_embedder_end},
    [MEROS_SEGMENTER] = {"segmenter", "segmenter.safetensors", "weights_part_*.pt", "merizo", meros_bundled_segmenter,
                         meros_bundled_segmenter_end},
};

enum { NETWORKS = sizeof networks / sizeof *networks };

/* A sum, since formats order their tensors differently. Shards and journals keep it, so it must never change. */
static uint64_t digest_tensors(const meros_checkpoint *checkpoint, const char *prefix)
{
    uint64_t sum = 0;
    for (const meros_tensor *tensor = checkpoint->tensors; tensor < checkpoint->tensors + checkpoint->count; tensor++)
        if (strncmp(tensor->name, prefix, strlen(prefix)) == 0)
            sum += XXH3_64bits_withSeed(tensor->data, tensor->size * sizeof(float),
                                        XXH3_64bits(tensor->name, strlen(tensor->name)));
    return sum;
}

static meros_status read_safetensors(meros_weights *weights, meros_network network, meros_span bytes,
                                     const char *source, meros_error *err)
{
    weights->bytes = bytes;
    if (!(weights->source = strdup(source))) return meros_out_of_memory(err);
    if (meros_safetensors_parse(&weights->checkpoint, bytes.at, bytes.length, weights->source, err)) return err->status;
    /* A segmenter's metadata bears on its results too. */
    weights->digest = network == MEROS_EMBEDDER ? digest_tensors(weights->checkpoint, EMBEDDER_LAYERS)
                                                : XXH3_64bits(bytes.at, bytes.length);
    char *origin = meros_safetensors_metadata(bytes, "origin");
    if (!origin) return meros_out_of_memory(err);
    weights->is_published = strcmp(origin, MEROS_FOLDCLASS_BLOB) == 0;
    free(origin);
    return MEROS_OK;
}

meros_status meros_weights_from(meros_weights *weights, meros_span bytes, const char *source, meros_error *err)
{
    return read_safetensors(weights, MEROS_EMBEDDER, bytes, source, err);
}

static meros_status check_names_are_new(const meros_torch_file *file, const char *path, meros_map *seen,
                                        meros_error *err)
{
    for (const meros_tensor *tensor = file->tensors; tensor < file->tensors + file->count; tensor++) {
        int64_t *count = meros_map_slot(seen, tensor->name, strlen(tensor->name));
        if (!count) return meros_out_of_memory(err);
        if ((*count)++) return meros_fail(err, MEROS_E_FORMAT, "%s: repeats tensor %s", path, tensor->name);
    }
    return MEROS_OK;
}

/* Adds a PyTorch file's tensors to the checkpoint, which is one allocation with them. */
static meros_status add_torch_file(meros_weights *weights, const char *path, meros_map *seen, meros_error *err)
{
    meros_torch_file *file = meros_buffer_extend(&weights->torch_files, sizeof *file);
    if (!file) return meros_out_of_memory(err);
    *file = (meros_torch_file){0};
    if (meros_torch_open(file, path, err) || check_names_are_new(file, path, seen, err)) return err->status;
    const int32_t had = weights->checkpoint ? weights->checkpoint->count : 0, count = had + file->count;
    meros_checkpoint *joined = realloc(weights->checkpoint, sizeof *joined + count * sizeof(meros_tensor));
    if (!joined) return meros_out_of_memory(err);
    *joined = (meros_checkpoint){.source = weights->source, .count = count, .tensors = (meros_tensor *)(joined + 1)};
    memcpy(joined->tensors + had, file->tensors, file->count * sizeof(meros_tensor));
    weights->checkpoint = joined;
    return MEROS_OK;
}

static meros_status read_foldclass(meros_weights *weights, meros_map *seen, meros_error *err)
{
    if (add_torch_file(weights, weights->source, seen, err)) return err->status;
    const meros_torch_file *file = weights->torch_files.data;
    if (meros_blob_matches(&weights->is_published, file->mapped, MEROS_FOLDCLASS_BLOB, err)) return err->status;
    weights->digest = digest_tensors(weights->checkpoint, EMBEDDER_LAYERS);
    meros_safetensors_write(&weights->converted, weights->checkpoint, EMBEDDER_LAYERS, "origin",
                            weights->is_published ? MEROS_FOLDCLASS_BLOB : "");
    weights->bytes = (meros_span){weights->converted.data, weights->converted.size};
    return weights->converted.failed ? meros_out_of_memory(err) : MEROS_OK;
}

/* Parts count from 0, so a gap is noticed: without its middle part, Merizo would only seem to have fewer layers. */
static meros_status read_merizo(meros_weights *weights, const char *folder, int parts, meros_map *seen,
                                meros_error *err)
{
    int part = 0;
    do {
        char path[LONGEST_PATH];
        snprintf(path, sizeof path, "%s/weights_part_%d.pt", folder, part);
        if (add_torch_file(weights, path, seen, err)) return err->status;
    } while (++part < parts);
    weights->checkpoint->ipa_repeats = MERIZO_IPA_REPEATS;
    weights->checkpoint->decoder_heads = MERIZO_DECODER_HEADS;
    weights->checkpoint->has_published_frames = true;
    weights->digest = digest_tensors(weights->checkpoint, "");
    weights->is_published = weights->digest == MERIZO_DIGEST;
    return MEROS_OK;
}

/* How many of a folder's files each network has, in each format. */
typedef struct {
    int safetensors, torch;
} file_counts;

/* False, with errno set, if the folder could not be read to its end. */
static bool count_files(file_counts counts[NETWORKS], const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing) return false;
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));) {
        for (int n = 0; n < NETWORKS; n++) {
            counts[n].safetensors += strcmp(networks[n].safetensors, entry->d_name) == 0;
            counts[n].torch += fnmatch(networks[n].torch, entry->d_name, 0) == 0;
        }
    }
    const int cause = errno;
    closedir(listing);
    errno = cause;
    return !cause;
}

static bool has_any(file_counts files)
{
    return files.safetensors || files.torch;
}

static meros_status read_folder(meros_weights *weights, meros_network network, const char *folder, file_counts files,
                                meros_error *err)
{
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%s", folder,
             files.safetensors ? networks[network].safetensors : networks[network].torch);
    if (files.safetensors)
        return meros_map_file(&weights->mapped, path, err)
                   ? err->status
                   : read_safetensors(weights, network, weights->mapped, path, err);
    if (!(weights->source = strdup(path))) return meros_out_of_memory(err);
    meros_map seen = {0};
    const meros_status status = network == MEROS_EMBEDDER ? read_foldclass(weights, &seen, err)
                                                          : read_merizo(weights, folder, files.torch, &seen, err);
    free(seen.entries);
    return status;
}

static meros_status rename_source(meros_weights *weights, const char *source, meros_error *err)
{
    char *copy = strdup(source);
    if (!copy) return meros_out_of_memory(err);
    free(weights->source);
    weights->checkpoint->source = weights->source = copy;
    return MEROS_OK;
}

/* The XDG specification has a relative path ignored. */
meros_status meros_published_folder(char folder[PATH_MAX], meros_error *err)
{
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && *data == '/')
        snprintf(folder, PATH_MAX, "%s/meros/weights", data);
    else if (home && *home)
        snprintf(folder, PATH_MAX, "%s/.local/share/meros/weights", home);
    else
        return meros_fail(err, MEROS_E_IO, "the published weights have no folder: set XDG_DATA_HOME or HOME");
    return MEROS_OK;
}

static meros_status read_published(meros_weights *weights, meros_network network, meros_error *err)
{
    char folder[PATH_MAX];
    if (meros_published_folder(folder, err)) return err->status;
    const char *name = networks[network].name;
    file_counts files[NETWORKS] = {0};
    if (!count_files(files, folder) && errno != ENOENT)
        return meros_fail(err, MEROS_E_IO, "%s: cannot open: %m", folder);
    if (!has_any(files[network])) return meros_fail(err, MEROS_E_IO, "the published %s is not in %s", name, folder);
    if (read_folder(weights, network, folder, files[network], err)) return err->status;
    if (!weights->is_published)
        return meros_fail(err, MEROS_E_FORMAT, "%s: is not the published %s", weights->source, name);
    return rename_source(weights, "published", err);
}

bool meros_is_weights_folder(const char *choice)
{
    return strcmp(choice, "bundled") != 0 && strcmp(choice, "published") != 0;
}

/* "bundled" or "published". */
static meros_status read_named(meros_weights *weights, meros_network network, const char *choice, meros_error *err)
{
    if (strcmp(choice, "bundled") == 0) {
        const meros_span bytes = {networks[network].start, networks[network].end - networks[network].start};
        return read_safetensors(weights, network, bytes, choice, err);
    }
    meros_error cause;
    if (!read_published(weights, network, &cause)) return MEROS_OK;
    return meros_fail(err, cause.status, "%s; fetch it with 'meros download %s', or name a folder with --weights",
                      cause.message, networks[network].download);
}

meros_status meros_weights_find_or(meros_weights *weights, meros_network network, const char *choice,
                                   const char *fallback, meros_error *err)
{
    if (!meros_is_weights_folder(choice)) return read_named(weights, network, choice, err);
    file_counts files[NETWORKS] = {0};
    if (!count_files(files, choice))
        return meros_fail(err, MEROS_E_IO, "%s: cannot open: %m; --weights takes 'bundled', 'published' or a folder",
                          choice);
    if (has_any(files[network])) return read_folder(weights, network, choice, files[network], err);
    if (!fallback || !has_any(files[network == MEROS_EMBEDDER ? MEROS_SEGMENTER : MEROS_EMBEDDER]))
        return meros_fail(err, MEROS_E_IO, "%s: has no %s: neither %s nor %s", choice, networks[network].name,
                          networks[network].safetensors, networks[network].torch);
    char source[LONGEST_PATH];
    snprintf(source, sizeof source, "%s, as %s has no %s", fallback, choice, networks[network].name);
    return read_named(weights, network, fallback, err) ? err->status : rename_source(weights, source, err);
}

meros_status meros_weights_find(meros_weights *weights, meros_network network, const char *choice, meros_error *err)
{
    return meros_weights_find_or(weights, network, choice, NULL, err);
}

void meros_weights_free(meros_weights *weights)
{
    meros_torch_file *files = weights->torch_files.data;
    for (size_t i = 0; i < weights->torch_files.size / sizeof *files; i++) meros_torch_close(&files[i]);
    meros_buffer_free(&weights->torch_files);
    meros_buffer_free(&weights->converted);
    meros_unmap(weights->mapped);
    free(weights->checkpoint);
    free(weights->source);
    *weights = (meros_weights){0};
}
