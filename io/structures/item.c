/* io/structures/item.c - what happens to one file or member. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/structures/names.h"
#include "io/structures/sources.h"

/* Asking libarchive about a file costs more than parsing a small one. So a file up to this size is first taken for
 * a structure unless its name says otherwise. No archive passes as one: archives hold NUL bytes. */
enum { SMALL_FILE = 1 << 20 };

/* Without the components that mean nothing, so that a/./b and a//b are a/b. */
static void append_path(meros_buffer *key, meros_span path)
{
    for (const char *at = path.at, *end = path.at + path.length; at < end;) {
        const char *slash = memchr(at, '/', (size_t)(end - at));
        const meros_span part = {at, (size_t)((slash ? slash : end) - at)};
        if (part.length && !meros_span_is(part, ".")) {
            if (key->size || *path.at == '/') meros_buffer_append(key, "/", 1);
            meros_buffer_append(key, part.at, part.length);
        }
        at += part.length + (slash != NULL);
    }
}

meros_status meros_item_identify(meros_item *item, meros_map *seen, meros_error *err)
{
    meros_buffer *key = &item->key;
    if (item->member) append_path(key, meros_span_of(item->file));
    append_path(key, meros_path_stem(meros_span_of(item->member ? item->member : item->file)));
    meros_buffer_print(key, "%c%s", '\0', item->wanted_chain ? item->wanted_chain : "");
    if (key->failed) return meros_out_of_memory(err);
    if (!seen) return MEROS_OK;
    int64_t *copies = meros_map_slot(seen, key->data, key->size);
    if (!copies) return meros_out_of_memory(err);
    item->is_copy = (*copies)++ != 0;
    return MEROS_OK;
}

static void parse_open_file(meros_item *item, meros_workspace *workspace, int descriptor, const struct stat *about)
{
    const bool can_be_archive = S_ISREG(about->st_mode) && about->st_size;
    const bool is_likely = about->st_size > SMALL_FILE || meros_has_archive_suffix(meros_span_of(item->file));
    item->is_archive = can_be_archive && is_likely && meros_is_archive(item->file);
    if (item->is_archive) return;
    if (meros_load_file(workspace, descriptor, about->st_size, &item->error) ||
        meros_unpack(workspace, meros_span_of(basename(item->file)), item->wanted_chain, &item->chains, &item->error))
        item->is_archive = can_be_archive && !is_likely && meros_is_archive(item->file);
}

static void parse_file(meros_item *item, meros_workspace *workspace)
{
    struct stat about;
    const int descriptor = open(item->file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &about) != 0)
        meros_fail(&item->error, MEROS_E_IO, "unreadable: %m");
    else
        parse_open_file(item, workspace, descriptor, &about);
    if (descriptor >= 0) close(descriptor);
}

void meros_item_parse(meros_item *item, meros_workspace *workspace)
{
    if (item->error.status) return;
    if (!item->member) {
        parse_file(item, workspace);
        return;
    }
    if (item->is_postponed) {
        meros_buffer_free(&workspace->bytes);
        workspace->bytes = item->postponed_bytes;
        item->postponed_bytes = (meros_buffer){0};
    }
    meros_unpack(workspace, meros_span_of(basename(item->member)), item->wanted_chain, &item->chains, &item->error);
}

void meros_item_free(meros_item *item)
{
    free(item->file);
    free(item->member);
    free(item->key.data);
    free(item->postponed_bytes.data);
    meros_chains_free(&item->chains);
    *item = (meros_item){0};
}
