/* io/structures/unpack.c - content decides compression and format. gzip, the common case, goes through
 * libdeflate in one call; the other compressions go through libarchive. */
#include "io/structures/unpack.h"

#include <archive.h>
#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/structures/model.h"

enum {
    LARGEST_FILE = 1 << 30, /* bytes, compressed or not */
    LARGE_FILE = 32 << 20,  /* more than this needs the turn */
    READ_STEP = 1 << 20,
    MAX_LAYERS = 2 /* of compression: a web server may add one */
};

/* Room for `bytes` more, or NULL with err set. */
static char *make_room(meros_workspace *workspace, meros_buffer *buffer, size_t bytes, meros_error *err)
{
    if (buffer->size + bytes > LARGE_FILE && !workspace->has_turn) {
        pthread_mutex_lock(workspace->turn);
        workspace->has_turn = true;
    }
    /* Doubling is for small files: one step to the limit copies least, and untouched pages cost nothing. */
    const bool is_huge = buffer->size + bytes > LARGEST_FILE / 4 && buffer->size + bytes > buffer->capacity;
    char *room = meros_buffer_reserve(buffer, is_huge ? LARGEST_FILE + 2 * READ_STEP - buffer->size : bytes);
    if (!room) meros_out_of_memory(err);
    return room;
}

static meros_status too_large(meros_error *err)
{
    return meros_fail(err, MEROS_E_FORMAT, "too_large: holds more than the limit of %d MiB", LARGEST_FILE >> 20);
}

meros_status meros_load_file(meros_workspace *workspace, int descriptor, int64_t size, meros_error *err)
{
    meros_buffer *bytes = &workspace->bytes;
    for (bytes->size = 0; size <= LARGEST_FILE && bytes->size <= LARGEST_FILE;) {
        const size_t step = (int64_t)bytes->size < size ? size - bytes->size : READ_STEP;
        char *room = make_room(workspace, bytes, step, err);
        if (!room) return err->status;
        const ssize_t got = read(descriptor, room, step);
        if (got == 0) return MEROS_OK;
        if (got < 0 && errno != EINTR) return meros_fail(err, MEROS_E_IO, "unreadable: %m");
        if (got > 0) bytes->size += got;
    }
    return too_large(err);
}

struct archive *meros_archive_new(void)
{
    struct archive *archive = archive_read_new();
    if (!archive) return NULL;
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_compress(archive);
    return archive;
}

meros_status meros_archive_failure(struct archive *archive, meros_error *err)
{
    const char *cause = archive_error_string(archive);
    return meros_fail(err, MEROS_E_FORMAT, "truncated: is cut short or damaged (%s)", cause ? cause : "no detail");
}

static meros_status read_archive_data(meros_workspace *workspace, meros_buffer *to, struct archive *archive,
                                      meros_error *err)
{
    for (to->size = 0; to->size <= LARGEST_FILE;) {
        char *room = make_room(workspace, to, READ_STEP, err);
        if (!room) return err->status;
        const la_ssize_t got = archive_read_data(archive, room, READ_STEP);
        if (got == 0) return MEROS_OK;
        if (got < 0) return meros_archive_failure(archive, err);
        to->size += got;
    }
    return too_large(err);
}

meros_status meros_load_member(meros_workspace *workspace, struct archive *archive, int64_t size, meros_error *err)
{
    return size > LARGEST_FILE ? too_large(err) : read_archive_data(workspace, &workspace->bytes, archive, err);
}

static bool starts_with(const char *data, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static bool is_gzip(const char *data, size_t size)
{
    return starts_with(data, size, "\x1f\x8b");
}

static bool is_compressed(const meros_buffer *bytes)
{
    /* gzip, zstd, zstd after a skippable frame (pzstd), xz, bzip2, lz4, compress */
    static const char *const magics[] = {"\x1f\x8b", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18", "\xfd\x37zXZ",
                                         "BZh",      "\x04\x22\x4d\x18", "\x1f\x9d"};
    for (size_t i = 0; i < sizeof magics / sizeof *magics; i++)
        if (starts_with(bytes->data, bytes->size, magics[i])) return true;
    return false;
}

/* libdeflate needs room for a whole member. It gets the size in the trailer, which is wrong for a damaged file or
 * one of several members (bgzip); then as much as needs no turn; then the limit. */
static meros_status inflate_gzip(meros_workspace *workspace, meros_error *err)
{
    if (!workspace->inflater && !(workspace->inflater = libdeflate_alloc_decompressor()))
        return meros_out_of_memory(err);
    const char *in = workspace->bytes.data;
    meros_buffer *out = &workspace->spare;
    out->size = 0;
    size_t left = workspace->bytes.size;
    uint32_t stated = 0;
    if (left >= sizeof stated) memcpy(&stated, in + left - sizeof stated, sizeof stated);
    for (size_t limit = stated < LARGE_FILE ? stated : LARGE_FILE; is_gzip(in, left);) {
        char *room = make_room(workspace, out, limit - out->size, err);
        if (!room) return err->status;
        size_t used = 0, made = 0;
        const enum libdeflate_result result =
            libdeflate_gzip_decompress_ex(workspace->inflater, in, left, room, limit - out->size, &used, &made);
        if (result == LIBDEFLATE_SUCCESS) {
            in += used;
            left -= used;
            out->size += made;
        } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            return meros_fail(err, MEROS_E_FORMAT, "truncated: its gzip stream is cut short or damaged");
        } else if (limit == LARGEST_FILE) {
            return too_large(err);
        } else {
            limit = limit < LARGE_FILE ? LARGE_FILE : LARGEST_FILE;
        }
    }
    return MEROS_OK;
}

static meros_status expand_other(meros_workspace *workspace, meros_error *err)
{
    struct archive *archive = meros_archive_new();
    if (!archive) return meros_out_of_memory(err);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    struct archive_entry *entry = NULL;
    int result = archive_read_open_memory(archive, workspace->bytes.data, workspace->bytes.size);
    if (result == ARCHIVE_OK) result = archive_read_next_header(archive, &entry);
    workspace->spare.size = 0;
    meros_status status = MEROS_OK;
    if (result == ARCHIVE_OK)
        status = read_archive_data(workspace, &workspace->spare, archive, err);
    else if (result != ARCHIVE_EOF)
        status = meros_archive_failure(archive, err);
    archive_read_free(archive);
    return status;
}

static meros_status decompress(meros_workspace *workspace, meros_error *err)
{
    for (int layer = 0; is_compressed(&workspace->bytes); layer++) {
        if (layer == MAX_LAYERS)
            return meros_fail(err, MEROS_E_FORMAT, "not_structure: is compressed more than %d times over", MAX_LAYERS);
        const bool gzip = is_gzip(workspace->bytes.data, workspace->bytes.size);
        if (gzip ? inflate_gzip(workspace, err) : expand_other(workspace, err)) return err->status;
        const meros_buffer expanded = workspace->spare;
        workspace->spare = workspace->bytes;
        workspace->bytes = expanded;
    }
    return MEROS_OK;
}

meros_status meros_unpack(meros_workspace *workspace, meros_span name, const char *wanted_chain, meros_chains *chains,
                          meros_error *err)
{
    if (decompress(workspace, err)) return err->status;
    meros_span text;
    meros_error not_text;
    if (meros_text_clean(&text, &workspace->bytes, &not_text))
        return meros_fail(err, MEROS_E_FORMAT, "not_structure: %s", not_text.message);
    if (!meros_span_trim(text).length) return meros_fail(err, MEROS_E_FORMAT, "empty: has no content");

    meros_model model = {.inputs = workspace->inputs, .wanted_chain = wanted_chain};
    meros_status status =
        meros_is_mmcif(text) ? meros_parse_mmcif(&model, text, err) : meros_parse_pdb(&model, text, err);
    if (!status) status = meros_model_finish(&model, name, chains, err);
    if (status) meros_chains_free(chains);
    meros_model_free(&model);
    return status;
}

void meros_workspace_rest(meros_workspace *workspace)
{
    if (workspace->has_turn || workspace->bytes.failed || workspace->spare.failed) {
        meros_buffer_free(&workspace->bytes);
        meros_buffer_free(&workspace->spare);
    }
    if (workspace->has_turn) pthread_mutex_unlock(workspace->turn);
    workspace->has_turn = false;
    /* The next gzip file then expands into the same pages, which are mapped and perhaps cached. */
    if (workspace->bytes.capacity > workspace->spare.capacity) {
        const meros_buffer larger = workspace->bytes;
        workspace->bytes = workspace->spare;
        workspace->spare = larger;
    }
}

void meros_workspace_free(meros_workspace *workspace)
{
    meros_workspace_rest(workspace);
    free(workspace->bytes.data);
    free(workspace->spare.data);
    libdeflate_free_decompressor(workspace->inflater);
}
